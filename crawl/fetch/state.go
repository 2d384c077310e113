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

// Open returns a fetcher that knows every pause and robots.txt that earlier processes met.
func Open(opts Options) (*Fetcher, error) {
	f := &Fetcher{
		opts: opts, clock: pace.NewClock(opts.Now), transport: newTransport(opts.Guard), signedIn: newTransport(opts.Guard), budget: newBudget(),
		hosts: writeback.New(opts.Saved.Pause), robots: writeback.New(opts.Saved.Robots),
		fetchingRobots: map[string]chan struct{}{}, redirects: map[string]robotsRedirect{}, names: map[name]resolution{},
	}
	f.pauses = pace.New(f.hosts, opts.Politeness, f.clock)
	f.Pacer = f.pauses
	last, err := f.Replay()
	if err != nil {
		return nil, err
	}
	f.clock.Continue(last)
	f.pauses.Start()
	return f, nil
}

// Replay learns from the lines written since the saved checkpoint, and returns the latest time in them.
func (f *Fetcher) Replay() (pace.Reading, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	last, err := f.replay()
	if err != nil {
		return last, fmt.Errorf("recall the pauses in force: %w", err)
	}
	return last, nil
}

func (f *Fetcher) replay() (last pace.Reading, err error) {
	checkpoint, err := f.opts.Saved.Checkpoint()
	if err != nil {
		return last, err
	}
	cursor, _, err := journal.Rewind[journal.Request](f.opts.Journal.Dir(), checkpoint.Cursor)
	if err != nil {
		return last, err
	}
	last = checkpoint.Clock
	var robotsLines []journal.Request
	_, err = journal.Since(f.opts.Journal.Dir(), cursor, func(line journal.Request, damage error) {
		if damage != nil {
			return // the audit reports it
		}
		if line.Robots != nil {
			robotsLines = append(robotsLines, line)
		}
		f.pauses.Observe(line)
		if line.Steady().After(last.Steady) {
			last = pace.Reading{Steady: line.Steady(), Skew: line.Skew}
		}
	})
	if err != nil {
		return last, err
	}
	// A 304 must follow the file that it confirms, but a wall clock that was set back puts a later line in an earlier day's file.
	slices.SortStableFunc(robotsLines, func(a, b journal.Request) int { return a.Steady().Compare(b.Steady()) })
	for _, line := range robotsLines {
		f.observeRobots(line)
	}
	f.opened, f.staleBefore = false, checkpoint.StaleBefore
	return last, nil
}

func (f *Fetcher) observe(line journal.Request) {
	f.pauses.Observe(line)
	if line.Robots != nil {
		f.observeRobots(line)
	}
}

// Save calls save with the fetcher's state, which reflects every journal line before cursor, and then frees that state's memory.
func (f *Fetcher) Save(cursor journal.Cursor, save func(Snapshot) error) error {
	snapshot, err := f.snapshot(cursor)
	if err != nil {
		return err
	}
	if err := save(snapshot); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hosts.Saved()
	f.robots.Saved()
	clear(f.names)
	return nil
}

func (f *Fetcher) snapshot(cursor journal.Cursor) (s Snapshot, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	s.Checkpoint = Checkpoint{cursor, f.clock.Read(), f.staleBefore}
	if s.Pauses, err = f.hosts.Changed(); err != nil {
		return s, err
	}
	s.Robots, err = f.robots.Changed()
	return s, err
}
