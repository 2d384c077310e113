package transparency

import (
	"time"

	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/latency"
	"freshet/internal/page"
)

// Freshness says how long pages took to become searchable.
type Freshness struct {
	Nightly Promise `json:"nightly"`
	Fast    Promise `json:"fast"`

	// Pages is how many new pages the percentiles cover. FirstImports and Updates are left out of them, and Undated and Unbelievable
	// pages are measured only from when they were found. See latency.LeftOut.
	Pages        Figure[Count] `json:"pages"`
	FirstImports Figure[Count] `json:"first_imports"`
	Updates      Figure[Count] `json:"updates"`
	Undated      Figure[Count] `json:"undated"`
	Unbelievable Figure[Count] `json:"unbelievable_dates"`
	Percentiles  []Percentiles `json:"percentiles"`
}

// Percentiles are of one step, for the pages that came by one route.
type Percentiles struct {
	Route  page.Route      `json:"route"`
	Step   latency.Span    `json:"step"`
	Median Figure[Seconds] `json:"median_seconds"`
	P95    Figure[Seconds] `json:"p95_seconds"`
	Sample Figure[Count]   `json:"sample"`
}

// Promise counts the days on which the control words of one path, nightly or fast, were searchable in time.
type Promise struct {
	Kept       Figure[Count] `json:"days_kept"`
	Missed     Figure[Count] `json:"days_missed"`
	Unmeasured Figure[Count] `json:"days_unmeasured"`
}

// verdictDelay is how long after its day a control word's verdict may be journalled: at the latest when the next word is published.
const verdictDelay = 24 * time.Hour

// worseVerdict combines the verdicts of a day's control words. The day's promise is kept only if it is known to be kept for each.
func worseVerdict(day, word journal.ProbeVerdict) journal.ProbeVerdict {
	if day == "" || day == journal.Kept || word == journal.Missed {
		return word
	}
	return day
}

// readPromises fills in how the promises of freshness were kept, and reports whether their journal had no gaps.
func (r *computation) readPromises() bool {
	var nightly, fast daily[journal.ProbeVerdict]
	c := readStreamBetween(r, r.from, r.to.Add(verdictDelay), func(line journal.Probe) bool {
		if line.Verdict == "" || line.Published.Before(r.from) || !line.Published.Before(r.to) {
			return false
		}
		day := &nightly[r.day(line.Published)]
		if line.Path == journal.FastPath {
			day = &fast[r.day(line.Published)]
		}
		*day = worseVerdict(*day, line.Verdict)
		return true
	})
	reach := make(gaps, len(c)) // a lost file may have held the verdicts of the days before it
	for i, gap := range c {
		reach[i] = journal.Gap{From: gap.From.Add(-verdictDelay), To: gap.To}
	}
	r.eachDay(reach, func(d *Day, number int, c gaps) {
		known := func(v journal.ProbeVerdict) journal.ProbeVerdict {
			if v == "" || (len(c) > 0 && v != journal.Missed) {
				return journal.Unmeasured
			}
			return v
		}
		d.Nightly, d.Fast = known(nightly[number]), known(fast[number])
	})
	r.Freshness.Nightly, r.Freshness.Fast = r.promise(c, nightly), r.promise(c, fast)
	return len(c) == 0
}

func (r *computation) promise(c gaps, verdicts daily[journal.ProbeVerdict]) Promise {
	days := map[journal.ProbeVerdict]Count{}
	for _, verdict := range verdicts {
		days[verdict]++
	}
	none := i18n.New("gap.no_verdicts")
	judged := days[journal.Kept] + days[journal.Missed]
	return Promise{
		Kept:       figureIfAny(c, judged, days[journal.Kept], none),
		Missed:     figureIfAny(c, judged, days[journal.Missed], none),
		Unmeasured: figure(c, max(0, Count(len(r.Days))-judged)),
	}
}

func (r *computation) readSteps() {
	var tally latency.Tally
	c := readSummaries(r, latency.Days, func(d *latency.Day) { tally.Merge(&d.Tally) })
	t, f := tally.Table(), &r.Freshness
	f.Pages, f.FirstImports, f.Updates = figure(c, Count(t.Pages)), figure(c, Count(t.LeftOut.FirstImports)), figure(c, Count(t.LeftOut.Updates))
	f.Undated, f.Unbelievable = figure(c, Count(t.LeftOut.Undated)), figure(c, Count(t.LeftOut.Unbelievable))
	f.Percentiles = []Percentiles{}
	for _, row := range t.Rows {
		f.Percentiles = append(f.Percentiles,
			Percentiles{row.Route, row.Span, figure(c, Seconds(row.Median)), figure(c, Seconds(row.P95)), figure(c, Count(row.Sample))})
	}
}
