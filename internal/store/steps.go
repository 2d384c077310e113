package store

import (
	"cmp"
	"errors"
	"time"

	"freshet/internal/journal"
)

func (tx *Tx) step(l Listing, name journal.StepName) journal.Step {
	step := journal.Step{
		At: tx.now, Step: name, URL: l.URL, Revision: l.Revision, Source: l.Source, Route: l.Route,
		Update: l.Released > 0, Backlog: l.Backlog, Control: l.Control, Published: l.Published, Found: l.Found,
	}
	if step.Update {
		step.Published, step.Found = time.Time{}, l.Changed // nobody tells us when a change was published
	}
	return step
}

// markSearchable records that a revision of a page is being served, unless that is known already.
func (tx *Tx) markSearchable(url string, revision uint64, version string, indexed, searchable time.Time) error {
	l, known, err := tx.Listing(url)
	if !known || l.Released >= revision {
		return err
	}
	step := tx.step(l, journal.Searchable)
	step.At, step.Revision, step.Version, step.Indexed = searchable, revision, version, indexed
	tx.Record(step)
	if err := tx.noteArrival(l, searchable); err != nil {
		return err
	}
	l.Released, l.Indexed, l.Searchable = revision, cmp.Or(l.Indexed, indexed), cmp.Or(l.Searchable, searchable)
	// A build has taken the new text, so the replacement was an edit and not part of a site-wide failure.
	if version != "" && l.Revision == revision && l.Trouble == Replaced {
		if err := tx.endTrouble(&l); err != nil {
			return err
		}
	}
	return tx.save(l)
}

// Applied records that the live search process has taken the change log up to a revision.
func (s *Store) Applied(through uint64) error {
	at := s.opts.Now()
	return s.Update(func(tx *Tx) error {
		done, err := tx.counter("applied")
		if err != nil || through <= done {
			return err
		}
		var failed error
		err = changes.ScanFrom(tx, "", changeKey(done+1), func(_ string, c change) bool {
			if c.Revision <= through && c.Page != nil {
				failed = tx.markSearchable(c.URL, c.Revision, "", c.At, at)
			}
			return failed == nil && c.Revision < through
		})
		if err := errors.Join(err, failed); err != nil {
			return err
		}
		return counters.Put(tx, "applied", through)
	})
}
