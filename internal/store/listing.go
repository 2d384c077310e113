package store

import (
	"cmp"
	"time"

	"freshet/internal/page"
	"freshet/internal/quality"
	"freshet/internal/store/fields"
)

// Listing is a page's metadata: all that the store knows of it except its content. It outlives a removal.
type Listing struct {
	URL     string     `json:"url"`
	Source  string     `json:"source,omitempty"`
	Feed    string     `json:"feed,omitempty"`
	Route   page.Route `json:"route,omitempty"`
	Backlog bool       `json:"backlog,omitempty"`
	Control bool       `json:"control,omitempty"`

	ImportedFrom ImportedFrom `json:"imported_from,omitempty"`
	// Collection is the one that an import gave it. Tx.Collection returns the one that it is in.
	Collection string `json:"collection,omitempty"`
	// Reused means that the text was once replaced wholesale, so the URL is not the permalink of one article.
	Reused bool `json:"reused,omitempty"`
	// Public says that the latest content was crawled from a public address.
	Public bool `json:"public,omitempty"`

	Revision uint64 `json:"revision"`
	// Released is the highest revision that has been searchable.
	Released uint64 `json:"released,omitempty"`
	// OverlaySlot is the count of fast-path pages at which this one last entered the overlay.
	OverlaySlot uint64 `json:"place,omitempty"`
	// Hash and Size are the hash and the packed size of the latest content.
	Hash uint64 `json:"hash,omitempty"`
	Size int    `json:"size,omitempty"`

	// The four steps of the page's first appearance.
	Published  time.Time `json:"published,omitzero"`
	Found      time.Time `json:"found,omitzero"`
	Indexed    time.Time `json:"indexed,omitzero"`
	Searchable time.Time `json:"searchable,omitzero"`
	// Changed is when the latest content was stored, and Seen when the site last served or confirmed it.
	Changed time.Time `json:"changed,omitzero"`
	Seen    time.Time `json:"seen,omitzero"`

	// Fault is what the page checks say of the latest content. Accepted is a fault that the operator has overruled.
	Fault    quality.Fault `json:"fault,omitempty"`
	Accepted quality.Fault `json:"accepted,omitempty"`
	// Trouble began at TroubleSince. HasKept says that the last good copy from before it is still there.
	Trouble      Trouble   `json:"trouble,omitempty"`
	TroubleSince time.Time `json:"trouble_since,omitzero"`
	HasKept      bool      `json:"has_kept,omitempty"`
	// Absence is why a Vanished page is to be removed; empty means page.NotFound. SiteClosed means that the whole site shut the
	// crawler out, so the page gets a grace period however small the site is.
	Absence    page.Reason `json:"absence,omitempty"`
	SiteClosed bool        `json:"site_closed,omitempty"`

	// Removed is set when the content is gone, and Ordered while a removal order hides the page.
	Removed page.Reason `json:"removed,omitempty"`
	Ordered page.Reason `json:"ordered,omitempty"`
	// RemovedAt is when Removed was last set. The first release did not record it.
	RemovedAt time.Time `json:"removed_at,omitzero"`
}

// Trouble is a sudden change to a good page, which may be a passing failure of its site.
type Trouble string

// The troubles that start a grace period.
const (
	Faulty   Trouble = "faulty"   // it now fails the page checks
	Replaced Trouble = "replaced" // next to nothing of its text is left
	Missing  Trouble = "missing"  // one visit found no page
	Vanished Trouble = "vanished" // its absence is confirmed, but so is most of its site's
)

var (
	listings = NewPackedTable("listings", encodeListing, decodeListing)
	contents = newBlobTable("pages")
	lastGood = newBlobTable("kept") // last good copies
)

// Routes are the words with which a route is packed.
var Routes = []page.Route{page.ByLink, page.BySitemap, page.ByFeed, page.ByPush, page.ByImport}

func (l *Listing) fields(c *fields.Codec) {
	c.Flags(&l.Backlog, &l.Control, &l.Reused, &l.Public, &l.HasKept, &l.SiteClosed)
	fields.String(c, &l.Source)
	fields.String(c, &l.Feed)
	fields.Word(c, &l.Route, Routes)
	fields.String(c, &l.ImportedFrom)
	fields.String(c, &l.Collection)
	fields.Int(c, &l.Revision)
	fields.Int(c, &l.Released)
	fields.Int(c, &l.OverlaySlot)
	fields.Int(c, &l.Hash)
	fields.Int(c, &l.Size)
	for _, t := range []*time.Time{&l.Published, &l.Found, &l.Changed, &l.Seen, &l.Indexed, &l.Searchable, &l.TroubleSince, &l.RemovedAt} {
		c.Time(t)
	}
	fields.String(c, &l.Fault)
	fields.String(c, &l.Accepted)
	fields.String(c, &l.Trouble)
	fields.String(c, &l.Absence)
	fields.String(c, &l.Removed)
	fields.String(c, &l.Ordered)
}

func encodeListing(url string, l Listing) ([]byte, error) {
	c := fields.Writer(url)
	l.fields(&c)
	return c.Record()
}

func decodeListing(url string, data []byte) (l Listing, err error) {
	c := fields.Reader(url, data)
	l.fields(&c)
	l.URL = url
	return l, c.Err()
}

// Listing returns what is known of the page at url.
func (tx *Tx) Listing(url string) (Listing, bool, error) { return listings.Get(tx, url) }

// Listings visits the listings whose URLs begin with prefix, in order, until visit returns false.
func (tx *Tx) Listings(prefix string, visit func(Listing) bool) error {
	return listings.Scan(tx, prefix, func(_ string, l Listing) bool { return visit(l) })
}

// Out returns why the page has left the results, or "" if it has not.
func (l Listing) Out() page.Reason {
	if l.Ordered != "" {
		return l.Ordered
	}
	return l.Removed
}

// Quarantined reports whether the latest content is held back by the page checks.
func (l Listing) Quarantined() bool { return l.Fault != "" && l.Fault != l.Accepted }

// Absent reports whether the last visit found no page, though its content is still held.
func (l Listing) Absent() bool { return l.Trouble == Missing || l.Trouble == Vanished }

func (l Listing) absence() page.Reason { return cmp.Or(l.Absence, page.NotFound) }

func (tx *Tx) save(l Listing) error { return tx.replace(l.URL, &l) }

func (tx *Tx) revise(l *Listing) (err error) {
	if l.Revision, err = tx.increment("revision"); err != nil || l.Control {
		return err
	}
	return counters.Put(tx, "real revision", l.Revision)
}

// chunk is how many listings one transaction of a long walk takes.
const chunk = 256

// EachListing visits all the listings, in transactions that are short enough for writers to go on.
func (s *Store) EachListing(visit func(*Tx, Listing) error) error {
	return walk(s.View, "", visit, nil)
}

// walk visits the listings under prefix, a short transaction for each chunk, and calls between after each.
func walk(run func(func(*Tx) error) error, prefix string, visit func(*Tx, Listing) error, between func() bool) error {
	var batch []Listing
	for from := prefix; ; {
		batch = batch[:0]
		err := run(func(tx *Tx) error {
			err := listings.ScanFrom(tx, prefix, from, func(_ string, l Listing) bool {
				batch = append(batch, l)
				return len(batch) < chunk
			})
			for i := 0; i < len(batch) && err == nil; i++ {
				err = visit(tx, batch[i])
			}
			return err
		})
		if err != nil || (between != nil && !between()) || len(batch) < chunk {
			return err
		}
		from = batch[chunk-1].URL + "\x00"
	}
}
