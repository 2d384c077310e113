package diskbudget

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"freshet/internal/config"
	"freshet/internal/disk"
	"freshet/internal/i18n"
	"freshet/internal/store"
	"freshet/internal/textfmt"
)

const (
	checkEvery = 10 * time.Second
	// compactRetry is the wait after an automatic compaction has failed.
	compactRetry = time.Hour
	// shrinkEvery spaces the passes over the journal's files while space is short.
	shrinkEvery = 10 * time.Minute
)

// Options are what a Keeper needs.
type Options struct {
	Dir    string
	Store  *store.Store
	Config config.Config
	// Building reports whether a build is under way.
	Building func() bool
	// DeleteSpareVersions keeps only the live version and the standby.
	DeleteSpareVersions func() (deleted int, err error)
	// ShrinkJournal compresses the journal, then deletes as many bytes of its oldest days as excess asks for.
	ShrinkJournal func(ctx context.Context, excess func() (frozen, open int64)) error
}

// Keeper keeps the data folder within its budget, and holds the reserve. It is safe for concurrent use.
type Keeper struct {
	Reserve *disk.Reserve

	opts  Options
	gauge *gauge

	// mu is held while space is being freed.
	mu            sync.Mutex
	compactFailed time.Time
	journalShrunk time.Time
}

// New returns a Keeper, and fills the reserve.
func New(opts Options) *Keeper {
	k := &Keeper{
		Reserve: disk.NewReserve(opts.Dir), opts: opts,
		gauge: &gauge{dir: opts.Dir, store: opts.Store, settings: opts.Config.Disk, remote: opts.Config.Index.Engine == config.OpenSearch},
	}
	k.fillReserve()
	return k
}

// Usage is cheap enough to ask often.
func (k *Keeper) Usage() (Usage, error) { return k.gauge.usage() }

// Problem says why no new page may be taken, or is empty. Its words stay the same while the problem lasts.
func (k *Keeper) Problem() string { return k.Notice().String() }

// Notice is the Problem for visitors.
func (k *Keeper) Notice() i18n.Message { return k.gauge.problem() }

// Full reports whether there is a Problem.
func (k *Keeper) Full() bool { return !k.Notice().IsZero() }

// Run frees space when it is needed, until ctx ends. It calls recovered when the folder stops being full.
func (k *Keeper) Run(ctx context.Context, recovered func()) {
	ticks := time.Tick(checkEvery)
	for full := false; ; {
		k.FreeSpace(ctx)
		k.fillReserve()
		wasFull := full
		if full = k.Full(); wasFull && !full {
			recovered()
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

func (k *Keeper) fillReserve() {
	usage, err := k.gauge.storeUsage()
	if err == nil {
		err = k.Reserve.Keep(usage.reserve())
	}
	if err != nil {
		slog.Warn("could not keep room for removals on a full disk", "error", err)
	}
}

// FreeSpace compacts the store if that pays. Near a limit it also deletes spare versions and shrinks the journal.
func (k *Keeper) FreeSpace(ctx context.Context) {
	k.mu.Lock()
	defer k.mu.Unlock()
	usage, err := k.Usage()
	if err != nil || k.opts.Building() { // a compaction would take the space that the build has counted on
		return
	}
	if usage.tight() {
		k.deleteSpareVersions()
		k.shrinkJournal(ctx)
	}
	if !usage.wasteful() || time.Since(k.compactFailed) < compactRetry {
		return
	}
	if done, err := k.Compact(ctx, func(string) {}); err == nil {
		slog.Info("compacted the store", "bytes_before", done.Before, "bytes_after", done.After)
	} else if ctx.Err() == nil {
		k.compactFailed = time.Now()
		slog.Warn("could not compact the store", "error", err)
	}
}

func (k *Keeper) deleteSpareVersions() {
	deleted, err := k.opts.DeleteSpareVersions()
	if deleted > 0 {
		k.gauge.invalidate()
		slog.Info("deleted spare versions to save disk", "versions", deleted)
	}
	if err != nil {
		slog.Debug("could not delete the spare versions", "error", err) // this repeats, and the next build reports it
	}
}

func (k *Keeper) shrinkJournal(ctx context.Context) {
	if time.Since(k.journalShrunk) < shrinkEvery {
		return
	}
	k.journalShrunk = time.Now()
	err := k.opts.ShrinkJournal(ctx, func() (frozen, open int64) {
		k.gauge.invalidate()
		usage, _ := k.Usage() // if it cannot be measured, nothing is deleted
		return usage.excessJournal()
	})
	if err != nil && ctx.Err() == nil {
		slog.Warn("could not make the journal smaller", "error", err)
	}
}

// Compaction is the size of the store in bytes, before and after.
type Compaction struct {
	Before int64 `json:"before"`
	After  int64 `json:"after"`
}

func (c Compaction) String() string {
	if c.After >= c.Before {
		return fmt.Sprintf("The store takes %s, and had no room to give back", textfmt.Bytes(c.After))
	}
	return fmt.Sprintf("Compacted the store from %s to %s, which gives back %s", textfmt.Bytes(c.Before), textfmt.Bytes(c.After), textfmt.Bytes(c.Before-c.After))
}

// Compact gives the store's free pages back to the disk, while the store stays in use.
func (k *Keeper) Compact(ctx context.Context, progress func(string)) (Compaction, error) {
	before, err := k.opts.Store.Space()
	if err != nil {
		return Compaction{}, err
	}
	err = k.opts.Store.Compact(ctx, func(bytes int64) {
		progress(fmt.Sprintf("compacting: %s of about %s", textfmt.Bytes(bytes), textfmt.Bytes(before.Used())))
	})
	if err != nil {
		return Compaction{}, err
	}
	after, err := k.opts.Store.Space()
	return Compaction{before.Size, after.Size}, err
}
