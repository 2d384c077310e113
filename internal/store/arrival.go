package store

import (
	"time"

	"freshet/internal/page"
)

// Arrival records that a page has become searchable for the first time. The trackers read arrivals as a queue. A source's backlog,
// imports and control pages make none.
type Arrival struct {
	// Number counts from 1 without gaps.
	Number     uint64    `json:"number"`
	URL        string    `json:"url"`
	Searchable time.Time `json:"searchable"`
}

var (
	arrivals   = NewTable[Arrival]("news")
	amendments = NewTable[time.Time]("amendments")
)

// latest is the key of amendments that holds the time that Amended returns.
const latest = "latest"

// noteArrival queues an Arrival. Call it just before setting l.Released, in the same transaction, so a crash loses both or neither.
func (tx *Tx) noteArrival(l Listing, searchable time.Time) error {
	if l.Released > 0 || l.Backlog || l.Control {
		return nil
	}
	number, err := tx.increment("news")
	if err != nil {
		return err
	}
	tx.OnCommit(tx.store.arrived.Notify)
	return arrivals.Put(tx, changeKey(number), Arrival{number, l.URL, searchable})
}

// Arrived signals, to one reader, that there are new arrivals.
func (s *Store) Arrived() <-chan struct{} { return s.arrived }

// LatestArrival returns the number of the latest arrival, or 0.
func (tx *Tx) LatestArrival() (uint64, error) { return tx.counter("news") }

// Arrival returns the arrival with a number, unless it has been forgotten.
func (tx *Tx) Arrival(number uint64) (Arrival, bool, error) {
	return arrivals.Get(tx, changeKey(number))
}

// ForgetArrival deletes the arrival with a number.
func (tx *Tx) ForgetArrival(number uint64) error { return arrivals.Delete(tx, changeKey(number)) }

// noteAmendment is called when the change log takes out, replaces or brings back a page.
func (tx *Tx) noteAmendment(l Listing) error {
	if l.Released == 0 || l.Control {
		return nil
	}
	return amendments.Put(tx, latest, tx.now)
}

// Amended returns when a removal order was last added, or the change log last altered a page that had been searchable.
func (tx *Tx) Amended() (time.Time, error) {
	at, _, err := amendments.Get(tx, latest)
	return at, err
}

// Shown returns the copy of a page that may be shown, if there is one, without its site's template.
func (tx *Tx) Shown(l Listing) (page.Page, bool, error) {
	showing, err := tx.Showing(l)
	if err != nil {
		return page.Page{}, false, err
	}
	data, ok, err := tx.copyOf(l.URL, showing)
	if !ok {
		return page.Page{}, false, ignoreDamage(err)
	}
	template, err := tx.templateOf(l.SiteName())
	if err != nil {
		return page.Page{}, false, err
	}
	p, err := tx.unpack(l, data)
	p.Content = template.Blocks.Strip(p.Content)
	return p, err == nil && !page.Expired(p.UnavailableAfter, tx.now), err
}
