package transparency

import (
	"context"
	"errors"
	"time"

	"freshet/internal/journal"
)

// The streams that have a line for each page or request are read through summaries, which are kept up to date as the lines are
// written. So a visitor waits for a few thousand lines at most.

// summarizeEvery is after how many lines the summaries are brought up to date. So many are read in about 30 ms.
const summarizeEvery = 10_000

func (r *Reporter) countLine(journal.Event) {
	if r.unsummarized.Add(1) == summarizeEvery {
		r.summariesDue.Notify()
	}
}

// KeepSummaries brings the summaries up to date at once, as the journal grows, and each hour, until ctx ends.
// The hourly pass also looks for changes in the parts of files that are summarised.
func (r *Reporter) KeepSummaries(ctx context.Context) {
	hourly := time.Tick(time.Hour)
	for care := journal.Quick; ; {
		if err := r.summarize(ctx, care); ctx.Err() == nil {
			logFailure(err)
		}
		select {
		case <-r.summariesDue:
			care = journal.Quick
		case <-hourly:
			care = journal.Careful
		case <-ctx.Done():
			return
		}
	}
}

// SummarizeWritten is for a command that ends. If it has written many lines, the next daemon's first visitor need not wait for them.
func (r *Reporter) SummarizeWritten(ctx context.Context) error {
	if r.unsummarized.Load() < summarizeEvery {
		return nil
	}
	return r.summarize(ctx, journal.Quick)
}

// summarize computes what a visitor may ask for, which saves the summaries on its way.
func (r *Reporter) summarize(ctx context.Context, care journal.Care) error {
	r.unsummarized.Store(0)
	months, err := r.months()
	if err != nil {
		return err
	}
	frozen, err := r.archive.latest()
	for _, month := range months[max(0, len(months)-2):] { // any earlier one is frozen, or about to be
		if frozen[month] == 0 {
			_, failure := r.compute(ctx, month, r.opts.Zone, care)
			err = errors.Join(err, failure)
		}
	}
	_, failure := r.removalLog(ctx, Sight{}, care)
	return errors.Join(err, failure)
}
