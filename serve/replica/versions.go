package replica

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"freshet/index"
	"freshet/index/embed"
	"freshet/internal/cluster/blobs"
	"freshet/internal/disk"
	"freshet/internal/notify"
	"freshet/internal/timeutil"
	"freshet/serve"
)

const (
	watchEvery = time.Second
	// A failing disk changes bytes without a trace in a file's size or time, so now and then all are read.
	scrubEvery = time.Hour

	firstRetry, lastRetry = 50 * time.Millisecond, 15 * time.Second
)

// versions gives a replica the daemon's live and standby, and meanwhile keeps the ones that it has answering.
type versions struct {
	dir     string
	copy    copyDir
	server  *serve.Server
	log     *changeLog
	fetcher *fetcher
	models  *models
	// changed is told, under no lock, that another version may answer now.
	changed func()
	wake    notify.Signal

	mu sync.Mutex
	// wanted is the daemon's in a term, and held those that have processes here. In each, live comes first.
	term         string
	wanted, held []index.Manifest
	abandon      context.CancelFunc
	trouble      trouble
	// stamps holds that of each version's folder from before it was last verified.
	stamps sync.Map
}

// serving is what a replica remembers of the versions that it holds.
type serving struct {
	Term string   `json:"term"`
	IDs  []string `json:"ids"`
}

func (v *versions) folder(id string) string { return filepath.Join(v.dir, id) }

func has(among []index.Manifest, m index.Manifest) bool {
	return slices.ContainsFunc(among, func(other index.Manifest) bool { return other.ID == m.ID && slices.Equal(other.Files, m.Files) })
}

// load notes the versions that were held before a restart. They get their processes at the first want.
func (v *versions) load() error {
	before, _, err := readNumbered[serving](v.copy.path(servingName))
	for _, id := range before.IDs {
		if m, err := index.ReadManifest(v.folder(id)); err == nil && m.ID == id {
			v.term, v.held = before.Term, append(v.held, m)
			v.stamps.Store(id, serve.Stamp(v.folder(id)))
		}
	}
	return err
}

// want takes the daemon's versions, and switches at once if it holds the live one. It gives up each version that the change log does
// not cover. In a new term it also gives up those that the daemon no longer has, since they may come from a store that is gone.
func (v *versions) want(term string, wanted []index.Manifest) {
	v.mu.Lock()
	defer v.mu.Unlock()
	elsewhere := len(wanted) > 0 && wanted[0].OnCluster()
	wanted = slices.DeleteFunc(slices.Clone(wanted), func(m index.Manifest) bool { return elsewhere || m.OnCluster() })
	if term == v.term && sameVersions(wanted, v.wanted) && !elsewhere && v.abandon != nil {
		return
	}
	v.held = slices.DeleteFunc(v.held, func(m index.Manifest) bool {
		return elsewhere || !v.log.reachesBackTo(m.Change) || term != v.term && !has(wanted, m)
	})
	if !sameVersions(wanted, v.wanted) && v.abandon != nil {
		v.abandon()
		v.trouble.note(nil)
	}
	v.term, v.wanted = term, wanted
	v.arrange(nil)
	v.wake.Notify()
}

// arrange tells the server what is held. It needs v.mu.
func (v *versions) arrange(loaded *serve.Process) {
	if len(v.wanted) > 0 && has(v.held, v.wanted[0]) && (v.held[0].ID == v.wanted[0].ID || !v.isUp(v.held[0].ID) || v.isUp(v.wanted[0].ID)) {
		v.held = slices.DeleteFunc(slices.Clone(v.wanted), func(m index.Manifest) bool { return !has(v.held, m) })
	}
	var ids [2]string
	for i, m := range v.held[:min(2, len(v.held))] {
		ids[i] = m.ID
	}
	v.server.SetVersions(ids[0], ids[1], loaded)
}

func (v *versions) isUp(id string) bool {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return v.server.Await(ctx, id) == nil
}

// onLive reports whether visitors get the daemon's live version, if it has one.
func (v *versions) onLive() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return len(v.wanted) == 0 || v.server.Answering() == v.wanted[0].ID
}

func (v *versions) holdsAny() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return len(v.held) > 0
}

func (v *versions) problem() trouble {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.trouble
}

// whyBehind is for a replica that is not onLive.
func (v *versions) whyBehind() error {
	if err := v.problem().err; err != nil && !errors.Is(err, blobs.ErrMissing) {
		return err
	}
	return errPending
}

// oldestChange returns the revision from which on the change log is needed.
func (v *versions) oldestChange() uint64 {
	v.mu.Lock()
	defer v.mu.Unlock()
	oldest := uint64(math.MaxUint64)
	for _, m := range slices.Concat(v.held, v.wanted) {
		oldest = min(oldest, m.Change)
	}
	return oldest
}

func (v *versions) modelsInUse() (specs []*embed.Spec, known bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, m := range slices.Concat(v.held, v.wanted) {
		if m.Model != nil {
			specs = append(specs, m.Model)
		}
	}
	return specs, len(v.wanted) > 0
}

// drop takes a version out of service, so that it is fetched again if it is wanted.
func (v *versions) drop(id string, cause error) {
	slog.Warn("a version cannot be served", "version", id, "cause", cause)
	v.mu.Lock()
	v.held = slices.DeleteFunc(v.held, func(m index.Manifest) bool { return m.ID == id })
	v.arrange(nil)
	if v.trouble.err == nil { // or the next try is due soon enough
		v.wake.Notify()
	}
	v.mu.Unlock()
}

// run fetches what is wanted until ctx ends.
func (v *versions) run(ctx context.Context) {
	var reported error
	for ctx.Err() == nil {
		try, abandon := context.WithCancel(ctx)
		v.mu.Lock()
		wanted := v.wanted
		v.abandon = abandon
		v.mu.Unlock()

		err, wait := v.getAll(try, wanted), time.Hour
		v.mu.Lock()
		if try.Err() == nil {
			v.trouble.note(err)
		}
		failures := v.trouble.times
		if err == nil && len(v.held) < len(v.wanted) { // one was dropped meanwhile
			wait = firstRetry
		}
		v.mu.Unlock()
		if errors.Is(err, blobs.ErrMissing) { // the daemon names a version before it has put its files
			wait = timeutil.Doubled(firstRetry, failures, watchEvery)
		} else if try.Err() == nil {
			logChange(reported, err, "cannot get the daemon's version", "has the daemon's versions again")
			if reported = err; err != nil {
				wait = timeutil.Doubled(firstRetry, failures, lastRetry)
			}
		}
		abandon()
		v.changed()
		pause(ctx, wait, v.wake)
	}
}

func (v *versions) getAll(ctx context.Context, wanted []index.Manifest) error {
	for i, m := range wanted {
		err := v.get(ctx, m, i == 0)
		if disk.IsFull(err) && v.makeRoom() == nil {
			err = v.get(ctx, m, i == 0)
		}
		if err != nil {
			return fmt.Errorf("get version %s: %w", m.ID, err)
		}
		v.changed()
		if err := v.prune(); err != nil {
			return err
		}
	}
	return nil
}

// get returns once a version has its role. A new live one is warmed beside the old.
func (v *versions) get(ctx context.Context, m index.Manifest, live bool) error {
	v.mu.Lock()
	held := has(v.held, m)
	v.mu.Unlock()
	var loaded *serve.Process
	if !held {
		err := v.fetch(ctx, m)
		if err == nil && live {
			loaded, err = v.warm(ctx, m.ID)
		}
		if err != nil {
			return err
		}
	} else if err := v.server.Await(ctx, m.ID); err != nil {
		return err
	}

	v.mu.Lock()
	if ctx.Err() == nil {
		if loaded != nil {
			v.held = slices.Insert(slices.DeleteFunc(v.held, func(old index.Manifest) bool { return old.ID == m.ID }), 0, m)
			slog.Info("switched to the daemon's live version", "version", m.ID)
		} else if !held {
			v.held = append(v.held, m)
		}
		v.arrange(loaded)
	} else if loaded != nil {
		defer loaded.Stop()
	}
	v.mu.Unlock()
	if !held && ctx.Err() == nil {
		return v.server.Await(ctx, m.ID)
	}
	return ctx.Err()
}

func (v *versions) fetch(ctx context.Context, m index.Manifest) error {
	if !plainName.MatchString(m.ID) {
		return errors.New("that is no name of a version")
	} else if !v.log.reachesBackTo(m.Change) {
		return errors.New("the change log does not reach back to it")
	}
	local := map[blobs.File][]string{}
	entries, _ := os.ReadDir(v.dir) // what cannot be read is fetched
	for _, entry := range entries {
		other, err := index.ReadManifest(v.folder(entry.Name()))
		if err != nil && entry.Name() == m.ID {
			other = m
		}
		for name, file := range filesOf(other) {
			if filepath.IsLocal(name) {
				local[file] = append(local[file], filepath.Join(v.dir, entry.Name(), name))
			}
		}
	}
	if err := v.models.ensure(ctx, m.Model); err != nil {
		return err
	}
	err := v.fetcher.folder(ctx, v.folder(m.ID), filesOf(m), local, m.Write)
	v.stamps.Store(m.ID, serve.Stamp(v.folder(m.ID))) // its process is about to verify it
	return err
}

func (v *versions) warm(ctx context.Context, id string) (*serve.Process, error) {
	p, err := v.server.Load(ctx, v.folder(id))
	if err != nil {
		return nil, err
	}
	if err = p.Warm(ctx); err == nil {
		err = v.server.Sync(ctx, p)
	}
	if err != nil {
		p.Stop()
		return nil, err
	}
	return p, nil
}

// makeRoom gives up all but the version that answers, and those that are wanted.
func (v *versions) makeRoom() error {
	v.mu.Lock()
	if len(v.held) > 1 && !has(v.wanted, v.held[1]) {
		v.held = v.held[:1]
		v.arrange(nil)
	}
	v.mu.Unlock()
	return v.prune()
}

// prune notes what is held, and deletes the folders that are neither held nor wanted.
func (v *versions) prune() error {
	v.mu.Lock()
	now, keep := serving{Term: v.term}, map[string]bool{}
	for _, m := range v.held {
		now.IDs, keep[m.ID] = append(now.IDs, m.ID), true
	}
	for _, m := range v.wanted {
		keep[m.ID], keep[unfinished(m.ID)] = true, true
	}
	v.mu.Unlock()
	return errors.Join(keepOnly(v.dir, keep), writeNumbered(v.copy.path(servingName), now))
}

// watch notices damage to a version while it is served. Its process maps the files, and would answer from the damaged ones.
func (v *versions) watch(ctx context.Context) {
	for scrubbed := time.Now(); timeutil.Sleep(ctx, watchEvery) == nil; {
		v.mu.Lock()
		held := slices.Clone(v.held)
		v.mu.Unlock()
		if time.Since(scrubbed) > scrubEvery {
			v.stamps.Clear()
			scrubbed = time.Now()
		}
		for _, m := range held {
			stamp := serve.Stamp(v.folder(m.ID))
			if before, _ := v.stamps.Swap(m.ID, stamp); before == stamp {
				continue
			}
			if _, err := index.Verify(v.folder(m.ID)); errors.Is(err, index.ErrDamaged) {
				v.server.MarkUnfit(m.ID, err)
			}
		}
	}
}
