package crawl

import (
	"context"
	"errors"
	"slices"
	"strings"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/visit"
	"freshet/internal/page"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// maxPrioritized is how many URLs of one origin may wait in the priority queue: two full submissions of IndexNow.
const maxPrioritized = 20_000

// ErrBusy means that too many URLs of a site are waiting for their visits already.
var ErrBusy = errors.New("too many of the site's URLs are waiting to be fetched")

// PriorityQueue takes the URLs that must not wait for a run. Scheduler.RunPriorityQueue visits them.
type PriorityQueue struct{ db *crawldb.DB }

// Wants returns those of the URLs, in normal form, that Add would take:
// the ones that are followed already or that a source would follow, unless their owner has opted them out.
func (q *PriorityQueue) Wants(urls []string) (wanted []string, err error) {
	err = q.db.View(func(tx crawldb.Tx) error {
		sources := newSourceFinder(q.db, tx)
		for _, url := range urls {
			if _, inScope := sources.find(url); page.BuiltIn(url) || (!inScope && !tx.HasEntry(url)) {
				continue
			}
			optedOut, err := tx.OptedOut(url)
			if err != nil {
				return err
			}
			if !optedOut {
				wanted = append(wanted, url)
			}
		}
		return nil
	})
	return wanted, err
}

// Add queues URLs in normal form to be fetched as soon as their hosts' pauses allow, and returns how many it took, once they are on
// the disk. It widens no scope. ByOwner says that their proven owner asks, which gives the pages the fast path.
func (q *PriorityQueue) Add(urls []string, byOwner bool) (taken int, err error) {
	if urls, err = q.Wants(urls); err != nil || len(urls) == 0 {
		return 0, err
	}
	fits, err := crawldb.Read(q.db, func(tx crawldb.Tx) bool { return tx.UrgentFits(urls, maxPrioritized) })
	if err != nil {
		return 0, err
	}
	if !fits {
		return 0, ErrBusy
	}
	err = q.db.Update(func(tx crawldb.Tx) error {
		sources := newSourceFinder(q.db, tx)
		taken = 0
		for _, url := range urls {
			if s, ok := sources.find(url); ok {
				if _, err := tx.Admit(frontier.Entry{URL: url, Kind: visit.Page, Source: s.URL, Route: page.ByPush, Depth: 1}); err != nil {
					return err
				}
			}
			e, known := tx.Entry(url)
			if !known {
				continue
			}
			taken++
			e.OwnerAsked = e.OwnerAsked || (byOwner && e.Kind == visit.Page)
			if err := tx.Prioritize(e, frontier.Urgent); err != nil {
				return err
			}
		}
		return nil
	})
	return taken, explainFullDisk(err)
}

// Recrawl makes every known URL of an origin due for the next run, and has its sources and feeds fetched before that.
func (q *PriorityQueue) Recrawl(origin string) error {
	now := q.db.Now()
	return q.db.UpdateEach(origin+"/", func(tx crawldb.Tx, e frontier.Entry) error {
		switch {
		case e.Start || e.Kind == visit.Feed:
			return tx.Prioritize(e, frontier.Urgent)
		case e.Due.After(now):
			return tx.MakeDue(e)
		}
		return nil
	})
}

// AwaitScope brings forward the first visit to each new source that may hold one of the URLs, and waits for it:
// only that visit tells a site, which has a scope, from a feed. It reports whether all were made before ctx ended.
func (q *PriorityQueue) AwaitScope(ctx context.Context, urls []string) (bool, error) {
	for asked := false; ; asked = true {
		starts, err := crawldb.Read(q.db, func(tx crawldb.Tx) []string { return q.unvisitedStarts(tx, urls) })
		if err != nil || len(starts) == 0 {
			return err == nil, err
		}
		if !asked {
			if _, err := q.Add(starts, false); err != nil {
				return false, err
			}
		}
		if timeutil.Sleep(ctx, pollInterval) != nil {
			return false, nil
		}
	}
}

// unvisitedStarts returns the URLs of the unvisited sources whose folders contain one of the URLs that are in no site's scope.
func (q *PriorityQueue) unvisitedStarts(tx crawldb.Tx, urls []string) (starts []string) {
	unclaimed := map[string][]string{} // by origin
	for _, url := range urls {
		if _, held := q.db.Sources.SiteFor(url); !held && !page.BuiltIn(url) {
			unclaimed[weburl.Origin(url)] = append(unclaimed[weburl.Origin(url)], url)
		}
	}
	for origin, urls := range unclaimed {
		slices.Sort(urls)
		for _, s := range q.db.Sources.At(origin) {
			folder := weburl.Folder(s.Location)
			if i, _ := slices.BinarySearch(urls, folder); s.Kind != visit.Unknown || i == len(urls) || !strings.HasPrefix(urls[i], folder) {
				continue
			}
			if start, _ := tx.Entry(s.Location); start.DueNow() && start.Visited.IsZero() {
				starts = append(starts, s.Location)
			}
		}
	}
	return starts
}
