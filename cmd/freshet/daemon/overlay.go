package daemon

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"freshet/cmd/freshet/internal/schedule"
	"freshet/internal/store"
	"freshet/serve/release"
)

var overlayRecords = store.NewTable[schedule.Overlay]("schedule.overlay")

func (d *Daemon) overlayFull() (full bool, err error) {
	err = d.store.View(func(tx *store.Tx) (err error) {
		full, err = tx.OverlayFull()
		return err
	})
	return full, err
}

// buildWhenFull makes the early builds that empty a full overlay, until ctx ends.
func (d *Daemon) buildWhenFull(ctx context.Context) {
	poll := time.NewTicker(time.Second)
	defer poll.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-poll.C:
		}
		err := d.relieveOverlay(ctx)
		if err != nil && !failing && ctx.Err() == nil && !errors.Is(err, release.ErrHeld) {
			slog.Error("the fast path is full, and no new version could be made: " + err.Error())
		}
		failing = err != nil
	}
}

func (d *Daemon) relieveOverlay(ctx context.Context) error {
	record, err := overlayRecords.Load(d.store, "overlay")
	full, failed := d.overlayFull()
	if err := errors.Join(err, failed); err != nil || !record.Due(time.Now(), full) || d.releaser.State().Building {
		return err
	}
	record.Tried = time.Now() // saved before the build, so that no crash can repeat it within the hour
	if err := d.store.Update(func(tx *store.Tx) error { return overlayRecords.Put(tx, "overlay", record) }); err != nil {
		return err
	}
	_, err = d.build(ctx, release.Request{Cause: release.Overlay}, d.service.progress)
	return err
}
