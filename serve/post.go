package serve

import (
	"context"
	"errors"
	"time"

	"freshet/index"
	"freshet/internal/timeutil"
)

const (
	// patience is how long visitors wait on a silent process before the standby takes over.
	patience = 2 * time.Second
	// Restarts slow down while a process keeps dying young.
	firstRetry, lastRetry = 50 * time.Millisecond, 5 * time.Second
	settledAfter          = 10 * time.Second
)

// post is a version's place as live or standby, which one process after another fills. The server's lock guards it.
type post struct {
	version string
	process *Process // the latest, which may have ended
	tried   bool     // a process has been up, or has failed to start
	unfit   error
	outage  error // why its cluster does not answer
	abolish context.CancelFunc
}

func (at *post) up() *Process {
	if at == nil || at.unfit != nil || at.process == nil || !at.process.alive() {
		return nil
	}
	return at.process
}

func (at *post) well() bool { return at.up() != nil && at.outage == nil }

func (at *post) hasFailed() bool { return at.unfit != nil || (at.tried && !at.well()) }

func (at *post) hopeless() bool { return at == nil || at.unfit != nil }

// stranded reports a post that no visitor should wait for.
func (at *post) stranded() bool { return at.hopeless() || at.outage != nil }

func (s *Server) postFor(version string, loaded *Process) *post {
	if at := s.find(version); at != nil || version == "" {
		return at
	}
	ctx, abolish := context.WithCancel(s.ctx)
	at := &post{version: version, process: loaded, tried: loaded != nil, abolish: abolish}
	s.work.Go(func() { s.keepFilled(ctx, at, loaded) })
	return at
}

// keepFilled starts one process after another for a post, until it is abolished or its version proves unfit.
func (s *Server) keepFilled(ctx context.Context, at *post, p *Process) {
	for retry := time.Duration(0); ctx.Err() == nil; p = nil {
		began := time.Now()
		var err error
		if p == nil {
			p, err = s.refill(ctx, at)
		}
		if err == nil {
			err = s.hold(ctx, at, p)
		}
		switch {
		case ctx.Err() != nil:
			return
		case !hasEnded(err) && !errors.Is(err, index.ErrUnavailable):
			s.Condemn(at.version, err)
			return
		case time.Since(began) > settledAfter:
			retry = 0
		}
		if hasEnded(err) {
			s.opts.Log.Warn("starting a search process again", "version", at.version, "cause", err)
		}
		_ = timeutil.Sleep(ctx, retry)
		retry = min(max(2*retry, firstRetry), lastRetry)
	}
}

func (s *Server) refill(ctx context.Context, at *post) (*Process, error) {
	p, err := s.Load(ctx, s.folder(at.version))
	if err == nil || errors.Is(err, index.ErrUnavailable) {
		s.noteOutage(at, err)
	}
	s.update(func() { at.process, at.tried = p, true })
	if err == nil {
		// A cold answer is better than none, so the warm-up runs beside the first visitors.
		s.work.Go(func() { _ = p.Warm(ctx) })
	}
	return p, err
}

// hold returns when the process has ended, by accident or because its post is abolished.
func (s *Server) hold(ctx context.Context, at *post, p *Process) error {
	p.child.SetPatience(patience)
	s.reportApplied()
	if p.Manifest.OnCluster() {
		if err := s.watchCluster(ctx, at, p); err != nil {
			p.end(err)
			return err
		}
	}
	select {
	case <-ctx.Done():
		s.update(func() { at.process = nil })
		p.visitors.Wait()
		p.Stop()
		return nil
	case <-p.ended:
	}
	cause, wasLive := p.child.Wait(), false
	s.update(func() { wasLive = at == s.live && ctx.Err() == nil })
	if wasLive {
		s.opts.OnFailover(at.version, cause)
	}
	return endedError{cause}
}
