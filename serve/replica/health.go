package replica

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"freshet/internal/cluster"
	"freshet/internal/cluster/blobs"
	"freshet/internal/timeutil"
)

// The kinds of Unavailable.
var (
	ErrNoCopy     = errors.New("this replica has no copy of the index yet")
	ErrCatchingUp = errors.New("this replica is catching up with the daemon")
	ErrSilent     = errors.New("this replica has been out of touch with the daemon for too long")
	ErrCannot     = errors.New(`replicas cannot serve an index that is in OpenSearch; set index.engine = "bleve" and build, or do without them`)
	// ErrUnsure is that of a replica that answers searches, but is not healthy.
	ErrUnsure = errors.New("this replica could not catch up with the daemon since its start")
)

// Unavailable says why a replica does not answer, or is not healthy. Its text may be shown to anyone.
type Unavailable struct {
	Kind error
	// Cause, if known, is for the operator.
	Cause error
}

func (u *Unavailable) Error() string { return u.Kind.Error() }

func (u *Unavailable) Unwrap() error { return u.Kind }

// Detail is the text with its cause.
func (u *Unavailable) Detail() string {
	if u.Cause == nil {
		return u.Error()
	}
	return u.Error() + ": " + u.Cause.Error()
}

// review renews the silence by the daemon's words that the replica has fulfilled.
func (f *Follower) review() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if problem := f.membership.Problem(); errors.Is(problem, cluster.ErrRefused) {
		f.refusal = problem
	}
	onLive := f.versions.onLive()
	if f.silence = f.silence.at(f.opts.now()); f.expired(f.silence) != nil {
		f.caughtUp = false
	}
	for _, w := range []word{f.awaited, f.latest} {
		if f.applied.reaches(w.term, w.serial) {
			f.silence, f.awaited = f.silence.renewed(w, onLive), word{}
		}
	}
	if f.isArriving() {
		f.arriving.Notify()
	}
	close(f.changed)
	f.changed = make(chan struct{})
}

// isArriving reports that the replica has all that there is, and is not yet marked as caught up. It needs f.mu.
func (f *Follower) isArriving() bool {
	return !f.caughtUp && f.looked && f.versions.onLive() && f.membership.Greeted() && f.refusal == nil && f.expired(f.silence) == nil
}

// expired returns the kind of Unavailable that a silence has led to, if any. It needs f.mu.
func (f *Follower) expired(s silence) error {
	switch {
	case s.Changes == forever:
		return ErrNoCopy
	case s.Changes > f.applied.MaxSilence:
		return ErrSilent
	case s.Version > versionLimit(f.applied.MaxSilence):
		return ErrCatchingUp
	}
	return nil
}

// standing says why the replica must not answer searches, and why it is not healthy. Either may be nil.
func (f *Follower) standing() (closed, unhealthy *Unavailable) {
	s := f.state.Load()
	f.mu.Lock()
	defer f.mu.Unlock()
	var kind error
	switch expired := f.expired(f.silence.at(f.opts.now())); {
	case s == nil:
		kind = ErrNoCopy
	case len(s.versions) > 0 && s.versions[0].OnCluster():
		return &Unavailable{Kind: ErrCannot}, &Unavailable{Kind: ErrCannot}
	case expired != nil:
		kind = expired
	case f.siteErr != nil || f.damage != nil || (s.Released || len(s.versions) > 0) && !f.versions.holdsAny():
		kind = ErrCatchingUp
	case f.caughtUp:
		return nil, nil
	case f.troubleNow(true) != nil:
		return nil, &Unavailable{ErrUnsure, f.troubleNow(true)}
	default:
		kind = ErrCatchingUp
	}
	closed = &Unavailable{kind, cmp.Or(f.siteErr, f.damage, f.troubleNow(false))}
	if closed.Cause == nil && kind != ErrCatchingUp && f.membership.Greeted() { //nolint:errorlint // it is not wrapped
		closed.Cause = f.membership.Problem()
	}
	return closed, closed
}

// troubleNow says what keeps the replica from catching up, if anything does. While the daemon answers, a new failure is likely to
// pass, and lasting leaves it out. Files that the daemon is still putting are no trouble. It needs f.mu.
func (f *Follower) troubleNow(lasting bool) error {
	if !f.membership.Greeted() {
		return nil
	}
	alone := f.membership.Problem() != nil
	troubles := []trouble{f.following, f.versions.problem()}
	if f.looked || f.following.err != nil {
		troubles = slices.Insert(troubles, 0, trouble{err: f.refusal})
	}
	for _, t := range troubles {
		onItsWay := errors.Is(t.err, blobs.ErrMissing) && !f.filesStuck
		passing := time.Since(t.since) < cluster.LostAfter && (lasting || errors.Is(t.err, errUnpublished) || errors.Is(t.err, errNoKey))
		if t.err != nil && (alone || !onItsWay && !passing) {
			return t.err
		}
	}
	return nil
}

// watchModel tries the model with each new version and now and then, since a replica needs its own key and route to a model's server.
func (f *Follower) watchModel(ctx context.Context) {
	const every = 30 * time.Second
	var version string
	for checked := time.Now(); timeutil.Sleep(ctx, watchEvery) == nil; {
		answering := f.versions.server.Answering()
		if answering == "" || answering == version && time.Since(checked) < every {
			continue
		}
		if problem, err := f.versions.server.ModelProblem(ctx); err == nil {
			version, checked = answering, time.Now()
			f.mu.Lock()
			f.modelProblem = problem
			f.mu.Unlock()
		}
	}
}

// logHealth logs a change since the last call, which returned before.
func (f *Follower) logHealth(before *Unavailable) *Unavailable {
	_, now := f.standing()
	switch {
	case now == nil && before != nil:
		slog.Info("the replica has caught up", "version", f.versions.server.Answering())
	case now == nil || before != nil && now.Detail() == before.Detail():
	case now.Cause == nil && (errors.Is(now, ErrCatchingUp) || errors.Is(now, ErrNoCopy)):
		slog.Info(now.Error())
	case !f.membership.Greeted():
		return before
	case now.Cause == nil:
		slog.Warn(now.Error())
	default:
		slog.Warn(now.Error(), "cause", now.Cause)
	}
	return now
}
