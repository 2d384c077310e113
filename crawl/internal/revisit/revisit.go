// Package revisit decides how long a page, feed or sitemap is left alone. It does no I/O.
package revisit

import (
	"cmp"
	"slices"
	"time"
)

// Day is the unit of most intervals.
const Day = 24 * time.Hour

// Week is the longest that a feed's hints can keep us away.
const Week = 7 * Day

// The bounds of a page's interval.
const (
	minPage = time.Hour
	MaxPage = 30 * Day
)

// History is what visits have shown of a page's changes, with older visits counting less.
type History struct {
	Days    float32 `json:"days"`
	Changes float32 `json:"changes,omitempty"`
}

// days gives a new page one day of history, so that it is visited again after a day.
func (h History) days() float32 { return cmp.Or(h.Days, 1) }

// After returns the history with one more visit, made so long after the last.
func (h History) After(elapsed time.Duration, changed bool) History {
	const memory = 0.8
	h.Days, h.Changes = h.days()*memory+float32(max(elapsed, 0).Hours()/24), h.Changes*memory
	if changed {
		h.Changes++
	}
	return h
}

// Interval is half the estimated time between changes: a visit sees only one of several, so the estimate runs long.
// Half a change is added to those seen, or a page that has shown none would never be visited.
func (h History) Interval() time.Duration {
	days := float64(h.days()) / float64(h.Changes+0.5) / 2
	return max(minPage, time.Duration(min(days*float64(Day), float64(MaxPage))))
}

// Rhythm is when a feed last posted, and the usual time between its posts; 0 if that is not known.
type Rhythm struct {
	Last time.Time     `json:"last"`
	Gap  time.Duration `json:"gap_ns,omitempty"`
}

// RhythmOf reads the rhythm from the dates of a feed's entries.
func RhythmOf(dates []time.Time) Rhythm {
	const recent = 10
	if len(dates) == 0 {
		return Rhythm{}
	}
	slices.SortFunc(dates, func(a, b time.Time) int { return b.Compare(a) })
	dates = dates[:min(len(dates), recent)]
	r := Rhythm{Last: dates[0]}
	if n := len(dates) - 1; n > 0 {
		r.Gap = dates[0].Sub(dates[n]) / time.Duration(n)
	}
	return r
}

// The steps by which a quiet feed backs off.
const (
	MinFeed = 10 * time.Minute
	maxFeed = 6 * time.Hour
)

// Interval is the time to a feed's next poll. A feed that posts often stays longer on each step.
func (r Rhythm) Interval(now time.Time) time.Duration {
	quiet := now.Sub(r.Last)
	usual := quiet < 3*r.Gap // its silence is nothing out of the ordinary yet
	switch {
	case quiet < time.Hour || (usual && r.Gap < time.Hour):
		return MinFeed
	case quiet < 3*time.Hour || (usual && r.Gap < 4*time.Hour):
		return 30 * time.Minute
	case quiet < 8*time.Hour || (usual && r.Gap < 12*time.Hour):
		return time.Hour
	}
	return maxFeed
}

// Midnight returns the start of the day after t's, in a zone.
func Midnight(t time.Time, zone *time.Location) time.Time {
	year, month, day := t.In(zone).Date()
	midnight := time.Date(year, month, day+1, 0, 0, 0, 0, zone)
	if midnight.Day() == day { // daylight saving has skipped it
		return midnight.Add(time.Hour)
	}
	return midnight
}
