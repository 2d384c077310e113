package store

import (
	"time"

	"freshet/internal/page"
)

// News records that a page has become searchable for the first time. A source's backlog, imports and control pages make none.
type News struct {
	// Number counts from 1 without gaps.
	Number     uint64    `json:"number"`
	URL        string    `json:"url"`
	Searchable time.Time `json:"searchable"`
}

var (
	news       = NewTable[News]("news")
	amendments = NewTable[time.Time]("amendments")
)

// latest is the one key of amendments.
const latest = "latest"

// noteNews is called before a listing is marked as released, in the same transaction, so a crash loses both or neither.
func (tx *Tx) noteNews(l Listing, searchable time.Time) error {
	if l.Released > 0 || l.Backlog || l.Control {
		return nil
	}
	number, err := tx.increment("news")
	if err != nil {
		return err
	}
	tx.OnCommit(tx.store.newsCame.Notify)
	return news.Put(tx, changeKey(number), News{number, l.URL, searchable})
}

// NewsCame signals, to one reader, that there is more news.
func (s *Store) NewsCame() <-chan struct{} { return s.newsCame }

// LatestNews returns the number of the latest news, or 0.
func (tx *Tx) LatestNews() (uint64, error) { return tx.counter("news") }

// News returns the news with a number, unless it has been forgotten.
func (tx *Tx) News(number uint64) (News, bool, error) { return news.Get(tx, changeKey(number)) }

// ForgetNews deletes the news with a number.
func (tx *Tx) ForgetNews(number uint64) error { return news.Delete(tx, changeKey(number)) }

// noteAmendment is called when the change log takes out, replaces or brings back a page.
func (tx *Tx) noteAmendment(l Listing) error {
	if l.Released == 0 || l.Control {
		return nil
	}
	return amendments.Put(tx, latest, tx.now)
}

// Amended returns when an order was last given, or the change log last altered a page that had been searchable.
func (tx *Tx) Amended() (time.Time, error) {
	at, _, err := amendments.Get(tx, latest)
	return at, err
}

// Shown returns the copy of a page that may be shown, if there is one.
func (tx *Tx) Shown(l Listing) (page.Page, bool, error) {
	showing, err := tx.Showing(l)
	if err != nil {
		return page.Page{}, false, err
	}
	data, ok, err := tx.copyOf(l.URL, showing)
	if !ok {
		return page.Page{}, false, ignoreDamage(err)
	}
	p, err := l.packed(data).Unpack()
	return p, err == nil && !page.Expired(p.UnavailableAfter, tx.now), err
}
