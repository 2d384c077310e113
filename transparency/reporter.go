package transparency

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"freshet/internal/journal"
	"freshet/internal/notify"
	"freshet/internal/timeutil"
)

// Options are what a Reporter works from.
type Options struct {
	// Dir is the data folder, in which the Reporter owns reports/ and watchers.json.
	Dir     string
	Journal *journal.Journal
	Zone    *time.Location
	// Freeze gives the first time after t at which finished months are frozen.
	Freeze func(t time.Time) time.Time
	// KeepJournals is the least age of a frozen month whose journals are pruned. Zero keeps them all.
	KeepJournals time.Duration
	// Feeds may be nil if no feed is followed.
	Feeds Feeds
	// CountsUnanswered is passed on in the Record.
	CountsUnanswered bool
	// Sight, if set, returns that of a context's visitor. ShowTotals gives the figures of hidden pages to everyone.
	Sight      func(context.Context) Sight
	ShowTotals bool
	// MaxSilence is how long a replica goes on answering without being heard.
	MaxSilence time.Duration
}

// Feeds knows the followed feeds whose addresses may hold a token.
type Feeds interface {
	PrivateFeed(url string) bool
	// RedactNote cuts such addresses in a text to their origins.
	RedactNote(text string) string
}

// Reporter makes, keeps and serves the reports of one data folder. It is safe for concurrent use.
type Reporter struct {
	opts     Options
	archive  archive
	queries  queryCounter
	replicas replicaLedger
	// publishing guards the archive, and receiving guards the checks and the tokens.
	publishing, receiving sync.Mutex
	// unsummarized counts the lines written since the summaries were last brought up to date.
	unsummarized atomic.Int64
	summariesDue notify.Signal
}

// New returns a Reporter, which does nothing until it is asked. Call it before anything may be writing to the journal.
func New(o Options) *Reporter {
	r := &Reporter{opts: o, archive: newArchive(o.Dir), queries: queryCounter{journal: o.Journal, zone: o.Zone}, summariesDue: notify.New()}
	r.replicas = replicaLedger{journal: o.Journal, zone: o.Zone, silence: o.MaxSilence}
	o.Journal.Observe(r.countLine)
	return r
}

// ThisMonth is the month that is running.
func (r *Reporter) ThisMonth() Month { return monthOf(time.Now(), r.opts.Zone) }

// Report returns one revision of a frozen month. Revision 0 is the latest, or else the month as the journal has it now.
func (r *Reporter) Report(ctx context.Context, name Name) (Report, error) {
	report, err := r.archive.load(name)
	if errors.Is(err, ErrNotFrozen) && name.Revision == 0 {
		return r.compute(ctx, name.Month, r.opts.Zone, journal.Careful)
	}
	return report, err
}

// RemovalLog returns the public list of all removals so far.
func (r *Reporter) RemovalLog(ctx context.Context) (RemovalLog, error) {
	return r.removalLog(ctx, Sight{}, journal.Careful)
}

func (r *Reporter) removalLog(ctx context.Context, sight Sight, care journal.Care) (RemovalLog, error) {
	record, err := readRemovalLog(ctx, r.opts.Journal, r.opts.Zone, r.opts.Feeds, sight, care)
	record.CountsUnanswered = r.opts.CountsUnanswered
	return record, err
}

// CountQuery adds a visitor's search to the hour's total.
func (r *Reporter) CountQuery() { r.queries.count() }

// StartCounting journals the total of CountQuery by the hour, until stop is called.
func (r *Reporter) StartCounting() (stop func()) {
	logFailure(r.queries.start())
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for sleepUntil(ctx, nextHour(time.Now(), r.opts.Zone)) {
			logFailure(r.queries.tick())
		}
	})
	return func() {
		cancel()
		running.Wait()
		logFailure(r.queries.stop())
	}
}

// Run publishes now, which makes up for a freeze that was missed, then at each freeze and each hour, until ctx ends.
func (r *Reporter) Run(ctx context.Context) {
	for {
		started := time.Now()
		if err := r.Publish(ctx); ctx.Err() == nil {
			logFailure(err)
		}
		next := started.Add(time.Hour)
		for _, month := range []Month{monthOf(started, r.opts.Zone).previous(), monthOf(started, r.opts.Zone)} {
			if due := r.freezeTime(month); due.After(started) && due.Before(next) {
				next = due
			}
		}
		if !sleepUntil(ctx, next) {
			return
		}
	}
}

// sleepUntil looks at the clock every minute, since a timer stands still while the machine is suspended.
func sleepUntil(ctx context.Context, t time.Time) bool {
	for t = t.Round(0); ctx.Err() == nil && time.Now().Before(t); {
		_ = timeutil.Sleep(ctx, min(time.Until(t), time.Minute))
	}
	return ctx.Err() == nil
}

func logFailure(err error) {
	if err != nil {
		slog.Error("a task of the transparency report failed", "error", err)
	}
}
