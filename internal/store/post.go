package store

import (
	"cmp"
	"time"

	"freshet/internal/page"
)

// Post is a page's identity in the feeds that we serve. It stays the same when the page moves, and its copies share it.
type Post struct {
	// ID is the URL at which it first became searchable.
	ID string `json:"id,omitempty"`
	// Searchable is when it first became so, at this address or at one that has moved here.
	Searchable time.Time `json:"searchable,omitzero"`
	// MovedTo is where this address led when a visit last found it moved.
	MovedTo string `json:"moved_to,omitempty"`
}

// posts holds only the pages that have moved, been moved to, or been found to be a copy.
var posts = NewTable[Post]("posts")

// Post returns the post that a page is.
func (tx *Tx) Post(l Listing) (Post, error) {
	p, _, err := posts.Get(tx, l.URL)
	p.ID, p.Searchable = cmp.Or(p.ID, l.URL), cmp.Or(p.Searchable, l.Searchable)
	return p, err
}

// NoteCopy records that the page at url is one more copy of a post.
func (tx *Tx) NoteCopy(url, id string) error {
	p, _, err := posts.Get(tx, url)
	if err != nil {
		return err
	}
	p.ID = id
	return posts.Put(tx, url, p)
}

// NoteMove records that a page is now listed under another URL, which takes over its post unless it has an older one.
func (tx *Tx) NoteMove(from, to string) error {
	old, err := tx.postAt(from)
	if err != nil || old.Searchable.IsZero() || old.MovedTo == to {
		return err
	}
	old.MovedTo = to
	if err := posts.Put(tx, from, old); err != nil {
		return err
	}
	target, err := tx.postAt(to)
	if err != nil || (!target.Searchable.IsZero() && !target.Searchable.After(old.Searchable)) {
		return err
	}
	return posts.Put(tx, to, Post{ID: old.ID, Searchable: old.Searchable})
}

func (tx *Tx) postAt(url string) (Post, error) {
	l, _, err := tx.Listing(url)
	if err != nil {
		return Post{}, err
	}
	l.URL = url
	return tx.Post(l)
}

// Current returns the listing of the page that was at url, wherever it has moved. It has no URL if there is none.
func (tx *Tx) Current(url string) (Listing, error) {
	const maxMoves = 10 // pages may lead to each other in a circle
	for range maxMoves {
		l, listed, err := tx.Listing(url)
		if err != nil || (listed && l.Out() != page.Moved) {
			return l, err
		}
		p, _, err := posts.Get(tx, url)
		if err != nil || p.MovedTo == "" {
			return l, err
		}
		url = p.MovedTo
	}
	return Listing{}, nil
}
