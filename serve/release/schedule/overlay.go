package schedule

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"freshet/internal/store"
	"freshet/internal/timeutil"
	"freshet/serve/release"
)

// overlay is the stored state of the early builds that empty a full overlay.
type overlay struct {
	// Tried is when the last such build began, whatever became of it.
	Tried time.Time `json:"tried"`
}

// due says whether to build now. However fast the overlay fills, that is at most hourly.
func (o overlay) due(now time.Time, full bool) bool {
	return full && now.Sub(o.Tried).Abs() >= time.Hour
}

// watchOverlay makes the early builds that empty a full overlay, until ctx ends.
func (s *Scheduler) watchOverlay(ctx context.Context, progress func(string)) {
	for failing := false; timeutil.Sleep(ctx, time.Second) == nil; {
		err := s.buildIfOverlayFull(ctx, progress)
		if err != nil && !failing && ctx.Err() == nil && !errors.Is(err, release.ErrHeld) {
			slog.Error("the fast path is full, and no new version could be made: " + err.Error())
		}
		failing = err != nil
	}
}

func (s *Scheduler) buildIfOverlayFull(ctx context.Context, progress func(string)) error {
	state, err := overlayStates.Load(s.opts.Store, "overlay")
	if err != nil {
		return err
	}
	full, err := s.OverlayFull()
	if err != nil || !state.due(time.Now(), full) || s.opts.Releaser.State().Building {
		return err
	}
	state.Tried = time.Now() // saved before the build, so that no crash can repeat it within the hour
	if err := s.opts.Store.Update(func(tx *store.Tx) error { return overlayStates.Put(tx, "overlay", state) }); err != nil {
		return err
	}
	_, err = s.build(ctx, release.Request{Cause: release.Overlay}, progress)
	return err
}

// OverlayFull reports whether the fast path takes no more pages until a build.
func (s *Scheduler) OverlayFull() (full bool, err error) {
	err = s.opts.Store.View(func(tx *store.Tx) (err error) {
		full, err = tx.OverlayFull()
		return err
	})
	return full, err
}
