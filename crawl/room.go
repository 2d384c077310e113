package crawl

import (
	"fmt"

	"freshet/crawl/frontier"
	"freshet/internal/disk"
	"freshet/internal/page"
	"freshet/internal/store"
)

// HoldNewPagesWhile leaves pages that were never visited in the frontier for as long as cramped reports true.
// Known pages and feeds are visited as ever, so a site can still change or withdraw what we hold.
// Call it before the first run. Cramped is asked before each visit, and must not write to the store.
func (c *Crawler) HoldNewPagesWhile(cramped func() bool) { c.cramped = cramped }

func isNewPage(e frontier.Entry) bool {
	return e.Visited.IsZero() && (e.Kind == frontier.Page || e.Kind == frontier.Unknown) && !page.BuiltIn(e.URL)
}

// needsRoom is false for an entry that cannot be read, so that its visit meets the error and reports it.
func needsRoom(tx *store.Tx, url string) bool {
	e, known, _ := frontier.Get(tx, url)
	if !known || !isNewPage(e) {
		return false
	}
	l, held, _ := tx.Listing(url) // it may have come by import or push
	return !held || l.Removed != ""
}

func explainFullDisk(err error) error {
	if disk.IsFull(err) {
		return fmt.Errorf("the disk is full, so the crawl has stopped; free some space and the next run goes on from here (%w)", err)
	}
	return err
}
