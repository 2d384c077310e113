package probe

import (
	"errors"
	"fmt"
	"maps"
	"time"

	"freshet/internal/journal"
	"freshet/internal/latency"
	"freshet/internal/page"
)

// tail follows the journal, so that each line is read once however many visitors ask. Only Run uses it.
type tail struct {
	dir             string
	steps, releases journal.Cursor

	// control has the steps of the control pages' recent revisions.
	control map[uint64]Steps
	// setback is the latest build's line, if it was not released.
	setback journal.Release
	// days are the real pages' times by UTC day, and table is their sum.
	days  map[time.Time]*latency.Tally
	table latency.Table
}

const day = 24 * time.Hour

func newTail(dir string, from time.Time) (*tail, error) {
	steps, err1 := journal.CursorAt[journal.Step](dir, from)
	releases, err2 := journal.CursorAt[journal.Release](dir, from)
	return &tail{
		dir: dir, steps: steps, releases: releases,
		control: map[uint64]Steps{}, days: map[time.Time]*latency.Tally{}, table: new(latency.Tally).Table(),
	}, errors.Join(err1, err2)
}

// read takes in the new lines. A damaged one is passed over: `freshet doctor` reports those.
func (t *tail) read(now time.Time) error {
	changed := false
	steps, err := journal.Since(t.dir, t.steps, func(s journal.Step, damage error) {
		if damage == nil {
			changed = t.note(s) || changed
		}
	})
	if err != nil {
		return fmt.Errorf("read the page steps: %w", err)
	}
	t.steps = steps
	t.forget(now, changed)

	releases, err := journal.Since(t.dir, t.releases, func(r journal.Release, _ error) {
		switch r.Kind {
		case journal.Refused, journal.BuildFailed:
			t.setback = r
		case journal.Released, journal.Forced:
			t.setback = journal.Release{}
		}
	})
	if err != nil {
		return fmt.Errorf("read the releases: %w", err)
	}
	t.releases = releases
	return nil
}

// note reports whether the step changes the real pages' table.
func (t *tail) note(s journal.Step) bool {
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
	// No promise lasts three days.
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
