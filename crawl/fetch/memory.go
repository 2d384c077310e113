package fetch

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"freshet/crawl/internal/ledger"
	"freshet/crawl/internal/pace"
	"freshet/internal/journal"
	"freshet/internal/store"
)

// bookmark is the place in the journal up to which the store has all that the fetcher learnt.
type bookmark struct {
	Cursor journal.Cursor `json:"cursor"`
	Clock  pace.Reading   `json:"clock"`
	Stale  time.Time      `json:"stale,omitzero"`
}

var bookmarks = store.NewTable[bookmark]("crawl.fetcher")

// Open returns a fetcher that knows every pause and robots.txt that earlier processes met.
func Open(opts Options) (*Fetcher, error) {
	f := &Fetcher{
		opts: opts, clock: pace.NewClock(opts.Wall), budget: newBudget(),
		robots:  ledger.New[robotsFile](opts.Store, "crawl.robots"),
		reading: map[string]chan struct{}{}, detours: map[string]detour{}, names: map[name]resolution{},
	}
	f.transport = newTransport(opts.Guard)
	f.pacer = pace.New(opts.Store, opts.Politeness, f.clock)
	f.Turns = f.pacer
	last, err := f.Replay()
	if err != nil {
		return nil, err
	}
	f.clock.Continue(last)
	f.pacer.Born()
	return f, nil
}

// Replay learns from the lines written since the last Save, and returns the latest time in them.
func (f *Fetcher) Replay() (pace.Reading, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var mark bookmark
	var readings []journal.Request
	err := f.opts.Store.View(func(tx *store.Tx) (err error) {
		mark, _, err = bookmarks.Get(tx, "bookmark")
		return err
	})
	if err == nil {
		mark.Cursor, _, err = journal.Rewind[journal.Request](f.opts.Journal.Dir(), mark.Cursor)
	}
	if err == nil {
		_, err = journal.Since(f.opts.Journal.Dir(), mark.Cursor, func(line journal.Request, damage error) {
			if damage != nil {
				return // the audit reports it
			}
			if line.Robots != nil {
				readings = append(readings, line)
			}
			f.pacer.Note(line)
			if line.Steady().After(mark.Clock.Steady) {
				mark.Clock = pace.Reading{Steady: line.Steady(), Skew: line.Skew}
			}
		})
	}
	if err != nil {
		return pace.Reading{}, fmt.Errorf("recall the pauses in force: %w", err)
	}
	// A wall clock set back files a later line under an earlier day, and a 304 must follow the reading that it confirms.
	slices.SortStableFunc(readings, func(a, b journal.Request) int { return a.Steady().Compare(b.Steady()) })
	for _, line := range readings {
		f.noteRobots(line)
	}
	f.opened, f.stale = false, mark.Stale
	return mark.Clock, nil
}

func (f *Fetcher) note(line journal.Request) {
	f.pacer.Note(line)
	if line.Robots != nil {
		f.noteRobots(line)
	}
}

// Save writes what the fetcher has learnt, which includes every line before cursor.
func (f *Fetcher) Save(tx *store.Tx, cursor journal.Cursor) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return cmp.Or(f.pacer.Save(tx), f.robots.Save(tx), bookmarks.Put(tx, "bookmark", bookmark{cursor, f.clock.Read(), f.stale}))
}

// Saved is called once the transaction of Save has committed.
func (f *Fetcher) Saved() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pacer.Saved()
	f.robots.Saved()
	clear(f.names)
}
