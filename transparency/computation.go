package transparency

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"freshet/internal/i18n"
	"freshet/internal/journal"
)

// computation fills a Report from the journal, a stream at a time.
type computation struct {
	Report
	ctx     context.Context
	journal *journal.Journal
	care    journal.Care
	zone    *time.Location
	// from and to are the month's ends, and began is the journal's beginning.
	from, to, began time.Time
	// absent says why nothing at all is known of the month, if that is so.
	absent i18n.Message
	// firstDay is the day of the month of Days[0].
	firstDay int
	err      error
}

func newComputation(ctx context.Context, j *journal.Journal, month Month, zone *time.Location, now time.Time) (*computation, error) {
	b, err := j.Beginning()
	r := &computation{ctx: ctx, journal: j, zone: zone, from: month.start(zone), to: month.end(zone), began: b.Began, firstDay: 1}
	r.Report = Report{
		Format: Format, Month: month, Timezone: zone.String(), Preliminary: now.Before(r.to),
		Edition: Edition{Made: now.In(zone)}, Days: []Day{}, Journals: []journal.Digest{},
	}
	switch {
	case now.Before(r.from):
		r.absent = i18n.New("gap.not_begun")
	case !b.Began.Before(r.to) && b.AfterLoss:
		r.absent = b.Loss()
	case !b.Began.Before(r.to):
		r.absent = i18n.New("gap.before_installation", "date", i18n.LongDate(b.Began.In(zone)))
	case b.Began.After(r.from) && !b.AfterLoss:
		r.CountsFrom = new(b.Began.In(zone))
		r.firstDay = r.CountsFrom.Day()
	}
	for day := r.firstDay; r.absent.IsZero() && day <= month.length() && !month.dayStart(day, zone).After(now); day++ {
		r.Days = append(r.Days, Day{Date: fmt.Sprintf("%s-%02d", month, day)})
	}
	return r, err
}

func (r *computation) finish() (Report, error) {
	slices.SortFunc(r.Journals, func(a, b journal.Digest) int { return cmp.Compare(a.File, b.File) })
	return r.Report, r.err
}

// gaps are the times for which the journal that a figure is counted from is incomplete.
type gaps []journal.Gap

// readStream reads the month's lines of one stream.
func readStream[E journal.Event](r *computation, visit func(E)) gaps {
	return readStreamBetween(r, r.from, r.to, func(e E) bool {
		visit(e)
		return true
	})
}

func readStreamBetween[E journal.Event](r *computation, from, to time.Time, use func(E) bool) gaps {
	return r.examine(func() (journal.Evidence, error) { return journal.Examine(r.ctx, r.journal, from, to, use) })
}

// readSummaries reads the month of a large stream, as a sum for each file.
func readSummaries[E journal.Event, S any](r *computation, z journal.Summarizer[E, S], merge func(*S)) gaps {
	return r.examine(func() (journal.Evidence, error) {
		return z.Read(r.ctx, r.journal, r.from, r.to, r.care, func(_ time.Time, sum *S) { merge(sum) })
	})
}

func (r *computation) examine(read func() (journal.Evidence, error)) gaps {
	if !r.absent.IsZero() {
		return gaps{{From: r.from, To: r.to, Reason: r.absent}}
	}
	ev, err := read()
	if r.err == nil {
		r.err = err
	}
	r.Journals = append(r.Journals, ev.Digests...)
	return ev.Gaps
}

// reason names the first gaps, and is empty if there are none.
func (c gaps) reason() i18n.Message {
	const named = 3
	var reasons []i18n.Message
	for _, gap := range c[:min(named, len(c))] {
		reasons = append(reasons, gap.Reason)
	}
	if len(c) > named {
		reasons = append(reasons, i18n.New("gap.more", "count", len(c)-named))
	}
	return i18n.Join("list.semicolon", reasons...)
}

// figure makes a figure of a value, unless what it was counted from has a gap.
func figure[T Quantity](c gaps, value T) Figure[T] {
	if len(c) > 0 {
		return unknown[T](c.reason())
	}
	return measured(value)
}

// figureIfAny is figure for a value that exists only if there were cases to take it from.
func figureIfAny[T Quantity](c gaps, cases Count, value T, none i18n.Message) Figure[T] {
	if len(c) == 0 && cases == 0 {
		return unknown[T](none)
	}
	return figure(c, value)
}

func share(c gaps, part, whole Count, none i18n.Message) Figure[Share] {
	return figureIfAny(c, whole, Share(part)/Share(max(whole, 1)), none)
}

// daily holds a value for each day of the month, by its number.
type daily[T any] [32]T

func (r *computation) day(t time.Time) int { return t.In(r.zone).Day() }

// eachDay visits the report's days, each with its number and the gaps that touch it.
func (r *computation) eachDay(c gaps, visit func(d *Day, number int, c gaps)) {
	for i := range r.Days {
		number := r.firstDay + i
		from, to := r.Month.dayStart(number, r.zone), r.Month.dayStart(number+1, r.zone)
		visit(&r.Days[i], number, slices.DeleteFunc(slices.Clone(c), func(gap journal.Gap) bool {
			return !gap.From.Before(to) || !gap.To.After(from)
		}))
	}
}
