package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"freshet/internal/config"
	"freshet/internal/disk"
	"freshet/internal/diskbudget"
	"freshet/internal/textfmt"
	"freshet/internal/timeutil"
)

const (
	houseEvery = 10 * time.Second
	// compactRest is the wait after a compaction that nobody asked for has failed.
	compactRest = time.Hour
	// shrinkRest spaces the passes over the journal's files while room is short.
	shrinkRest = 10 * time.Minute
	// removalMemory is how long the record of a removed page is kept, for inspection to explain its absence.
	removalMemory = 90 * 24 * time.Hour
)

// Compact gives the free pages of the store back to the disk, while everything goes on.
var Compact = operation("compact", (*Daemon).compact)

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

type housekeeping struct {
	gauge   *diskbudget.Gauge
	reserve *disk.Reserve
	// mu is held while room is being made.
	mu     sync.Mutex
	failed time.Time
	// shrunk is when the journal was last made smaller.
	shrunk time.Time
}

func (d *Daemon) openHousekeeping() error {
	d.house.gauge = &diskbudget.Gauge{Dir: d.dir, Store: d.store, Settings: d.config.Disk, Remote: d.config.Index.Engine == config.OpenSearch}
	d.crawler.HoldNewPagesWhile(func() bool { return d.diskTrouble() != "" })
	d.house.reserve = disk.NewReserve(d.dir)
	d.keepReserve()
	return nil
}

func (d *Daemon) keepReserve() {
	usage, err := d.house.gauge.StoreUsage()
	if err == nil {
		err = d.house.reserve.Keep(usage.Reserve())
	}
	if err != nil {
		slog.Warn("could not keep room for removals on a full disk", "error", err)
	}
}

// diskTrouble says why no new pages are taken, or is empty.
func (d *Daemon) diskTrouble() string { return d.house.gauge.Trouble() }

func (d *Daemon) diskUsage() (diskbudget.Usage, error) { return d.house.gauge.Usage() }

// keepHouse makes room when it is needed, and has the crawl go on as soon as there is some again.
func (d *Daemon) keepHouse(ctx context.Context) {
	ticks := time.Tick(houseEvery)
	for stopped := false; ; {
		d.makeRoom(ctx)
		d.keepReserve()
		was := stopped
		if stopped = d.diskTrouble() != ""; was && !stopped {
			d.service.crawlNow.Notify()
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

// makeRoom gives back the store's free pages and, near a limit, spare versions and what the journal can spare.
func (d *Daemon) makeRoom(ctx context.Context) {
	h := &d.house
	h.mu.Lock()
	defer h.mu.Unlock()
	usage, err := d.diskUsage()
	if err != nil || d.releaser.State().Building { // a build has counted on the room that it found
		return
	}
	if usage.Tight() {
		d.shedVersions()
		d.shrinkJournal(ctx)
	}
	if !usage.Wasteful() || time.Since(h.failed) < compactRest {
		return
	}
	if done, err := d.compact(ctx, None{}, func(string) {}); err == nil {
		slog.Info("compacted the store", "bytes_before", done.Before, "bytes_after", done.After)
	} else if ctx.Err() == nil {
		h.failed = time.Now()
		slog.Warn("could not compact the store", "error", err)
	}
}

func (d *Daemon) shedVersions() {
	deleted, err := d.releaser.Shed()
	if deleted > 0 {
		d.house.gauge.Forget()
		slog.Info("deleted spare versions to save disk", "versions", deleted)
	}
	if err != nil {
		slog.Debug("could not delete the spare versions", "error", err) // this repeats, and the next build reports it
	}
}

// shrinkJournal compresses the journal's finished days, and deletes the oldest if it is still too large for the budget.
func (d *Daemon) shrinkJournal(ctx context.Context) {
	if time.Since(d.house.shrunk) < shrinkRest {
		return
	}
	d.house.shrunk = time.Now()
	err := d.reporter.ShrinkJournal(ctx, func() (frozen, open int64) {
		d.house.gauge.Forget()
		usage, _ := d.diskUsage() // what cannot be measured is no excess
		return usage.ExcessJournal()
	})
	if err != nil && ctx.Err() == nil {
		slog.Warn("could not make the journal smaller", "error", err)
	}
}

// forgetRemoved deletes the records of pages that were removed long ago, unless a kept version or a relayed feed still has them.
func (d *Daemon) forgetRemoved() error {
	before, err := d.releaser.OldestBuilt()
	if err != nil {
		return err
	}
	relayed, err := d.hub.RelayedURLs()
	if err != nil {
		return err
	}
	return d.crawler.ForgetRemoved(timeutil.Earlier(before, time.Now().Add(-removalMemory)), relayed)
}

func (d *Daemon) compact(ctx context.Context, _ None, progress Progress) (Compaction, error) {
	before, err := d.store.Space()
	if err == nil {
		err = d.store.Compact(ctx, func(bytes int64) {
			progress(fmt.Sprintf("compacting: %s of about %s", textfmt.Bytes(bytes), textfmt.Bytes(before.Used())))
		})
	}
	if err != nil {
		return Compaction{}, err
	}
	after, err := d.store.Space()
	return Compaction{before.Size, after.Size}, err
}
