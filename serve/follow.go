package serve

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"freshet/internal/page"
)

// ChangeLog is the record of fresh and removed pages that every search process follows.
type ChangeLog interface {
	// Changes returns up to limit entries with revisions above after, in order.
	Changes(after uint64, limit int) ([]page.Change, error)
	// Changed returns a channel that is closed when the log next grows.
	Changed() <-chan struct{}
	// Applied is told how far the process that answers visitors has come.
	Applied(through uint64) error
}

// changeBatch bounds one message, behind which searches wait on the socket.
const changeBatch = 256

// Load starts a search process that verifies the version in dir and replays the change log.
// It goes on following the log, and gets no visitor until it is passed to Point.
func (s *Server) Load(ctx context.Context, dir string) (*Process, error) {
	p, err := startProcess(dir)
	if err != nil {
		return nil, endedError{err}
	}
	r, err := p.call(ctx, &call{Op: opOpen})
	if err == nil {
		p.Manifest = *r.Manifest
		p.applied.Store(p.Manifest.Change)
		// Enrolled before the replay, it misses no removal: an earlier one is replayed, and CatchUp brings a later one.
		err = s.enrol(p)
	}
	if err == nil {
		err = s.feed(ctx, p)
	}
	if err != nil {
		p.Stop()
		return nil, err
	}
	return p, nil
}

func (s *Server) enrol(p *Process) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return errClosed
	}
	s.followers[p] = true
	s.work.Go(func() {
		s.follow(p)
		p.Stop()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.followers, p)
	})
	return nil
}

func (s *Server) processes() []*Process {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.followers))
}

func (s *Server) follow(p *Process) {
	for {
		grown := s.opts.Changes.Changed()
		if s.feed(s.ctx, p) != nil {
			return
		}
		s.reportApplied()
		select {
		case <-grown:
		case <-p.ended:
			return
		case <-s.ctx.Done():
			return
		}
	}
}

// feed brings a process to the end of the log. One that cannot be brought there is ended, for it may show a removed page.
func (s *Server) feed(ctx context.Context, p *Process) error {
	select {
	case p.following <- struct{}{}:
		defer func() { <-p.following }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		changes, err := s.opts.Changes.Changes(p.applied.Load(), changeBatch)
		if err == nil && len(changes) > 0 {
			if _, err = p.call(ctx, &call{Op: opApply, Changes: inUTC(changes)}); err == nil {
				p.applied.Store(changes[len(changes)-1].Revision)
			}
		}
		if err != nil && ctx.Err() == nil && !hasEnded(err) {
			err = fmt.Errorf("it cannot follow the change log: %w", err)
			p.end(err)
		}
		if err != nil || len(changes) < changeBatch {
			return err
		}
	}
}

func hasEnded(err error) bool {
	_, ended := errors.AsType[endedError](err)
	return ended
}

// CatchUp returns once no process can answer without the change log as it stands now.
func (s *Server) CatchUp(ctx context.Context) error {
	var all errgroup.Group
	for _, p := range s.processes() {
		all.Go(func() error {
			if s.feed(ctx, p) != nil {
				return ctx.Err() // unless we gave up, the process has ended, which serves as well
			}
			return nil
		})
	}
	err := all.Wait()
	s.reportApplied()
	return err
}

func (s *Server) reportApplied() {
	s.reporting.Lock()
	defer s.reporting.Unlock()
	s.mu.Lock()
	p := s.answering()
	s.mu.Unlock()
	if p == nil {
		return
	}
	// Entries below the version's own number are the build's to report.
	if through := p.applied.Load(); through > max(s.reported, p.Manifest.Change) {
		if err := s.opts.Changes.Applied(through); err != nil {
			s.opts.Log.Warn("could not record that fresh pages are searchable", "error", err)
			return
		}
		s.reported = through
	}
}
