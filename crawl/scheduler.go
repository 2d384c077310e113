package crawl

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/folder"
	"freshet/crawl/internal/record"
	"freshet/crawl/render"
	"freshet/crawl/signin"
	"freshet/crawl/visit"
	"freshet/internal/guard"
	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/textfmt"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

const (
	// finishTime is how long the requests in flight at a run's end may go on.
	finishTime = 3 * time.Second
	// priorityTick is how often the priority queue's requests are audited, and its URLs that had to wait are tried again.
	priorityTick = time.Minute
	// pollInterval is how soon to look again at a URL whose visit is under way.
	pollInterval = 100 * time.Millisecond
)

// Scheduler visits what is due: in runs, and at once for the priority queue.
type Scheduler struct {
	opts     Options
	db       *crawldb.DB
	fetcher  *lazyFetcher
	guard    *guard.Guard
	parser   *visit.Parser
	renderer *render.Renderer
	keyring  *signin.Keyring
	folders  *folder.Syncer
	auditor  *Auditor
	status   *Status
	claims   claims
	workers  *workers
	// running holds a token for the length of a run.
	running chan struct{}
	// followsSelf is set while a daemon serves the control pages.
	followsSelf bool
	// transport, if set, wraps each visit. Tests use it to send jobs and results through JSON, as a network would.
	transport func(visitFunc) visitFunc
}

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
	// Files counts those of folders that were read.
	Files int
	// Backlog says that the time ran out while something was due.
	Backlog bool
	// NeedsContact says that public sites were left alone because bot.contact is not set.
	NeedsContact bool
	// Problems are for the operator, each with what to do.
	Problems []string
}

func (s Summary) String() string {
	work := textfmt.Count(s.Requests, "request")
	if s.Files > 0 {
		work += ", " + textfmt.Count(s.Files, "file") + " read"
	}
	text := fmt.Sprintf("%s: %s added, %d changed, %d removed", work, textfmt.Count(s.Added, "page"), s.Changed, s.Removed)
	if s.Backlog {
		text += "; more is due, and the next run goes on from here"
	}
	return text
}

// Run visits whatever is due, then audits its requests. A second caller waits for its turn, within its own time.
func (s *Scheduler) Run(ctx context.Context, opts RunOptions) (Summary, error) {
	crawling := ctx
	if !opts.Until.IsZero() {
		var cancel context.CancelFunc
		crawling, cancel = context.WithDeadlineCause(ctx, opts.Until.Add(finishTime), fetch.ErrLate)
		defer cancel()
	}
	select {
	case s.running <- struct{}{}:
		defer func() { <-s.running }()
	case <-crawling.Done():
		return Summary{Backlog: true, Problems: []string{"another run took all the time that this one had"}}, ctx.Err()
	}
	summary, err := s.run(crawling, opts)
	if err != nil {
		return summary, explainFullDisk(err)
	}
	return summary, ctx.Err()
}

func (s *Scheduler) run(ctx context.Context, opts RunOptions) (Summary, error) {
	fetcher, err := s.fetcher.get()
	if err != nil {
		return Summary{}, err
	}
	if err := s.auditor.beginRun(fetcher); err != nil {
		return Summary{}, err
	}
	if err := s.db.DeliverRelays(); err != nil { // a crash may have left some
		return Summary{}, err
	}
	if opts.All {
		fetcher.ForgetRules()
		if err := s.db.UpdateEach("", crawldb.Tx.MakeDue); err != nil {
			return Summary{}, err
		}
	}

	run := s.newRun(fetcher, opts.Until)
	var files folder.Counts
	late, failure := s.alongsideFolders(ctx, opts, &files, func(report func(Progress)) (bool, error) {
		return s.visitDue(ctx, run, fetcher, report)
	})
	run.Added.Add(files.Added.Load())
	run.Changed.Add(files.Changed.Load())
	run.Removed.Add(files.Removed.Load())
	if failure == nil || errors.Is(failure, fetch.ErrHalted) { // the audit says why it is halted
		failure = noteEmptySources(s.db, run.Sources())
	}
	summary, err := s.summarize(run)
	summary.Backlog, summary.Files = late, int(files.Read.Load())
	return summary, errors.Join(err, failure)
}

func (s *Scheduler) newRun(fetcher *fetch.Fetcher, until time.Time) *record.Run {
	return &record.Run{DB: s.db, Config: s.opts.Config, Robots: fetcher.Rules, Visited: s.opts.Visited, Started: s.db.Now(), Until: until}
}

func (s *Scheduler) newOriginCrawl(run *record.Run, fetcher *fetch.Fetcher, origin string, q queue) *originCrawl {
	visitor := &visit.Visitor{Fetcher: fetcher, Parser: s.parser, Renderer: s.renderer, Keyring: s.keyring, Agent: s.opts.Config.Bot.Name, Now: s.db.Now}
	c := &originCrawl{
		origin: origin, queue: q, db: s.db, claims: &s.claims, diskLow: s.opts.DiskLow, workers: s.workers,
		until: run.Until, browsers: s.opts.Config.Render.Browsers, recorder: run.Origin(origin), visit: visitor.Visit,
	}
	if s.transport != nil {
		c.visit = s.transport(c.visit)
	}
	return c
}

// visitDue returns when no origin has anything left that it can do now, and reports whether the time ran out first.
func (s *Scheduler) visitDue(ctx context.Context, run *record.Run, fetcher *fetch.Fetcher, report func(Progress)) (bool, error) {
	due, err := s.countDue(run, 1)
	if err != nil {
		return false, err
	}
	for origin := range due {
		s.db.Due.Add(origin)
	}
	var late atomic.Bool
	d := dispatcher{origins: s.db.Due, now: s.db.Now, untilIdle: true}
	d.work = func(ctx context.Context, origin string) (time.Time, error) {
		if !s.shouldVisit(origin) {
			return time.Time{}, nil
		}
		c := s.newOriginCrawl(run, fetcher, origin, &dueQueue{origin: origin, started: run.Started})
		retry, err := c.run(ctx)
		if c.late {
			late.Store(true)
		}
		return retry, err
	}
	if report != nil {
		meter := progressMeter{run: run, fetcher: fetcher, requestsBefore: fetcher.Requests(), countDue: s.countDue}
		d.ticks, d.onTick = time.Tick(progressEvery), func(bool) { report(meter.read()) }
	}
	err = d.run(ctx)
	return late.Load(), err
}

// countDue counts each origin's due URLs, up to a limit.
func (s *Scheduler) countDue(run *record.Run, limit int) (map[string]int, error) {
	counts, err := crawldb.Read(s.db, func(tx crawldb.Tx) map[string]int { return frontier.Count(tx.Tx, run.Started, limit) })
	maps.DeleteFunc(counts, func(origin string, _ int) bool { return !s.shouldVisit(origin) })
	return counts, err
}

// summarize audits a run that has ended, and enters it in the journal.
func (s *Scheduler) summarize(run *record.Run) (Summary, error) {
	report, halted := s.auditor.Audit()
	summary := Summary{Requests: report.Requests, Added: int(run.Added.Load()), Changed: int(run.Changed.Load()), Removed: int(run.Removed.Load())}
	if halted != nil && !errors.Is(halted, ErrHalted) {
		return summary, halted
	}
	err := s.opts.Journal.Append(journal.Run{
		At: s.db.Now(), Kind: journal.Audited, Started: run.Started,
		Requests: summary.Requests, Added: summary.Added, Changed: summary.Changed, Removed: summary.Removed,
	})
	if err != nil {
		return summary, errors.Join(halted, err)
	}
	problems, needsContact, err := s.status.problems()
	summary.Problems, summary.NeedsContact = i18n.Strings(problems), needsContact
	summary.Problems = append(summary.Problems, report.Damage...)
	if refusal := run.Refusal(); refusal != "" {
		summary.Problems = append(summary.Problems, refusal)
	}
	return summary, errors.Join(halted, err)
}

// RunPriorityQueue visits the URLs in the priority queue as they come, until ctx ends. It has the same fetcher as a run,
// so it keeps the same pauses, is audited, and stops while the crawler is halted.
func (s *Scheduler) RunPriorityQueue(ctx context.Context) {
	var audits sync.WaitGroup
	defer audits.Wait()
	var unaudited atomic.Bool
	d := dispatcher{origins: s.db.Prioritized, now: s.db.Now, ticks: time.Tick(priorityTick)}
	d.work = func(ctx context.Context, origin string) (time.Time, error) {
		unaudited.Store(true)
		return s.visitPrioritized(ctx, origin), nil
	}
	d.onTick = func(busy bool) {
		s.wakePrioritized()
		if unaudited.Swap(busy) || busy {
			audits.Go(s.auditPrioritized)
		}
	}
	s.wakePrioritized()
	_ = d.run(ctx) // its work returns no error
}

func (s *Scheduler) wakePrioritized() {
	err := s.db.View(func(tx crawldb.Tx) error {
		for url := range tx.PrioritizedURLs("") {
			s.db.Prioritized.Add(weburl.Origin(url))
		}
		return nil
	})
	if err != nil {
		slog.Warn("the URLs that wait for an early visit cannot be read", "error", err)
	}
}

// visitPrioritized works through an origin's part of the priority queue. If some is left, it returns when to try again.
func (s *Scheduler) visitPrioritized(ctx context.Context, origin string) (retry time.Time) {
	fetcher, err := s.fetcher.get()
	if err == nil {
		c := s.newOriginCrawl(s.newRun(fetcher, time.Time{}), fetcher, origin, prioritizedQueue{origin})
		c.urgent = true
		if retry, err = c.run(ctx); err == nil && retry.IsZero() && c.contended {
			return s.db.Now().Add(pollInterval)
		}
	}
	switch nextTick := s.db.Now().Add(priorityTick); {
	case errors.Is(err, fetch.ErrHalted) || ctx.Err() != nil:
		return time.Time{} // the next call or tick tries again
	case err != nil:
		slog.Warn("an early visit failed", "origin", origin, "error", explainFullDisk(err))
		return nextTick
	default:
		return timeutil.Earlier(retry, nextTick)
	}
}

func (s *Scheduler) auditPrioritized() {
	if s.auditor.haltError() != nil {
		return // it has been logged, and nothing was sent since
	}
	if _, err := s.auditor.Audit(); err != nil {
		slog.Warn(err.Error())
	}
}
