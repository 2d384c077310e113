package journal

import (
	"math"
	"time"
)

// CursorAt returns a cursor for Since that passes over the days before t's.
func CursorAt[E Event](dir string, t time.Time) (Cursor, error) {
	var none E
	days, err := daysOf(dir, none.Stream())
	cursor := Cursor{}
	for _, day := range days {
		if day < dayOf(t) {
			cursor[day] = math.MaxInt64
		}
	}
	return cursor, err
}
