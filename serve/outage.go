package serve

import (
	"context"
	"errors"
	"reflect"
	"time"

	"freshet/index"
)

// A version on a cluster can fail while its process is well. That is an outage: it passes, and says nothing of the version.

const (
	checkEvery = 2 * time.Second
	// clusterPatience is how long a check, or someone who waits for a write, gives the cluster.
	clusterPatience = 5 * time.Second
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

// watchCluster checks on a post's index until ctx or the process ends. It returns early with a reason to end the process.
func (s *Server) watchCluster(ctx context.Context, at *post, p *Process) error {
	for {
		select {
		case <-time.After(checkEvery):
		case <-p.ended:
			return nil
		case <-ctx.Done():
			return nil
		}
		switch err := s.check(ctx, at, p); {
		case errors.Is(err, index.ErrDamaged):
			return err
		case errors.Is(err, index.ErrUnavailable) || p.applied.stalled.Load():
			// A new password or address may be the cure.
			if now, err := s.opts.Cluster(); err == nil && !reflect.DeepEqual(now, p.cluster) {
				return errNewSettings
			}
		}
	}
}

func (s *Server) check(ctx context.Context, at *post, p *Process) error {
	_, err := p.call(ctx, &call{Op: opCheck})
	if err == nil || errors.Is(err, index.ErrUnavailable) {
		s.noteOutage(at, err)
	}
	return err
}

// noteOutage records why a post's cluster does not answer, or with nil that it does.
func (s *Server) noteOutage(at *post, cause error) {
	var before error
	s.update(func() { before, at.outage = at.outage, cause })
	switch {
	case before == nil && cause != nil:
		s.opts.Log.Error("a version cannot answer for now", "version", at.version, "cause", cause)
	case before != nil && cause == nil:
		s.opts.Log.Info("a version answers again", "version", at.version)
		s.reportApplied()
	}
}

// Outage returns why the cluster keeps the live version from answering, if it does.
// Stalled says that it does not take the change log of live or standby.
func (s *Server) Outage() (stalled bool, cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, at := range []*post{s.live, s.standby} {
		if p := at.up(); p != nil && p.applied.stalled.Load() {
			stalled = true
		}
	}
	if !s.live.hopeless() {
		cause = s.live.outage
	}
	return stalled, cause
}

// deputy returns the other of live and standby than p, with one more visitor counted, if it is fit to answer.
func (s *Server) deputy(p *Process) *Process {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, at := range []*post{s.live, s.standby} {
		if at.well() && at.process != p {
			at.process.visitors.Add(1)
			return at.process
		}
	}
	return nil
}
