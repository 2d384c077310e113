package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"freshet/cmd/freshet/internal/room"
	"freshet/internal/config"
	"freshet/internal/words"
)

const (
	houseEvery = 10 * time.Second
	// compactRest is the wait after a compaction that nobody asked for has failed.
	compactRest = time.Hour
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
		return fmt.Sprintf("The store takes %s, and had no room to give back", words.Bytes(c.After))
	}
	return fmt.Sprintf("Compacted the store from %s to %s, which gives back %s", words.Bytes(c.Before), words.Bytes(c.After), words.Bytes(c.Before-c.After))
}

type housekeeping struct {
	gauge *room.Gauge
	// mu is held while room is being made.
	mu     sync.Mutex
	failed time.Time
}

func (d *Daemon) openHousekeeping() error {
	d.house.gauge = &room.Gauge{Dir: d.dir, Store: d.store, Settings: d.config.Disk, Remote: d.config.Index.Engine == config.OpenSearch}
	d.crawler.HoldNewPagesWhile(func() bool { return d.diskTrouble() != "" })
	return nil
}

// diskTrouble says why no new pages are taken, or is empty.
func (d *Daemon) diskTrouble() string { return d.house.gauge.Trouble() }

func (d *Daemon) diskUsage() (room.Usage, error) { return d.house.gauge.Usage() }

// keepHouse makes room when it is needed, and has the crawl go on as soon as there is some again.
func (d *Daemon) keepHouse(ctx context.Context) {
	ticks := time.Tick(houseEvery)
	for stopped := false; ; {
		d.makeRoom(ctx)
		was := stopped
		if stopped = d.diskTrouble() != ""; was && !stopped {
			d.service.crawlNow.Ring()
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

// makeRoom gives back what can be had without loss: spare versions near a limit, and the store's free pages.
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

func (d *Daemon) compact(ctx context.Context, _ None, progress Progress) (Compaction, error) {
	before, err := d.store.Space()
	if err == nil {
		err = d.store.Compact(ctx, func(bytes int64) {
			progress(fmt.Sprintf("compacting: %s of about %s", words.Bytes(bytes), words.Bytes(before.Used())))
		})
	}
	if err != nil {
		return Compaction{}, err
	}
	after, err := d.store.Space()
	return Compaction{before.Size, after.Size}, err
}
