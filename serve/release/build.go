package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"freshet/index"
	"freshet/index/embed"
	"freshet/internal/atomicfile"
	"freshet/internal/config"
	"freshet/internal/disk"
	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/store"
	"freshet/serve"
	"freshet/serve/internal/child"
	"freshet/serve/internal/priority"
)

// Cause is what starts a build.
type Cause string

// Only a Manual release lifts the hold of a rollback. A Repair or an Upgrade goes ahead under a hold, and leaves it in place.
const (
	Manual    Cause = "manual"
	Scheduled Cause = "scheduled"
	First     Cause = "first"   // a new installation has its first pages
	NewSource Cause = "source"  // an added or edited source has been crawled
	Repair    Cause = "repair"  // the live version cannot be served
	Upgrade   Cause = "upgrade" // the live version's index has an older format
	Overlay   Cause = "overlay" // the fast path is full
	Refresh   Cause = "refresh" // a refreshed source has too many changes for the fast path
	NewModel  Cause = "model"   // another model has been chosen, or none
)

// isRebuild reports a build that replaces a live version which cannot be served.
func (c Cause) isRebuild() bool { return c == Repair || c == Upgrade }

// ErrHeld means that a rollback holds back the release.
var ErrHeld = errors.New("releases are held after a rollback, until the next `freshet build`")

// Request asks for one build.
type Request struct {
	Cause Cause `json:"cause"`
	// Force overrides every gate but integrity. It needs a Note, which goes on the record.
	Force bool   `json:"force,omitempty"`
	Note  string `json:"note,omitempty"`
	// Full has every page read and indexed anew, into one segment.
	Full bool `json:"full,omitempty"`
	// Progress is told of each step as it begins. It may be nil.
	Progress func(string) `json:"-"`
}

// Outcome is how a build ended, as the journal has it.
type Outcome = journal.Release

// Build makes a version of the store's pages and, if the gates agree, makes it live.
// Builds take turns. The error of a refused one is a *Refusal.
func (r *Releaser) Build(ctx context.Context, request Request) (Outcome, error) {
	if request.Force && strings.TrimSpace(request.Note) == "" {
		return Outcome{}, errors.New("a forced release goes on the record, so it needs a note that says why")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.ctx, cancel)()

	b, releasedBefore := &build{Releaser: r, Request: request}, r.lastRelease.Load()
	if r.building.Load() {
		b.step("waiting for another build to end")
	}
	select {
	case r.buildLock <- struct{}{}:
		defer func() { <-r.buildLock }()
	case <-ctx.Done():
		return Outcome{}, ctx.Err()
	}
	// These causes need only some version that works, so a release made while this build waited is enough.
	if released := r.lastRelease.Load(); released != releasedBefore && (b.Cause == First || b.Cause.isRebuild()) {
		return *released, nil
	}
	// The schedule and repairLoop both react to an unfit live version. Whichever comes first makes the rebuild.
	if cause, needed := r.rebuildCause(); needed && b.Cause != Manual {
		b.Cause = cause
	}
	if err := errors.Join(r.ctx.Err(), b.checkHold()); err != nil {
		return Outcome{}, err
	}
	r.building.Store(true)
	defer r.building.Store(false)

	var err error
	if run := func() { err = b.run(ctx) }; r.server.WantsLowPriority() {
		priority.Low(run)
	} else {
		run()
	}
	b.cleanUp(ctx)
	if err == nil {
		r.lastRelease.Store(new(b.outcome))
	} else if ctx.Err() == nil && !errors.Is(err, ErrHeld) {
		err = b.recordFailure(err)
	}
	return b.outcome, err
}

// build is the state of a running build.
type build struct {
	*Releaser
	Request

	config    config.Config // as it stood when the build's turn came
	began     time.Time
	cluster   index.ClusterSettings
	model     *embed.Spec
	plan      *store.Plan
	dir       string // the temporary folder
	indexed   bool   // the build came far enough to leave an index behind
	candidate *serve.Process
	pageList  *index.PageList // the candidate's
	outcome   Outcome
}

func (b *build) run(ctx context.Context) error {
	b.step("planning")
	if err := b.prepare(ctx); err != nil {
		return err
	}
	b.indexed = true
	draft := index.Manifest{ID: b.outcome.Version, Built: b.began.UTC(), Change: b.plan.Change, Engine: b.config.Index.Engine, Model: b.model}
	sent, err := b.index(ctx, draft)
	if err != nil {
		return err
	}
	if err := b.plan.Indexed(draft.ID); err != nil {
		return err
	}
	b.step("verifying")
	if err := b.load(ctx, sent); err != nil {
		return err
	}
	b.step("warming")
	if err := b.candidate.Warm(ctx); err != nil {
		return err
	}
	b.step("running the gates")
	verdicts, err := b.runGates(ctx, b.candidate)
	if err != nil {
		return err
	}
	if b.model != nil {
		problem, err := b.candidate.ModelProblem(ctx)
		if err != nil {
			return err
		}
		verdicts = append(verdicts, index.JudgeModel(b.model, b.liveModel(), problem))
	}
	if err := b.judge(verdicts...); err != nil {
		return err
	}
	b.step("sealing")
	if err := b.seal(); err != nil {
		return err
	}
	b.step("switching")
	if err := b.goLive(ctx); err != nil {
		return err
	}
	b.updateCluster(ctx, b.moveAlias)
	// The version is live. If these last steps fail, the next build makes up for them.
	b.step("pruning")
	unmarked := b.plan.Searchable(draft.ID)
	_, unpruned := b.prune(b.config.Index.Keep, b.folder.path(draft.ID))
	if err := errors.Join(unmarked, unpruned); err != nil {
		b.opts.Log.Warn("could not tidy up after a release", "version", draft.ID, "error", err)
	}
	return nil
}

// index has the version built, from the live one's segments as far as they serve. It returns how many pages the version should hold.
func (b *build) index(ctx context.Context, draft index.Manifest) (pages int, err error) {
	if draft.Program, err = child.ProgramChecksum(); err != nil {
		return 0, err
	}
	spec := buildSpec{Manifest: draft, Cluster: b.cluster}
	// If no version is fit, the live one's other segments still are.
	if fit, _ := b.roles(); b.current().Live != "" && !b.Full {
		spec.Previous = b.folder.path(cmp.Or(fit, b.current().Live))
	}
	first := true
	return runBuildProcess(ctx, b.dir, spec, b.plan, func(wanted int) {
		if all := b.plan.Pages - b.plan.Quarantined; first && wanted >= all {
			b.step("indexing %d pages", all)
		} else if first {
			b.step("indexing %d of %d pages", wanted, all)
		} else {
			b.step("indexing %d more, whose link texts have changed", wanted)
		}
		first = false
	})
}

func (b *build) step(format string, args ...any) {
	if b.Progress != nil {
		b.Progress(fmt.Sprintf(format, args...))
	}
}

func (b *build) checkHold() error {
	if b.current().Held && b.Cause != Manual && !b.Cause.isRebuild() {
		return ErrHeld
	}
	return nil
}

func (b *build) prepare(ctx context.Context) error {
	b.config, b.began = *b.settings.Load(), time.Now()
	used, err := b.folder.list()
	for _, event := range b.history() {
		used = append(used, event.Version)
	}
	b.outcome = Outcome{Version: idAfter(used, b.began), Cause: string(b.Cause), Note: b.Note}
	if err != nil {
		return err
	}
	b.model = b.ModelToBuild(b.Cause)
	if b.plan, err = b.opts.Store.Plan(); err != nil {
		return err
	}
	if err := b.folder.create(); err != nil {
		return err
	}
	space, err := b.diskGate(ctx)
	if err != nil {
		return err
	}
	if err := b.judge(space); err != nil {
		return err
	}
	if b.onCluster() {
		if b.cluster, err = clusterSettings(b.config, b.mark); err != nil {
			return err
		}
		if err := b.claimIndex(ctx); err != nil {
			return err
		}
	}
	b.dir = b.folder.path(atomicfile.TempPrefix + b.outcome.Version)
	return os.Mkdir(b.dir, 0o700)
}

func (b *build) load(ctx context.Context, sent int) (err error) {
	var m index.Manifest

	if b.candidate, err = b.server.Load(ctx, b.dir); err == nil {
		m = b.candidate.Manifest
		b.pageList, err = m.PageList(b.dir)
	}
	if err == nil {
		b.outcome.Pages = new(b.pageList.Pages())
	} else if !errors.Is(err, index.ErrDamaged) {
		return err
	}
	return b.judge(index.JudgeIntegrity(m, sent, err))
}

// judge adds verdicts to the outcome, and refuses the version unless they pass or may be overridden.
func (b *build) judge(verdicts ...journal.Verdict) error {
	b.outcome.Verdicts = append(b.outcome.Verdicts, verdicts...)
	if refusal := (&Refusal{b.outcome}); len(b.outcome.Failed()) > 0 && (!b.Force || !refusal.forcible()) {
		return refusal
	}
	return nil
}

func (b *build) finishOutcome(kind journal.ReleaseKind) {
	b.outcome.At, b.outcome.Kind = time.Now().UTC(), kind
	b.outcome.Seconds = time.Since(b.began).Round(time.Millisecond).Seconds()
}

// cleanUp stops the candidate's process and deletes its folder, unless it went live. It also drops the cluster's indexes that have no folder.
func (b *build) cleanUp(ctx context.Context) {
	if b.candidate != nil {
		b.candidate.Stop()
	}
	if err := os.RemoveAll(b.dir); err != nil {
		b.opts.Log.Warn("could not delete an unreleased version", "error", err)
	}
	if b.indexed {
		b.updateCluster(ctx, b.dropLeftovers)
	}
}

// recordFailure journals a build that was not released, keeps a notice of it, and returns the error to show.
func (b *build) recordFailure(cause error) error {
	notice := i18n.New("notice.build_failed", "version", b.outcome.Version)
	if refusal, ok := errors.AsType[*Refusal](cause); ok {
		b.finishOutcome(journal.Refused)
		notice = i18n.New("notice.build_refused", "version", b.outcome.Version, "gates", refusal.gates())
	} else {
		b.finishOutcome(journal.BuildFailed)
		b.outcome.Error = cause.Error()
		advice := "nothing was switched"
		if disk.IsFull(cause) {
			advice += "; free some disk space and build again"
		}
		cause = fmt.Errorf("build version %s: %w; %s", b.outcome.Version, cause, advice)
	}
	b.recordOrLog(b.outcome)

	b.switching.Lock()
	defer b.switching.Unlock()
	b.mu.Lock()
	b.active.FailureNotice = notice
	b.mu.Unlock()
	if err := b.folder.writeActive(b.current()); err != nil {
		b.opts.Log.Warn("could not keep the notice of a build that was not released", "error", err)
	}
	return cause
}
