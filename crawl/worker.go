package crawl

import (
	"context"
	"errors"
	"slices"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/record"
	"freshet/crawl/visit"
)

const (
	// ownVisits are under way at once on an own server: a few on the wire, the rest being read or waiting for a commit.
	ownVisits = 32
	// outageWait is how long to leave an origin alone when it is down or keeps failing. That usually outlasts the run.
	outageWait = time.Hour
)

// visitFunc does a job, as visit.Visitor does in this process.
type visitFunc func(context.Context, visit.Job, *fetch.Lease) (visit.Result, error)

// worker visits the URLs of one origin until its queue is empty.
type worker struct {
	origin   string
	queue    queue
	db       *crawldb.DB
	claims   *claims
	diskLow  func() bool
	until    time.Time
	browsers int
	recorder *record.Origin
	visit    visitFunc

	// contended says that the queue still holds a URL which another worker is visiting, and late that the time ran out.
	contended, late bool
}

// run returns a time to try again if URLs are left. Its error is one that concerns every origin.
func (w *worker) run(ctx context.Context) (retry time.Time, err error) {
	width := 1
	if w.db.Sources.Access(w.origin).Own {
		if width = ownVisits; slices.ContainsFunc(w.db.Sources.At(w.origin), isRendered) {
			width = min(width, renderedVisits*w.browsers)
		}
	}
	results := make(chan error, 1)
	var stopped error
	visits, succeeded := 0, false
	for {
		for visits < width && stopped == nil {
			var entry frontier.Entry
			if entry, stopped = w.next(ctx); entry.URL == "" {
				break
			}
			visits++
			if width == 1 { // a second stack for each of thousands of origins would add up
				w.visitClaimed(ctx, entry, results)
			} else {
				go w.visitClaimed(ctx, entry, results)
			}
		}
		if visits == 0 {
			return w.finish(ctx, stopped, succeeded)
		}
		result := <-results
		visits--
		if succeeded = succeeded || result == nil; stopped == nil {
			stopped = result
		}
	}
}

func (w *worker) visitClaimed(ctx context.Context, entry frontier.Entry, result chan<- error) {
	err := w.process(ctx, entry)
	w.claims.release(entry.URL)
	result <- err
}

// next claims the next entry. It has no URL if there is none.
func (w *worker) next(ctx context.Context) (frontier.Entry, error) {
	for {
		found, err := w.claims.take(w.db, w.queue, w.diskLow())
		w.contended = found.contended
		if found.repair != nil {
			if err := w.db.Update(found.repair); err != nil {
				return frontier.Entry{}, err
			}
			continue
		}
		if found.entry.URL == "" {
			return frontier.Entry{}, err
		}
		if err = ctx.Err(); !w.until.IsZero() && !time.Now().Before(w.until) {
			err = fetch.ErrLate
		}
		if err != nil {
			w.claims.release(found.entry.URL)
			return frontier.Entry{}, err
		}
		return found.entry, nil
	}
}

// process returns an error if the worker cannot go on.
func (w *worker) process(ctx context.Context, entry frontier.Entry) error {
	stopped := w.visitAndRecord(ctx, entry)
	if err := w.recorder.ApplyRobots(); err != nil { // even a visit that failed may have read a new robots.txt
		return err
	}
	return stopped
}

func (w *worker) visitAndRecord(ctx context.Context, entry frontier.Entry) error {
	planned, err := w.recorder.Plan(entry)
	if planned == nil {
		return err
	}
	var lease fetch.Lease
	defer lease.Release()
	result, err := w.visit(ctx, planned.Job, &lease)
	if err != nil {
		return err
	}
	return planned.Record(result)
}

// finish records why the worker has stopped, given whether any of its visits succeeded.
func (w *worker) finish(ctx context.Context, stopped error, succeeded bool) (retry time.Time, err error) {
	if stopped != nil {
		retry = w.db.Now().Add(outageWait)
	}
	if blocked, ok := errors.AsType[*record.Blocked](stopped); ok {
		if blocked.Outage.Partial = succeeded; blocked.Paused {
			retry = blocked.Outage.Until
		}
		return retry, w.db.Update(func(tx crawldb.Tx) error { return tx.NoteOutage(w.origin, blocked.Outage) })
	}
	w.late = errors.Is(stopped, fetch.ErrLate) || (ctx.Err() != nil && errors.Is(stopped, ctx.Err()))
	if stopped != nil && !w.late {
		return retry, stopped
	}
	if !succeeded {
		return retry, nil
	}
	return retry, w.db.EndOutage(w.origin)
}
