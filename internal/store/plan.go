package store

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"freshet/internal/journal"
	"freshet/internal/page"
	"freshet/internal/rights"
)

// Census counts the pages that are not removed, control pages aside.
type Census struct {
	// Sites are in the order of their names.
	Sites       []Site
	Pages       int
	Quarantined int
	// Waiting pages are new or changed since they were last searchable, and would be taken by a build.
	Waiting int
	// Bytes is the packed size of all the pages.
	Bytes int64
}

// Census reads every listing.
func (s *Store) Census() (Census, error) { return s.CensusWithout(nil) }

// CensusWithout is Census for a visitor.
func (s *Store) CensusWithout(hidden *rights.Hidden) (Census, error) {
	var c Census
	sites := map[string]Site{}
	err := walk(s.View, "", func(tx *Tx, l Listing) error {
		if l.Out() != "" || l.Control || hidden.Has(l.URL, l.Source) {
			return nil
		}
		name := l.SiteName()
		sites[name] = tx.count(sites[name], l)
		c.Pages++
		c.Bytes += int64(l.Size)
		if l.Quarantined() {
			c.Quarantined++
		} else if l.Revision > l.Released {
			c.Waiting++
		}
		return nil
	}, nil)
	c.Sites = slices.SortedFunc(maps.Values(sites), func(a, b Site) int { return strings.Compare(a.Name, b.Name) })
	return c, err
}

// Plan is the store's side of one build.
type Plan struct {
	Census
	// Change is the revision that the build starts from: a search process replays the log after it.
	Change uint64

	store      *Store
	began      time.Time
	fast       uint64
	unreleased []journal.Step // of the streamed pages that have not been searchable as they are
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
	var vanished []string
	err := walk(s.View, "", func(_ *Tx, l Listing) error {
		if l.Trouble == Vanished {
			vanished = append(vanished, l.URL)
		}
		return nil
	}, nil)
	p := &Plan{store: s, began: s.opts.Now()}
	if err == nil {
		err = s.Update(func(tx *Tx) error { return p.begin(tx, vanished) })
	}
	if err == nil {
		p.Census, err = s.Census()
	}
	return p, err
}

func (p *Plan) begin(tx *Tx, vanished []string) (err error) {
	for _, url := range vanished {
		l, _, err := tx.Listing(url)
		if err == nil && l.Trouble == Vanished { // the crawl goes on, and may have found it again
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
		p.unreleased = nil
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
				p.unreleased = append(p.unreleased, tx.step(l, journal.Indexed))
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
	for batch := range slices.Chunk(p.unreleased, 16*chunk) {
		events := make([]journal.Event, len(batch))
		for i, step := range batch {
			step.At, step.Version = p.indexed, version
			events[i] = step
		}
		if err := p.store.opts.Journal.Append(events...); err != nil {
			return err
		}
	}
	return nil
}

// Searchable records that the version has gone live.
func (p *Plan) Searchable(version string) error {
	at := p.store.opts.Now()
	for batch := range slices.Chunk(p.unreleased, 16*chunk) {
		err := p.store.Update(func(tx *Tx) error {
			for _, step := range batch {
				if err := tx.markSearchable(step.URL, step.Revision, version, cmp.Or(p.indexed, at), at); err != nil {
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
