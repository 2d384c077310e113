package probe

import (
	"context"
	"errors"
	"maps"
	"time"

	"freshet/internal/journal"
	"freshet/internal/latency"
	"freshet/internal/page"
)

// tail follows the journal, so that each line is read once however many visitors ask. Only Run uses it.
type tail struct {
	journal *journal.Journal
	// from is where the first reading is to begin, and zero after that.
	from     time.Time
	steps    *journal.Follower[journal.Step]
	releases *journal.Follower[journal.Release]

	// control has the steps of the control pages' recent revisions.
	control map[uint64]Steps
	// failedBuild is the latest build's line, if it was not released.
	failedBuild journal.Release
	// days are the real pages' times by UTC day, and table is their sum.
	days  map[time.Time]*latency.Tally
	table latency.Table
}

const day = 24 * time.Hour

func newTail(j *journal.Journal, from time.Time) *tail {
	return &tail{
		journal: j, from: from, steps: journal.Follow[journal.Step](j.Dir(), from), releases: journal.Follow[journal.Release](j.Dir(), from),
		control: map[uint64]Steps{}, days: map[time.Time]*latency.Tally{}, table: new(latency.Tally).Table(),
	}
}

// recall takes the steps from before this process out of their summaries.
func (t *tail) recall(ctx context.Context, now time.Time) error {
	read, err := latency.Days.Read(ctx, t.journal, t.from.Truncate(day), now.Truncate(day).Add(day), journal.Quick, func(date time.Time, d *latency.Day) {
		t.days[date] = &d.Tally
		for _, s := range d.Control {
			t.addStep(s)
		}
	})
	if err == nil {
		t.steps.Skip(read)
		t.from = time.Time{}
	}
	return err
}

// read takes in the new lines.
func (t *tail) read(ctx context.Context, now time.Time) error {
	changed := !t.from.IsZero()
	if changed {
		if err := t.recall(ctx, now); err != nil {
			return err
		}
	}
	err := t.steps.Read(now, func(s journal.Step) { changed = t.addStep(s) || changed })
	t.forget(now, changed)
	return errors.Join(err, t.releases.Read(now, func(r journal.Release) {
		switch r.Kind {
		case journal.Refused, journal.BuildFailed:
			t.failedBuild = r
		case journal.Released, journal.Forced:
			t.failedBuild = journal.Release{}
		}
	}))
}

// addStep records a control page's Found and Indexed steps, and tallies a real page's Searchable step. It reports whether a tally
// has changed.
func (t *tail) addStep(s journal.Step) bool {
	builtIn, last := page.BuiltIn(s.URL), s.Step == journal.Searchable
	switch {
	case builtIn && !last:
		steps := t.control[s.Revision]
		if at := steps.at(s.Step); at.IsZero() {
			*at = s.At
		}
		t.control[s.Revision] = steps
	case !builtIn && last:
		date := s.At.UTC().Truncate(day)
		if t.days[date] == nil {
			t.days[date] = &latency.Tally{}
		}
		t.days[date].Add(s)
		return true
	}
	return false
}

// forget drops what has grown too old, and sums the days again if they have changed.
func (t *tail) forget(now time.Time, changed bool) {
	// Every word's deadline is less than three days after it is published.
	maps.DeleteFunc(t.control, func(_ uint64, s Steps) bool { return now.Sub(s.Found) > 3*day && now.Sub(s.Indexed) > 3*day })
	before := len(t.days)
	maps.DeleteFunc(t.days, func(date time.Time, _ *latency.Tally) bool { return now.Sub(date) >= Days*day })
	if changed || len(t.days) != before {
		var sum latency.Tally
		for _, tally := range t.days {
			sum.Merge(tally)
		}
		t.table = sum.Table()
	}
}
