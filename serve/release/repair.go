package release

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"freshet/index"
	"freshet/internal/config"
	"freshet/internal/journal"
	"freshet/internal/timeutil"
	"freshet/serve"
)

const (
	watchEvery = time.Second
	// A failing disk changes bytes without a trace in a file's size or time, so now and then all are read.
	scrubEvery = time.Hour
	// A repair that fails is tried again less and less often, since each try is a whole build.
	firstRepairRetry, lastRepairRetry = 10 * time.Second, time.Hour
)

var errAhead = errors.New("the store was replaced by an empty or older one, whose removals cannot reach it")

// checkManifests finds the versions whose manifests show that they cannot be served. It runs before anything writes to the store. A
// version that is ahead of the store is noted in active.json, because new pages would soon raise the store's revision and hide the
// mismatch.
func (r *Releaser) checkManifests() error {
	revision, err := r.opts.Store.Revision()
	if err != nil {
		return err
	}
	for _, id := range r.active.versions() {
		m, unfit := index.ReadManifest(r.folder.path(id))
		if unfit == nil {
			unfit = m.CheckFormat()
		}
		if m.Change > revision && !slices.Contains(r.active.Ahead, id) {
			r.active.Ahead = append(r.active.Ahead, id)
			if err := r.folder.writeActive(r.active); err != nil {
				return err
			}
		}
		if slices.Contains(r.active.Ahead, id) {
			unfit = errAhead
		}
		if unfit != nil {
			r.unfit[id] = unfit
		}
	}
	return nil
}

func (f folder) verify(id, verified string) error {
	m, err := index.VerifyBeside(f.path(id), verified)
	if err == nil && m.ID != id {
		err = fmt.Errorf("%w: its folder holds version %s", index.ErrDamaged, m.ID)
	}
	return err
}

func (f folder) stamp(id string) string { return serve.Stamp(f.path(id)) }

// updateFileStamps records the stamp of each version that has just become live or standby, and drops the stamps of all that no
// longer are. A new version's files need no check here, since its search process verifies them.
func (r *Releaser) updateFileStamps(p activeVersions) {
	r.mu.Lock()
	defer r.mu.Unlock()
	stamps := map[string]string{}
	for _, id := range p.versions() {
		if stamp, known := r.stamps[id]; known {
			stamps[id] = stamp
		} else if r.serving.Load() {
			stamps[id] = r.folder.stamp(id)
		}
	}
	r.stamps = stamps
}

// checkFit returns why the live or standby version cannot serve. It reads the files only if they may have changed.
func (r *Releaser) checkFit(id string) error {
	r.mu.Lock()
	err, verified := r.unfit[id], r.stamps[id]
	r.mu.Unlock()
	if err != nil || (verified != "" && r.folder.stamp(id) == verified) {
		return err
	}
	return r.verifyFit(id, "")
}

// verifyFit is checkFit that reads the files in any case, but for those shared with the folder verified.
func (r *Releaser) verifyFit(id, verified string) error {
	r.mu.Lock()
	err := r.unfit[id]
	r.mu.Unlock()
	if err != nil {
		return err
	}
	stamp := r.folder.stamp(id)
	if err = r.folder.verify(id, verified); err == nil {
		m, _ := index.ReadManifest(r.folder.path(id))
		_, err = r.opts.Store.Changes(m.Change, 1)
	}
	switch {
	case err == nil:
		r.mu.Lock()
		r.stamps[id] = stamp
		r.mu.Unlock()
	case errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOMEM):
		return nil // we are short of descriptors or memory, which is no fault of the version
	case stamp == "" && id == r.server.Answering():
		// The whole folder is gone, but the process has it open, unharmed, and can answer until the repair.
		r.noteUnfit(id, err)
	default:
		r.server.MarkUnfit(id, err)
		r.noteUnfit(id, err)
	}
	return err
}

// watchFiles notices damage to a version while it is served. Its process maps the files, and would answer from the damaged ones.
func (r *Releaser) watchFiles() {
	for scrubbed := time.Now(); timeutil.Sleep(r.ctx, watchEvery) == nil; {
		r.switching.Lock()
		for _, id := range r.current().versions() {
			_ = r.checkFit(id)
		}
		if time.Since(scrubbed) >= scrubEvery {
			r.scrub()
			scrubbed = time.Now()
		}
		r.switching.Unlock()
	}
}

// scrub verifies live and standby, and what they share only once.
func (r *Releaser) scrub() {
	verified := ""
	for _, id := range r.current().versions() {
		if r.verifyFit(id, verified) == nil {
			verified = r.folder.path(id)
		}
	}
}

// rebuildCause says whether the live version must be replaced at once, and why.
func (r *Releaser) rebuildCause() (cause Cause, needed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	unfit := r.unfit[r.active.Live]
	if errors.Is(unfit, index.ErrOutdated) {
		return Upgrade, true
	}
	return Repair, unfit != nil
}

// outdated reports that the live version's index has an older format.
func (r *Releaser) outdated() bool {
	cause, _ := r.rebuildCause()
	return cause == Upgrade
}

// Upgrade returns once the live version's index has this program's format, and builds one if need be.
// A started Releaser does that by itself; this is for a command that cannot answer without the index.
func (r *Releaser) Upgrade(ctx context.Context, progress func(string)) error {
	if !r.outdated() {
		return nil
	}
	_, err := r.Build(ctx, Request{Cause: Upgrade, Progress: progress})
	return err
}

// repairLoop builds a new version from the store whenever the live one is unfit.
func (r *Releaser) repairLoop() {
	retry := firstRepairRetry
	for pause := time.Duration(0); timeutil.Sleep(r.ctx, pause) == nil; {
		pause = watchEvery / 4
		cause, needed := r.rebuildCause()
		switch {
		case !needed:
			retry = firstRepairRetry
			continue
		case r.building.Load():
			continue
		case r.clusterIsDown():
			pause = 2 * watchEvery
			continue
		}
		outcome, err := r.Build(r.ctx, Request{Cause: cause})
		switch {
		case err == nil:
			r.opts.Log.Info("rebuilt the live version from the store", "version", outcome.Version, "cause", cause)
		case r.ctx.Err() == nil:
			r.opts.Log.Error("could not rebuild the live version", "next_try", retry, "error", err)
			pause, retry = retry, min(2*retry, lastRepairRetry)
		}
	}
}

// clusterIsDown reports that a build would go to a cluster that does not answer.
func (r *Releaser) clusterIsDown() bool {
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
		r.clusterStale.Store(true)
		r.announceUnfit(id, cause)
	}
}

func (r *Releaser) announceUnfit(id string, cause error) {
	if errors.Is(cause, index.ErrOutdated) { // an upgrade is no failure
		r.opts.Log.Info("the index has an older format, and is rebuilt from the store", "version", id)
		return
	}
	r.opts.Log.Error("a version cannot be served", "version", id, "cause", cause)
	r.recordOrLog(journal.Release{Kind: journal.Unfit, Version: id, Error: cause.Error()})
}

func (r *Releaser) noteFailover(id string, cause error) {
	event := journal.Release{At: time.Now().UTC(), Kind: journal.Failover, Version: id, Error: cause.Error()}
	r.mu.Lock()
	r.failover = event
	r.mu.Unlock()
	r.recordOrLog(event)
}
