package store

import (
	"cmp"
	"fmt"

	"freshet/internal/journal"
	"freshet/internal/page"
	"freshet/internal/page/prepared"
	"freshet/internal/quality"
)

// Prepared is a page made ready for Put: checked, hashed and packed.
type Prepared struct {
	// page has no Content.
	page    page.Page
	content prepared.Content
}

// Prepare does the costly part of storing a page, which needs no transaction and may run on any core.
func Prepare(p page.Page) (Prepared, error) {
	packed, err := page.Pack(p)
	if err != nil {
		return Prepared{}, err
	}
	return prepare(p, packed.Data)
}

// PreparePacked is Prepare for a page that need not be packed again.
func PreparePacked(packed page.Packed) (Prepared, error) {
	p, err := packed.Unpack()
	if err != nil {
		return Prepared{}, err
	}
	return prepare(p, packed.Data)
}

func prepare(p page.Page, data []byte) (Prepared, error) {
	content, err := prepared.FromPacked(p.Content, data)
	p.Content = page.Content{}
	return Prepared{p, content}, err
}

// PrepareWith is Prepare for a page whose content was prepared apart from it. It costs next to nothing.
func PrepareWith(p page.Page, content prepared.Content) (_ Prepared, err error) {
	content.Data, err = page.Labelled(p, content.Data)
	return Prepared{p, content}, err
}

// Content may have to unpack the page.
func (p Prepared) Content() (page.Content, error) {
	content, err := p.content.Unpack()
	if err != nil {
		return content, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return content, nil
}

// Fault returns what the page checks say of it.
func (p Prepared) Fault() quality.Fault { return p.content.Fault }

// Hash returns what its listing's Hash will be.
func (p Prepared) Hash() uint64 { return p.content.Hash }

// Path is the way by which a page reaches the results.
type Path int

// A page waits for the next build, or enters the change log at once if it passes the page checks.
const (
	Nightly Path = iota
	Fast
)

// Outcome is what Put did.
type Outcome int

// A Hidden page is stored, but a removal order keeps it out of the results.
const (
	Unchanged Outcome = iota
	Added
	Changed
	Hidden
)

// Put stores a page. It lifts a removal that the crawler made, but never an order.
func (tx *Tx) Put(p Prepared, path Path) (Outcome, error) {
	l, known, err := tx.Listing(p.page.URL)
	if err = ignoreDamage(err); err != nil {
		return Unchanged, err
	}
	seen := cmp.Or(p.page.Seen, tx.now)
	outcome := Changed
	switch {
	case !known:
		outcome = Added
		order, _, err := tx.OrderFor(p.page.URL)
		if err != nil {
			return Unchanged, err
		}
		l = Listing{URL: p.page.URL, Route: p.page.Route, Backlog: p.page.Backlog, Control: p.page.Control}
		l.Found, l.Ordered = cmp.Or(p.page.Found, tx.now), order.Reason
	case l.Removed != "":
		outcome = Added
	case l.Hash == p.Hash() && contents.Has(tx, l.URL):
		outcome = Unchanged
	}

	if err := tx.changeSource(&l, p.page.Source); err != nil {
		return Unchanged, err
	}
	l.Feed, l.Seen = cmp.Or(p.page.Feed, l.Feed), seen
	l.Public = p.page.Public
	l.served()
	if err := tx.noteExposure(l); err != nil {
		return Unchanged, err
	}
	if outcome != Unchanged {
		err = tx.rewrite(&l, p, path)
	}
	if l.Ordered != "" {
		outcome = Hidden
	}
	if err != nil {
		return outcome, fmt.Errorf("store %s: %w", l.URL, err)
	}
	return outcome, tx.save(l)
}

func (tx *Tx) rewrite(l *Listing, p Prepared, path Path) error {
	if err := tx.checkCopies(l, p); err != nil {
		return err
	}
	lifted, wasQuarantined := l.Removed, l.Quarantined()
	restricts, err := tx.keepGoodCopy(l, p)
	if err != nil {
		return err
	}
	l.Hash, l.Size, l.Fault, l.Removed, l.Changed = p.Hash(), len(p.content.Data), p.Fault(), "", tx.now
	l.Reused = l.Reused || (l.Trouble == Replaced && l.Route != page.ByPush) // a page that replaces its pushed summary is still the same post
	l.Published = cmp.Or(l.Published, p.content.Published)
	if err := tx.revise(l); err != nil {
		return err
	}
	if err := contents.Put(tx, l.URL, p.content.Data); err != nil || l.Ordered != "" {
		return err
	}

	tx.Record(tx.step(*l, journal.Found))
	if restricts {
		content, err := p.Content()
		if err != nil {
			return err
		}
		tx.Record(journal.Removal{At: tx.now, Kind: journal.Restricted, URL: l.URL, Until: content.UnavailableAfter})
	}
	returns := lifted != "" && lifted != page.Moved && lifted != page.Dropped
	if returns {
		tx.Record(journal.Removal{At: tx.now, Kind: journal.Reinstated, URL: l.URL, Reason: lifted})
	}
	switch {
	case l.Quarantined():
		if !wasQuarantined {
			tx.Record(journal.Removal{At: tx.now, Kind: journal.Quarantined, URL: l.URL, Note: string(l.Fault)})
		}
	case returns && l.Released > 0:
		return tx.logCopy(l, p.content.Data)
	case restricts:
		return tx.logRestricted(l, p.content.Data)
	case path == Fast:
		return tx.logFast(l, p.content.Data)
	}
	return nil
}

// Confirm records that the site says the page has not changed; public says whether it answered from a public address. Confirm
// reports whether the store holds the page's content.
func (tx *Tx) Confirm(url string, public bool) (bool, error) {
	l, known, err := tx.Listing(url)
	if err != nil || !known || !contents.Has(tx, url) {
		return false, err
	}
	l.Seen, l.Public = tx.now, public
	l.served()
	if err := tx.noteExposure(l); err != nil {
		return false, err
	}
	return true, tx.save(l)
}

// Page returns the latest content of the page at url, whether or not it may be shown.
func (tx *Tx) Page(url string) (page.Page, bool, error) {
	l, _, err := tx.Listing(url)
	if err != nil {
		return page.Page{}, false, err
	}
	data, ok, err := contents.Get(tx, url)
	if !ok {
		return page.Page{}, false, err
	}
	p, err := tx.unpack(l, data)
	p.Public = l.Public
	return p, err == nil, err
}

func (l Listing) packed(data []byte) page.Packed {
	return page.Packed{Data: data, Revision: l.Revision, Seen: l.Seen, Searchable: l.Searchable}
}

// Export returns the next pages that are not removed, with URLs after the given one. None means the end.
func (s *Store) Export(after string) (pages []page.Page, err error) {
	const maxBytes = 1 << 20
	err = s.View(func(tx *Tx) error {
		var urls []string
		size := 0
		err := listings.ScanFrom(tx, "", after+"\x00", func(url string, l Listing) bool {
			if l.Out() == "" && !l.Control && contents.Has(tx, url) {
				urls, size = append(urls, url), size+l.Size
			}
			return size < maxBytes
		})
		for i := 0; i < len(urls) && err == nil; i++ {
			var p page.Page
			p, _, err = tx.Page(urls[i])
			pages = append(pages, p)
		}
		return err
	})
	return pages, err
}
