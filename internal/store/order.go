package store

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"freshet/internal/journal"
	"freshet/internal/page"
	"freshet/internal/weburl"
)

// RemovalOrder is a legal or owner's removal. It covers pages that we do not have yet, and holds until it is repealed.
type RemovalOrder struct {
	URL    string `json:"url"`
	Prefix bool   `json:"prefix,omitempty"`
	// Segments makes the prefix match whole path segments (weburl.Under). Orders from the first release lack it, and match as text.
	Segments bool        `json:"segments,omitempty"`
	Reason   page.Reason `json:"reason"`
	// Note is public. ShowURL lets the public report name the URL of a legal removal too.
	Note    string    `json:"note"`
	ShowURL bool      `json:"show_url,omitempty"`
	At      time.Time `json:"at"`
	// Elsewhere lists the duplicates that other sites had when the order was added. The order does not hide them.
	Elsewhere []string `json:"elsewhere,omitempty"`
}

// Covers reports whether the order names a URL, by itself or by its prefix. Its copies are not among those.
func (o RemovalOrder) Covers(url string) bool {
	switch {
	case !o.Prefix:
		return url == o.URL
	case o.Segments:
		return weburl.Under(url, o.URL)
	}
	return strings.HasPrefix(url, o.URL)
}

// The reason is part of an order's key, so that repealing an owner's order leaves a legal one in force.
var orders = NewTable[RemovalOrder]("orders")

func (o RemovalOrder) key() string {
	if o.Prefix {
		return "prefix " + o.URL + " " + string(o.Reason)
	}
	return "page " + o.URL + " " + string(o.Reason)
}

func (o RemovalOrder) line(at time.Time, kind journal.RemovalKind, copies ...Copy) journal.Removal {
	line := journal.Removal{At: at, Kind: kind, URL: o.URL, Prefix: o.Prefix, Segments: o.Segments, Reason: o.Reason, Note: o.Note, ShowURL: o.ShowURL}
	for _, c := range copies {
		line.Copies = append(line.Copies, c.URL)
	}
	return line
}

// Orders returns the orders in force.
func (tx *Tx) Orders() ([]RemovalOrder, error) { return orders.All(tx, "") }

// OrdersOn returns the orders that hide url, as one of their own pages or as a copy.
func (tx *Tx) OrdersOn(url string) ([]RemovalOrder, error) {
	found, err := tx.ordersOnCopy(url)
	if err != nil {
		return nil, err
	}
	collect := func(_ string, o RemovalOrder) bool {
		if o.Covers(url) {
			found = append(found, o)
		}
		return true
	}
	if err := orders.Scan(tx, "page "+url+" ", collect); err != nil {
		return nil, err
	}
	err = orders.Scan(tx, "prefix "+weburl.Origin(url), collect)
	return found, err
}

// OrderFor returns an order that hides url, a legal one before an owner's.
func (tx *Tx) OrderFor(url string) (order RemovalOrder, ok bool, err error) {
	found, err := tx.OrdersOn(url)
	if err != nil || len(found) == 0 {
		return RemovalOrder{}, false, err
	}
	return found[max(0, slices.IndexFunc(found, func(o RemovalOrder) bool { return o.Reason == page.Legal }))], true, nil
}

// AddOrder puts an order in force, with the copies of its pages that are known, and returns how many pages it took out.
func (s *Store) AddOrder(o RemovalOrder, known ...Copy) (pages int, err error) {
	if o.Reason != page.Legal && o.Reason != page.Owner {
		return 0, fmt.Errorf("the reason of a removal is legal or owner, not %q", o.Reason)
	}
	err = s.Update(func(tx *Tx) error {
		// Repeating an order must not narrow it, or lose the copies elsewhere, which the index can no longer find.
		if old, inForce, _ := orders.Get(tx, o.key()); inForce {
			o.Segments = o.Segments && old.Segments
			o.Elsewhere = slices.Compact(slices.Sorted(slices.Values(slices.Concat(o.Elsewhere, old.Elsewhere))))
		}
		o.At = tx.now
		tx.Record(o.line(tx.now, journal.Ordered, known...))
		if err := orders.Put(tx, o.key(), o); err != nil {
			return err
		}
		// Even an order that covers no page may take an entry out of a relayed feed.
		if err := errors.Join(amendments.Put(tx, latest, tx.now), amendments.Put(tx, ordersChanged, tx.now)); err != nil {
			return err
		}
		take := func(l Listing) error {
			if l.Out() == "" {
				pages++
			}
			if err := tx.hide(&l, o); err != nil {
				return err
			}
			return tx.save(l)
		}
		for _, c := range known {
			record := orderedCopy{Copy: c, Order: o.key()}
			if err := copies.Put(tx, record.key(), record); err != nil {
				return err
			}
			if err := tx.each(c.URL, false, take); err != nil {
				return err
			}
		}
		return tx.eachCovered(o, take)
	})
	return pages, err
}

// eachCovered visits the listings that an order names.
func (tx *Tx) eachCovered(o RemovalOrder, visit func(Listing) error) error {
	return tx.each(o.URL, o.Prefix, func(l Listing) error {
		if !o.Covers(l.URL) {
			return nil
		}
		return visit(l)
	})
}

// hide takes a page out of the results for an order. The caller saves the listing.
func (tx *Tx) hide(l *Listing, o RemovalOrder) error {
	stored := l.Revision > 0
	if stored && l.Out() == "" {
		tx.Record(journal.Removal{At: tx.now, Kind: journal.Removed, URL: l.URL, Reason: o.Reason})
	}
	if stored && l.mayBeServed() {
		if err := tx.logRemoval(l); err != nil {
			return err
		}
	}
	if l.Ordered != page.Legal {
		l.Ordered = o.Reason
	}
	return nil
}

// Repeal ends the orders that match and returns them, with how many pages came back.
// A page that another order still covers stays out.
func (s *Store) Repeal(matches func(RemovalOrder) bool) (repealed []RemovalOrder, pages int, err error) {
	err = s.Update(func(tx *Tx) error {
		all, err := tx.Orders()
		if err != nil {
			return err
		}
		for _, o := range all {
			if !matches(o) {
				continue
			}
			repealed = append(repealed, o)
			tx.Record(o.line(tx.now, journal.Repealed))
			back, err := tx.repeal(o)
			if pages += back; err != nil {
				return err
			}
		}
		return nil
	})
	return repealed, pages, err
}

func (tx *Tx) repeal(o RemovalOrder) (pages int, err error) {
	copied, err := tx.dropCopies(o)
	if err != nil {
		return 0, err
	}
	if err := errors.Join(orders.Delete(tx, o.key()), amendments.Put(tx, ordersChanged, tx.now)); err != nil {
		return 0, err
	}
	release := func(l Listing) error {
		back, err := tx.reinstate(l)
		if back {
			pages++
		}
		return err
	}
	for _, url := range copied {
		if err := tx.each(url, false, release); err != nil {
			return 0, err
		}
	}
	err = tx.eachCovered(o, release)
	return pages, err
}

// reinstate brings a page back unless an order still hides it.
func (tx *Tx) reinstate(l Listing) (back bool, err error) {
	order, _, err := tx.OrderFor(l.URL)
	if err != nil {
		return false, err
	}
	was := l.Ordered
	l.Ordered = order.Reason
	if was == "" || l.Out() != "" {
		return false, tx.save(l)
	}
	tx.Record(journal.Removal{At: tx.now, Kind: journal.Reinstated, URL: l.URL, Reason: was})
	if err := tx.revise(&l); err != nil {
		return false, err
	}
	showing, err := tx.Showing(l)
	if err != nil {
		return false, err
	}
	data, ok, err := tx.copyOf(l.URL, showing)
	if ok && l.Released > 0 { // a page that never passed the gates waits for them
		err = tx.logCopy(&l, data)
	}
	if err != nil {
		return false, err
	}
	return true, tx.save(l)
}
