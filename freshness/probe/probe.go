// Package probe measures the page path with control words, and says so when a promise is missed.
//
// Each control page shows a word that changes on a schedule. The probe does nothing to hurry the page along:
// it reads from the journal how far the word has come, and asks the public search route until the page is the hit.
// All that it remembers is in the journal's probe lines.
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
	// NewDay is called when the nightly word has changed, which is the built-in sitemap's midnight.
	NewDay func() error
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
	// stirred wakes Run between two ticks.
	stirred notify.Signal
	// announced is the nightly word that NewDay was last called for.
	announced string

	mu            sync.Mutex
	nightly, fast *path
	// awake is when the probe last began to run, and expected when Run should next come round.
	awake, expected time.Time
	conditions      Conditions
	setback         journal.Release
	pages           latency.Table
}

// Open recalls the words of the last Days days, and puts up new ones if they are due.
func Open(opts Options) (*Probe, error) {
	now, zone, plan := time.Now(), opts.Config.Timezone, opts.Config.Schedule
	p := &Probe{
		opts: opts, client: newClient(opts.Dial), token: rand.Text(), stirred: notify.New(), awake: now,
		nightly: &path{name: journal.NightlyPath, route: page.NightlyControl, schedule: plan.Word.In(zone), zone: zone.Location},
		fast:    &path{name: journal.FastPath, route: page.FastControl, schedule: plan.FastWord.In(zone), zone: zone.Location},
		pages:   new(latency.Tally).Table(), conditions: opts.Conditions(),
	}
	from := now.AddDate(0, 0, -Days-1)
	for line, err := range journal.Read[journal.Probe](opts.Journal.Dir(), from, now.Add(time.Minute)) {
		if _, damaged := errors.AsType[*journal.DamageError](err); err != nil && !damaged {
			return nil, fmt.Errorf("recall the control words: %w", err)
		}
		for _, path := range p.paths() {
			path.note(line)
		}
	}
	p.tail = newTail(opts.Journal.Dir(), from)
	// A full disk must not keep the search from starting. Run tries again, and says what is wrong.
	_ = p.turn(now)
	return p, nil
}

func (p *Probe) paths() []*path { return []*path{p.nightly, p.fast} }

// Run looks for the words at every tick of the probe's schedule and whenever it is stirred, until ctx ends.
func (p *Probe) Run(ctx context.Context) {
	defer p.client.CloseIdleConnections()
	ticks := p.opts.Config.Schedule.Probe.In(p.opts.Config.Timezone)
	for failing := false; ; {
		err := p.look(ctx)
		if ctx.Err() != nil {
			return
		}
		if err != nil && !failing {
			slog.Error("the freshness probe cannot work", "error", err)
		}
		failing = err != nil
		select {
		case <-time.After(p.rest(ticks.Next(time.Now()))):
		case <-p.stirred:
		case <-ctx.Done():
			return
		}
	}
}

// Stir has the probe look now, because a word may have taken a step. It never blocks.
func (p *Probe) Stir() { p.stirred.Notify() }

// rest returns the time to the next tick, or to a change of word or a promise's last moment if that comes sooner.
func (p *Probe) rest(tick time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.expected = tick
	for _, path := range p.paths() {
		for _, at := range []time.Time{path.next(), path.deadline(path.current()).Add(-searchTimeout)} {
			if at.After(time.Now()) && at.Before(p.expected) {
				p.expected = at
			}
		}
	}
	return time.Until(p.expected)
}

// turn changes the words whose time has come. Whoever asks first after midnight, the crawler included, sees the new word.
// The caller holds p.mu.
func (p *Probe) turn(now time.Time) (err error) {
	// Far longer than any round takes: the machine slept, or its clock was set.
	const asleep = 5 * time.Minute
	if !p.expected.IsZero() && now.Sub(p.expected) > asleep {
		p.awake, p.expected = now, time.Time{}
	}
	for _, path := range p.paths() {
		if path.due(now) {
			err = errors.Join(err, p.record(path, journal.Probe{At: now, Word: newWord(), Published: now}))
			p.Stir()
		}
	}
	return err
}

// record journals a line and only then believes it. The caller holds p.mu.
func (p *Probe) record(path *path, line journal.Probe) error {
	line.Path, line.At, line.Published, line.Reached = path.name, line.At.UTC(), line.Published.UTC(), line.Reached.UTC()
	if err := p.opts.Journal.Append(line); err != nil {
		return err
	}
	path.note(line)
	return nil
}

func (p *Probe) situation(path *path) situation {
	return situation{Conditions: p.conditions, path: path, setback: p.setback, awake: p.awake}
}
