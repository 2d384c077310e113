package crawl

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/record"
	"freshet/crawl/visit"
	"freshet/internal/cluster"
	workqueue "freshet/internal/cluster/queue"
)

const (
	// ownVisits are under way at once on an own server: a few on the wire, the rest being read or waiting for a commit.
	ownVisits = 64
	// maxOwnWorkers is how many workers each add as many.
	maxOwnWorkers = 4
	// outageWait is how long to leave an origin alone when it is down or keeps failing. That usually outlasts the run.
	outageWait = time.Hour
)

// visitFunc does a job, as visit.Visitor does in this process.
type visitFunc func(context.Context, visit.Job, *fetch.Lease) (visit.Result, error)

// originCrawl visits the URLs of one origin until its queue is empty.
type originCrawl struct {
	origin   string
	queue    queue
	db       *crawldb.DB
	claims   *claims
	diskLow  func() bool
	until    time.Time
	browsers int
	recorder *record.Origin
	// visit is for the jobs that workers do not take. Urgent ones wait behind none of a run's.
	visit   visitFunc
	workers *workers
	urgent  bool
	// visits, if set, counts them.
	visits *atomic.Int64

	// contended says that the queue still holds a URL which another is visiting, and late that the time ran out.
	contended, late bool
}

// run returns a time to try again if URLs are left. Its error is one that concerns every origin.
func (c *originCrawl) run(ctx context.Context) (retry time.Time, err error) {
	results, waiting := make(chan error, 1), make(chan frontier.Entry)
	defer close(waiting)
	var stopped error
	visits, succeeded, backlog := 0, false, false
	width, measured := c.width(), time.Now()
	for {
		if width > 1 && time.Since(measured) > cluster.Heartbeat { // workers come and go
			width, measured = c.width(), time.Now()
		}
		// While there is a backlog, visits are started many at a time, which costs much less.
		if room := width - visits; room > 0 && stopped == nil && (!backlog || room >= width/4) {
			var entries []frontier.Entry
			entries, stopped = c.next(ctx, room)
			visits, backlog = visits+len(entries), len(entries) == room
			for _, entry := range entries {
				if width == 1 { // a second stack for each of thousands of origins would add up
					c.visitClaimed(ctx, entry, results)
				} else {
					c.start(ctx, entry, waiting, results)
				}
			}
		}
		if visits == 0 {
			return c.finish(ctx, stopped, succeeded)
		}
		result := <-results
		visits--
		if succeeded = succeeded || result == nil; stopped == nil {
			stopped = result
		}
	}
}

// start hands an entry to a goroutine that waits for one, since its stack has grown already, or else to a new one.
func (c *originCrawl) start(ctx context.Context, entry frontier.Entry, waiting chan frontier.Entry, results chan<- error) {
	select {
	case waiting <- entry:
	default:
		go func() {
			for more := true; more; entry, more = <-waiting {
				c.visitClaimed(ctx, entry, results)
			}
		}()
	}
}

// width is how many visits are under way at once.
func (c *originCrawl) width() int {
	switch {
	case !c.db.Sources.Access(c.origin).Own:
		return 1
	case slices.ContainsFunc(c.db.Sources.At(c.origin), isRendered):
		return min(ownVisits/2, renderedVisits*c.browsers*c.workers.count(cluster.Render))
	}
	return ownVisits * min(c.workers.count(cluster.Visit), maxOwnWorkers)
}

func (c *originCrawl) visitClaimed(ctx context.Context, entry frontier.Entry, result chan<- error) {
	err := c.process(ctx, entry)
	c.claims.release(entry.URL)
	result <- err
}

// next claims up to limit entries. There are fewer only if the queue has no more.
func (c *originCrawl) next(ctx context.Context, limit int) (entries []frontier.Entry, err error) {
	for stale := true; stale && err == nil; {
		var found claim
		found, err = c.claims.take(c.db, c.queue, limit-len(entries), c.diskLow())
		entries, c.contended = append(entries, found.entries...), found.contended
		if stale = found.repair != nil; stale {
			err = c.db.Update(found.repair)
		}
	}
	if err == nil && len(entries) > 0 {
		if err = ctx.Err(); !c.until.IsZero() && !time.Now().Before(c.until) {
			err = fetch.ErrLate
		}
	}
	if err != nil {
		for _, e := range entries {
			c.claims.release(e.URL)
		}
		return nil, err
	}
	return entries, nil
}

// process returns an error if the crawl cannot go on.
func (c *originCrawl) process(ctx context.Context, entry frontier.Entry) error {
	stopped := c.visitAndRecord(ctx, entry)
	if err := c.recorder.ApplyRobots(); err != nil { // even a visit that failed may have read a new robots.txt
		return err
	}
	return stopped
}

func (c *originCrawl) visitAndRecord(ctx context.Context, entry frontier.Entry) error {
	planned, err := c.recorder.Plan(entry)
	if planned == nil {
		return err
	}
	var lease fetch.Lease
	defer lease.Release()
	var received workqueue.Lease
	defer received.Release()
	result, err := c.workers.visit(ctx, entry, planned.Job, c.urgent, &received)
	if errors.Is(err, workqueue.ErrNoWorker) {
		result, err = c.visit(ctx, planned.Job, &lease)
	}
	if c.visits != nil {
		c.visits.Add(1)
	}
	if err != nil {
		return err
	}
	return planned.Record(result)
}

// finish records why the crawl has stopped, given whether any of its visits succeeded.
func (c *originCrawl) finish(ctx context.Context, stopped error, succeeded bool) (retry time.Time, err error) {
	if stopped != nil {
		retry = c.db.Now().Add(outageWait)
	}
	if blocked, ok := errors.AsType[*record.Blocked](stopped); ok {
		if blocked.Outage.Partial = succeeded; blocked.Paused {
			retry = blocked.Outage.Until
		}
		return retry, c.db.Update(func(tx crawldb.Tx) error { return tx.NoteOutage(c.origin, blocked.Outage) })
	}
	c.late = errors.Is(stopped, fetch.ErrLate) || (ctx.Err() != nil && errors.Is(stopped, ctx.Err()))
	if stopped != nil && !c.late {
		return retry, stopped
	}
	if !succeeded {
		return retry, nil
	}
	return retry, c.db.EndOutage(c.origin)
}
