package transparency

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"freshet/internal/journal"
	"freshet/internal/rights"
)

// Index lists the reports that there are, newest first.
type Index struct {
	// Began is the journal's beginning, which tells this installation's feed from another's.
	Began time.Time
	// Open are the months that are not frozen yet.
	Open []Month
	// Frozen has every revision of the others.
	Frozen []Report
}

// index reads the archive. A damaged revision is logged and left out, so that it hides no other.
func (r *Reporter) index(context.Context) (Index, error) {
	b, err := r.opts.Journal.Beginning()
	if err != nil {
		return Index{}, err
	}
	months, err := r.months()
	if err != nil {
		return Index{}, err
	}
	names, err := r.archive.names()
	if err != nil {
		return Index{}, err
	}
	index := Index{Began: b.Began, Open: months}
	for _, name := range slices.Backward(names) {
		index.Open = slices.DeleteFunc(index.Open, func(m Month) bool { return m == name.Month })
		if report, err := r.archive.load(name); err != nil {
			slog.Warn("a frozen report is left out of the archive", "error", err)
		} else {
			index.Frozen = append(index.Frozen, report)
		}
	}
	slices.Reverse(index.Open)
	return index, nil
}

// Public is a Reporter for the visitor of each context. It caches results, so that they cannot keep it busy reading a large journal.
type Public struct {
	reporter *Reporter
	index    cache[Index]

	mu       sync.Mutex
	months   map[Month]*cache[Report]
	removals map[rights.Key]*cache[RemovalLog]
}

// NewPublic returns the visitors' view of a Reporter.
func NewPublic(r *Reporter) *Public {
	return &Public{reporter: r, months: map[Month]*cache[Report]{}, removals: map[rights.Key]*cache[RemovalLog]{}}
}

func (p *Public) sight(ctx context.Context) Sight {
	if p.reporter.opts.Sight == nil {
		return Sight{}
	}
	return p.reporter.opts.Sight(ctx)
}

// shown returns as much of a report as a visitor with this log of removals may read.
func (p *Public) shown(report Report, removals RemovalLog) Report {
	switch {
	case !removals.Partial:
		return removals.redactNotes(report)
	case p.reporter.opts.ShowTotals:
		return report.withoutNotes()
	}
	return report.withoutNotes().withoutTotals()
}

// withheld returns as much of the RemovalLog as shown needs. A visitor from whom pages are hidden gets no notes, so nothing is read.
func (p *Public) withheld(ctx context.Context) (RemovalLog, error) {
	if p.sight(ctx).Hidden != nil {
		return RemovalLog{Partial: true}, nil
	}
	return p.RemovalLog(ctx)
}

// RemovalLog is Reporter.RemovalLog without what is hidden, cached.
func (p *Public) RemovalLog(ctx context.Context) (RemovalLog, error) {
	const maxKept = 64
	sight, key := p.sight(ctx), rights.Key{}
	if sight.Hidden != nil {
		key = sight.Hidden.Key
	}
	p.mu.Lock()
	if p.removals[key] == nil {
		if len(p.removals) == maxKept {
			clear(p.removals)
		}
		p.removals[key] = &cache[RemovalLog]{}
	}
	c := p.removals[key]
	p.mu.Unlock()
	return c.get(ctx, func(ctx context.Context) (RemovalLog, error) { return p.reporter.removalLog(ctx, sight, journal.Quick) })
}

// Receive is Reporter.Receive.
func (p *Public) Receive(secret string, d Delivery) (Receipt, error) {
	return p.reporter.Receive(secret, d)
}

// Index lists the reports, without any URL that is withheld.
func (p *Public) Index(ctx context.Context) (Index, error) {
	index, err := p.index.get(ctx, p.reporter.index)
	if err != nil {
		return Index{}, err
	}
	removals, err := p.withheld(ctx)
	if err != nil {
		return Index{}, err
	}
	index.Frozen = slices.Clone(index.Frozen)
	for i, report := range index.Frozen {
		index.Frozen[i] = p.shown(report, removals)
	}
	return index, nil
}

// Report is Reporter.Report, without any URL that is withheld.
func (p *Public) Report(ctx context.Context, name Name) (Report, error) {
	report, err := p.report(ctx, name)
	if err != nil {
		return Report{}, err
	}
	removals, err := p.withheld(ctx)
	if err != nil {
		return Report{}, err
	}
	return p.shown(report, removals), nil
}

func (p *Public) report(ctx context.Context, name Name) (Report, error) {
	report, err := p.reporter.archive.load(name)
	if !errors.Is(err, ErrNotFrozen) || name.Revision > 0 {
		return report, err
	}
	read := func(ctx context.Context) (Report, error) {
		return p.reporter.compute(ctx, name.Month, p.reporter.opts.Zone, journal.Quick)
	}
	if months, err := p.reporter.months(); err != nil || !slices.Contains(months, name.Month) {
		return read(ctx) // it is quick, and a visitor could name endless such months to fill the cache
	}
	p.mu.Lock()
	if p.months[name.Month] == nil {
		p.months[name.Month] = &cache[Report]{}
	}
	c := p.months[name.Month]
	p.mu.Unlock()
	return c.get(ctx, read)
}
