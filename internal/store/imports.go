package store

import (
	"errors"

	"freshet/internal/page"
)

// ImportedFrom says what a page was last imported from: the URL at which its folder is served, or FromFile.
// It is empty for a crawled page, and for one that was imported before this was recorded.
type ImportedFrom string

// FromFile marks a page from JSON Lines or a web archive.
const FromFile ImportedFrom = "file"

// IsFolder reports whether the page came from one.
func (from ImportedFrom) IsFolder() bool { return from != "" && from != FromFile }

// PutImported is Put for an import. A page whose source was dropped no longer belongs to that source.
// Without a collection, the page keeps the one that it has.
func (tx *Tx) PutImported(p Prepared, from ImportedFrom, collection *string) (Outcome, error) {
	before, known, err := tx.Listing(p.page.URL)
	if err != nil {
		return Unchanged, err
	}
	// Put may enter the page in the change log, which must have its new collection and owner.
	refiled := known && collection != nil && *collection != before.Collection
	if refiled {
		before.Collection = *collection
	}
	if refiled || known && from.IsFolder() != before.ImportedFrom.IsFolder() {
		before.ImportedFrom = from
		if err := errors.Join(tx.save(before), tx.NoteRefiling()); err != nil {
			return Unchanged, err
		}
	}
	outcome, err := tx.Put(p, Nightly)
	if err != nil {
		return outcome, err
	}
	l, _, err := tx.Listing(p.page.URL)
	if err != nil {
		return outcome, err
	}
	if before.Removed == page.Dropped {
		l.Source, l.Feed = "", ""
	}
	if l.ImportedFrom = from; collection != nil {
		l.Collection = *collection
	}
	if refiled && outcome == Unchanged {
		outcome = Changed
	}
	return outcome, tx.save(l)
}

// Imports returns the imported pages under a prefix whose content is still stored, and that no source has taken over.
func (s *Store) Imports(prefix string) (pages []Listing, err error) {
	err = walk(s.View, prefix, func(_ *Tx, l Listing) error {
		if l.Source == "" && l.Removed == "" && (l.ImportedFrom != "" || l.Route == page.ByImport) {
			pages = append(pages, l)
		}
		return nil
	}, nil)
	return pages, err
}
