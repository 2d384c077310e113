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

// changeBatch bounds the size of one call. Searches wait behind it on the socket.
const changeBatch = 256

// cursor is a process's position in the change log. A process on a cluster has two: one for the changes that the cluster has taken,
// and one for the removals that the process hides until then.
type cursor struct {
	op       operation
	lock     chan struct{} // holds a token while someone moves it
	position atomic.Uint64
	// stalled is set while the cluster does not take the next entries.
	stalled atomic.Bool
}

func newCursor(op operation, position uint64) *cursor {
	c := &cursor{op: op, lock: make(chan struct{}, 1)}
	c.position.Store(position)
	return c
}

// Load starts a search process that verifies the version in dir and replays the change log.
// It goes on following the log, and gets no visitor until it is passed to SetVersions.
func (s *Server) Load(ctx context.Context, dir string) (*Process, error) {
	cluster, err := s.clusterFor(dir)
	if err != nil {
		return nil, err
	}
	p, err := startProcess(dir)
	if err != nil {
		return nil, endedError{err}
	}
	p.lowPriority = s.WantsLowPriority()
	r, err := p.call(ctx, &call{Op: opOpen, Cluster: &cluster, Model: s.modelFor(dir), LowPriority: p.lowPriority})
	if err == nil {
		p.Manifest, p.cluster, p.applied = *r.Manifest, cluster, newCursor(opApply, r.Manifest.Change)
		if p.Manifest.OnCluster() {
			p.hidden = newCursor(opHide, p.Manifest.Change)
		}
		// Register before the replay, so that no removal is missed: an earlier one is replayed, and CatchUp brings a later one.
		err = s.register(p)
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

func (s *Server) register(p *Process) error {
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
		if err := s.syncCursor(s.ctx, p, c); errors.Is(err, index.ErrUnavailable) {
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

// syncCursor brings a cursor to the end of the log. If that fails it ends the process, which might otherwise show
// a removed page. The exception is a cluster that takes no writes, since removals are then hidden all the same.
func (s *Server) syncCursor(ctx context.Context, p *Process, c *cursor) error {
	select {
	case c.lock <- struct{}{}:
		defer func() { <-c.lock }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		changes, err := s.opts.Changes.Changes(c.position.Load(), changeBatch)
		if err == nil && p.hidden != nil && c == p.applied {
			// Hide the pages before writing their removal. In the other order, a newer copy that arrives in between would be hidden too.
			err = s.syncCursor(ctx, p, p.hidden)
		}
		if err == nil && len(changes) > 0 {
			err = c.advance(ctx, p, changes)
		}
		if err != nil && ctx.Err() == nil && !isEnded(err) && !errors.Is(err, index.ErrUnavailable) {
			if errors.Is(err, index.ErrDamaged) {
				s.MarkUnfit(p.Manifest.ID, err)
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
	if changes = InUTC(changes); c.op == opHide {
		changes = slices.DeleteFunc(changes, func(c page.Change) bool { return c.Page != nil })
	}
	_, err := p.call(ctx, &call{Op: c.op, Changes: changes})
	if err == nil {
		c.position.Store(last)
	}
	c.stalled.Store(errors.Is(err, index.ErrUnavailable))
	return err
}

func isEnded(err error) bool {
	_, ended := errors.AsType[endedError](err)
	return ended
}

// Sync returns once p has applied the change log as it stands, or with the reason why it cannot now.
func (s *Server) Sync(ctx context.Context, p *Process) error { return s.syncCursor(ctx, p, p.applied) }

// SyncAnswering is CatchUp for the process that answers visitors alone, so it waits for none that is still replaying the log.
func (s *Server) SyncAnswering(ctx context.Context) error {
	if p := s.answeringProcess(); p != nil {
		_ = s.catchUp(ctx, p) // as in CatchUp
	}
	return ctx.Err()
}

// CatchUp returns once every process has applied the change log as it stands now. If a cluster is slow to take the entries, their
// removals are in force and their fresh pages follow later.
func (s *Server) CatchUp(ctx context.Context) error {
	var all errgroup.Group
	for _, p := range s.processes() {
		all.Go(func() error {
			if s.catchUp(ctx, p) != nil {
				return ctx.Err() // unless ctx has ended, the process has, so it cannot answer wrongly either
			}
			return nil
		})
	}
	err := all.Wait()
	s.reportApplied()
	return err
}

// Flush is CatchUp that also waits for a slow cluster, and fails if the cluster takes no writes.
func (s *Server) Flush(ctx context.Context) error {
	if p := s.answeringProcess(); p != nil {
		if err := s.Sync(ctx, p); errors.Is(err, index.ErrUnavailable) {
			return err
		}
	}
	return s.CatchUp(ctx)
}

func (s *Server) answeringProcess() *Process {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.answering().running()
}

func (s *Server) catchUp(ctx context.Context, p *Process) error {
	if p.hidden == nil {
		return s.Sync(ctx, p)
	}
	if err := s.syncCursor(ctx, p, p.hidden); err != nil || p.applied.stalled.Load() {
		return err
	}
	brief, cancel := context.WithTimeout(ctx, clusterTimeout)
	defer cancel()
	if err := s.Sync(brief, p); brief.Err() == nil && !errors.Is(err, index.ErrUnavailable) {
		return err
	}
	return ctx.Err()
}

func (s *Server) reportApplied() {
	s.reporting.Lock()
	defer s.reporting.Unlock()
	p := s.answeringProcess()
	if p == nil {
		return
	}
	// The build itself reports the entries that were older than the version.
	if through := p.applied.position.Load(); through > max(s.reported, p.Manifest.Change) {
		if err := s.opts.Changes.Applied(through); err != nil {
			s.opts.Log.Warn("could not record that fresh pages are searchable", "error", err)
			return
		}
		s.reported = through
	}
}
