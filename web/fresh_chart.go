package web

import (
	"fmt"
	"math"
	"time"

	"freshet/freshness/probe"
	"freshet/internal/i18n"
	"freshet/internal/journal"
)

// The chart's heights are in pixels and its widths in percent, so that its text keeps its size on a phone.
const (
	chartFloor   = 176
	chartPromise = 28
	shortestBar  = 4
)

// chart shows the slowest word of each day against the promise.
type chart struct {
	Days  []chartDay
	Lines []chartLine
	// The words of all the days, by verdict.
	Kept, Missed, Unmeasured int
}

type chartDay struct {
	// X is the middle of the day's column, and Left the edge of its bar.
	X, Left   string
	Y, Height int
	// Kind is kept, missed, waiting or none.
	Kind        string
	Title, Tick i18n.Message
}

type chartLine struct {
	Y     int
	Label i18n.Message
}

// dayTally sums up the words of one day.
type dayTally struct {
	kept, missed, waiting int
	slowest               time.Duration
	cause                 i18n.Message
}

func newChart(all []probe.Word, fast bool, now time.Time) chart {
	marks := []time.Duration{time.Hour, 6 * time.Hour, 24 * time.Hour}
	if fast {
		marks = []time.Duration{time.Minute, 5 * time.Minute, probe.FastPromise}
	}
	// On a square-root scale, an hour and two can be told apart under a promise of a day.
	height := func(d time.Duration) int {
		return int((chartFloor - chartPromise) * math.Sqrt(d.Seconds()/marks[len(marks)-1].Seconds()))
	}
	var c chart
	for _, mark := range marks {
		c.Lines = append(c.Lines, chartLine{chartFloor - height(mark), i18n.Duration(mark)})
	}

	byDay := map[string][]probe.Word{}
	for _, w := range all {
		date := w.Published.In(now.Location()).Format(time.DateOnly)
		byDay[date] = append(byDay[date], w)
	}
	for i := range probe.Days {
		ago := probe.Days - 1 - i
		date := time.Date(now.Year(), now.Month(), now.Day()-ago, 12, 0, 0, 0, now.Location())
		tally := c.tally(byDay[date.Format(time.DateOnly)])
		d := tally.bar(min(max(shortestBar, height(tally.slowest)), chartFloor-chartPromise))
		middle := (float64(i) + 0.5) * 100 / probe.Days
		d.X, d.Left, d.Y = fmt.Sprintf("%.2f%%", middle), fmt.Sprintf("%.2f%%", middle-1.15), chartFloor-d.Height
		if d.Title = i18n.Join("list.colon", i18n.Day(date), d.Title); ago%7 == 0 {
			d.Tick = i18n.Day(date)
		}
		c.Days = append(c.Days, d)
	}
	return c
}

func (c *chart) tally(day []probe.Word) (t dayTally) {
	for _, w := range day {
		switch w.Verdict {
		case journal.Kept:
			t.kept, t.slowest = t.kept+1, max(t.slowest, w.Took())
		case journal.Missed:
			t.missed, t.cause = t.missed+1, w.Cause
		case journal.Unmeasured:
			c.Unmeasured++
		default:
			t.waiting++
		}
	}
	c.Kept, c.Missed = c.Kept+t.kept, c.Missed+t.missed
	return t
}

// bar is the day's column, which has the given height if its words were kept.
func (t dayTally) bar(height int) chartDay {
	const overshoot = 16
	switch {
	case t.missed > 0:
		title := i18n.New("chart.missed", "missed", t.missed, "count", t.missed+t.kept, "cause", t.cause)
		return chartDay{Kind: "missed", Height: chartFloor - chartPromise + overshoot, Title: title}
	case t.kept > 1:
		return chartDay{Kind: "kept", Height: height, Title: i18n.New("chart.slowest", "count", t.kept, "time", i18n.Duration(t.slowest))}
	case t.kept == 1:
		return chartDay{Kind: "kept", Height: height, Title: i18n.New("chart.found", "time", i18n.Duration(t.slowest))}
	case t.waiting > 0:
		return chartDay{Kind: "waiting", Title: i18n.New("chart.waiting")}
	}
	return chartDay{Kind: "none", Title: i18n.New("report.no_data")}
}
