package store

import (
	"cmp"
	"time"

	"freshet/internal/page"
)

// FeedIdentity identifies a page in the feeds that we serve. It stays the same when the page moves, and duplicates share it.
type FeedIdentity struct {
	// ID is the URL at which the page first became searchable.
	ID string `json:"id,omitempty"`
	// Searchable is when the page first became searchable, at this URL or at an earlier one.
	Searchable time.Time `json:"searchable,omitzero"`
	// MovedTo is where this address led when a visit last found it moved.
	MovedTo string `json:"moved_to,omitempty"`
}

// identities holds only the pages that have moved, been moved to, or been found to be a duplicate.
var identities = NewTable[FeedIdentity]("posts")

// FeedIdentity returns a page's identity. By default, that is its own URL.
func (tx *Tx) FeedIdentity(l Listing) (FeedIdentity, error) {
	p, _, err := identities.Get(tx, l.URL)
	p.ID, p.Searchable = cmp.Or(p.ID, l.URL), cmp.Or(p.Searchable, l.Searchable)
	return p, err
}

// NoteCopy records that the page at url duplicates the page whose FeedIdentity has this ID.
func (tx *Tx) NoteCopy(url, id string) error {
	p, _, err := identities.Get(tx, url)
	if err != nil {
		return err
	}
	p.ID = id
	return identities.Put(tx, url, p)
}

// NoteMove records that a page has moved to another URL. The new URL inherits the FeedIdentity, unless its own is older.
func (tx *Tx) NoteMove(from, to string) error {
	old, err := tx.identityAt(from)
	if err != nil || old.Searchable.IsZero() || old.MovedTo == to {
		return err
	}
	old.MovedTo = to
	if err := identities.Put(tx, from, old); err != nil {
		return err
	}
	target, err := tx.identityAt(to)
	if err != nil || (!target.Searchable.IsZero() && !target.Searchable.After(old.Searchable)) {
		return err
	}
	return identities.Put(tx, to, FeedIdentity{ID: old.ID, Searchable: old.Searchable})
}

func (tx *Tx) identityAt(url string) (FeedIdentity, error) {
	l, _, err := tx.Listing(url)
	if err != nil {
		return FeedIdentity{}, err
	}
	l.URL = url
	return tx.FeedIdentity(l)
}

// Current returns the listing of the page that was at url, wherever it has moved. It has no URL if there is none.
func (tx *Tx) Current(url string) (Listing, error) {
	const maxMoves = 10 // pages may lead to each other in a circle
	for range maxMoves {
		l, listed, err := tx.Listing(url)
		if err != nil || (listed && l.Out() != page.Moved) {
			return l, err
		}
		p, _, err := identities.Get(tx, url)
		if err != nil || p.MovedTo == "" {
			return l, err
		}
		url = p.MovedTo
	}
	return Listing{}, nil
}
