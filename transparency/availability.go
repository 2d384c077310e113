package transparency

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/timeutil"
)

// CheckEvery is how often a watcher checks, unless it is told otherwise.
const CheckEvery = 30 * time.Minute

// Checks counts the searches made from other machines.
type Checks struct {
	CheckCounts
	Places []Place `json:"places"`
}

// CheckCounts compares the checks that were made with those that were due.
type CheckCounts struct {
	Succeeded Figure[Count] `json:"succeeded"`
	Made      Figure[Count] `json:"made"`
	Expected  Figure[Count] `json:"expected"`
}

// Place is one watcher, or one location of another monitor.
type Place struct {
	Name         string        `json:"name"`
	Imported     bool          `json:"imported"`
	Availability Figure[Share] `json:"availability"`
	CheckCounts
}

type placeTally struct {
	name            string
	imported        bool
	made, succeeded Count
	first, last     time.Time
	every           time.Duration
	// periods are the times for which the watcher held a token. The last may have no end.
	periods []tokenPeriod
}

type tokenPeriod struct{ from, to time.Time }

// checkKey tells a check from every other, so that one that is delivered twice counts once.
type checkKey struct {
	place string
	at    int64
}

func keyOf(c journal.OutsideCheck) checkKey { return checkKey{placeKey(c.Place), c.At.UnixNano()} }

func (p *placeTally) add(c journal.OutsideCheck) {
	if p.made++; c.OK {
		p.succeeded++
	}
	if p.made == 1 || c.At.Before(p.first) {
		p.first = c.At
	}
	if c.At.After(p.last) {
		p.last, p.every = c.At, c.Every
	}
}

func (p *placeTally) note(w journal.Watcher) {
	holds := len(p.periods) > 0 && p.periods[len(p.periods)-1].to.IsZero()
	if w.Revoked && holds {
		p.periods[len(p.periods)-1].to = w.At
	} else if !w.Revoked && !holds {
		p.periods = append(p.periods, tokenPeriod{from: w.At})
	}
}

// expected counts the checks that were due between two times.
func (p *placeTally) expected(from, to time.Time) Figure[Count] {
	switch {
	case p.imported && p.every == 0:
		return unknown[Count](i18n.New("gap.no_interval", "place", p.name))
	case p.imported:
		return measured(Count(p.last.Sub(p.first).Round(p.every)/p.every) + 1)
	case len(p.periods) == 0:
		return unknown[Count](i18n.New("gap.no_token_date", "place", p.name))
	}
	every := cmp.Or(p.every, CheckEvery)
	slot := func(t time.Time) time.Time { return t.Add(-time.Nanosecond).Truncate(every) }
	var due Count
	for _, t := range p.periods {
		start := timeutil.Later(t.from, from)
		end := timeutil.Earlier(cmp.Or(t.to, to), to)
		if !end.After(start) {
			continue
		}
		due += Count(slot(end).Sub(slot(start)) / every)
		if start.After(from) && !start.Equal(start.Truncate(every)) {
			due++ // a new watcher checks at once
		}
	}
	return measured(due)
}

// readChecks fills in the outside checks, and reports whether their journals had no gaps.
func (r *computation) readChecks() bool {
	type origin struct {
		key      string
		imported bool
	}
	tallies := map[origin]*placeTally{}
	place := func(name string, imported bool) *placeTally {
		o := origin{placeKey(name), imported}
		if tallies[o] == nil {
			tallies[o] = &placeTally{name: name, imported: imported}
		}
		return tallies[o]
	}
	tokens := readStreamBetween(r, r.began, r.to, func(w journal.Watcher) bool {
		place(w.Place, false).note(w)
		return true
	})
	var all placeTally
	var days daily[placeTally]
	seen := map[checkKey]bool{}
	checks := readStream(r, func(c journal.OutsideCheck) {
		if !seen[keyOf(c)] {
			seen[keyOf(c)] = true
			all.add(c)
			days[r.day(c.At)].add(c)
			place(c.Place, c.Imported).add(c)
		}
	})

	none := i18n.New("gap.no_checks")
	r.Availability = share(checks, all.succeeded, all.made, none)
	r.Checks = Checks{CheckCounts{figure(checks, all.succeeded), figure(checks, all.made), figure(tokens, Count(0))}, []Place{}}
	for _, p := range slices.SortedFunc(maps.Values(tallies), comparePlaceTallies) {
		due := p.expected(r.from, timeutil.Earlier(r.Made, r.to))
		if due == measured(Count(0)) && p.made == 0 {
			continue
		}
		if p.imported && len(checks) > 0 {
			due = unknown[Count](checks.reason())
		} else if !p.imported && len(tokens) > 0 {
			due = unknown[Count](tokens.reason())
		}
		r.Checks.Expected = sum(r.Checks.Expected, due)
		r.Checks.Places = append(r.Checks.Places, Place{p.name, p.imported, share(checks, p.succeeded, p.made, i18n.New("gap.no_checks_from", "place", p.name)),
			CheckCounts{figure(checks, p.succeeded), figure(checks, p.made), due}})
	}
	if len(checks) > 0 {
		r.Checks.Expected = unknown[Count](checks.reason()) // the lost lines may have named more places
	}
	r.eachDay(checks, func(d *Day, number int, c gaps) {
		day := days[number]
		d.Checks, d.FailedChecks = figure(c, day.made), figureIfAny(c, day.made, day.made-day.succeeded, i18n.New("gap.no_checks_that_day"))
	})
	return len(checks)+len(tokens) == 0
}

func comparePlaceTallies(a, b *placeTally) int {
	return cmp.Compare(Place{Name: a.name, Imported: a.imported}.label(), Place{Name: b.name, Imported: b.imported}.label())
}

func (p Place) label() string {
	if p.Imported {
		return p.Name + " (imported)"
	}
	return p.Name
}

// sum is unknown if either part is.
func sum(a, b Figure[Count]) Figure[Count] {
	if !a.known || !b.known {
		return unknown[Count](cmp.Or(a.Reason(), b.Reason()))
	}
	return measured(a.value + b.value)
}
