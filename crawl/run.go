package crawl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/internal/journal"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/textfmt"
	"freshet/internal/timeutil"
)

const (
	// lastCall is how long the requests in flight at a run's end may go on.
	lastCall = 3 * time.Second
	// Counting further in one origin's frontier would bring all of it into memory.
	maxCounted    = 50_000
	progressEvery = 500 * time.Millisecond
)

// RunOptions shape a run.
type RunOptions struct {
	// All makes every known URL and robots.txt due. It shortens no pause.
	All bool
	// Until, unless zero, is when to stop even though something is due.
	Until    time.Time
	Progress func(Progress)
}

// Summary is what a run did.
type Summary struct {
	Requests, Added, Changed, Removed int
	// Backlog says that the time ran out while something was due.
	Backlog bool
	// NeedsContact says that public sites were left alone because bot.contact is not set.
	NeedsContact bool
	// Problems are for the operator, each with what to do.
	Problems []string
}

func (s Summary) String() string {
	text := fmt.Sprintf("%s: %s added, %d changed, %d removed",
		textfmt.Count(s.Requests, "request"), textfmt.Count(s.Added, "page"), s.Changed, s.Removed)
	if s.Backlog {
		text += "; more is due, and the next run goes on from here"
	}
	return text
}

// run is the state that the lanes of one run share.
type run struct {
	*Crawler
	fetcher *fetch.Fetcher
	// What falls due after started waits for the next run, so that every run ends.
	started, until          time.Time
	added, changed, removed atomic.Int64
	late                    atomic.Bool
	// visited has the URLs of the sources that had a visit.
	visited sync.Map
	// refusal is the first of the run by the address guard.
	refusal atomic.Pointer[string]
}

// Run visits whatever is due, then audits its requests. A second caller waits for its turn, within its own time.
func (c *Crawler) Run(ctx context.Context, opts RunOptions) (Summary, error) {
	crawling := ctx
	if !opts.Until.IsZero() {
		var cancel context.CancelFunc
		crawling, cancel = context.WithDeadlineCause(ctx, opts.Until.Add(lastCall), fetch.ErrLate)
		defer cancel()
	}
	select {
	case c.running <- struct{}{}:
		defer func() { <-c.running }()
	case <-crawling.Done():
		return Summary{Backlog: true, Problems: []string{"another run took all the time that this one had"}}, ctx.Err()
	}
	summary, err := c.crawl(crawling, opts)
	return summary, explainFullDisk(cmp.Or(err, ctx.Err()))
}

func (c *Crawler) crawl(ctx context.Context, opts RunOptions) (Summary, error) {
	fetcher, err := c.door()
	if err != nil {
		return Summary{}, err
	}
	if err := c.checkpoint(); err != nil {
		return Summary{}, err
	}
	if opts.All {
		fetcher.ForgetRules()
		if err := frontier.Walk(c.write, "", c.makeDue); err != nil {
			return Summary{}, err
		}
	}
	r := &run{Crawler: c, fetcher: fetcher, started: c.wall(), until: opts.Until}
	failure := r.work(ctx, opts.Progress)
	if errors.Is(failure, fetch.ErrHalted) {
		failure = nil // the audit says why
	}

	if failure == nil {
		failure = r.noteYields()
	}
	report, err := c.Audit()
	summary := Summary{
		Requests: report.Requests, Backlog: r.late.Load(),
		Added: int(r.added.Load()), Changed: int(r.changed.Load()), Removed: int(r.removed.Load()),
	}
	if err != nil && !errors.Is(err, ErrHalted) {
		return summary, cmp.Or(failure, err)
	}
	recorded := c.opts.Journal.Append(journal.Run{
		At: c.wall(), Kind: journal.Audited, Started: r.started,
		Requests: summary.Requests, Added: summary.Added, Changed: summary.Changed, Removed: summary.Removed,
	})
	problems, needsContact, listed := c.problems()
	summary.Problems, summary.NeedsContact = append(problems, report.Damage...), needsContact
	if refusal := r.refusal.Load(); refusal != nil {
		summary.Problems = append(summary.Problems, *refusal)
	}
	return summary, cmp.Or(err, failure, recorded, listed)
}

func (c *Crawler) makeDue(tx *store.Tx, e frontier.Entry) error {
	if e.Due.IsZero() || e.DueNow() {
		return nil
	}
	e.MakeDue(e.Class)
	return frontier.Put(tx, e)
}

// work keeps a lane going for each origin that has something due, until none has.
func (r *run) work(ctx context.Context, report func(Progress)) (failure error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	due, err := r.due(1)
	if err != nil {
		return err
	}
	waiting, active, closed := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for origin := range due {
		waiting[origin] = true
	}
	type ending struct {
		origin string
		resume time.Time
		err    error
	}
	ended, rested := make(chan ending), make(chan string)
	var ticks <-chan time.Time
	if report != nil {
		ticks = time.Tick(progressEvery)
	}
	meter := meter{run: r, before: r.fetcher.Requests()}

	for {
		maps.Copy(waiting, r.writer.takeStirred())
		for origin := range waiting {
			if active[origin] {
				continue // it is looked at again when its lane has ended
			}
			delete(waiting, origin)
			if !closed[origin] && ctx.Err() == nil {
				active[origin] = true
				go func() {
					resume, err := (&lane{run: r, origin: origin}).work(ctx)
					ended <- ending{origin, resume, err}
				}()
			}
		}
		if len(active) == 0 {
			return failure
		}
		select {
		case <-r.writer.stirs:
		case <-ticks:
			report(meter.read())
		case origin := <-rested:
			closed[origin], waiting[origin] = false, true
		case e := <-ended:
			delete(active, e.origin)
			if e.err != nil {
				failure = cmp.Or(failure, e.err)
				stop()
			}
			if closed[e.origin] = !e.resume.IsZero(); closed[e.origin] {
				go remind(ctx, e.resume.Sub(r.wall()), rested, e.origin)
			}
		}
	}
}

// remind sends an origin back to a run that is still going when its rest is over.
func remind(ctx context.Context, after time.Duration, rested chan<- string, origin string) {
	if timeutil.Sleep(ctx, after) == nil {
		select {
		case rested <- origin:
		case <-ctx.Done():
		}
	}
}

func (r *run) due(most int) (counts map[string]int, err error) {
	err = r.store.View(func(tx *store.Tx) error {
		counts = frontier.Count(tx, r.started, most)
		if !r.followsSelf {
			delete(counts, page.ControlOrigin)
		}
		return nil
	})
	return counts, err
}
