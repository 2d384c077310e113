package store

import (
	"slices"

	"freshet/internal/weburl"
)

// HideUnindexedCopies looks for an order's copies among the pages whose latest revision is not yet searchable, and returns how many
// it hid. The caller has already given the order the copies that the index found.
func (s *Store) HideUnindexedCopies(o RemovalOrder) (pages int, err error) {
	return s.hideCopies([]RemovalOrder{o}, func(l Listing) bool { return l.Revision > l.Released })
}

// HideCopies scans the whole site of each order that has not been searched for copies, and returns how many pages it hid. Such an
// order was made by an earlier release, or before its page was stored, or when the index could not list the copies.
func (s *Store) HideCopies() (pages int, err error) {
	var unsearched []RemovalOrder
	err = s.View(func(tx *Tx) error {
		all, err := tx.Orders()
		unsearched = slices.DeleteFunc(all, func(o RemovalOrder) bool { return searchedOrders.Has(tx, o.key()) })
		return err
	})
	if err != nil {
		return 0, err
	}
	return s.hideCopies(unsearched, func(Listing) bool { return true })
}

func (s *Store) hideCopies(of []RemovalOrder, suspect func(Listing) bool) (pages int, err error) {
	if s.opts.Duplicates == nil || len(of) == 0 {
		return 0, nil
	}
	var origins []string
	for _, o := range of {
		if err := s.keepTexts(o); err != nil {
			return 0, err
		}
		origins = append(origins, weburl.SiteOrigins(o.URL)...)
	}
	for _, origin := range slices.Compact(slices.Sorted(slices.Values(origins))) {
		hidden, err := s.hideCopiesAt(origin, suspect)
		if pages += hidden; err != nil {
			return pages, err
		}
	}
	return pages, s.Update(func(tx *Tx) error {
		for _, o := range of {
			if !orders.Has(tx, o.key()) {
				continue
			}
			if err := searchedOrders.Put(tx, o.key(), true); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Store) keepTexts(o RemovalOrder) error {
	var urls []string
	err := s.View(func(tx *Tx) error {
		copied, err := tx.Copies([]RemovalOrder{o})
		urls = copied[0]
		return err
	})
	if err != nil {
		return err
	}
	covered, err := s.Covered(o)
	if err != nil {
		return err
	}
	return s.inChunks(append(urls, covered...), func(tx *Tx, l Listing) error {
		if !orders.Has(tx, o.key()) { // it was repealed meanwhile
			return nil
		}
		return tx.keepStoredText(o, l)
	})
}

// Covered returns the URLs of the stored pages that an order names.
func (s *Store) Covered(o RemovalOrder) (urls []string, err error) {
	err = s.View(func(tx *Tx) error {
		return tx.eachCovered(o, func(l Listing) error {
			urls = append(urls, l.URL)
			return nil
		})
	})
	return urls, err
}

// inChunks visits the listings at some URLs in short transactions, so that the crawl goes on.
func (s *Store) inChunks(urls []string, visit func(*Tx, Listing) error) error {
	for batch := range slices.Chunk(urls, chunk) {
		err := s.Update(func(tx *Tx) error {
			for _, url := range batch {
				if err := tx.each(url, false, func(l Listing) error { return visit(tx, l) }); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) hideCopiesAt(origin string, suspect func(Listing) bool) (pages int, err error) {
	var urls []string
	err = walk(s.View, origin+"/", func(_ *Tx, l Listing) error {
		if suspect(l) && !l.Control {
			urls = append(urls, l.URL)
		}
		return nil
	}, nil)
	if err != nil {
		return 0, err
	}
	err = s.inChunks(urls, func(tx *Tx, l Listing) error {
		if has, err := tx.hasKeptTexts(l.URL); !has {
			return err
		}
		p, ok, err := tx.Page(l.URL)
		if !ok {
			return ignoreDamage(err)
		}
		before := l.Ordered
		if err := tx.hideIfCopy(&l, p.Content); err != nil || l.Ordered == before {
			return err
		}
		if before == "" {
			pages++
		}
		return tx.save(l)
	})
	return pages, err
}
