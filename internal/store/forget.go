package store

import (
	"time"
)

// Forgettable returns the URLs of the pages that were removed before a time and have no removal order. A removal without a date is
// dated now.
func (s *Store) Forgettable(before time.Time) (urls []string, err error) {
	var undated []string
	err = s.View(func(tx *Tx) error {
		return tx.listingsIn(removedPages, "", func(l Listing) bool {
			if l.RemovedAt.IsZero() {
				undated = append(undated, l.URL)
			} else if l.forgettable(before) {
				urls = append(urls, l.URL)
			}
			return true
		})
	})
	if err != nil {
		return nil, err
	}
	return urls, s.inChunks(undated, func(tx *Tx, l Listing) error {
		l.RemovedAt = tx.now
		return tx.save(l)
	})
}

func (l Listing) forgettable(before time.Time) bool {
	return l.Removed != "" && l.Ordered == "" && !l.Control && !l.RemovedAt.IsZero() && l.RemovedAt.Before(before)
}

// Forget deletes the listing of a page that is still Forgettable, and reports whether it was.
// The time must not be after the build of the oldest kept version, or the gates would take the page for lost.
func (tx *Tx) Forget(url string, before time.Time) (bool, error) {
	l, _, err := tx.Listing(url)
	if err != nil || !l.forgettable(before) {
		return false, err
	}
	return true, tx.replace(url, nil)
}
