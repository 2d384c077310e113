package journal

import (
	"os"
	"path"
	"strings"
	"time"
)

// Follower reads each line of a stream once, as it grows. Unlike Since, it looks only at the days that may have grown,
// so it can be asked every second however old the journal is.
type Follower[E Event] struct {
	dir    string
	from   time.Time
	cursor Cursor
}

// Follow returns a follower that begins with the day of from.
func Follow[E Event](dir string, from time.Time) *Follower[E] {
	return &Follower[E]{dir, from, Cursor{}}
}

// Skip passes over the lines that some Evidence covers.
func (f *Follower[E]) Skip(ev Evidence) {
	for _, d := range ev.Digests {
		f.cursor[strings.TrimSuffix(path.Base(d.File), extension)] = d.Bytes
	}
}

// Read passes visit the events written since the last call. It passes over damaged lines, which Check reports.
func (f *Follower[E]) Read(now time.Time, visit func(E)) (err error) {
	const lag = time.Hour // a line may be written some time after the moment that it bears
	var none E
	if f.from.After(now) { // the clock was set back
		f.from = now
	}
	for t := f.from.UTC(); dayOf(t) <= dayOf(now); t = t.AddDate(0, 0, 1) {
		day := dayOf(t)
		file := fileID{none.Stream(), day}.path(f.dir)
		if info, err := os.Stat(file); err == nil && info.Size() == f.cursor[day] {
			continue
		}
		f.cursor[day], err = scan(file, f.cursor[day], func(e E, damage error) bool {
			if damage == nil {
				visit(e)
			}
			return true
		})
		if ignoreMissing(err) != nil {
			return err
		}
	}
	f.from = now.Add(-lag)
	return nil
}
