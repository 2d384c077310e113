package crawl

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/record"
	"freshet/crawl/visit"
	"freshet/internal/textfmt"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// RefreshOptions shape a refresh.
type RefreshOptions struct {
	// Quick reads only the source's own URL, its feeds and its sitemaps, and the pages that they show to be new or changed.
	Quick bool
	// Force removes the pages of a folder's directories that look unmounted.
	Force    bool
	Progress func(string)
}

// refresh is the state of one call of Refresh.
type refresh struct {
	*Scheduler
	RefreshOptions
	source  string
	fetcher *fetch.Fetcher
	run     *record.Run
	visits  atomic.Int64
}

// Refresh reads one source again, now. Like the priority queue it works beside any run, with the same fetcher, and is audited.
// The error is one that stopped it; what went wrong with single URLs is in the result.
func (s *Scheduler) Refresh(ctx context.Context, source string, opts RefreshOptions) (Refreshed, error) {
	if found, _ := s.db.Sources.Get(source); found.IsFolder() {
		return s.refreshFolder(ctx, source, opts)
	}
	fetcher, err := s.fetcher.get()
	if err == nil {
		err = s.auditBeforeRefresh(fetcher)
	}
	if err != nil {
		return Refreshed{}, explainFullDisk(err)
	}
	r := &refresh{Scheduler: s, RefreshOptions: opts, source: source, fetcher: fetcher, run: s.newRun(fetcher, time.Time{})}
	failure := r.read(ctx)
	if _, err := s.auditor.Audit(); err != nil { // it says why the crawler is halted
		return Refreshed{}, explainFullDisk(err)
	}
	if failure != nil {
		return Refreshed{}, explainFullDisk(failure)
	}
	if err := noteEmptySources(s.db, []string{source}); err != nil {
		return Refreshed{}, explainFullDisk(err)
	}
	return r.result()
}

// auditBeforeRefresh moves the audit's checkpoint as a run does, unless one is under way and still needs it.
func (s *Scheduler) auditBeforeRefresh(fetcher *fetch.Fetcher) error {
	select {
	case s.running <- struct{}{}:
		defer func() { <-s.running }()
		return s.auditor.beginRun(fetcher)
	default:
		return s.auditor.haltError()
	}
}

// read visits the URLs, and then once more those that failed: a failure may pass, and only a second 404 removes a page.
func (r *refresh) read(ctx context.Context) error {
	origins, err := r.makeDue(func(_ crawldb.Tx, e frontier.Entry) (bool, error) {
		return !r.Quick || e.Start || e.Kind != visit.Page, nil
	})
	if err != nil {
		return err
	}
	for origin := range origins {
		r.fetcher.ForgetRulesOf(origin)
	}
	if err := r.visitAll(ctx, origins); err != nil {
		return err
	}
	_, err = r.makeDue(func(tx crawldb.Tx, e frontier.Entry) (bool, error) {
		verdict, err := r.judge(tx, e)
		return verdict == failed, err
	})
	if err != nil {
		return err
	}
	if origins, err = r.dueOrigins(); err != nil {
		return err
	}
	return r.visitAll(ctx, origins)
}

// eachEntry visits the source's entries. A feed's or a sitemap's may lie anywhere in the frontier.
func (r *refresh) eachEntry(visit func(crawldb.Tx, frontier.Entry) error) error {
	return r.db.ViewEach("", func(tx crawldb.Tx, e frontier.Entry) error {
		if e.Source != r.source {
			return nil
		}
		return visit(tx, e)
	})
}

// makeDue schedules the chosen URLs, even those that are being visited, and returns their origins. They are fetched without
// validators, since a deploy may keep a file's date or fall in the same second as the last.
func (r *refresh) makeDue(chosen func(crawldb.Tx, frontier.Entry) (bool, error)) (origins map[string]bool, err error) {
	const perTransaction = 2000
	var urls []string
	origins = map[string]bool{}
	err = r.eachEntry(func(tx crawldb.Tx, e frontier.Entry) error {
		ok, err := chosen(tx, e)
		if ok && !e.Retired() {
			urls, origins[weburl.Origin(e.URL)] = append(urls, e.URL), true
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for batch := range slices.Chunk(urls, perTransaction) {
		err := r.db.Update(func(tx crawldb.Tx) error {
			for _, url := range batch {
				err := tx.UpdateEntry(url, func(e *frontier.Entry) {
					e.LastBody.Fetched = time.Time{}
					e.MakeDue(e.Class)
				})
				if err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return origins, nil
}

func (r *refresh) isDue(e frontier.Entry) bool { return !e.Retired() && !e.Due.After(r.run.Started) }

func (r *refresh) dueOrigins() (map[string]bool, error) {
	origins := map[string]bool{}
	return origins, r.eachEntry(func(_ crawldb.Tx, e frontier.Entry) error {
		if r.isDue(e) {
			origins[weburl.Origin(e.URL)] = true
		}
		return nil
	})
}

// visitAll visits the source's due URLs at the given origins, and at any further origins that those visits lead to.
func (r *refresh) visitAll(ctx context.Context, origins map[string]bool) error {
	tried := map[string]bool{}
	for {
		d := dispatcher{origins: crawldb.NewOriginSet(), work: r.visitOrigin, now: r.db.Now, untilIdle: true}
		d.ticks, d.onTick = time.Tick(progressEvery), func(bool) { r.Progress(r.progress()) }
		before := len(tried)
		for origin := range origins {
			if !tried[origin] {
				tried[origin] = true
				d.origins.Add(origin)
			}
		}
		if len(tried) == before {
			return nil
		}
		err := errors.Join(d.run(ctx), ctx.Err())
		if err == nil {
			origins, err = r.dueOrigins()
		}
		if err != nil {
			return err
		}
	}
}

// visitOrigin also waits for the source's URLs that a run or the priority queue has taken.
func (r *refresh) visitOrigin(ctx context.Context, origin string) (time.Time, error) {
	q := &sourceQueue{dueQueue{origin: origin, started: r.run.Started}, r.source, map[string]bool{}}
	for {
		c := r.newOriginCrawl(r.run, r.fetcher, origin, q)
		c.urgent, c.visits = true, &r.visits
		if retry, err := c.run(ctx); err != nil || !retry.IsZero() || !c.contended {
			return time.Time{}, err
		}
		if err := timeutil.Sleep(ctx, pollInterval); err != nil {
			return time.Time{}, err
		}
	}
}

func (r *refresh) progress() string {
	return fmt.Sprintf("refreshing: %s", textfmt.Count(r.visits.Load(), "visit"))
}

// sourceQueue is one source's part of a dueQueue.
type sourceQueue struct {
	dueQueue
	source string
	// foreign remembers the due URLs of other sources, so that each is read once.
	foreign map[string]bool
}

func (q *sourceQueue) entries(tx crawldb.Tx, diskLow bool, skip func(string) bool) iter.Seq2[frontier.Entry, repair] {
	return q.dueQueue.entries(tx, diskLow, func(url string) bool {
		if !q.foreign[url] {
			if e, known := tx.Entry(url); !known || e.Source == q.source {
				return skip(url)
			}
		}
		q.foreign[url] = true
		return true
	})
}
