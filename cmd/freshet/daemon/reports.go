package daemon

import (
	"context"
	"errors"

	"freshet/transparency"
	"freshet/web"
)

// The operations on reports and outside checks.
var (
	Report        = operation("report", (*Daemon).report)
	VerifyReports = operation("verify reports", (*Daemon).verifyReports)
	ReviseReport  = operation("revise report", (*Daemon).reviseReport)
	Publication   = operation("publication", (*Daemon).publication)
	ImportChecks  = operation("import checks", (*Daemon).importChecks)

	Watchers = operation("watchers", func(d *Daemon, _ context.Context, _ None, _ Progress) ([]transparency.Watcher, error) {
		return d.reporter.Watchers()
	})
	IssueToken = operation("issue token", func(d *Daemon, _ context.Context, place string, _ Progress) (string, error) {
		return d.reporter.Issue(place)
	})
	RevokeToken = operation("revoke token", func(d *Daemon, _ context.Context, place string, _ Progress) (None, error) {
		return None{}, d.reporter.Revoke(place)
	})
)

func (d *Daemon) newReporter() *transparency.Reporter {
	return transparency.New(transparency.Options{
		Dir: d.dir, Journal: d.journal, Zone: d.config.Timezone.Location, Feeds: d.crawler,
		Freeze: d.config.Schedule.Report.In(d.config.Timezone).Next, KeepJournals: d.config.Journal.Keep.Duration,
	})
}

// report takes the empty name for this month.
func (d *Daemon) report(ctx context.Context, name transparency.Name, _ Progress) (transparency.Report, error) {
	if name.Month == "" {
		name.Month = d.reporter.ThisMonth()
	}
	return d.reporter.Report(ctx, name)
}

// verifyReports takes the empty name for every frozen month that still has its journals.
func (d *Daemon) verifyReports(ctx context.Context, name transparency.Name, progress Progress) (done []transparency.Verification, err error) {
	names := []transparency.Name{name}
	if name.Month == "" {
		names, err = d.reporter.Frozen()
	}
	for _, name := range names {
		progress("Computing " + name.Month.Name() + " again")
		if v, failure := d.reporter.Verify(ctx, name); failure == nil {
			done = append(done, v)
		} else {
			err = errors.Join(err, failure)
		}
	}
	return done, err
}

// Correction asks for a new revision of a month's report.
type Correction struct {
	Month transparency.Month
	Note  string
}

func (d *Daemon) reviseReport(ctx context.Context, c Correction, _ Progress) (transparency.Report, error) {
	return d.reporter.Revise(ctx, c.Month, c.Note)
}

// publication first freezes what is due, for an installation that is run from the command line alone.
func (d *Daemon) publication(ctx context.Context, _ None, _ Progress) (p web.Publication, err error) {
	if err := d.reporter.Publish(ctx); err != nil {
		return p, err
	}
	p.Zone = d.config.Timezone.String()
	public := transparency.NewPublic(d.reporter)
	if p.Record, err = public.Record(ctx); err != nil {
		return p, err
	}
	p.Index, err = public.Index(ctx)
	for _, month := range p.Index.Open {
		report, failure := public.Report(ctx, transparency.Name{Month: month})
		p.Open, err = append(p.Open, report), errors.Join(err, failure)
	}
	return p, err
}

// importChecks revises at once any frozen month that the checks fall in.
func (d *Daemon) importChecks(ctx context.Context, deliveries []transparency.Delivery, _ Progress) (transparency.Receipt, error) {
	receipt, err := d.reporter.Import(deliveries)
	if err == nil && receipt.Added > 0 {
		err = d.reporter.Publish(ctx)
	}
	return receipt, err
}
