package crawldb

import (
	"iter"
	"strconv"
	"strings"

	"freshet/crawl/frontier"
	"freshet/internal/store"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// prioritized holds the URLs that do not wait for a run, as Urgent or as News. Its keys are ORIGIN CLASS URL.
var prioritized = store.NewLenientTable[string]("crawl.hurried")

func priorityPrefix(origin string, class frontier.Class) string {
	return origin + " " + strconv.Itoa(int(class)) + " "
}

func priorityKey(url string, class frontier.Class) string {
	return priorityPrefix(weburl.Origin(url), class) + url
}

// Prioritize writes an entry and puts it in the priority queue. A feed that is not trusted still waits as long as its hints ask.
func (tx Tx) Prioritize(e frontier.Entry, class frontier.Class) error {
	s, _ := tx.db.Sources.Get(e.Source)
	switch allowed := e.EarliestPoll(); {
	case e.Retired():
		return nil
	case allowed.After(tx.db.Now()) && !s.Trusted:
		e.Due = timeutil.Earlier(e.Due, allowed)
		return tx.PutEntry(e)
	}
	e.MakeDue(class)
	if err := prioritized.Put(tx.Tx, priorityKey(e.URL, class), e.URL); err != nil {
		return err
	}
	tx.OnCommit(func() { tx.db.Prioritized.Add(weburl.Origin(e.URL)) })
	return tx.PutEntry(e)
}

// IsPrioritized reports whether a URL is in the priority queue.
func (tx Tx) IsPrioritized(url string) bool {
	return prioritized.Has(tx.Tx, priorityKey(url, frontier.Urgent)) || prioritized.Has(tx.Tx, priorityKey(url, frontier.News))
}

// Deprioritize takes a URL out of the priority queue.
func (tx Tx) Deprioritize(url string) error {
	if err := prioritized.Delete(tx.Tx, priorityKey(url, frontier.Urgent)); err != nil {
		return err
	}
	return prioritized.Delete(tx.Tx, priorityKey(url, frontier.News))
}

// PrioritizedURLs yields an origin's URLs in the priority queue, the most urgent first. Without an origin it yields all.
func (tx Tx) PrioritizedURLs(origin string) iter.Seq[string] {
	prefix := strings.TrimPrefix(origin+" ", " ")
	return func(yield func(string) bool) {
		for _, url := range prioritized.Records(tx.Tx, prefix, "") {
			if !yield(url) {
				return
			}
		}
	}
}

// UrgentFits reports whether each origin would have at most limit urgent URLs in the priority queue, if these were added.
func (tx Tx) UrgentFits(urls []string, limit int) bool {
	counts := map[string]int{}
	for _, url := range urls {
		if !prioritized.Has(tx.Tx, priorityKey(url, frontier.Urgent)) {
			counts[weburl.Origin(url)]++
		}
	}
	for origin, count := range counts {
		for range prioritized.Keys(tx.Tx, priorityPrefix(origin, frontier.Urgent), "") {
			count++
		}
		if count > limit {
			return false
		}
	}
	return true
}

// OwnerProven reports whether a page takes the fast path because its site's owner has proved ownership.
func (db *DB) OwnerProven(e frontier.Entry) bool {
	return e.OwnerAsked || db.Sources.Ownership(weburl.Origin(e.URL)).Proven.After(db.Now())
}
