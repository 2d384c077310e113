// Package folder keeps the pages of a source that is a folder in step with its files.
//
// A scan lists the folder. Each file's stamp is compared with its record, and only the files that differ are read.
// No link is followed, and a directory that cannot be listed, or looks unmounted, loses none of its pages.
package folder

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"freshet/crawl/internal/crawldb"
	"freshet/crawl/visit"
	"freshet/internal/i18n"
)

// stuckAfter is how long a sync has to end once it has been told to.
const stuckAfter = 2 * time.Second

// Syncer is safe for concurrent use.
type Syncer struct {
	DB     *crawldb.DB
	Parser *visit.Parser
	// Agent is our product token, for the rules in a page that address one bot.
	Agent   string
	DiskLow func() bool

	mu    sync.Mutex
	turns map[string]turn
}

// turn holds a token while no sync of a folder is under way. The token is the scan that the last sync left unfinished, or nil.
type turn chan *scan

// Options shape a sync.
type Options struct {
	// Thorough also reads the unchanged files that were refused, or are found only by name.
	Thorough bool
	// Force takes the files of a directory that looks unmounted for deleted.
	Force bool
	// Wait has the sync wait for one that is under way. Otherwise it returns ErrBusy.
	Wait   bool
	Counts *Counts
}

// Counts grow as a sync goes on. Due is how many files are still to be read.
type Counts struct{ Read, Added, Changed, Removed, Due atomic.Int64 }

// ErrBusy means that another sync of the folder is under way.
var ErrBusy = errors.New("the folder is being read")

func (s *Syncer) turnOf(source string) turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.turns == nil {
		s.turns = map[string]turn{}
	}
	if s.turns[source] == nil {
		s.turns[source] = make(turn, 1)
		s.turns[source] <- nil
	}
	return s.turns[source]
}

// Sync brings a folder's pages up to date. What is wrong with the folder becomes its source's problem; an error is the store's or ctx's.
//
// A call to a share whose server has gone may never return, and cannot be interrupted. Sync then leaves it behind when ctx ends.
func (s *Syncer) Sync(ctx context.Context, url string, opts Options) error {
	turn := s.turnOf(url)
	var unfinished *scan
	select {
	case unfinished = <-turn:
	default:
		if !opts.Wait {
			return ErrBusy
		}
		select {
		case unfinished = <-turn:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	done := make(chan error, 1)
	go func() {
		unfinished, err := s.sync(ctx, url, opts, unfinished)
		turn <- unfinished
		done <- err
	}()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(stuckAfter):
		return errors.Join(ctx.Err(), s.DB.Update(func(tx crawldb.Tx) error {
			problem := i18n.New("folder.unreadable", "url", url, "cause", i18n.New("visit.no_answer"))
			return tx.UpdateSource(url, func(source *crawldb.Source) { source.Problem = problem })
		}))
	}
}

// sync starts again if the source is edited meanwhile. It returns the scan if that is unfinished.
func (s *Syncer) sync(ctx context.Context, url string, opts Options, scan *scan) (*scan, error) {
	for {
		source, followed := s.DB.Sources.Get(url)
		if !followed || !source.IsFolder() {
			return nil, nil
		}
		if scan == nil || opts.Wait || differs(scan.source, source) { // one who waits wants the folder as it is now
			scan = newScan(source)
		}
		err := (&pass{Syncer: s, Options: opts, source: source}).run(ctx, scan)
		if !errors.Is(err, errEdited) {
			if len(scan.pending) == 0 {
				scan = nil
			}
			return scan, err
		}
		scan = nil
	}
}

func differs(a, b crawldb.Source) bool {
	changed, _ := a.Compare(b.Config)
	return changed
}
