// Package embedding computes the vectors of the stored pages in the background, and has a version built when the model changes.
package embedding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"freshet/index/embed"
	"freshet/internal/datadir"
	"freshet/internal/store"
	"freshet/serve/release"
)

const (
	lookEvery = 3 * time.Second
	// After a failure the next try waits, twice as long each time.
	firstRetry, lastRetry = 5 * time.Second, 5 * time.Minute
)

// ErrNoModel is the answer to Embed while search by meaning is off.
var ErrNoModel = errors.New("no model is chosen; `freshet model get` downloads one and turns search by meaning on")

// Options are what a Keeper needs.
type Options struct {
	// Dir is the data folder.
	Dir      string
	Store    *store.Store
	Releaser *release.Releaser
	// Build releases a version that names the chosen model.
	Build   func(ctx context.Context, progress func(string)) (release.Outcome, error)
	DiskLow func() bool
	// Workers is nil without a cluster.
	Workers *Workers
}

// Keeper is safe for concurrent use.
type Keeper struct {
	opts Options
	// turn holds a token while vectors are written, and guards covered and tidied.
	turn chan struct{}
	// covered says, for each model, up to where the pages have their vectors.
	covered map[string]coverage
	// tidied is the live version for which the unwanted vectors were last deleted.
	tidied string

	building sync.Mutex // keeps a command and the background from both building for one change

	// nearest is as in Status.
	nearest atomic.Pointer[string]

	running  atomic.Bool
	mu       sync.Mutex
	progress map[string]Progress // by the model's ID
}

// mark is a revision of the store under a live version. Each build may cut the pages anew, as it learns their sites' templates.
type mark struct {
	live     string
	revision uint64
}

// coverage is what the latest pass over a model's vectors left behind.
type coverage struct {
	// If done, the pages up to the mark have their vectors, for as long as the file is as it was.
	mark
	done bool
	file fs.FileInfo
}

// New returns a Keeper that has started nothing.
func New(opts Options) *Keeper {
	return &Keeper{opts: opts, turn: make(chan struct{}, 1), covered: map[string]coverage{}, progress: map[string]Progress{}}
}

// Run keeps the vectors up to date, until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	k.running.Store(true)
	var mirroring sync.WaitGroup
	defer mirroring.Wait()
	mirroring.Go(func() { k.mirror(ctx) })
	var retry time.Duration
	off := false // there is no model, and nothing is left of one
	for wait := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if chosen, err := k.opts.Releaser.ChosenModel(); off && chosen == nil && err == nil {
			wait = lookEvery
			continue
		}
		k.buildIfDue(ctx)
		done, rest, err := k.step(ctx, func(string) {})
		files, _ := os.ReadDir(filepath.Join(k.opts.Dir, datadir.Vectors))
		off = len(files) == 0 && k.opts.Releaser.LiveVersion().Model == nil
		switch {
		case ctx.Err() != nil:
		case err != nil:
			if retry == 0 {
				slog.Warn("pages get no vectors, and are found by their words alone", "error", err)
			}
			retry = min(max(2*retry, firstRetry), lastRetry)
			wait = retry
		case done:
			retry, wait = 0, max(lookEvery, rest)
		default:
			retry, wait = 0, 0
		}
	}
}

// Embedded tells what Embed did.
type Embedded struct {
	Progress
	// Version is the one that was released to turn search by meaning on, if any.
	Version string `json:"version,omitempty"`
	// Live says that the live version names the model.
	Live bool `json:"live"`
}

// Embed returns once no page lacks a vector. If the live version has no model, it releases one that has.
func (k *Keeper) Embed(ctx context.Context, progress func(string)) (e Embedded, err error) {
	defer progress("")
	chosen, err := k.opts.Releaser.ChosenModel()
	if chosen == nil {
		return e, cmp.Or(err, ErrNoModel)
	}
	// The build comes first, since it decides what is a site's template and need not be embedded.
	if revision, _ := k.opts.Store.RealRevision(); revision > 0 && k.opts.Releaser.LiveVersion().Model == nil {
		built, err := k.build(ctx, chosen, progress)
		if err != nil && !errors.Is(err, release.ErrHeld) {
			return e, err
		}
		e.Version = built
	}
	for done := false; !done; {
		if done, _, err = k.step(ctx, progress); err != nil {
			return e, err
		}
	}
	e.Progress, e.Live = k.progressOf(chosen), idOf(k.opts.Releaser.LiveVersion().Model) == chosen.ID
	return e, nil
}

// step works for a while on each model in use: the live version's, and then the chosen one. It reports whether both are done,
// and how long to rest so that looking for work takes a small part of the time.
func (k *Keeper) step(ctx context.Context, progress func(string)) (done bool, rest time.Duration, err error) {
	if err := k.awaitTurn(ctx, progress); err != nil {
		return false, 0, err
	}
	defer func() { <-k.turn }()
	live := k.opts.Releaser.LiveVersion()
	chosen, err := k.opts.Releaser.ChosenModel()
	models := []*embed.Spec{live.Model}
	if idOf(chosen) != idOf(live.Model) {
		models = append(models, chosen)
	}
	if k.running.Load() {
		k.opts.Workers.keepOnly(ctx, models)
	}
	done = true
	for _, model := range models {
		if model == nil {
			continue
		}
		p := &pass{Keeper: k, model: k.opts.Releaser.Model(model), live: live, report: progress}
		failure := p.run(ctx)
		if failure != nil && ctx.Err() == nil {
			k.update(model, func(p *Progress) { p.Problem = failure.Error() })
		}
		if model.ID == idOf(chosen) { // a model that is on its way out must not hold up the next
			done, err = p.done, errors.Join(err, failure)
		}
		rest += restFactor * p.looked
	}
	if done && err == nil && k.tidied != live.ID {
		k.tidied, err = live.ID, k.tidy(chosen)
	}
	return done, rest, err
}

// awaitTurn reports the progress of whoever has the turn meanwhile.
func (k *Keeper) awaitTurn(ctx context.Context, progress func(string)) error {
	for {
		select {
		case k.turn <- struct{}{}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second):
			if chosen, _ := k.opts.Releaser.ChosenModel(); chosen != nil {
				progress(k.progressOf(chosen).String())
			}
		}
	}
}

// tried holds the change for which a build was last started. One that the gates refuse, or that
// the operator rolls back, is not built again until the next build that is due anyway.
var tried = store.NewTable[string]("embedding")

// change names the step from a version to a model, or to none.
func change(from release.Stored, to *embed.Spec) string { return from.ID + " " + idOf(to) }

func (k *Keeper) buildIfDue(ctx context.Context) {
	live, model := k.opts.Releaser.LiveVersion(), k.opts.Releaser.ModelToBuild(release.NewModel)
	if live.ID == "" || idOf(model) == idOf(live.Model) {
		return
	}
	if last, err := tried.Load(k.opts.Store, "tried"); err == nil && last != change(live, model) {
		if _, err := k.build(ctx, model, func(string) {}); err != nil && ctx.Err() == nil && !errors.Is(err, release.ErrHeld) {
			slog.Error("no version with the new model: " + err.Error())
		}
	}
}

// build releases a version that names a model, unless the live one does. It returns the new version, if any.
func (k *Keeper) build(ctx context.Context, model *embed.Spec, progress func(string)) (version string, err error) {
	k.building.Lock()
	defer k.building.Unlock()
	live := k.opts.Releaser.LiveVersion()
	if live.ID != "" && idOf(live.Model) == idOf(model) {
		return "", nil
	}
	outcome, err := k.opts.Build(ctx, progress)
	if err == nil {
		version = outcome.Version
	}
	if ctx.Err() != nil {
		return version, err
	}
	if unsaved := k.opts.Store.Update(func(tx *store.Tx) error { return tried.Put(tx, "tried", change(live, model)) }); unsaved != nil {
		err = errors.Join(err, fmt.Errorf("note the build: %w", unsaved))
	}
	return version, err
}

func idOf(model *embed.Spec) string {
	if model == nil {
		return ""
	}
	return model.ID
}
