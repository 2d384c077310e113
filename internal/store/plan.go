package store

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"freshet/internal/journal"
	"freshet/internal/page"
)

// Plan is the store's side of one build.
type Plan struct {
	Census
	// Change is the revision that the build starts from: a search process replays the log after it.
	Change uint64

	store      *Store
	began      time.Time
	fast       uint64
	unreleased revisions // of the streamed pages that have not been searchable as they are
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

// Stream yields the copy of each page that belongs in the version, in the order of their URLs.
// It holds no transaction while the caller works, so it may yield revisions above Change.
func (p *Plan) Stream() iter.Seq2[page.Packed, error] {
	return func(yield func(page.Packed, error) bool) {
		sites := map[string]Site{}
		for _, site := range p.Sites {
			sites[site.Name] = site
		}
		p.unreleased = revisions{}
		var batch []page.Packed
		var template siteTemplate
		lastSite := ""
		err := walk(p.store.View, "", func(tx *Tx, l Listing) error {
			showing := tx.showing(l, sites[l.SiteName()])
			data, ok, err := tx.copyOf(l.URL, showing)
			if !ok {
				// A damaged page is left out; the gate on lost pages decides whether the rest may go.
				return ignoreDamage(err)
			}
			if site := l.SiteName(); site != lastSite {
				if template, err = tx.templateOf(site); err != nil {
					return err
				}
				lastSite = site
			}
			packed := l.packed(data)
			packed.Template = template.Blocks
			packed.Searchable = cmp.Or(l.Searchable, p.began)
			if packed.Collection, err = tx.Collection(l); err != nil {
				return err
			}
			batch = append(batch, packed)
			if showing == Latest && l.Revision > l.Released {
				p.unreleased.add(l)
			}
			return nil
		}, func() bool {
			for _, packed := range batch {
				if !yield(packed, nil) {
					return false
				}
			}
			batch = batch[:0]
			return true
		})
		if err != nil {
			yield(page.Packed{}, err)
		}
	}
}

// Indexed records that the streamed pages are in a version.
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
