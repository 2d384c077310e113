package release

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"freshet/index"
	"freshet/internal/config"
	"freshet/internal/journal"
	"freshet/internal/timeutil"
)

const (
	patrolEvery = time.Second
	// A repair that fails is tried again less and less often, since each try is a whole build.
	firstRepairRetry, lastRepairRetry = 10 * time.Second, time.Hour
)

var errAhead = errors.New("the store was replaced by an empty or older one, whose removals cannot reach it")

// glance finds the unfit versions that their manifests give away. It runs before anything writes to the store,
// and remembers a version that is ahead of it, because new pages would soon hide the gap.
func (r *Releaser) glance() error {
	revision, err := r.opts.Store.Revision()
	if err != nil {
		return err
	}
	for _, id := range r.pointer.versions() {
		m, unfit := index.ReadManifest(r.shelf.path(id))
		if m.Change > revision && !slices.Contains(r.pointer.Ahead, id) {
			r.pointer.Ahead = append(r.pointer.Ahead, id)
			if err := r.shelf.writePointer(r.pointer); err != nil {
				return err
			}
		}
		if slices.Contains(r.pointer.Ahead, id) {
			unfit = errAhead
		}
		if unfit != nil {
			r.unfit[id] = unfit
		}
	}
	return nil
}

func (s shelf) verify(id string) error {
	m, err := index.Verify(s.path(id))
	if err == nil && m.ID != id {
		err = fmt.Errorf("%w: its folder holds version %s", index.ErrDamaged, m.ID)
	}
	return err
}

// stamp changes whenever a file of the version is written or deleted, and costs no reading.
func (s shelf) stamp(id string) string {
	var stamp strings.Builder
	_ = fs.WalkDir(os.DirFS(s.path(id)), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			fmt.Fprintln(&stamp, path, info.Size(), info.ModTime().UnixNano())
		}
		return err
	})
	return stamp.String()
}

// restamp notes how the files of versions new to the pointer stand as their processes verify them, and forgets the rest.
func (r *Releaser) restamp(p pointer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	stamps := map[string]string{}
	for _, id := range p.versions() {
		if stamp, known := r.stamps[id]; known {
			stamps[id] = stamp
		} else if r.serving.Load() {
			stamps[id] = r.shelf.stamp(id)
		}
	}
	r.stamps = stamps
}

// fitness returns why the live or standby version cannot serve. It reads the files only if they may have changed.
func (r *Releaser) fitness(id string) error {
	r.mu.Lock()
	err, verified := r.unfit[id], r.stamps[id]
	r.mu.Unlock()
	stamp := r.shelf.stamp(id)
	if err != nil || (stamp == verified && stamp != "") {
		return err
	}
	if err = r.shelf.verify(id); err == nil {
		m, _ := index.ReadManifest(r.shelf.path(id))
		_, err = r.opts.Store.Changes(m.Change, 1)
	}
	switch {
	case err == nil:
		r.mu.Lock()
		r.stamps[id] = stamp
		r.mu.Unlock()
	case errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOMEM):
		return nil // a flood of visitors says nothing about the version
	case stamp == "" && id == r.server.Answering():
		// The whole folder is gone, but the process has it open, unharmed, and can answer until the repair.
		r.noteUnfit(id, err)
	default:
		r.server.Condemn(id, err)
		r.noteUnfit(id, err)
	}
	return err
}

// patrol notices damage done while a version is served: a process maps its files, so it would answer from the damage.
func (r *Releaser) patrol() {
	for timeutil.Sleep(r.ctx, patrolEvery) == nil {
		r.switching.Lock()
		for _, id := range r.current().versions() {
			_ = r.fitness(id)
		}
		r.switching.Unlock()
	}
}

// repair builds a new version from the store whenever the live one is unfit.
func (r *Releaser) repair() {
	retry := firstRepairRetry
	for timeutil.Sleep(r.ctx, patrolEvery/4) == nil {
		r.mu.Lock()
		fit := r.unfit[r.pointer.Live] == nil
		r.mu.Unlock()
		if fit || r.building.Load() {
			retry = firstRepairRetry
			continue
		}
		if r.awaitsCluster() {
			_ = timeutil.Sleep(r.ctx, 2*patrolEvery)
			continue
		}
		outcome, err := r.Build(r.ctx, Request{Cause: Repair})
		switch {
		case err == nil:
			r.opts.Log.Info("rebuilt the live version from the store", "version", outcome.Version)
		case !errors.Is(err, r.ctx.Err()):
			r.opts.Log.Error("could not rebuild the live version", "next_try", retry, "error", err)
			_ = timeutil.Sleep(r.ctx, retry)
			retry = min(2*retry, lastRepairRetry)
		}
	}
}

// awaitsCluster reports that a build would go to a cluster that does not answer.
func (r *Releaser) awaitsCluster() bool {
	cfg := *r.settings.Load()
	if cfg.Index.Engine != config.OpenSearch {
		return false
	}
	_, err := r.usage(r.ctx, cfg, "")
	return errors.Is(err, index.ErrUnavailable)
}

func (r *Releaser) noteUnfit(id string, cause error) {
	r.mu.Lock()
	_, known := r.unfit[id]
	r.unfit[id] = cause
	r.mu.Unlock()
	if !known {
		r.untidy.Store(true)
		r.announceUnfit(id, cause)
	}
}

func (r *Releaser) announceUnfit(id string, cause error) {
	r.opts.Log.Error("a version cannot be served", "version", id, "cause", cause)
	r.note(journal.Release{Kind: journal.Unfit, Version: id, Error: cause.Error()})
}

func (r *Releaser) noteFailover(id string, cause error) {
	event := journal.Release{At: time.Now().UTC(), Kind: journal.Failover, Version: id, Error: cause.Error()}
	r.mu.Lock()
	r.failover = event
	r.mu.Unlock()
	r.note(event)
}
