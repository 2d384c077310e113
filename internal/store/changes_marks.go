package store

import (
	"errors"

	"freshet/internal/page"
)

// Mark names an entry of the change log, for a copy of the log on another machine. A store that was replaced by an older one gives
// out its revisions again, so the time counts too. Two logs that share a mark agree on all before it.
type Mark struct {
	Revision uint64 `json:"revision"`
	At       int64  `json:"at"`
}

func (c change) mark() Mark { return Mark{c.Revision, c.At.UnixNano()} }

// ErrUnknownMark means that an entry has been trimmed, or was never in this log.
var ErrUnknownMark = errors.New("the change log has no such entry")

var logFloors = NewLenientTable[Mark]("log floor")

// logFloor returns the mark of the last entry that was trimmed.
func (tx *Tx) logFloor() (Mark, error) {
	if floor, known := logFloors.Get(tx, latest); known {
		return floor, nil
	}
	trimmed, err := tx.counter("trimmed")
	return Mark{Revision: trimmed}, err
}

// raiseLogFloor is told the keys of the entries that are about to be trimmed.
func (tx *Tx) raiseLogFloor(keys []string, through uint64) error {
	floor, err := tx.logFloor()
	if err != nil {
		return err
	}
	if len(keys) > 0 {
		floor = Mark{Revision: through} // a damaged entry must not keep the log from being trimmed
		if last, ok, _ := changes.Get(tx, keys[len(keys)-1]); ok {
			floor = last.mark()
		}
	}
	return logFloors.Put(tx, latest, floor)
}

// LogEnds returns the mark that the change log follows on from, and that of its last entry. They are equal while it is empty.
func (s *Store) LogEnds() (floor, head Mark, err error) {
	err = s.View(func(tx *Tx) error {
		if floor, err = tx.logFloor(); err != nil {
			return err
		}
		head = floor
		if b := tx.bucket(changes.name); b != nil {
			if key, value := b.Cursor().Last(); key != nil {
				last, err := changes.read(string(key), value)
				head = last.mark()
				return err
			}
		}
		return nil
	})
	return floor, head, err
}

// ChangesAfter returns up to limit entries that follow a mark, and their own marks.
func (s *Store) ChangesAfter(after Mark, limit int) (entries []page.Change, marks []Mark, err error) {
	var raw []change
	err = s.View(func(tx *Tx) error {
		if floor, err := tx.logFloor(); err != nil {
			return err
		} else if after != floor {
			if c, ok, err := changes.Get(tx, changeKey(after.Revision)); !ok || c.mark() != after {
				return errors.Join(ErrUnknownMark, err)
			}
		}
		return changes.ScanFrom(tx, "", changeKey(after.Revision+1), func(_ string, c change) bool {
			raw, marks = append(raw, c), append(marks, c.mark())
			return len(raw) < limit
		})
	})
	if err != nil {
		return nil, nil, err
	}
	entries, err = unpackChanges(raw)
	return entries, marks, err
}
