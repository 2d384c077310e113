package crawl

import (
	"sync"
	"time"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
)

// A queue says which of an origin's URLs is visited next.
type queue interface {
	// head returns the first entry whose URL is not to be skipped, or an entry with no URL if there is none. If it meets a stale row
	// first, it returns a function that repairs the row instead.
	head(tx crawldb.Tx, diskLow bool, skip func(url string) bool) (e frontier.Entry, repair func(crawldb.Tx) error)
}

// dueQueue is the URLs that were due when a run started, or have been made due since.
type dueQueue struct {
	origin  string
	started time.Time
	picks   int
}

func (q *dueQueue) head(tx crawldb.Tx, diskLow bool, skip func(string) bool) (frontier.Entry, func(crawldb.Tx) error) {
	for _, class := range q.nextOrder(diskLow) {
		for slot := range frontier.Due(tx.Tx, q.origin, class, q.started) {
			if skip(slot.URL) {
				continue
			}
			if e, ok := slot.Entry(tx.Tx); ok {
				return e, nil
			}
			return frontier.Entry{}, func(tx crawldb.Tx) error { return tx.Repair(slot) }
		}
	}
	return frontier.Entry{}, nil
}

// nextOrder puts the less urgent classes first at every fourth pick, so that none starves.
func (q *dueQueue) nextOrder(diskLow bool) []frontier.Class {
	switch q.picks++; {
	case diskLow: // the backlog is all new pages, and too long to skip one by one
		return []frontier.Class{frontier.Revisits, frontier.Polls, frontier.Urgent, frontier.News}
	case q.picks%8 == 4:
		return []frontier.Class{frontier.Urgent, frontier.Backlog, frontier.Revisits, frontier.Polls, frontier.News}
	case q.picks%8 == 0:
		return []frontier.Class{frontier.Revisits, frontier.Backlog, frontier.Urgent, frontier.Polls, frontier.News}
	}
	return []frontier.Class{frontier.Urgent, frontier.News, frontier.Polls, frontier.Backlog, frontier.Revisits}
}

// prioritizedQueue is an origin's part of the priority queue.
type prioritizedQueue struct{ origin string }

func (q prioritizedQueue) head(tx crawldb.Tx, _ bool, skip func(string) bool) (frontier.Entry, func(crawldb.Tx) error) {
	for url := range tx.PrioritizedURLs(q.origin) {
		if skip(url) {
			continue
		}
		if e, _ := tx.Entry(url); e.DueNow() {
			return e, nil
		}
		return frontier.Entry{}, func(tx crawldb.Tx) error {
			if e, _ := tx.Entry(url); e.DueNow() { // it has been asked for again meanwhile
				return nil
			}
			return tx.Deprioritize(url)
		}
	}
	return frontier.Entry{}, nil
}

// claims are the URLs being visited, which a run and the priority queue must not both take.
type claims struct {
	mu   sync.Mutex
	urls map[string]bool
}

// claim is the result of claims.take: an entry to visit, a repair to make, or neither.
type claim struct {
	entry  frontier.Entry
	repair func(crawldb.Tx) error
	// contended says that a URL was skipped because it is being visited.
	contended bool
}

// take claims the first URL of a queue that nobody is visiting.
func (c *claims) take(db *crawldb.DB, q queue, diskLow bool) (found claim, err error) {
	// The store is read under the lock, or a URL whose visit has just ended would look both due and free.
	c.mu.Lock()
	defer c.mu.Unlock()
	err = db.View(func(tx crawldb.Tx) error {
		found.entry, found.repair = q.head(tx, diskLow, func(url string) bool {
			found.contended = found.contended || c.urls[url]
			return c.urls[url] || (diskLow && needsDisk(tx, url))
		})
		return nil
	})
	if found.entry.URL != "" {
		c.urls[found.entry.URL] = true
	}
	return found, err
}

func (c *claims) release(url string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.urls, url)
}

// needsDisk reports whether a visit to a URL would add a page to the store.
func needsDisk(tx crawldb.Tx, url string) bool {
	if e, known := tx.Entry(url); !known || !crawldb.IsNewPage(e) {
		return false
	}
	stored, _ := tx.HasPage(url) // it may have come by import or push
	return !stored
}
