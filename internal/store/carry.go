package store

import (
	"maps"
	"slices"
	"time"

	"freshet/internal/journal"
	"freshet/internal/page"
)

// Carried counts what CarryOver changed.
type Carried struct {
	Orders, Repeals, Pages int
	// Emptied lists the sources that have no page left because their pages had been dropped.
	Emptied []string
}

// CarryOver replays a later journal's removals, oldest first, into a store that was restored from a backup. Only the last line about
// each removal order and page counts, and only if the store does not reflect it yet.
func (s *Store) CarryOver(lines []journal.Removal) (done Carried, err error) {
	ordered, repealed := map[string]*journal.Removal{}, map[string]journal.Removal{}
	removed, restricted := map[string]journal.Removal{}, map[string]journal.Removal{}
	for _, line := range lines {
		key := orderOf(line).key()
		byOrder := line.Reason == page.Legal || line.Reason == page.Owner
		switch {
		case line.Kind == journal.Ordered:
			if earlier := ordered[key]; earlier != nil {
				line.Copies = slices.Concat(earlier.Copies, line.Copies)
			}
			ordered[key] = &line
			delete(repealed, key)
		case line.Kind == journal.Repealed:
			repealed[key] = line
			delete(ordered, key)
		case line.Kind == journal.Removed && !byOrder:
			removed[line.URL] = line
		case line.Kind == journal.Reinstated && !byOrder:
			delete(removed, line.URL)
		case line.Kind == journal.Restricted:
			restricted[line.URL] = line
		}
	}
	if err := s.carryPages(removed, &done); err != nil {
		return done, err
	}
	if err := s.carryRestrictions(restricted); err != nil {
		return done, err
	}
	lifted, _, err := s.Repeal(func(o RemovalOrder) bool { return repealed[o.key()].At.After(o.At) })
	if done.Repeals = len(lifted); err != nil {
		return done, err
	}
	for _, key := range slices.Sorted(maps.Keys(ordered)) {
		if err := s.carryOrder(*ordered[key], repealed, &done); err != nil {
			return done, err
		}
	}
	return done, nil
}

// ordersChanged is the key of amendments that holds the time that OrdersChanged returns.
const ordersChanged = "orders"

// OrdersChanged returns when a removal order was last added or repealed.
func (s *Store) OrdersChanged() (time.Time, error) { return amendments.Load(s, ordersChanged) }

// StandingOrders returns, for each removal order in force, the line from which CarryOver makes it again.
func (s *Store) StandingOrders() (lines []journal.Removal, err error) {
	err = s.View(func(tx *Tx) error {
		all, err := tx.Orders()
		if err != nil {
			return err
		}
		copies, err := tx.Copies(all)
		for i, o := range all {
			lines = append(lines, o.line(o.At, journal.Ordered))
			lines[i].Copies = copies[i]
		}
		return err
	})
	return lines, err
}

// RecoverOrders restores the removal orders that are in the journal but not in the store, as after store.db was deleted or replaced
// by an older copy. Call it before any page is written.
func (s *Store) RecoverOrders() (Carried, error) {
	latestKnown, err := amendments.Load(s, latest)
	if err != nil {
		return Carried{}, err
	}
	var lines []journal.Removal
	for line, damage := range journal.Read[journal.Removal](s.opts.Journal.Dir(), latestKnown, s.opts.Now().AddDate(1, 0, 0), string(journal.Ordered), string(journal.Repealed)) {
		if damage == nil && line.At.After(latestKnown) && (line.Kind == journal.Ordered || line.Kind == journal.Repealed) {
			lines = append(lines, line)
		}
	}
	if !slices.ContainsFunc(lines, func(line journal.Removal) bool { return line.Kind == journal.Ordered }) {
		return Carried{}, nil
	}
	return s.CarryOver(lines)
}

func orderOf(line journal.Removal) RemovalOrder {
	return RemovalOrder{URL: line.URL, Prefix: line.Prefix, Segments: line.Segments, Reason: line.Reason, Note: line.Note, ShowURL: line.ShowURL}
}

// carryOrder restores a removal order, unless the store has it up to date. It adds the duplicates that the journal lists for the
// order, except those that the operator has since reinstated.
func (s *Store) carryOrder(line journal.Removal, repealed map[string]journal.Removal, done *Carried) error {
	o := orderOf(line)
	var unknown []Copy
	var inForce RemovalOrder
	err := s.View(func(tx *Tx) (err error) {
		for _, url := range line.Copies {
			c := orderedCopy{Copy: Copy{URL: url}, Order: o.key()}
			if _, exempt := repealed[RemovalOrder{URL: url, Reason: o.Reason}.key()]; !exempt && !copies.Has(tx, c.key()) {
				unknown = append(unknown, c.Copy)
			}
		}
		inForce, _, err = orders.Get(tx, o.key())
		return err
	})
	if err != nil || (inForce.URL != "" && len(unknown) == 0 && inForce.Note == o.Note && inForce.ShowURL == o.ShowURL) {
		return err
	}
	done.Orders++
	_, err = s.AddOrder(o, unknown...)
	return err
}

// carryPages removes each page that was last seen before its removal. Its grace period was over by then.
func (s *Store) carryPages(removed map[string]journal.Removal, done *Carried) error {
	emptied := map[string]bool{}
	err := s.inChunks(slices.Sorted(maps.Keys(removed)), func(tx *Tx, l Listing) error {
		line := removed[l.URL]
		if l.Removed != "" || l.Seen.After(line.At) {
			return nil
		}
		if line.Reason == page.Dropped && l.Source != "" {
			emptied[l.Source] = true
		}
		done.Pages++
		return tx.remove(l, line.Reason)
	})
	if err != nil || len(emptied) == 0 {
		return err
	}
	err = s.View(func(tx *Tx) error {
		pages := tx.PagesBySource()
		maps.DeleteFunc(emptied, func(source string, _ bool) bool { return pages[source] > 0 })
		return nil
	})
	done.Emptied = slices.Sorted(maps.Keys(emptied))
	return err
}

// carryRestrictions hides the snippet of each page that, since it was stored, has asked for less of it to be shown. The journal does
// not say which parts the page meant; its next visit will.
func (s *Store) carryRestrictions(restricted map[string]journal.Removal) error {
	return s.inChunks(slices.Sorted(maps.Keys(restricted)), func(tx *Tx, l Listing) error {
		line := restricted[l.URL]
		p, stored, err := tx.Page(l.URL)
		if !stored || !l.Changed.Before(line.At) {
			return ignoreDamage(err)
		}
		if err := tx.endTrouble(&l); err != nil { // an older copy must not stand in for it
			return err
		}
		if err := tx.save(l); err != nil {
			return err
		}
		p.NoSnippet, p.UnavailableAfter = true, line.Until
		prepared, err := Prepare(p)
		if err != nil {
			return err
		}
		_, err = tx.Put(prepared, Nightly)
		return err
	})
}
