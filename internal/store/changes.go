package store

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"freshet/internal/journal"
	"freshet/internal/page"
)

// change is an entry of the change log. It has its own copy of the page, since a later one may have to wait for the gates.
type change struct {
	Revision   uint64    `json:"revision"`
	At         time.Time `json:"at"`
	URL        string    `json:"url"`
	Seen       time.Time `json:"seen,omitzero"`
	Searchable time.Time `json:"searchable,omitzero"`
	Source     string    `json:"source,omitempty"`
	Limited    bool      `json:"limited,omitempty"`
	FromFolder bool      `json:"from_folder,omitempty"`
	Collection string    `json:"collection,omitempty"`
	Page       []byte    `json:"page,omitempty"`
}

var changes = NewTable[change]("changes")

func changeKey(revision uint64) string { return fmt.Sprintf("%020d", revision) }

func (tx *Tx) log(c change) error {
	tx.logged, c.At = true, tx.now
	return changes.Put(tx, changeKey(c.Revision), c)
}

func (tx *Tx) logRemoval(l *Listing) error {
	if err := tx.revise(l); err != nil {
		return err
	}
	if err := tx.noteAmendment(*l); err != nil {
		return err
	}
	return tx.log(change{Revision: l.Revision, URL: l.URL})
}

func (tx *Tx) logCopy(l *Listing, data []byte) error {
	collection, err := tx.Collection(*l)
	if err != nil {
		return err
	}
	if data, err = tx.withoutTemplate(*l, data); err != nil {
		return err
	}
	tx.Record(tx.step(*l, journal.Indexed))
	entry := change{Revision: l.Revision, URL: l.URL, Seen: l.Seen, Searchable: cmp.Or(l.Searchable, tx.now), Collection: collection, Page: data}
	entry.Source, entry.Limited, entry.FromFolder = l.Source, tx.limited(l.Source), l.ImportedFrom.IsFolder()
	if err := tx.noteAmendment(*l); err != nil {
		return err
	}
	return tx.log(entry)
}

// Changes returns up to limit entries of the change log with revisions above after, in order.
func (s *Store) Changes(after uint64, limit int) (entries []page.Change, err error) {
	var raw []change
	err = s.View(func(tx *Tx) error {
		trimmed, err := tx.counter("trimmed")
		if err != nil {
			return err
		}
		if after < trimmed {
			return fmt.Errorf("the change log no longer reaches back to revision %d; run a new build", after)
		}
		return changes.ScanFrom(tx, "", changeKey(after+1), func(_ string, c change) bool {
			raw = append(raw, c)
			return len(raw) < limit
		})
	})
	if err != nil {
		return nil, err
	}
	return unpackChanges(raw)
}

func unpackChanges(raw []change) (entries []page.Change, err error) {
	for _, c := range raw {
		entry := page.Change{Revision: c.Revision, URL: c.URL}
		if c.Page != nil {
			p, err := page.Packed{
				Data: c.Page, Revision: c.Revision, Seen: c.Seen, Searchable: c.Searchable,
				Source: c.Source, Limited: c.Limited, FromFolder: c.FromFolder, Collection: c.Collection,
			}.Unpack()
			if err != nil {
				return nil, fmt.Errorf("read change %d: %w", c.Revision, err)
			}
			entry.Page = &p
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// Changed returns a channel that is closed when the log next grows. Take it before reading the log.
func (s *Store) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed
}

func (s *Store) announce() {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.changed)
	s.changed = make(chan struct{})
}

// TrimChanges deletes the entries up to a revision, which must not be above that of the oldest kept version.
func (s *Store) TrimChanges(through uint64) error {
	return s.Update(func(tx *Tx) error {
		trimmed, err := tx.counter("trimmed")
		if err != nil || through <= trimmed {
			return err
		}
		keys := slices.DeleteFunc(slices.Collect(changes.Keys(tx, "", "")), func(key string) bool { return key > changeKey(through) })
		if err := tx.raiseLogFloor(keys, through); err != nil {
			return err
		}
		for _, key := range keys {
			if err := changes.Delete(tx, key); err != nil {
				return err
			}
		}
		return counters.Put(tx, "trimmed", through)
	})
}
