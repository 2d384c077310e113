package replica

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"freshet/internal/disk"
	"freshet/internal/store"
	"freshet/internal/timeutil"
)

// lookAnyway makes up for lost news while the daemon is down.
const lookAnyway = 5 * time.Second

var (
	errNoKey    = errors.New("it has not been in touch with the daemon yet")
	errOlder    = errors.New("NATS holds an older state than this replica; the daemon publishes its own when it runs")
	errDiverged = errors.New("the daemon's change log does not go on from this replica's")
)

// follow applies each new head until ctx ends.
func (f *Follower) follow(ctx context.Context) {
	for ctx.Err() == nil {
		err := f.step(ctx)
		if err != nil {
			f.stream, err = nil, explain(f.opts.Conn, err)
			f.away.Store(true)
		}
		f.save()
		f.log.trim(min(f.current().Floor.Revision, f.versions.oldestChange()))
		f.mu.Lock()
		if s := f.state.Load(); s != nil {
			f.applied = s.head
		}
		f.looked = f.looked || err == nil
		f.following.note(err)
		failures := f.following.times
		f.mu.Unlock()
		f.review()
		if err == nil {
			pause(ctx, lookAnyway, f.wake)
		} else {
			pause(ctx, timeutil.Doubled(firstRetry, failures, time.Second), f.wake)
		}
	}
}

func (f *Follower) step(ctx context.Context) error {
	f.mu.Lock()
	damage := f.damage
	f.mu.Unlock()
	if damage != nil {
		f.forget(damage)
	}
	fetching, cancel := context.WithCancel(ctx)
	defer cancel()
	defer f.opts.Conn.OnDisconnect(cancel)() // no answer will come
	h, err := f.readHead(fetching)
	if err != nil {
		return err
	}
	before, wasAway := f.current(), f.away.Swap(false)
	if h.Term == before.Term && h.Serial == before.Serial {
		f.useSite(before, false)
		return nil
	} else if !f.isNewer(h, before.head) {
		return errOlder
	}
	if wasAway && !h.saysSame(before.head) {
		defer f.gate.shut()()
	}
	batches, err := f.fetchLog(fetching, h)
	if errors.Is(err, errDiverged) && f.state.Load() != nil {
		f.forget(err)
		batches, err = f.fetchLog(fetching, h)
	}
	if err != nil {
		return err
	}
	next, err := before.with(h, func(digest string) ([]byte, error) { return f.stream.get(fetching, partRecord(digest)) })
	if err != nil {
		return err
	}
	return f.apply(ctx, next, batches)
}

func (f *Follower) readHead(ctx context.Context) (head, error) {
	k := f.key.Load()
	if k == nil {
		return head{}, errNoKey
	}
	if f.stream == nil || f.stream.key != k {
		stream, err := f.opts.Conn.JetStream.Stream(ctx, streamName)
		if err != nil {
			return head{}, fmt.Errorf("read the daemon's state: %w", unpublished(err))
		}
		f.stream = &reader{stream, k, f.opts.Identity.Program}
	}
	h, err := f.stream.head(ctx)
	if err != nil && !errors.Is(err, errForeign) {
		err = fmt.Errorf("read the daemon's state: %w", err)
	}
	return h, err
}

// isNewer goes by the serials, unless the daemon has said since that the head is of its own term. Its clock may have been set back.
func (f *Follower) isNewer(h, than head) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return h.Serial > than.Serial || h.Term != than.Term && h.Term == f.latest.term
}

// fetchLog returns the batches from the end of the replica's log up to that of a head.
func (f *Follower) fetchLog(ctx context.Context, h head) (batches []packedBatch, err error) {
	end := h.Floor
	if s := f.state.Load(); s != nil {
		end = s.Log
		if !f.log.reachesBackTo(h.Floor.Revision) || end.Revision <= h.Floor.Revision && end != h.Floor {
			return nil, errDiverged
		}
	}
	for end.Revision < h.Log.Revision {
		b, err := f.batchAround(ctx, end)
		if err != nil {
			return nil, fmt.Errorf("read the changes after revision %d: %w", end.Revision, err)
		}
		b, follows := b.between(end, h.Log.Revision)
		if !follows || len(b.Marks) == 0 {
			return nil, errDiverged
		}
		packed, err := b.pack()
		if err != nil {
			return nil, err
		}
		batches, end = append(batches, packedBatch{b.span(), packed}), b.last()
	}
	if end != h.Log {
		return nil, errDiverged
	}
	return batches, nil
}

// batchAround returns the batch with the change after a mark. It begins there, unless the daemon has published its log anew.
func (f *Follower) batchAround(ctx context.Context, m store.Mark) (batch, error) {
	packed, err := f.stream.get(ctx, fmt.Sprintf("log.%d.*", m.Revision))
	if errors.Is(err, errUnpublished) {
		records, _, _ := f.stream.list(ctx) // without them the error stands
		spans := spansAmong(records)
		if at := slices.IndexFunc(spans, func(s span) bool { return s.after <= m.Revision && m.Revision < s.through }); at >= 0 {
			packed, err = f.stream.get(ctx, spans[at].record())
		}
	}
	if err != nil {
		return batch{}, err
	}
	return unpack(packed)
}

// apply puts a state in force. If it changes who may see what, no search is answered from a mix of it and the one before.
func (f *Follower) apply(ctx context.Context, next *state, batches []packedBatch) error {
	before := f.state.Load()
	newSite := before == nil || before.Parts[sitePart] != next.Parts[sitePart]
	if newSite || before.rights != next.rights {
		defer f.gate.shut()()
	}
	if before == nil {
		f.log.restart(next.Floor.Revision)
	}
	f.mu.Lock()
	if f.latest.term != next.Term {
		f.latest = word{} // it was said before this term began
	}
	f.mu.Unlock()
	f.useSite(next, newSite)
	f.state.Store(next)
	f.log.add(batches)
	f.versions.want(next.Term, next.versions)
	if before == nil || before.Parts[modelsPart] != next.Parts[modelsPart] {
		f.versions.models.wake.Notify()
	}
	return f.versions.server.SyncAnswering(ctx)
}

// useSite applies a new site, or one that has failed before.
func (f *Follower) useSite(s *state, isNew bool) {
	if isNew || f.siteErr != nil { // no other goroutine writes it
		err := f.applySite(s)
		f.mu.Lock()
		defer f.mu.Unlock()
		f.siteErr = err
	}
}

func (f *Follower) applySite(s *state) error {
	if f.opts.ApplySite == nil {
		return nil
	}
	site, published := s.contents[sitePart]
	if !published {
		return errors.New("the daemon has not published its settings")
	}
	if err := f.opts.ApplySite(site.data); err != nil {
		return fmt.Errorf("use the daemon's settings: %w", err)
	}
	return nil
}

// save brings the disk up to what is applied. If it cannot, it sees to it that a restart does not answer from the older copy.
func (f *Follower) save() {
	var err error
	if k := f.key.Load(); k != f.savedKey {
		if err = k.write(f.copy.path(keyName)); err == nil {
			f.savedKey = k
		}
	}
	if s := f.state.Load(); err == nil && s != nil && (s.Serial != f.saved.Serial || s.Term != f.saved.Term) {
		if err = f.log.save(); err == nil {
			err = f.copy.writeState(s, f.saved)
		}
		if f.saved = s.head; err != nil {
			f.saved = head{}
		}
	}
	if err != nil {
		err = fmt.Errorf("save its copy: %w", disk.Explain(err))
	}
	f.saving.Lock()
	defer f.saving.Unlock()
	f.mu.Lock()
	before := f.unsaved
	f.unsaved = err
	f.mu.Unlock()
	logChange(before, err, "the replica follows the daemon in memory only", "the replica saves its copy again")
	if err != nil {
		_ = f.copy.erase(silenceName) // on a disk that cannot even do that, it does not start
	}
}

func (f *Follower) noteDamage(cause error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.damage = cause
	f.wake.Notify()
}

// forget gives up a copy that may show removed pages. The versions' files stay, to be shared with the next ones.
func (f *Follower) forget(cause error) {
	slog.Warn("the replica stops answering until it has a new copy", "cause", cause)
	defer f.gate.shut()()
	f.saving.Lock()
	defer f.saving.Unlock()
	f.state.Store(nil)
	f.versions.want("", nil)
	f.mu.Lock()
	f.applied, f.saved, f.damage, f.caughtUp, f.looked, f.silence = head{}, head{}, nil, false, false, neverHeard(f.opts.now())
	f.mu.Unlock()
	if err := f.copy.erase(silenceName, headName, servingName); err != nil {
		slog.Warn("could not delete the replica's copy", "error", err)
	}
}
