package crawl

import (
	"errors"
	"slices"
	"time"

	"freshet/crawl/frontier"
	"freshet/internal/page"
	"freshet/internal/store"
)

// ForgetRemoved deletes all record of the pages that were removed before a time, except those in keep.
// A URL that its site has deleted also leaves the frontier, and no longer counts against its source's budget.
// One that the site still serves or forbids is kept, and goes on being visited.
func (c *Crawler) ForgetRemoved(before time.Time, keep map[string]bool) error {
	const perTransaction = 256
	urls, err := c.store.Forgettable(before)
	if err != nil {
		return err
	}
	urls = slices.DeleteFunc(urls, func(url string) bool { return keep[url] })
	for batch := range slices.Chunk(urls, perTransaction) {
		err := c.write(func(tx *store.Tx) error {
			for _, url := range batch {
				if err := c.forgetRemoved(tx, url, before); err != nil {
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

func (c *Crawler) forgetRemoved(tx *store.Tx, url string, before time.Time) error {
	l, _, unlisted := tx.Listing(url)
	e, followed, err := frontier.Get(tx, url)
	if err := errors.Join(unlisted, err); err != nil {
		return err
	}
	deleted := l.Removed == page.Gone || l.Removed == page.NotFound
	if followed && (!deleted || e.Start || e.Kind != frontier.Page) {
		return nil
	}
	forgotten, err := tx.Forget(url, before)
	if err != nil || !forgotten || !followed {
		return err
	}
	return errors.Join(c.refund(tx, e), frontier.Delete(tx, e))
}
