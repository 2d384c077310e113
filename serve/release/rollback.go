package release

import (
	"context"
	"errors"
	"fmt"
	"time"

	"freshet/index"
	"freshet/internal/journal"
)

// maxStandbyStart bounds the wait for a standby that is only just being started.
const maxStandbyStart = 2 * time.Minute

// Rollback makes the standby live and the live version the standby, and holds releases until the next manual one.
func (r *Releaser) Rollback(ctx context.Context) (Outcome, error) {
	outcome, err := r.swap(ctx)
	if err == nil {
		r.updateCluster(ctx, r.moveAlias)
	}
	return outcome, err
}

func (r *Releaser) swap(ctx context.Context) (Outcome, error) {
	r.switching.Lock()
	defer r.switching.Unlock()
	old := r.current()
	if old.Standby == "" {
		return Outcome{}, errors.New("there is no standby to roll back to; a version becomes the standby when the next one is released")
	}
	err := r.checkFit(old.Standby)
	if err == nil && r.serving.Load() {
		starting, cancel := context.WithTimeout(ctx, maxStandbyStart)
		defer cancel()
		if err = r.server.Await(starting, old.Standby); errors.Is(err, context.DeadlineExceeded) {
			err = errors.New("its search process does not come up")
		}
	} else if err == nil {
		err = r.folder.checkOnCluster(ctx, *r.settings.Load(), old, old.Standby)
	}
	if errors.Is(err, index.ErrOutdated) {
		return Outcome{}, fmt.Errorf("cannot roll back to version %s: an earlier Freshet built it, and this one cannot search its index", old.Standby)
	} else if err != nil {
		return Outcome{}, withAdvice("cannot roll back to version "+old.Standby, err)
	}
	if err := r.setActive(activeVersions{Live: old.Standby, Standby: old.Live, Held: true, Ahead: old.Ahead}, nil); err != nil {
		return Outcome{}, fmt.Errorf("roll back to version %s: %w", old.Standby, err)
	}
	outcome := Outcome{At: time.Now().UTC(), Kind: journal.RolledBack, Version: old.Standby, Previous: old.Live}
	r.recordOrLog(outcome)
	return outcome, nil
}
