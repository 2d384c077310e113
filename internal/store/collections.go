package store

import (
	"cmp"

	"freshet/internal/page"
)

// A page's collection is no part of its content. It is looked up whenever the page leaves the store,
// so that changing a source's collection is one write, and no visit under way can undo it.

// sourceCollections holds the collection of each source that has one, by its URL.
var sourceCollections = NewTable[string]("collections")

// FileSource files a source's pages under a collection, or under none.
func (tx *Tx) FileSource(source, collection string) error {
	if collection == "" {
		return sourceCollections.Delete(tx, source)
	}
	return sourceCollections.Put(tx, source, collection)
}

// Collection returns that of the page's source or, failing that, the one that an import gave it.
func (tx *Tx) Collection(l Listing) (string, error) {
	if l.Source == "" {
		return l.Collection, nil
	}
	ofSource, _, err := sourceCollections.Get(tx, l.Source)
	return cmp.Or(ofSource, l.Collection), err
}

// unpack returns a copy of a page with its present source, and what follows from that.
func (tx *Tx) unpack(l Listing, data []byte) (p page.Page, err error) {
	if p, err = l.packed(data).Unpack(); err == nil {
		p.Source, p.Limited = l.Source, tx.limited(l.Source)
		p.Collection, err = tx.Collection(l)
	}
	return p, err
}

// NoteRefiling asks for a build, because stored pages have changed their collection or their audience.
// The pages keep their revisions: nothing about them is news.
func (tx *Tx) NoteRefiling() error {
	if latest, err := tx.counter("real revision"); latest == 0 || err != nil { // there is no page yet
		return err
	}
	var l Listing
	if err := tx.revise(&l); err != nil {
		return err
	}
	return counters.Put(tx, "refiled", l.Revision)
}

// Refiled returns the revision from which on a build has every page in its present collection.
func (s *Store) Refiled() (uint64, error) { return counters.Load(s, "refiled") }

// changeSource gives a page to a source.
func (tx *Tx) changeSource(l *Listing, source string) error {
	if source == "" || source == l.Source {
		return nil
	}
	before, err := tx.Collection(*l)
	if err != nil {
		return err
	}
	limited := tx.limited(l.Source) || tx.limited(source)
	l.Source = source
	if after, err := tx.Collection(*l); err != nil || after == before && !limited || l.Revision == 0 {
		return err
	}
	return tx.NoteRefiling()
}
