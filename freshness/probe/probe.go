// Package probe measures the page path with control words, and reports a word that is not searchable in the promised time.
//
// Each control page shows a word that changes on a schedule. The probe does nothing to hurry the page along: it reads from the
// journal how far the word has come, and asks the public search route until the page is the hit. All that it remembers is in the
// journal's probe lines.
package probe

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"freshet/internal/config"
	"freshet/internal/journal"
	"freshet/internal/latency"
	"freshet/internal/notify"
	"freshet/internal/page"
	"freshet/internal/store"
)

// Days is how far back a Report reaches.
const Days = 30

// Options are what a Probe works with.
type Options struct {
	Store   *store.Store
	Journal *journal.Journal
	// Config has the public URL filled in.
	Config config.Config
	// Dial connects to the listener of the public pages.
	Dial func(context.Context) (net.Conn, error)
	// Conditions tells how the rest of the installation stands.
	Conditions func() Conditions
	// NewDay is called when the nightly word has changed, so that the crawler reads the built-in sitemap again.
	NewDay func() error
	// ReplicasFind, if set, says whether every healthy replica returns the control page at a route for a word.
	ReplicasFind func(ctx context.Context, word, route string) OnReplicas
}

// Conditions are what may hold a word up.
type Conditions struct {
	// Version is the one in service, or empty.
	Version        string
	Built          time.Time
	Halted         bool
	Held, Building bool
	OverlayFull    bool
}

// Probe publishes the control words and follows them. It is safe for concurrent use.
type Probe struct {
	opts   Options
	client *http.Client
	token  string
	tail   *tail
	// woken wakes Run between two ticks.
	woken notify.Signal
	// announced is the nightly word that NewDay was last called for.
	announced string

	mu            sync.Mutex
	nightly, fast *controlPage
	// runningSince is when the probe last began to run, and expected when Run's next round is due.
	runningSince, expected time.Time
	conditions             Conditions
	failedBuild            journal.Release
	pages                  latency.Table
}

// Open loads the words of the last Days days, and publishes new ones if they are due.
func Open(opts Options) (*Probe, error) {
	now, zone, plan := time.Now(), opts.Config.Timezone, opts.Config.Schedule
	p := &Probe{
		opts: opts, client: newClient(opts.Dial), token: rand.Text(), woken: notify.New(), runningSince: now,
		nightly: &controlPage{name: journal.NightlyPath, route: page.NightlyControl, schedule: plan.Word.In(zone), zone: zone.Location},
		fast:    &controlPage{name: journal.FastPath, route: page.FastControl, schedule: plan.FastWord.In(zone), zone: zone.Location},
		pages:   new(latency.Tally).Table(), conditions: opts.Conditions(),
	}
	from := now.AddDate(0, 0, -Days-1)
	for line, err := range journal.Read[journal.Probe](opts.Journal.Dir(), from, now.Add(time.Minute)) {
		if _, damaged := errors.AsType[*journal.DamageError](err); err != nil && !damaged {
			return nil, fmt.Errorf("recall the control words: %w", err)
		}
		for _, path := range p.controlPages() {
			path.apply(line)
		}
	}
	p.tail = newTail(opts.Journal, from)
	// A full disk must not keep the search from starting. Run tries again, and says what is wrong.
	_ = p.rotateWords(now)
	return p, nil
}

func (p *Probe) controlPages() []*controlPage { return []*controlPage{p.nightly, p.fast} }

// Run searches for the words at every tick of the probe's schedule and at each Wake, until ctx ends.
func (p *Probe) Run(ctx context.Context) {
	defer p.client.CloseIdleConnections()
	ticks := p.opts.Config.Schedule.Probe.In(p.opts.Config.Timezone)
	for failing := false; ; {
		err := p.round(ctx)
		if ctx.Err() != nil {
			return
		}
		if err != nil && !failing {
			slog.Error("the freshness probe cannot work", "error", err)
		}
		failing = err != nil
		select {
		case <-time.After(p.untilNextRound(ticks.Next(time.Now()))):
		case <-p.woken:
		case <-ctx.Done():
			return
		}
	}
}

// Wake has the probe look now, because a word may have taken a step. It never blocks.
func (p *Probe) Wake() { p.woken.Notify() }

// untilNextRound returns the time to the next tick, or to a change of word, a promise's last moment or the next question
// to the replicas if that comes sooner.
func (p *Probe) untilNextRound(tick time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.expected = tick
	for _, path := range p.controlPages() {
		for _, at := range []time.Time{path.next(), path.deadline(path.current()).Add(-searchTimeout), path.current().nextAskOfReplicas()} {
			if at.After(time.Now()) && at.Before(p.expected) {
				p.expected = at
			}
		}
	}
	return time.Until(p.expected)
}

// rotateWords changes the words whose time has come. Whoever asks first after midnight, the crawler included, sees the new word.
// The caller holds p.mu.
func (p *Probe) rotateWords(now time.Time) (err error) {
	// Far longer than any round takes: the machine slept, or its clock was set.
	const asleep = 5 * time.Minute
	if !p.expected.IsZero() && now.Sub(p.expected) > asleep {
		p.runningSince, p.expected = now, time.Time{}
	}
	for _, path := range p.controlPages() {
		if path.due(now) {
			err = errors.Join(err, p.record(path, journal.Probe{At: now, Word: newWord(), Published: now}))
			p.Wake()
		}
	}
	return err
}

// record journals a line, and only then applies it. The caller holds p.mu.
func (p *Probe) record(path *controlPage, line journal.Probe) error {
	line.Path, line.At, line.Published, line.Reached = path.name, line.At.UTC(), line.Published.UTC(), line.Reached.UTC()
	if err := p.opts.Journal.Append(line); err != nil {
		return err
	}
	path.apply(line)
	return nil
}

func (p *Probe) situation(path *controlPage) situation {
	return situation{Conditions: p.conditions, path: path, failedBuild: p.failedBuild, runningSince: p.runningSince}
}
