package fetch

import (
	"fmt"
	"slices"
	"time"

	"freshet/crawl/internal/pace"
	"freshet/crawl/internal/writeback"
	"freshet/internal/journal"
)

// Checkpoint is the position in the journal up to which the fetcher's state has been saved.
type Checkpoint struct {
	Cursor      journal.Cursor `json:"cursor"`
	Clock       pace.Reading   `json:"clock"`
	StaleBefore time.Time      `json:"stale,omitzero"`
	// Out has the "sent" lines of the requests that were with workers.
	Out []journal.Request `json:"out,omitempty"`
}

// Snapshot is what the fetcher has learnt since the last one was saved.
type Snapshot struct {
	Checkpoint Checkpoint
	Pauses     map[string]pace.State
	Robots     map[string]RobotsFile
}

// Saved reads back the snapshots that were saved. What is not there is the zero value.
type Saved interface {
	Checkpoint() (Checkpoint, error)
	Pause(key string) (pace.State, error)
	Robots(origin string) (RobotsFile, error)
}

// Open returns a fetcher with an Authority that knows every pause and robots.txt that earlier processes met.
func Open(opts Options) (*Fetcher, error) {
	a := &Authority{
		opts: opts, clock: pace.NewClock(opts.Now), hosts: writeback.New(opts.Saved.Pause), robots: writeback.New(opts.Saved.Robots),
		fetchingRobots: map[string]chan struct{}{}, redirects: map[string]robotsRedirect{}, turns: map[int64]*turn{}, verdicts: map[int64]Verdict{},
	}
	a.pauses = pace.New(a.hosts, opts.Politeness, a.clock)
	a.Pacer = a.pauses
	out := map[int64]journal.Request{}
	last, err := a.replay(out)
	if err != nil {
		return nil, fmt.Errorf("recall the pauses in force: %w", err)
	}
	a.clock.Continue(last)
	a.pauses.Start()
	a.inherit(out)
	f := newTransport(opts.Guard, opts.Guard.TLS, opts.Now, maxResponses).Fetcher(a, a.Terms())
	f.Authority = a
	return f, nil
}

// Replay learns from the lines written since the saved checkpoint, and returns the latest time in them.
func (a *Authority) Replay() (pace.Reading, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	last, err := a.replay(map[int64]journal.Request{})
	if err != nil {
		return last, fmt.Errorf("recall the pauses in force: %w", err)
	}
	return last, nil
}

// replay puts into out the "sent" lines of workers that have no "done" line.
func (a *Authority) replay(out map[int64]journal.Request) (last pace.Reading, err error) {
	checkpoint, err := a.opts.Saved.Checkpoint()
	if err != nil {
		return last, err
	}
	cursor, _, err := journal.Rewind[journal.Request](a.opts.Journal.Dir(), checkpoint.Cursor)
	if err != nil {
		return last, err
	}
	last = checkpoint.Clock
	for _, sent := range checkpoint.Out {
		out[permitOf(sent)] = sent
	}
	var early []int64 // the permits whose "done" line was read before any "sent" line
	var robotsLines []journal.Request
	_, err = journal.Since(a.opts.Journal.Dir(), cursor, func(line journal.Request, damage error) {
		if damage != nil {
			return // the audit reports it
		}
		if line.Robots != nil {
			robotsLines = append(robotsLines, line)
		}
		switch id := permitOf(line); {
		case line.Worker == "":
		case line.Kind == journal.Sent:
			out[id] = line
		case out[id].Worker != "":
			delete(out, id)
		default:
			early = append(early, id)
		}
		a.pauses.Observe(line)
		if line.Steady().After(last.Steady) {
			last = pace.Reading{Steady: line.Steady(), Skew: line.Skew}
		}
	})
	if err != nil {
		return last, err
	}
	for _, id := range early {
		delete(out, id)
	}
	// A 304 must follow the file that it confirms, but a wall clock that was set back puts a later line in an earlier day's file.
	slices.SortStableFunc(robotsLines, func(a, b journal.Request) int { return a.Steady().Compare(b.Steady()) })
	for _, line := range robotsLines {
		a.observeRobots(line)
	}
	a.opened, a.staleBefore = false, checkpoint.StaleBefore
	return last, nil
}

func (a *Authority) observe(line journal.Request) {
	a.pauses.Observe(line)
	if line.Robots != nil {
		a.observeRobots(line)
	}
}

// Save calls save with the fetcher's state, which reflects every journal line before cursor, and then frees that state's memory.
func (f *Fetcher) Save(cursor journal.Cursor, save func(Snapshot) error) error {
	f.transport.forgetNames()
	a := f.Authority
	snapshot, err := a.snapshot(cursor)
	if err != nil {
		return err
	}
	if err := save(snapshot); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.hosts.Saved()
	a.robots.Saved()
	clear(a.verdicts)
	return nil
}

func (a *Authority) snapshot(cursor journal.Cursor) (s Snapshot, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s.Checkpoint = Checkpoint{cursor, a.clock.Read(), a.staleBefore, a.withWorkers()}
	if s.Pauses, err = a.hosts.Changed(); err != nil {
		return s, err
	}
	s.Robots, err = a.robots.Changed()
	return s, err
}
