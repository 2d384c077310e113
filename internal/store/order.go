package store

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"freshet/internal/journal"
	"freshet/internal/page"
	"freshet/internal/weburl"
)

// Order is a legal or owner's removal. It covers pages that we do not have yet, and holds until it is repealed.
type Order struct {
	URL    string      `json:"url"`
	Prefix bool        `json:"prefix,omitempty"`
	Reason page.Reason `json:"reason"`
	// Note is public. ShowURL lets the public report name the URL of a legal removal too.
	Note    string    `json:"note"`
	ShowURL bool      `json:"show_url,omitempty"`
	At      time.Time `json:"at"`
}

// orders are keyed so that each reason's order stands alone: an owner's repeal cannot lift a court's.
var orders = NewTable[Order]("orders")

func (o Order) key() string {
	if o.Prefix {
		return "prefix " + o.URL + " " + string(o.Reason)
	}
	return "page " + o.URL + " " + string(o.Reason)
}

func (o Order) line(at time.Time, kind journal.RemovalKind) journal.Removal {
	return journal.Removal{At: at, Kind: kind, URL: o.URL, Prefix: o.Prefix, Reason: o.Reason, Note: o.Note, ShowURL: o.ShowURL}
}

// Orders returns the orders in force.
func (tx *Tx) Orders() ([]Order, error) { return orders.All(tx, "") }

// OrderFor returns an order that covers url, a legal one before an owner's.
func (tx *Tx) OrderFor(url string) (order Order, ok bool, err error) {
	consider := func(_ string, o Order) bool {
		if strings.HasPrefix(url, o.URL) && (!ok || o.Reason == page.Legal) {
			order, ok = o, true
		}
		return true
	}
	if err := orders.Scan(tx, "page "+url+" ", consider); err != nil {
		return Order{}, false, err
	}
	err = orders.Scan(tx, "prefix "+weburl.Origin(url), consider)
	return order, ok, err
}

// Order puts an order in force and returns how many pages it took out.
func (s *Store) Order(o Order) (pages int, err error) {
	if o.Reason != page.Legal && o.Reason != page.Owner {
		return 0, fmt.Errorf("the reason of a removal is legal or owner, not %q", o.Reason)
	}
	err = s.Update(func(tx *Tx) error {
		o.At = tx.now
		tx.Record(o.line(tx.now, journal.Ordered))
		// Even an order that covers no page may take an entry out of a relayed feed.
		if err := errors.Join(orders.Put(tx, o.key(), o), amendments.Put(tx, latest, tx.now)); err != nil {
			return err
		}
		return tx.each(o.URL, o.Prefix, func(l Listing) error {
			if l.Out() == "" {
				pages++
				tx.Record(journal.Removal{At: tx.now, Kind: journal.Removed, URL: l.URL, Reason: o.Reason})
			}
			if l.mayBeServed() {
				if err := tx.logRemoval(&l); err != nil {
					return err
				}
			}
			if l.Ordered != page.Legal {
				l.Ordered = o.Reason
			}
			return tx.save(l)
		})
	})
	return pages, err
}

// Repeal ends the orders that match and returns them, with how many pages came back.
// A page that another order still covers stays out.
func (s *Store) Repeal(matches func(Order) bool) (repealed []Order, pages int, err error) {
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
			if err := orders.Delete(tx, o.key()); err != nil {
				return err
			}
			err := tx.each(o.URL, o.Prefix, func(l Listing) error {
				back, err := tx.reconsider(l)
				if back {
					pages++
				}
				return err
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	return repealed, pages, err
}

func (tx *Tx) reconsider(l Listing) (back bool, err error) {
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
