package journal

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// DamageError marks a line that cannot be read. The lines after it still can.
type DamageError struct {
	Path   string
	Offset int64
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("%s has a damaged line at byte %d", e.Path, e.Offset)
}

// Read yields the events of one stream from the time from up to the time to, day by day in the order written.
func Read[E Event](dir string, from, to time.Time) iter.Seq2[E, error] {
	return func(yield func(E, error) bool) {
		var none E
		days, err := daysOf(dir, none.Stream())
		for _, day := range days {
			if day < dayOf(from) || day > dayOf(to) {
				continue
			}
			more := true
			_, err = scan(dayPath(dir, none.Stream(), day), 0, func(e E, damage error) bool {
				if damage != nil || (!e.When().Before(from) && e.When().Before(to)) {
					more = yield(e, damage)
				}
				return more
			})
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
	for _, day := range days {
		next[day], err = scan(dayPath(dir, none.Stream(), day), cursor[day], func(e E, damage error) bool {
			visit(e, damage)
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	return next, nil
}

func daysOf(dir string, stream Stream) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(dir, string(stream)))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	var days []string
	for _, entry := range entries {
		if day, ok := strings.CutSuffix(entry.Name(), extension); ok {
			days = append(days, day)
		}
	}
	return days, err
}

// scan decodes the whole lines after offset and returns where they end.
// A last line without its newline may still be on its way, so it is left for the next reading.
func scan[T any](path string, offset int64, visit func(T, error) bool) (int64, error) {
	f, err := os.Open(path)
	if err != nil {
		return offset, err
	}
	defer f.Close()
	if _, err := f.Seek(offset, io.SeekStart); err != nil {
		return offset, err
	}
	for r := bufio.NewReader(f); ; {
		line, err := r.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return offset, nil
		}
		if err != nil {
			return offset, err
		}
		var value T
		if json.Unmarshal(line, &value) != nil {
			err = &DamageError{path, offset}
		}
		offset += int64(len(line))
		if !visit(value, err) {
			return offset, nil
		}
	}
}
