package serve

import (
	"context"
	"errors"
	"time"

	"freshet/index"
	"freshet/internal/timeutil"
)

const (
	// liveSilenceLimit is how long visitors wait for a silent process before the standby takes over.
	liveSilenceLimit = 2 * time.Second
	// Restarts slow down while processes keep dying before stableAfter.
	firstRetry, lastRetry = 50 * time.Millisecond, 5 * time.Second
	stableAfter           = 10 * time.Second
)

// slot is the live or the standby version, with whichever process holds it now. The server's lock guards it.
type slot struct {
	version string
	process *Process // the latest, which may have ended
	tried   bool     // a process has been up, or has failed to start
	unfit   error
	outage  error // why its cluster does not answer
	cancel  context.CancelFunc
}

// running returns the slot's process if it is up and its version is fit.
func (sl *slot) running() *Process {
	if sl == nil || sl.unfit != nil || sl.process == nil || !sl.process.alive() {
		return nil
	}
	return sl.process
}

// healthy reports that the slot can answer now.
func (sl *slot) healthy() bool { return sl.running() != nil && sl.outage == nil }

// hasFailed reports that the slot cannot answer. It is false while its first process is still starting.
func (sl *slot) hasFailed() bool { return sl.unfit != nil || (sl.tried && !sl.healthy()) }

// givenUp reports a slot that is empty, or will never answer.
func (sl *slot) givenUp() bool { return sl == nil || sl.unfit != nil }

// notWorthWaiting reports a slot that will not answer soon.
func (sl *slot) notWorthWaiting() bool { return sl.givenUp() || sl.outage != nil }

// slotFor returns the slot that a version has, or else a new one, which takes over loaded if that is not nil.
func (s *Server) slotFor(version string, loaded *Process) *slot {
	if sl := s.find(version); sl != nil || version == "" {
		return sl
	}
	ctx, cancel := context.WithCancel(s.ctx)
	sl := &slot{version: version, process: loaded, tried: loaded != nil, cancel: cancel}
	s.work.Go(func() { s.supervise(ctx, sl, loaded) })
	return sl
}

// supervise starts one process after another for a slot, until it is cancelled or its version proves unfit.
func (s *Server) supervise(ctx context.Context, sl *slot, p *Process) {
	for retry := time.Duration(0); ctx.Err() == nil; p = nil {
		began := time.Now()
		var err error
		if p == nil {
			p, err = s.startFor(ctx, sl)
		}
		if err == nil {
			err = s.waitForEnd(ctx, sl, p)
		}
		switch {
		case ctx.Err() != nil:
			return
		case !isEnded(err) && !errors.Is(err, index.ErrUnavailable):
			s.MarkUnfit(sl.version, err)
			return
		case time.Since(began) > stableAfter:
			retry = 0
		}
		if isEnded(err) {
			s.opts.Log.Warn("starting a search process again", "version", sl.version, "cause", err)
		}
		_ = timeutil.Sleep(ctx, retry)
		retry = min(max(2*retry, firstRetry), lastRetry)
	}
}

func (s *Server) startFor(ctx context.Context, sl *slot) (*Process, error) {
	p, err := s.Load(ctx, s.folder(sl.version))
	if err == nil || errors.Is(err, index.ErrUnavailable) {
		s.noteOutage(sl, err)
	}
	s.update(func() { sl.process, sl.tried = p, true })
	if err == nil {
		// A slow answer is better than none, so the process warms up while it answers its first visitors.
		s.work.Go(func() { _ = p.Warm(ctx) })
	}
	return p, err
}

// waitForEnd returns when the process has died, or has been stopped because its slot was cancelled.
func (s *Server) waitForEnd(ctx context.Context, sl *slot, p *Process) error {
	p.child.SetSilenceLimit(liveSilenceLimit)
	s.reportApplied()
	if p.Manifest.OnCluster() {
		if err := s.watchCluster(ctx, sl, p); err != nil {
			p.end(err)
			return err
		}
	}
	select {
	case <-ctx.Done():
		s.update(func() { sl.process = nil })
		p.requests.Wait()
		p.Stop()
		return nil
	case <-p.ended:
	}
	cause, wasLive := p.child.Wait(), false
	s.update(func() { wasLive = sl == s.live && ctx.Err() == nil })
	if wasLive {
		s.opts.OnFailover(sl.version, cause)
	}
	return endedError{cause}
}
