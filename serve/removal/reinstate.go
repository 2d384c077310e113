package removal

import (
	"context"
	"fmt"
	"slices"

	"freshet/internal/page"
	"freshet/internal/store"
)

// Selection names the removals to lift.
type Selection struct {
	Scope
	// Reason may be empty if the removals all have the same one.
	Reason page.Reason
	// Only tells the removal of a page from that of the prefix with the same URL. Empty is both.
	Only Extent
}

func (s Selection) matches(o store.RemovalOrder) bool {
	return s.covers(o.URL) && s.matchesReason(o) && (s.Only == "" || s.Only == Removal{RemovalOrder: o}.Extent())
}

func (s Selection) matchesReason(o store.RemovalOrder) bool {
	return s.Reason == "" || s.Reason == o.Reason
}

// Reinstated is the result of Reinstate.
type Reinstated struct {
	Pages int
	// StillCovered is another removal that keeps the URL out.
	StillCovered *store.RemovalOrder
}

// Reinstate lifts the selected removals. If none names the URL, it frees that page from the removals that took it as a copy.
func (m *Manager) Reinstate(ctx context.Context, s Selection) (done Reinstated, err error) {
	orders, asCopy, err := m.find(s)
	switch {
	case err != nil:
		return done, err
	case slices.ContainsFunc(orders, func(o store.RemovalOrder) bool { return o.Reason != orders[0].Reason }):
		return done, fmt.Errorf("both a legal and an owner's removal apply to %s; say which to lift, with --reason legal or --reason owner", s.Scope)
	case asCopy:
		done.Pages, err = m.exempt(s.URL, orders)
	default:
		s.Reason = orders[0].Reason // so that a removal of the other kind, made at this moment, stays
		_, done.Pages, err = m.Store.Repeal(s.matches)
	}
	if err != nil {
		return done, err
	}
	err = m.Store.View(func(tx *store.Tx) error {
		order, ok, err := tx.OrderFor(s.URL)
		if ok {
			done.StillCovered = &order
		}
		return err
	})
	switch other := done.StillCovered; {
	case err != nil:
		return done, err
	case len(orders) > 0:
		return done, m.Releaser.CatchUp(ctx)
	case other != nil && !s.matchesReason(*other):
		return done, fmt.Errorf("the removal that keeps %s out has the reason %s, not %s", s.URL, other.Reason, s.Reason)
	case other != nil:
		return done, fmt.Errorf("%s is removed with %s; reinstate that prefix", s.URL, Removal{RemovalOrder: *other}.Scope())
	}
	return done, fmt.Errorf("no legal or owner's removal names %s; `freshet remove --list` shows those in force", s.URL)
}

// find returns the removals that a selection names or, if there are none, those that hide its URL as a copy.
func (m *Manager) find(s Selection) (orders []store.RemovalOrder, asCopy bool, err error) {
	err = m.Store.View(func(tx *store.Tx) error {
		all, err := tx.Orders()
		orders = slices.DeleteFunc(all, func(o store.RemovalOrder) bool { return !s.matches(o) })
		if asCopy = len(orders) == 0; err != nil || !asCopy {
			return err
		}
		hiding, err := tx.OrdersOn(s.URL)
		orders = slices.DeleteFunc(hiding, func(o store.RemovalOrder) bool { return o.Covers(s.URL) || !s.matchesReason(o) })
		return err
	})
	return orders, asCopy, err
}

func (m *Manager) exempt(url string, orders []store.RemovalOrder) (pages int, err error) {
	for _, o := range orders {
		back, err := m.Store.Exempt(url, o)
		if err != nil {
			return 0, err
		}
		if back {
			pages++
		}
	}
	return pages, nil
}
