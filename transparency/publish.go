package transparency

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/timeutil"
)

// Publish freezes the months whose time has come and revises those for which results came late.
// Then it compresses and prunes the journals of the frozen months.
func (r *Reporter) Publish(ctx context.Context) error {
	r.publishing.Lock()
	defer r.publishing.Unlock()
	frozen, err := r.archive.latest()
	if err != nil {
		return err
	}
	months, err := r.months()
	if err != nil {
		return err
	}
	if err := errors.Join(r.queries.tick(), r.replicas.tick()); err != nil {
		return err
	}
	var frozenEnd time.Time // the end of the frozen months, as far as they follow each other without a fault
	for _, month := range months {
		var failure error
		if frozen[month] > 0 {
			failure = r.addLateResults(ctx, month)
		} else if time.Now().Before(r.freezeTime(month)) {
			break
		} else {
			_, failure = r.freeze(ctx, Name{month, 1}, r.opts.Zone, "")
		}
		if err = errors.Join(err, failure); err == nil {
			frozenEnd = month.end(r.opts.Zone)
		}
	}
	return errors.Join(err, r.opts.Journal.CompressAndPrune(ctx, frozenEnd, r.pruneTime(frozenEnd)))
}

// months lists the months from the journal's beginning to the current one.
func (r *Reporter) months() ([]Month, error) {
	b, err := r.opts.Journal.Beginning()
	if err != nil {
		return nil, err
	}
	var months []Month
	for month := min(monthOf(b.Began, r.opts.Zone), r.ThisMonth()); month <= r.ThisMonth(); month = month.next() {
		months = append(months, month)
	}
	return months, nil
}

func (r *Reporter) freezeTime(month Month) time.Time {
	end := month.end(r.opts.Zone)
	return timeutil.Later(end, r.opts.Freeze(end.Add(-time.Second)))
}

// pruneTime is always the start of a month, so that a month can be verified whole or not at all.
func (r *Reporter) pruneTime(frozenEnd time.Time) time.Time {
	if r.opts.KeepJournals == 0 {
		return time.Time{}
	}
	old := monthOf(time.Now().Add(-r.opts.KeepJournals), r.opts.Zone).start(r.opts.Zone)
	return timeutil.Earlier(old, frozenEnd)
}

func (r *Reporter) freeze(ctx context.Context, name Name, zone *time.Location, correction string) (Report, error) {
	report, err := r.compute(ctx, name.Month, zone, journal.Afresh)
	if err != nil {
		return Report{}, err
	}
	report.Revision, report.Correction = name.Revision, correction
	return report, r.save(report)
}

func (r *Reporter) save(report Report) error {
	if err := r.archive.save(report); err != nil {
		return err
	}
	slog.Info("froze the transparency report", "month", report.Month, "revision", report.Revision)
	return nil
}

// Revise computes a finished month again and freezes it as a new revision. The earlier ones stay.
func (r *Reporter) Revise(ctx context.Context, month Month, correction string) (Report, error) {
	r.publishing.Lock()
	defer r.publishing.Unlock()
	if month >= r.ThisMonth() {
		return Report{}, fmt.Errorf("%s has not ended, so there is no report to revise", month.Name())
	}
	frozen, err := r.archive.latest()
	if err != nil {
		return Report{}, err
	}
	zone := r.opts.Zone
	if old, err := r.archive.load(Name{Month: month}); err == nil {
		if zone, err = r.recomputable(old); err != nil {
			return Report{}, err
		}
	}
	return r.freeze(ctx, Name{month, frozen[month] + 1}, zone, correction)
}

// recomputable returns the zone in which a report was frozen, or says why it cannot be computed again.
func (r *Reporter) recomputable(frozen Report) (*time.Location, error) {
	zone, err := time.LoadLocation(frozen.Timezone)
	if err != nil {
		return nil, fmt.Errorf("the report of %s: %w", frozen.Month.Name(), err)
	}
	pruned, err := r.opts.Journal.Pruned(frozen.Month.start(zone), frozen.Month.end(zone))
	if pruned {
		err = fmt.Errorf("%s: %w", frozen.Month.Name(), errPruned)
	}
	return zone, err
}

var errPruned = errors.New("its journals have been pruned, so it can no longer be computed; the frozen report stands")

// addLateResults revises a month for which checks, verdicts or replicas' counts have come since it was frozen. Late results are mostly failures:
// a watcher cannot deliver while we are down, and a late word is judged last. The other figures are left as they are.
func (r *Reporter) addLateResults(ctx context.Context, month Month) error {
	old, err := r.archive.load(Name{Month: month})
	if err != nil {
		return err
	}
	zone, err := r.recomputable(old)
	if errors.Is(err, errPruned) {
		return nil
	} else if err != nil {
		return err
	}
	late, err := newComputation(ctx, r.opts.Journal, month, zone, time.Now())
	if err != nil {
		return err
	}
	next := old
	next.Edition, next.Journals = Edition{Made: late.Made, Revision: old.Revision + 1}, slices.Clone(old.Journals)
	var came []i18n.Message
	for _, part := range []struct {
		name   i18n.Message
		stream journal.Stream
		read   func(*computation) bool
	}{
		{i18n.New("incident.late_checks"), journal.OutsideCheck{}.Stream(), (*computation).readChecks},
		{i18n.New("incident.late_verdicts"), journal.Probe{}.Stream(), (*computation).readPromises},
		{i18n.New("incident.late_searches"), journal.ReplicaQueries{}.Stream(), func(c *computation) bool { return c.readQueries(r.queries.unwritten, &r.replicas) }},
	} {
		trial := *late
		trial.Report = next
		trial.Days, trial.Journals = slices.Clone(next.Days), nil
		if part.read(&trial) && trial.err == nil && bytesOf(trial.Journals, part.stream) > bytesOf(old.Journals, part.stream) {
			trial.Journals = mergeDigests(trial.Journals, next.Journals)
			next, _ = trial.finish()
			came = append(came, part.name)
		}
	}
	if len(came) == 0 {
		return ctx.Err()
	}
	next.Message = i18n.New("incident.late", "what", i18n.And(came...))
	next.Correction = next.Message.String()
	return r.save(next)
}

func bytesOf(digests []journal.Digest, stream journal.Stream) (bytes int64) {
	for _, d := range digests {
		if strings.HasPrefix(d.File, string(stream)+"/") {
			bytes += d.Bytes
		}
	}
	return bytes
}

// mergeDigests adds the old digests of the files that have no new one.
func mergeDigests(fresh, old []journal.Digest) []journal.Digest {
	for _, d := range old {
		if !slices.ContainsFunc(fresh, func(f journal.Digest) bool { return f.File == d.File }) {
			fresh = append(fresh, d)
		}
	}
	return fresh
}
