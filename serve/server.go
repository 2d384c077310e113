// Package serve keeps a version answering.
//
// Each version is held by a search process of its own. Visitors go to the live one, and to the standby
// while the live one is down. A process that dies or hangs is started again, and its requests are retried.
// If the cluster that holds a version is down, its process waits for it, and removed pages stay hidden.
// No process answers before it has verified its files and replayed the change log, or after it fails to follow the log.
package serve

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"

	"freshet/index"
	"freshet/index/embed"
	"freshet/internal/rights"
)

var errClosed = errors.New("the search is shutting down")

// Options are what a Server needs. The functions are called from its own goroutines.
type Options struct {
	// Dir holds a folder for each version, named by its ID.
	Dir     string
	Changes ChangeLog
	Log     *slog.Logger
	// Cluster says how to reach the versions that are on a cluster, as the settings now stand.
	Cluster func() (index.ClusterSettings, error)
	// Curation, if set, returns the one that holds now. It returns the same pointer until that changes.
	Curation func() *index.Curation
	// Model says how to reach the model that a version names. It must be set if any does.
	Model func(*embed.Spec) *index.Model
	// Rights, if set, returns those that hold now.
	Rights func() *rights.Rules
	// NoVersion answers requests until there is a live version. Nil stands for index.ErrNoVersion.
	NoVersion error
	// OnFailover is told that the live version's process has died or hung.
	OnFailover func(version string, cause error)
	// OnUnfit is told that a version cannot be served, and will not be tried again.
	OnUnfit func(version string, cause error)
}

// Server runs the search processes and points visitors at one of them. It is safe for concurrent use.
type Server struct {
	opts Options
	ctx  context.Context // ends with Close
	stop context.CancelFunc
	work sync.WaitGroup

	mu            sync.Mutex
	live, standby *slot
	followers     map[*Process]bool
	changed       chan struct{} // closed when a slot changes

	reporting sync.Mutex
	reported  uint64
}

// New returns a server that has no version yet.
func New(opts Options) *Server {
	if opts.NoVersion == nil {
		opts.NoVersion = index.ErrNoVersion
	}
	s := &Server{opts: opts, followers: map[*Process]bool{}, changed: make(chan struct{})}
	s.ctx, s.stop = context.WithCancel(context.Background())
	return s
}

// Close ends every process and waits until they are gone.
func (s *Server) Close() {
	s.update(s.stop)
	s.work.Wait()
}

// SetVersions makes two versions live and standby, at once; "" is none. A version keeps the process that it has.
// A new live version uses the process loaded, if that is not nil. Other processes finish their requests and end.
func (s *Server) SetVersions(live, standby string, loaded *Process) {
	s.update(func() {
		if s.ctx.Err() != nil {
			return
		}
		before := []*slot{s.live, s.standby}
		s.live, s.standby = s.slotFor(live, loaded), s.slotFor(standby, nil)
		for _, old := range before {
			if old != nil && old != s.live && old != s.standby {
				old.cancel()
			}
		}
	})
}

// Await returns once the live or standby version answers, or with the reason why it does not.
func (s *Server) Await(ctx context.Context, version string) error {
	var sl *slot
	var p *Process
	err := s.await(ctx, func() (bool, error) {
		if sl = s.find(version); sl == nil {
			return true, errors.New("it is neither live nor standby")
		}
		if p = sl.running(); p != nil {
			return true, nil
		}
		if sl.unfit != nil {
			return true, sl.unfit
		}
		return sl.outage != nil, sl.outage
	})
	if err == nil && p.Manifest.OnCluster() {
		return s.check(ctx, sl, p)
	}
	return err
}

// MarkUnfit takes a version out of service for good.
func (s *Server) MarkUnfit(version string, cause error) {
	var running *Process
	newlyUnfit := false
	s.update(func() {
		if sl := s.find(version); sl != nil && sl.unfit == nil {
			sl.unfit, running, newlyUnfit = cause, sl.process, true
			sl.cancel()
		}
	})
	if running != nil {
		running.end(cause)
	}
	if newlyUnfit {
		s.opts.OnUnfit(version, cause)
	}
}

// Answering returns the version that visitors reach now, or "" while none does.
func (s *Server) Answering() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.answering().running(); p != nil {
		return p.Manifest.ID
	}
	return ""
}

// answering returns the slot that visitors go to. That is the standby only once the live version has failed, so that the
// daemon's start does not show the standby for a moment. If both have an outage, it is the live one.
func (s *Server) answering() *slot {
	if s.live == nil || !s.live.hasFailed() || (s.live.running() != nil && !s.standby.healthy()) {
		return s.live
	}
	return s.standby
}

func (s *Server) find(version string) *slot {
	for _, sl := range []*slot{s.live, s.standby} {
		if sl != nil && sl.version == version {
			return sl
		}
	}
	return nil
}

func (s *Server) folder(version string) string { return filepath.Join(s.opts.Dir, version) }

func (s *Server) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

// await calls decided under the lock, now and after each update, until it returns true.
func (s *Server) await(ctx context.Context, decided func() (bool, error)) error {
	for s.ctx.Err() == nil {
		s.mu.Lock()
		done, err := decided()
		changed := s.changed
		s.mu.Unlock()
		if done {
			return err
		}
		select {
		case <-changed:
		case <-s.ctx.Done():
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return errClosed
}
