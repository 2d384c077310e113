package crawl

import (
	"iter"
	"sync"
	"time"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
)

// A queue says which of an origin's URLs is visited next.
type queue interface {
	// entries yields those whose URLs are not to be skipped. In place of a stale row it yields a function that repairs the row.
	entries(tx crawldb.Tx, diskLow bool, skip func(url string) bool) iter.Seq2[frontier.Entry, repair]
}

type repair func(crawldb.Tx) error

// dueQueue is the URLs that were due when a run started, or have been made due since.
type dueQueue struct {
	origin  string
	started time.Time
	picks   int
}

func (q *dueQueue) entries(tx crawldb.Tx, diskLow bool, skip func(string) bool) iter.Seq2[frontier.Entry, repair] {
	// Each class goes on after the slot that it last gave, unless it has run out.
	var last [frontier.Revisits + 1]frontier.Slot
	var empty [len(last)]bool
	next := func() (frontier.Slot, bool) {
		for _, class := range q.nextOrder(diskLow) {
			if empty[class] {
				continue
			}
			for slot := range frontier.Due(tx.Tx, q.origin, class, q.started, last[class]) {
				if last[class] = slot; !skip(slot.URL) {
					return slot, true
				}
			}
			empty[class] = true
		}
		return frontier.Slot{}, false
	}
	return func(yield func(frontier.Entry, repair) bool) {
		for slot, more := next(); more; slot, more = next() {
			e, intact := slot.Entry(tx.Tx)
			if !intact {
				yield(frontier.Entry{}, func(tx crawldb.Tx) error { return tx.Repair(slot) })
			}
			if !intact || !yield(e, nil) {
				return
			}
		}
	}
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

func (q prioritizedQueue) entries(tx crawldb.Tx, _ bool, skip func(string) bool) iter.Seq2[frontier.Entry, repair] {
	return func(yield func(frontier.Entry, repair) bool) {
		for url := range tx.PrioritizedURLs(q.origin) {
			if skip(url) {
				continue
			}
			e, _ := tx.Entry(url)
			if !e.DueNow() {
				yield(frontier.Entry{}, func(tx crawldb.Tx) error {
					if e, _ := tx.Entry(url); e.DueNow() { // it has been asked for again meanwhile
						return nil
					}
					return tx.Deprioritize(url)
				})
			}
			if !e.DueNow() || !yield(e, nil) {
				return
			}
		}
	}
}

// claims are the URLs being visited, which a run and the priority queue must not both take.
type claims struct {
	mu   sync.Mutex
	urls map[string]bool
}

// claim is the result of claims.take: entries to visit, and perhaps a repair to make before there can be more.
type claim struct {
	entries []frontier.Entry
	repair  repair
	// contended says that a URL was skipped because it is being visited.
	contended bool
}

// take claims the first URLs of a queue that nobody is visiting, up to a limit.
func (c *claims) take(db *crawldb.DB, q queue, limit int, diskLow bool) (found claim, err error) {
	// The store is read under the lock, or a URL whose visit has just ended would look both due and free.
	c.mu.Lock()
	defer c.mu.Unlock()
	err = db.View(func(tx crawldb.Tx) error {
		skip := func(url string) bool {
			claimed := c.urls[url]
			found.contended = found.contended || claimed
			return claimed || (diskLow && needsDisk(tx, url))
		}
		for e, repair := range q.entries(tx, diskLow, skip) {
			if found.repair = repair; repair != nil {
				break
			}
			if found.entries = append(found.entries, e); len(found.entries) == limit {
				break
			}
		}
		return nil
	})
	if err != nil {
		return claim{}, err
	}
	for _, e := range found.entries {
		c.urls[e.URL] = true
	}
	return found, nil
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
