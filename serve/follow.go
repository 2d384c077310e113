package serve

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"freshet/index"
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

// cursor is a process's place in the change log. One on a cluster has two, so that no removal waits for a write.
type cursor struct {
	op      operation
	feeding chan struct{} // holds a token while someone moves it
	at      atomic.Uint64
	// stalled is set while the cluster does not take the next entries.
	stalled atomic.Bool
}

func newCursor(op operation, at uint64) *cursor {
	c := &cursor{op: op, feeding: make(chan struct{}, 1)}
	c.at.Store(at)
	return c
}

// Load starts a search process that verifies the version in dir and replays the change log.
// It goes on following the log, and gets no visitor until it is passed to Point.
func (s *Server) Load(ctx context.Context, dir string) (*Process, error) {
	cluster, err := s.clusterFor(dir)
	if err != nil {
		return nil, err
	}
	p, err := startProcess(dir)
	if err != nil {
		return nil, endedError{err}
	}
	p.behind = s.NeedsWay()
	r, err := p.call(ctx, &call{Op: opOpen, Cluster: &cluster, Behind: p.behind})
	if err == nil {
		p.Manifest, p.cluster, p.applied = *r.Manifest, cluster, newCursor(opApply, r.Manifest.Change)
		if p.Manifest.OnCluster() {
			p.hidden = newCursor(opHide, p.Manifest.Change)
		}
		// Enrolled before the replay, it misses no removal: an earlier one is replayed, and CatchUp brings a later one.
		err = s.enrol(p)
	}
	if err == nil {
		err = s.catchUp(ctx, p)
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
	if p.hidden != nil {
		s.work.Go(func() { s.follow(p, p.hidden) })
	}
	s.work.Go(func() {
		s.follow(p, p.applied)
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

func (s *Server) follow(p *Process, c *cursor) {
	for {
		grown := s.opts.Changes.Changed()
		var retry <-chan time.Time
		if err := s.feed(s.ctx, p, c); errors.Is(err, index.ErrUnavailable) {
			grown, retry = nil, time.After(checkEvery)
		} else if err != nil {
			return
		}
		s.reportApplied()
		select {
		case <-grown:
		case <-retry:
		case <-p.ended:
			return
		case <-s.ctx.Done():
			return
		}
	}
}

// feed brings a cursor to the end of the log. A process that cannot be brought there is ended, for it
// may show a removed page, unless it is only the cluster that does not take a write.
func (s *Server) feed(ctx context.Context, p *Process, c *cursor) error {
	select {
	case c.feeding <- struct{}{}:
		defer func() { <-c.feeding }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		changes, err := s.opts.Changes.Changes(c.at.Load(), changeBatch)
		if err == nil && p.hidden != nil && c == p.applied {
			// Hidden only after its write, a removal would hide a later copy of the page too.
			err = s.feed(ctx, p, p.hidden)
		}
		if err == nil && len(changes) > 0 {
			err = c.advance(ctx, p, changes)
		}
		if err != nil && ctx.Err() == nil && !hasEnded(err) && !errors.Is(err, index.ErrUnavailable) {
			if errors.Is(err, index.ErrDamaged) {
				s.Condemn(p.Manifest.ID, err)
			}
			err = fmt.Errorf("it cannot follow the change log: %w", err)
			p.end(err)
		}
		if err != nil || len(changes) < changeBatch {
			return err
		}
	}
}

func (c *cursor) advance(ctx context.Context, p *Process, changes []page.Change) error {
	last := changes[len(changes)-1].Revision
	if changes = inUTC(changes); c.op == opHide {
		changes = slices.DeleteFunc(changes, func(c page.Change) bool { return c.Page != nil })
	}
	_, err := p.call(ctx, &call{Op: c.op, Changes: changes})
	if err == nil {
		c.at.Store(last)
	}
	c.stalled.Store(errors.Is(err, index.ErrUnavailable))
	return err
}

func hasEnded(err error) bool {
	_, ended := errors.AsType[endedError](err)
	return ended
}

// Feed returns once p has applied the change log as it stands, or with the reason why it cannot now.
func (s *Server) Feed(ctx context.Context, p *Process) error { return s.feed(ctx, p, p.applied) }

// CatchUp returns once no process can answer without the change log as it stands now.
// If a cluster is slow to take the entries, their removals hold and their fresh pages follow later.
func (s *Server) CatchUp(ctx context.Context) error {
	var all errgroup.Group
	for _, p := range s.processes() {
		all.Go(func() error {
			if s.catchUp(ctx, p) != nil {
				return ctx.Err() // unless we gave up, the process has ended, which serves as well
			}
			return nil
		})
	}
	err := all.Wait()
	s.reportApplied()
	return err
}

func (s *Server) catchUp(ctx context.Context, p *Process) error {
	if p.hidden == nil {
		return s.Feed(ctx, p)
	}
	if err := s.feed(ctx, p, p.hidden); err != nil || p.applied.stalled.Load() {
		return err
	}
	brief, cancel := context.WithTimeout(ctx, clusterPatience)
	defer cancel()
	if err := s.Feed(brief, p); brief.Err() == nil && !errors.Is(err, index.ErrUnavailable) {
		return err
	}
	return ctx.Err()
}

func (s *Server) reportApplied() {
	s.reporting.Lock()
	defer s.reporting.Unlock()
	s.mu.Lock()
	p := s.answering().up()
	s.mu.Unlock()
	if p == nil {
		return
	}
	// Entries below the version's own number are the build's to report.
	if through := p.applied.at.Load(); through > max(s.reported, p.Manifest.Change) {
		if err := s.opts.Changes.Applied(through); err != nil {
			s.opts.Log.Warn("could not record that fresh pages are searchable", "error", err)
			return
		}
		s.reported = through
	}
}
