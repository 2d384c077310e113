package fetch

import (
	"context"
	"errors"
	"sync"
	"time"

	"freshet/crawl/internal/pace"
	"freshet/crawl/internal/writeback"
	"freshet/internal/guard"
	"freshet/internal/journal"
	"freshet/internal/weburl"
)

// Pacer says when a request may leave.
type Pacer interface {
	Wait(context.Context, pace.Request) (release func(), err error)
	Revoked(pace.Request) bool
}

// Authority decides on every request, whichever machine makes it: it keeps robots.txt and the pauses, and writes the journal.
// It is safe for concurrent use.
type Authority struct {
	// Pacer is the same as pauses, except in the tests that check the audit against a faulty pacer.
	Pacer Pacer

	opts   Options
	clock  *pace.Clock
	pauses *pace.Pacer
	hosts  *writeback.Cache[pace.State]
	robots *writeback.Cache[RobotsFile]

	// mu makes a decision and its journal line one step, so that the journal's order is the order of events.
	mu             sync.Mutex
	opened         bool // the journal has this process's "opened" line
	halted, closed bool
	sent           int
	staleBefore    time.Time                // a robots.txt read before this must be read again
	fetchingRobots map[string]chan struct{} // by origin
	redirects      map[string]robotsRedirect
	turns          map[int64]*turn // those under way, by permit
	// verdicts has the workers' reports that paused a host, so that one which comes twice counts once.
	verdicts map[int64]Verdict
}

// turn is a request between its two lines.
type turn struct {
	sent journal.Request
	// release lets the next request go.
	release func()
	// expiry is set if a worker has the turn.
	expiry *time.Timer
}

// Ask implements Turns.
func (a *Authority) Ask(ctx context.Context, ask Ask) (Permit, error) {
	if ask.RobotsFor != "" {
		return a.askForRobots(ctx, ask)
	}
	return a.grant(ctx, ask, func() {})
}

// grant waits for a request's turn. If it returns a permit, then ended is called when that turn ends.
func (a *Authority) grant(ctx context.Context, ask Ask, ended func()) (Permit, error) {
	host := weburl.Host(ask.URL)
	a.mu.Lock()
	crawlDelay := a.crawlDelay(host)
	_, _, err := a.allowed(ask, ask.Access.Own)
	a.mu.Unlock()
	if _, unread := errors.AsType[*rulesNeeded](err); ask.Obstacle != nil && (err == nil || unread) {
		return Permit{}, ask.Obstacle.Err()
	} else if err != nil {
		return Permit{}, err
	}
	if a.opts.Anonymous && !guard.Private(ask.Address) {
		return Permit{}, ErrNoContact
	}
	paced := pace.Request{
		Host: host, Address: ask.Address.String(), Priority: ask.Priority, CrawlDelay: crawlDelay, Worker: ask.Worker,
		Own: ask.Access.Own && (ask.Access.ProvenUntil.After(time.Now()) || guard.Private(ask.Address)),
	}
	release, err := a.await(ctx, paced, ask)
	if err != nil {
		return Permit{}, err
	}
	permit, err := a.journalSent(ask, paced, func() {
		release()
		ended()
	})
	if err != nil {
		release()
	}
	return permit, err
}

// await returns when it is the request's turn and the asker is ready.
func (a *Authority) await(ctx context.Context, paced pace.Request, ask Ask) (release func(), err error) {
	ctx, cancel := until(ctx, ask.Until)
	defer cancel()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if release, err = a.Pacer.Wait(ctx, paced); err != nil {
		return nil, causeOf(ctx, err)
	}
	if err := ask.Ready(ctx); err != nil {
		release()
		return nil, causeOf(ctx, err)
	}
	return release, nil
}

func until(ctx context.Context, t time.Time) (context.Context, context.CancelFunc) {
	if t.IsZero() {
		return ctx, func() {}
	}
	return context.WithDeadlineCause(ctx, t, ErrLate)
}

// causeOf returns why ctx has ended, if it has, and otherwise err.
func causeOf(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Rest waits until the pause that a URL's host is now under has passed, unless it is too long to wait for. It takes no turn.
func (a *Authority) Rest(ctx context.Context, url string, access Access, latest time.Time) error {
	host := weburl.Host(url)
	a.mu.Lock()
	left := a.pauses.Left(pace.Request{Host: host, Own: access.Own, CrawlDelay: a.crawlDelay(host)})
	a.mu.Unlock()
	if left <= 0 {
		return nil
	}
	ctx, cancel := until(ctx, latest)
	defer cancel()
	select {
	case <-time.After(left):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// journalSent makes the last checks and writes the request's "sent" line.
func (a *Authority) journalSent(ask Ask, paced pace.Request, release func()) (Permit, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	rule, overruled, err := a.allowed(ask, paced.Own)
	switch {
	case err != nil:
		return Permit{}, err
	case a.closed && ask.Worker != "":
		return Permit{}, ErrStale
	case a.crawlDelay(paced.Host) > paced.CrawlDelay || a.Pacer.Revoked(paced):
		return Permit{}, errAgain
	}
	if err := a.journalOpened(); err != nil {
		return Permit{}, err
	}
	if ask.Sending != nil {
		if err := ask.Sending(); err != nil {
			return Permit{}, err
		}
	}
	sent := a.stamp(journal.Request{
		Kind: journal.Sent, URL: ask.URL, Address: paced.Address, Worker: ask.Worker, Own: paced.Own, RobotsFor: ask.RobotsFor,
		SignedIn: ask.SignedIn, Post: ask.Post, Overrule: journal.Overrule{Robots: overruled, NoIndex: ask.overrule(paced.Own).NoIndex},
	})
	a.sent++
	if err := a.write(sent); err != nil {
		return Permit{}, err
	}
	a.begin(sent, release)
	return Permit{ID: permitOf(sent), Rule: rule, IgnoreNoIndex: sent.Overrule.NoIndex}, nil
}

func permitOf(line journal.Request) int64 { return line.Began().UnixNano() }

func (a *Authority) begin(sent journal.Request, release func()) {
	t := &turn{sent: sent, release: release}
	if sent.Worker != "" {
		t.expiry = time.AfterFunc(PermitLife, func() { a.giveUp(t) })
	}
	a.turns[permitOf(sent)] = t
}

// Report implements Turns. A worker may repeat a report, and may make it too late.
func (a *Authority) Report(_ context.Context, report Report) (Verdict, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed && report.Worker != "" {
		return Verdict{}, ErrStale
	}
	response := Response{URL: report.URL, Status: report.Status, Header: report.Header, Body: report.Body}
	t := a.turns[report.Permit]
	if t == nil || t.sent.Worker != report.Worker {
		return a.journalLate(report, response)
	}
	var verdict Verdict
	err := a.journalDone(t, func(done *journal.Request) {
		done.Unsent, done.Status, done.Bytes, done.RetryAfter = report.Unsent, report.Status, max(0, report.Bytes), response.retryAfter(done.At)
		if !report.Failure.IsZero() {
			done.Error = report.Failure.String()
		}
		if report.Unsent {
			a.sent--
		} else if !report.Ours {
			verdict = a.penalize(done, report)
			if response.URL = done.URL; done.RobotsFor != "" {
				done.Robots = a.readRobots(done.RobotsFor, response, report.Failure)
			}
		}
	})
	return verdict, err
}

// penalize puts into a line the pause that its response calls for.
func (a *Authority) penalize(line *journal.Request, report Report) (verdict Verdict) {
	line.Pause, verdict.Failing = a.pauses.Penalty(*line)
	verdict.Paused = pace.PausedBy(*line)
	if line.Pause > 0 && report.Worker != "" {
		a.verdicts[report.Permit] = verdict
	}
	return verdict
}

// journalDone ends a turn with a "done" line, which describe fills in.
func (a *Authority) journalDone(t *turn, describe func(done *journal.Request)) error {
	defer t.release()
	if t.expiry != nil {
		t.expiry.Stop()
	}
	err := a.journalOpened()
	delete(a.turns, permitOf(t.sent))
	done := a.stamp(t.sent)
	done.Kind, done.Took = journal.Done, done.Steady().Sub(t.sent.Steady())
	describe(&done)
	if err != nil {
		a.pauses.Observe(done)
		return err
	}
	return a.writePause(done)
}

// writePause writes a line that begins a pause, which holds even if the line cannot be written.
func (a *Authority) writePause(line journal.Request) error {
	if err := a.write(line); err != nil {
		a.pauses.Observe(line)
		return err
	}
	if line.Pause > 0 {
		return a.opts.Journal.Sync()
	}
	return nil
}

// journalOpened writes an "opened" line if one is due.
func (a *Authority) journalOpened() error {
	if a.opened {
		return nil
	}
	line := a.stamp(journal.Request{Kind: journal.Opened, Politeness: &a.opts.Politeness})
	for _, sent := range a.withWorkers() {
		line.Out = append(line.Out, sent.Steady())
	}
	err := a.write(line)
	a.opened = err == nil
	return err
}

func (a *Authority) stamp(line journal.Request) journal.Request {
	reading := a.clock.Read()
	line.At, line.Skew = reading.Wall(), reading.Skew
	return line
}

func (a *Authority) write(line journal.Request) error {
	if err := a.opts.Journal.Write(line); err != nil {
		a.opened = false // after a lost line, a new "opened" line tells the audit what is in flight
		return err
	}
	a.observe(line)
	return nil
}

// Terms returns how the requests are to present themselves.
func (a *Authority) Terms() Terms {
	return Terms{Agent: a.opts.Politeness.Agent, UserAgent: a.opts.UserAgent, Anonymous: a.opts.Anonymous, Intranet: a.opts.Intranet}
}

// Now is the wall clock that counts, on workers too.
func (a *Authority) Now() time.Time { return a.opts.Now() }

// Requests returns how many requests this process has let out.
func (a *Authority) Requests() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.sent
}

// Halt stops all requests, or lets them go again.
func (a *Authority) Halt(halted bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.halted = halted
}
