package replica

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"freshet/internal/cluster"
	"freshet/internal/timeutil"
)

// Unconfirmed is a replica that may not have a change yet.
type Unconfirmed struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
	// Until is when it stops answering at the latest, if it does not hear from the daemon again.
	Until time.Time `json:"until"`
}

// question asks a replica to answer once it has applied a head, or with the reason why it has not after Wait.
type question struct {
	Term   string        `json:"term"`
	Serial uint64        `json:"serial"`
	Live   bool          `json:"live"`
	Wait   time.Duration `json:"wait"`
}

// errPending is the answer of a replica that is at work on a version, and meets no trouble.
var errPending = errors.New("it is still fetching the live version")

// Confirm publishes all as it stands now, and waits briefly until each replica has applied it, but for a new version.
// It returns those that have not.
func (p *Publisher) Confirm(ctx context.Context) []Unconfirmed { return p.confirm(ctx, false, false) }

// ConfirmLive is Confirm that also wants each to answer from the live version.
func (p *Publisher) ConfirmLive(ctx context.Context) []Unconfirmed {
	return p.confirm(ctx, true, false)
}

// AwaitLive is ConfirmLive that waits for as long as a replica is fetching the version.
func (p *Publisher) AwaitLive(ctx context.Context) []Unconfirmed { return p.confirm(ctx, true, true) }

func (p *Publisher) confirm(ctx context.Context, live, persist bool) []Unconfirmed {
	if !p.wanted() {
		return nil
	}
	brief, cancel := context.WithTimeout(ctx, p.Patience)
	defer cancel()
	h, unpublished := p.publish(brief)
	if unpublished == nil && persist {
		h, unpublished = p.publishWithFiles(ctx)
	}
	peers := p.opts.Roster.Replicas()
	all := make([]Unconfirmed, len(peers))
	var asking sync.WaitGroup
	for i, peer := range peers {
		asking.Go(func() {
			err := unpublished
			for again := err == nil; again; again = persist && errors.Is(err, errPending) && p.Problem() == nil {
				err = p.ask(ctx, peer, question{h.Term, h.Serial, live, p.Patience * 4 / 5})
			}
			if err != nil {
				all[i] = Unconfirmed{peer.Name, err.Error(), p.answersUntil(peer)}
			}
		})
	}
	asking.Wait()
	return slices.DeleteFunc(all, func(u Unconfirmed) bool { return u.Name == "" })
}

func (p *Publisher) ask(ctx context.Context, peer cluster.Peer, q question) error {
	if peer.State == cluster.Refused {
		return fmt.Errorf("it is refused: %s", peer.Problem)
	} else if peer.State == cluster.Lost && p.hasListened() {
		return errors.New("it has stopped reporting to the daemon")
	}
	ctx, cancel := context.WithTimeout(ctx, p.Patience)
	defer cancel()
	_, err := cluster.Call[struct{}](ctx, p.opts.Conn, confirmSubject+peer.Name, q)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, cluster.ErrNobody) && peer.State == cluster.Stopped:
		return errors.New("it is stopped")
	case errors.Is(err, cluster.ErrNobody):
		return errors.New("it is not connected to NATS")
	case ctx.Err() != nil:
		return errors.New("it did not answer in time")
	case err.Error() == errPending.Error():
		return errPending
	}
	return err
}

// answersUntil errs on the late side.
func (p *Publisher) answersUntil(peer cluster.Peer) time.Time {
	limit := max(p.opts.Config.Cluster.MaxSilence.Duration, cmp.Or(peer.Replica, &cluster.ReplicaReport{}).MaxSilence)
	seen := peer.Seen
	if seen.Before(p.started) { // the time comes from the roster's file
		seen = seen.Add(cluster.SaveEvery)
		// That may come from a backup, and the lost daemon was in touch with the replica until the restore, which made a new key.
		if k, err := p.loadKey(); err == nil {
			seen = timeutil.Later(seen, k.made)
		}
	}
	return seen.Add(limit).UTC()
}

// MayAnswer returns the replicas that are neither stopped nor past their limit.
func (p *Publisher) MayAnswer() []cluster.Peer {
	if p == nil {
		return nil
	}
	return slices.DeleteFunc(p.opts.Roster.Replicas(), func(peer cluster.Peer) bool {
		return peer.State == cluster.Stopped || p.answersUntil(peer).Before(time.Now())
	})
}

// answerQuestions confirms changes until ctx ends, but not while the replica is refused: its name may be another's.
func (f *Follower) answerQuestions(ctx context.Context) {
	for ctx.Err() == nil {
		accepted, stop := context.WithCancel(ctx)
		_ = cluster.Answer(accepted, f.opts.Conn, confirmSubject+f.opts.Identity.Name, func(_ string, q question) (struct{}, error) {
			brief, cancel := context.WithTimeout(ctx, q.Wait)
			defer cancel()
			return struct{}{}, f.confirm(brief, q)
		}) // it fails only on a closed connection
		f.awaitRefused(ctx, true)
		stop()
		f.awaitRefused(ctx, false)
	}
}

func (f *Follower) awaitRefused(ctx context.Context, want bool) {
	for ctx.Err() == nil {
		f.mu.Lock()
		refused, changed := f.refusal != nil, f.changed
		f.mu.Unlock()
		if refused == want {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (f *Follower) confirm(ctx context.Context, q question) error {
	for woken := false; ; woken = true {
		f.mu.Lock()
		applied, changed, trouble, siteErr := f.applied.reaches(q.Term, q.Serial), f.changed, f.following.err, f.siteErr
		f.mu.Unlock()
		switch {
		case applied && siteErr != nil:
			return siteErr
		case applied && (!q.Live || f.versions.onLive()):
			// This includes the standby, and a version that is about to go live.
			if f.versions.server.CatchUp(ctx) != nil {
				return errors.New("it is still applying the changes")
			}
			return nil
		case ctx.Err() != nil && applied:
			return f.versions.whyBehind()
		case ctx.Err() != nil:
			return cmp.Or(trouble, errors.New("it is still fetching the changes"))
		case !woken:
			f.wake.Notify()
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}
