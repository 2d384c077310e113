package serve

import (
	"context"
	"errors"
	"reflect"
	"time"

	"freshet/index"
)

// A version on a cluster can fail to answer while its process is healthy. That is an outage: it passes, and is no fault of the
// version.

const (
	checkEvery = 2 * time.Second
	// clusterTimeout is how long a check, or someone who waits for a write, gives the cluster.
	clusterTimeout = 5 * time.Second
)

var errNewSettings = endedError{errors.New("the settings for the cluster have changed")}

// checkRequest visits every shard and finds nothing.
var checkRequest = index.Request{Query: "site:check.invalid", Limit: 1, NoSnippets: true}

// clusterFor returns the settings that the version in dir needs, if any.
func (s *Server) clusterFor(dir string) (index.ClusterSettings, error) {
	// The process itself reports a manifest that cannot be read.
	if m, _ := index.ReadManifest(dir); m.OnCluster() {
		return s.opts.Cluster()
	}
	return index.ClusterSettings{}, nil
}

// watchCluster checks on a slot's index until ctx or the process ends. It returns early with a reason to end the process.
func (s *Server) watchCluster(ctx context.Context, sl *slot, p *Process) error {
	for {
		select {
		case <-time.After(checkEvery):
		case <-p.ended:
			return nil
		case <-ctx.Done():
			return nil
		}
		switch err := s.check(ctx, sl, p); {
		case errors.Is(err, index.ErrDamaged):
			return err
		case errors.Is(err, index.ErrUnavailable) || p.applied.stalled.Load():
			// If the operator has changed the password or the addresses, start again with those.
			if now, err := s.opts.Cluster(); err == nil && !reflect.DeepEqual(now, p.cluster) {
				return errNewSettings
			}
		}
	}
}

func (s *Server) check(ctx context.Context, sl *slot, p *Process) error {
	_, err := p.call(ctx, &call{Op: opCheck})
	if err == nil || errors.Is(err, index.ErrUnavailable) {
		s.noteOutage(sl, err)
	}
	return err
}

// noteOutage records why a slot's cluster does not answer, or with nil that it does.
func (s *Server) noteOutage(sl *slot, cause error) {
	var before error
	s.update(func() { before, sl.outage = sl.outage, cause })
	switch {
	case before == nil && cause != nil:
		s.opts.Log.Error("a version cannot answer for now", "version", sl.version, "cause", cause)
	case before != nil && cause == nil:
		s.opts.Log.Info("a version answers again", "version", sl.version)
		s.reportApplied()
	}
}

// Outage returns why the cluster keeps the live version from answering, if it does.
// Stalled says that it does not take the change log of live or standby.
func (s *Server) Outage() (stalled bool, cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sl := range []*slot{s.live, s.standby} {
		if p := sl.running(); p != nil && p.applied.stalled.Load() {
			stalled = true
		}
	}
	if !s.live.givenUp() {
		cause = s.live.outage
	}
	return stalled, cause
}

// acquireOther is like acquire for whichever of live and standby p is not. It returns nil unless that one is healthy.
func (s *Server) acquireOther(p *Process) *Process {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sl := range []*slot{s.live, s.standby} {
		if sl.healthy() && sl.process != p {
			sl.process.requests.Add(1)
			return sl.process
		}
	}
	return nil
}
