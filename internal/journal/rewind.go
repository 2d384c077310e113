package journal

import (
	"os"
)

// Rewind returns a cursor without its places in files that have since been lost or cut short:
// lines written there afterwards would never be read. It reports whether some lines may now be read a second time.
func Rewind[E Event](dir string, cursor Cursor) (_ Cursor, rewound bool, err error) {
	var none E
	days, err := daysOf(dir, none.Stream())
	kept := Cursor{}
	for _, day := range days {
		// A file that is listed but not found has been compressed, and is complete.
		if info, err := os.Stat(place{none.Stream(), day}.path(dir)); err != nil || info.Size() >= cursor[day] {
			kept[day] = cursor[day]
		} else {
			rewound = true
		}
	}
	return kept, rewound, err
}
