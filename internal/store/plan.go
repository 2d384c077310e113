package store

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"freshet/internal/journal"
)

// Plan is the store's side of one build.
type Plan struct {
	Census
	// Change is the revision that the build starts from: a search process replays the log after it.
	Change uint64

	store      *Store
	began      time.Time
	fast       uint64
	unreleased revisions // of the pages that were read and have not been searchable as they are
	indexed    time.Time
}

// Plan begins a build. It first hides the copies of pages under removal orders, learns the sites' templates, and removes vanished
// pages whose grace period is over.
func (s *Store) Plan() (*Plan, error) {
	if _, err := s.HideCopies(); err != nil {
		return nil, fmt.Errorf("look for copies of removed pages: %w", err)
	}
	if err := s.learnTemplates(); err != nil {
		return nil, fmt.Errorf("learn the sites' templates: %w", err)
	}
	p := &Plan{store: s, began: s.opts.Now()}
	err := s.Update(p.begin)
	if err == nil {
		p.Census, err = s.Census()
	}
	return p, err
}

func (p *Plan) begin(tx *Tx) (err error) {
	for _, url := range slices.Collect(troubled.Keys(tx, "", "")) {
		l, _, err := tx.Listing(url)
		if err == nil && l.Trouble == Vanished {
			_, err = tx.removeUnlessInGrace(l)
		}
		if err != nil {
			return err
		}
	}
	if p.Change, err = tx.counter("revision"); err != nil {
		return err
	}
	p.fast, err = tx.counter("fast")
	return err
}

// Indexed records that the pages that were read are in a version.
func (p *Plan) Indexed(version string) error {
	p.indexed = p.store.opts.Now()
	var events []journal.Event
	for batch := range p.unreleased.batches(16 * chunk) {
		events = events[:0]
		err := p.store.View(func(tx *Tx) error {
			for _, r := range batch {
				l, known, err := tx.Listing(r.url)
				if err != nil {
					return err
				}
				if step := tx.step(l, journal.Indexed); known {
					step.At, step.Revision, step.Version = p.indexed, r.number, version
					events = append(events, step)
				}
			}
			return nil
		})
		if err == nil {
			err = p.store.opts.Journal.Write(events...)
		}
		if err != nil {
			return err
		}
	}
	return p.store.opts.Journal.Sync()
}

// Searchable records that the version has gone live.
func (p *Plan) Searchable(version string) error {
	at := p.store.opts.Now()
	for batch := range p.unreleased.batches(16 * chunk) {
		err := p.store.Update(func(tx *Tx) error {
			for _, r := range batch {
				if err := tx.markSearchable(r.url, r.number, version, cmp.Or(p.indexed, at), at); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return p.store.Update(func(tx *Tx) error {
		if err := tx.forgetPublicOrigins(); err != nil {
			return err
		}
		return tx.freeOverlay(p.fast)
	})
}
