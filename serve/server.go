// Package serve keeps a version answering.
//
// Each version is held by a search process of its own. Visitors go to the live one, and to the standby
// while the live one is down. A process that dies or hangs is started again, and its requests are retried.
// An outage of the cluster that holds a version is waited out, while removals hold.
// No process answers before it has verified its files and replayed the change log, or after it fails to follow the log.
package serve

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"

	"freshet/index"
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
	live, standby *post
	followers     map[*Process]bool
	changed       chan struct{} // closed when a post changes

	reporting sync.Mutex
	reported  uint64
}

// New returns a server that has no version yet.
func New(opts Options) *Server {
	s := &Server{opts: opts, followers: map[*Process]bool{}, changed: make(chan struct{})}
	s.ctx, s.stop = context.WithCancel(context.Background())
	return s
}

// Close ends every process and waits until they are gone.
func (s *Server) Close() {
	s.update(s.stop)
	s.work.Wait()
}

// Point makes two versions live and standby, at once; "" is none. A version keeps the process that it has.
// A new live version takes over loaded, if that is not nil. Other processes finish their requests and end.
func (s *Server) Point(live, standby string, loaded *Process) {
	s.update(func() {
		if s.ctx.Err() != nil {
			return
		}
		before := []*post{s.live, s.standby}
		s.live, s.standby = s.postFor(live, loaded), s.postFor(standby, nil)
		for _, old := range before {
			if old != nil && old != s.live && old != s.standby {
				old.abolish()
			}
		}
	})
}

// Await returns once the live or standby version answers, or with the reason why it does not.
func (s *Server) Await(ctx context.Context, version string) error {
	var at *post
	var p *Process
	err := s.await(ctx, func() (bool, error) {
		if at = s.find(version); at == nil {
			return true, errors.New("it is neither live nor standby")
		}
		if p = at.up(); p != nil {
			return true, nil
		}
		cause := cmp.Or(at.unfit, at.outage)
		return cause != nil, cause
	})
	if err == nil && p.Manifest.OnCluster() {
		return s.check(ctx, at, p)
	}
	return err
}

// Condemn takes a version out of service for good.
func (s *Server) Condemn(version string, cause error) {
	var running *Process
	condemned := false
	s.update(func() {
		if at := s.find(version); at != nil && at.unfit == nil {
			at.unfit, running, condemned = cause, at.process, true
			at.abolish()
		}
	})
	if running != nil {
		running.end(cause)
	}
	if condemned {
		s.opts.OnUnfit(version, cause)
	}
}

// Answering returns the version that visitors reach now, or "" while none does.
func (s *Server) Answering() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.answering().up(); p != nil {
		return p.Manifest.ID
	}
	return ""
}

// answering passes over the live version only once it has failed: a restart must not show the standby for a moment.
// In an outage of both it stays with the live one.
func (s *Server) answering() *post {
	if s.live == nil || !s.live.hasFailed() || (s.live.up() != nil && !s.standby.well()) {
		return s.live
	}
	return s.standby
}

func (s *Server) find(version string) *post {
	for _, at := range []*post{s.live, s.standby} {
		if at != nil && at.version == version {
			return at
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

// await asks settled, under the lock, after each update until it says yes.
func (s *Server) await(ctx context.Context, settled func() (bool, error)) error {
	for s.ctx.Err() == nil {
		s.mu.Lock()
		done, err := settled()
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
