package web

import (
	"fmt"
	"strconv"
	"time"

	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/transparency"
)

// dayChart has a column for each day of a month. Its widths are percentages, so its text keeps its size on a phone.
type dayChart struct {
	// Key says what the colours mean.
	Caption, Key i18n.Message
	// Top labels the height of the highest bar. A strip of verdicts has none.
	Top     transparency.Count
	Height  int
	Marks   []dayMark
	Ticks   []dayTick
	HasGaps bool
	days    int
}

type dayMark struct {
	X, Width  string
	Y, Height int
	Class     string
	Title     i18n.Message
}

type dayTick struct{ X, Label string }

const (
	barHeight   = 96
	stripHeight = 18
)

func newDayChart(report transparency.Report, caption i18n.Message, height int) dayChart {
	first, _ := time.Parse("2006-01", string(report.Month)) // a month is always written so
	c := dayChart{Caption: caption, Height: height, days: first.AddDate(0, 1, -1).Day()}
	for _, day := range []int{1, 5, 10, 15, 20, 25, c.days} {
		c.Ticks = append(c.Ticks, dayTick{c.percent(float64(day) - 0.5), strconv.Itoa(day)})
	}
	return c
}

func (c *dayChart) percent(days float64) string {
	return fmt.Sprintf("%.2f%%", 100*days/float64(c.days))
}

func (c *dayChart) add(d transparency.Day, height int, class string, value i18n.Message) {
	date, _ := time.Parse(time.DateOnly, d.Date)
	c.Marks = append(c.Marks, dayMark{c.percent(float64(date.Day()) - 0.88), c.percent(0.76), c.Height - height, height, class, i18n.Join("list.colon", i18n.LongDay(date), value)})
}

// addGap draws a day without data at full height, so that it is never taken for a zero.
func (c *dayChart) addGap(d transparency.Day) {
	c.HasGaps = true
	c.add(d, c.Height, "gap", i18n.New("report.no_data"))
}

type dayFigure func(transparency.Day) transparency.Figure[transparency.Count]

// bars returns no chart if no day has anything to show. Failed, if given, is the part of each bar that went wrong.
func bars(report transparency.Report, caption i18n.Message, figure, failed dayFigure) []dayChart {
	var top transparency.Count
	for _, d := range report.Days {
		if n, known := figure(d).Get(); known {
			top = max(top, n)
		}
	}
	if top == 0 {
		return nil
	}
	c := newDayChart(report, caption, barHeight)
	c.Top = top
	height := func(n transparency.Count) int {
		if n == 0 {
			return 1 // a line, unlike a day that the report does not cover
		}
		return max(4, int(n*barHeight/top))
	}
	for _, d := range report.Days {
		if n, known := figure(d).Get(); !known {
			c.addGap(d)
		} else {
			c.add(d, height(n), "bar", n.Message())
		}
		if failed == nil {
			continue
		}
		if n, known := failed(d).Get(); known && n > 0 {
			c.Key = i18n.New("chart.failed_key")
			c.add(d, height(n), "bar danger", i18n.New("chart.failed", "count", n))
		}
	}
	return []dayChart{c}
}

func strip(report transparency.Report, caption i18n.Message, verdict func(transparency.Day) journal.ProbeVerdict) []dayChart {
	c := newDayChart(report, caption, stripHeight)
	c.Key = i18n.New("chart.missed_key")
	judged := false
	for _, d := range report.Days {
		switch verdict(d) {
		case journal.Kept:
			c.add(d, stripHeight/3, "bar", i18n.New("promise.kept"))
		case journal.Missed:
			c.add(d, stripHeight, "bar danger", i18n.New("promise.missed"))
		default:
			c.addGap(d)
			continue
		}
		judged = true
	}
	if !judged {
		return nil
	}
	return []dayChart{c}
}

func dayCharts(r transparency.Report) map[string][]dayChart {
	type (
		day    = transparency.Day
		figure = transparency.Figure[transparency.Count]
	)
	return map[string][]dayChart{
		"robot":    bars(r, i18n.New("chart.requests"), func(d day) figure { return d.Requests }, nil),
		"removals": bars(r, i18n.New("chart.removed"), func(d day) figure { return d.Removed }, nil),
		"freshness": append(
			strip(r, i18n.New("chart.nightly"), func(d day) journal.ProbeVerdict { return d.Nightly }),
			strip(r, i18n.New("chart.fast"), func(d day) journal.ProbeVerdict { return d.Fast })...),
		"availability": bars(r, i18n.New("chart.checks"),
			func(d day) figure { return d.Checks }, func(d day) figure { return d.FailedChecks }),
		"queries": bars(r, i18n.New("chart.searches"), func(d day) figure { return d.Queries }, nil),
	}
}
