package journal

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// DamageError reports a line that cannot be read. The lines after it still can.
type DamageError struct {
	Path   string
	Offset int64
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("%s has a damaged line at byte %d", e.Path, e.Offset)
}

// Read yields the events of one stream from the time from up to the time to, day by day in the order written.
// Given some texts, it decodes only the lines that have one of them as it stands, which is twenty times faster.
func Read[E Event](dir string, from, to time.Time, having ...string) iter.Seq2[E, error] {
	return func(yield func(E, error) bool) {
		var none E
		days, err := daysOf(dir, none.Stream())
		for _, day := range days {
			if day < dayOf(from) || day > dayOf(to) {
				continue
			}
			more := true
			_, err = scan(fileID{none.Stream(), day}.path(dir), 0, func(e E, damage error) bool {
				if damage != nil || (!e.When().Before(from) && e.When().Before(to)) {
					more = yield(e, damage)
				}
				return more
			}, having...)
			if !more {
				return
			}
			if err != nil {
				break
			}
		}
		if err != nil {
			yield(none, err)
		}
	}
}

// Cursor says how many bytes of each day of a stream have been read.
// It covers every day, so that a wall clock set back over midnight hides no line.
type Cursor map[string]int64

// Since passes visit every event written after the cursor, or a *DamageError in its place, and returns the new cursor.
func Since[E Event](dir string, cursor Cursor, visit func(E, error)) (Cursor, error) {
	var none E
	days, err := daysOf(dir, none.Stream())
	if err != nil {
		return nil, err
	}
	next := Cursor{}
	maps.Copy(next, cursor)
	loadCatalog := sync.OnceValues(func() (*catalog, error) { return readCatalog(dir) })
	for _, day := range days {
		at := fileID{none.Stream(), day}
		if cursor[day] > 0 && !exists(at.path(dir)) {
			// A compressed file would have to be unpacked to find that nothing in it is new.
			if c, err := loadCatalog(); err == nil && c.checkpoints[at].Size <= cursor[day] {
				continue
			}
		}
		next[day], err = scan(at.path(dir), cursor[day], func(e E, damage error) bool {
			visit(e, damage)
			return true
		})
		if ignoreMissing(err) != nil { // it may have been pruned just now
			return nil, err
		}
	}
	return next, nil
}

// daysOf lists the days for which a stream has a file, in order.
func daysOf(dir string, stream Stream) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(dir, string(stream)))
	var days []string
	for _, entry := range entries {
		if day, ok := strings.CutSuffix(strings.TrimSuffix(entry.Name(), compressed), extension); ok {
			days = append(days, day)
		}
	}
	return slices.Compact(days), ignoreMissing(err)
}

// scan decodes the whole lines after offset and returns where they end.
// A last line without its newline may still be on its way, so it is left for the next reading.
func scan[T any](path string, offset int64, visit func(T, error) bool, having ...string) (int64, error) {
	f, err := openLines(path)
	if err != nil {
		return offset, err
	}
	defer f.Close()
	if err := f.skip(offset); err != nil {
		return offset, err
	}
	var value T
	err = eachLine(f, func(line []byte) bool {
		if !isWhole(line) {
			return false
		}
		if len(having) > 0 && !slices.ContainsFunc(having, func(text string) bool { return bytes.Contains(line, []byte(text)) }) {
			offset += int64(len(line))
			return true
		}
		var damage error
		if decode(line, &value) != nil {
			damage = &DamageError{path, offset}
		}
		offset += int64(len(line))
		return visit(value, damage)
	})
	return offset, err
}

// Rewind drops a cursor's offsets in files that have since been lost or cut short, since new lines in those files would never be
// read. It reports whether some lines may now be read a second time.
func Rewind[E Event](dir string, cursor Cursor) (_ Cursor, rewound bool, err error) {
	var none E
	days, err := daysOf(dir, none.Stream())
	kept := Cursor{}
	for _, day := range days {
		// A file that is listed but not found has been compressed, and is complete.
		if info, err := os.Stat(fileID{none.Stream(), day}.path(dir)); err != nil || info.Size() >= cursor[day] {
			kept[day] = cursor[day]
		} else {
			rewound = true
		}
	}
	return kept, rewound, err
}
