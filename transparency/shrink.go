package transparency

import (
	"context"
	"log/slog"
	"time"
)

// dayCloseDelay is how long after its end a day's files may still be written to and followed.
const dayCloseDelay = 2 * time.Hour

// ShrinkJournal is for a data folder that is short of room. It compresses every finished day. Then it deletes the
// oldest days: of frozen months, whose reports stand, and as a last resort of months that have no report yet.
// excess is called before each of these two steps, and says how many bytes that step must free.
func (r *Reporter) ShrinkJournal(ctx context.Context, excess func() (frozen, open int64)) error {
	r.publishing.Lock()
	defer r.publishing.Unlock()
	finished := time.Now().Add(-dayCloseDelay)
	if err := r.opts.Journal.CompressAndPrune(ctx, finished, time.Time{}); err != nil {
		return err // do not delete days that compression might have made room for
	}
	frozenEnd, err := r.frozenUntil()
	if err != nil {
		return err
	}
	bytes, _ := excess()
	if err := r.pruneOldest(bytes, frozenEnd); err != nil {
		return err // days without a report must not go in place of those that have one
	}
	_, bytes = excess()
	return r.pruneOldest(bytes, finished.AddDate(0, 0, -1))
}

func (r *Reporter) pruneOldest(bytes int64, by time.Time) error {
	lastDay, err := r.opts.Journal.PruneOldest(bytes, by)
	if lastDay != "" {
		slog.Warn("deleted the oldest journals of requests and pages to keep to disk.budget", "through", lastDay)
	}
	return err
}

// frozenUntil returns the end of the months that are frozen without a gap.
func (r *Reporter) frozenUntil() (end time.Time, err error) {
	frozen, err := r.archive.latest()
	if err != nil {
		return end, err
	}
	months, err := r.months()
	for _, month := range months {
		if frozen[month] == 0 {
			break
		}
		end = month.end(r.opts.Zone)
	}
	return end, err
}
