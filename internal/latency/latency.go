// Package latency says how long real pages take along the page path, from the journal's step lines.
//
// A Tally's memory does not grow with the number of pages. Each percentile is a time that some page really took,
// at most 1% above the exact one, and the same lines give the same table in any order.
package latency

import (
	"time"

	"freshet/internal/journal"
	"freshet/internal/page"
)

// Span is a stretch of the page path, named for the step that ends it.
type Span string

// The spans. ToFound and Whole begin when the page was published, so they need a believable date.
const (
	ToFound      Span = "found"
	ToIndexed    Span = "indexed"
	ToSearchable Span = "searchable"
	Whole        Span = "total"
)

// maxAge is the longest believable time from published to found. An older page was not new, only newly linked.
const maxAge = 30 * 24 * time.Hour

// Table is what a Tally has seen.
type Table struct {
	// Pages is how many new pages are in the rows.
	Pages int `json:"pages"`
	// Rows are ordered by route (push, feed, sitemap, link), then along the path. A row without a sample is left out.
	Rows    []Row   `json:"rows"`
	LeftOut LeftOut `json:"left_out"`
}

// Row is one span of the pages that came by one route.
type Row struct {
	Route  page.Route `json:"route"`
	Span   Span       `json:"step"`
	Median float64    `json:"median_seconds"`
	P95    float64    `json:"p95_seconds"`
	Sample int        `json:"sample"`
}

// LeftOut counts the pages that a Table does not measure, or measures only in part.
type LeftOut struct {
	// FirstImports were imported, or were there before their source was added. They are in no row.
	FirstImports int `json:"first_imports"`
	// Updates are changes to known pages, whose time and route nobody tells us. They are in no row.
	Updates int `json:"updates"`
	// Undated pages give no date, or a day without a time. They are measured from the moment they were found.
	Undated int `json:"undated"`
	// Unbelievable dates lie after the page was found, or more than maxAge before. Such pages are measured as undated ones are.
	Unbelievable int `json:"unbelievable_dates"`
}

type cell struct {
	Route page.Route
	Span  Span
}

// Tally gathers steps. The zero Tally is empty and ready. Its fields are exported for package gob.
type Tally struct {
	Pages   int
	LeftOut LeftOut
	Cells   map[cell]histogram
}

// Add takes any step line, and counts those that made a real page searchable.
func (t *Tally) Add(s journal.Step) {
	switch {
	case s.Step != journal.Searchable || page.BuiltIn(s.URL):
	case s.Update:
		t.LeftOut.Updates++
	case s.Backlog || s.Route == page.ByImport || s.Route == "":
		t.LeftOut.FirstImports++
	default:
		t.measure(s)
	}
}

func (t *Tally) measure(s journal.Step) {
	t.Pages++
	t.sample(cell{s.Route, ToIndexed}, s.Found, s.Indexed)
	t.sample(cell{s.Route, ToSearchable}, s.Indexed, s.At)
	switch {
	case s.Published.Equal(s.Published.Truncate(24 * time.Hour)): // a bare day is kept as midnight UTC
		t.LeftOut.Undated++
	case s.Published.After(s.Found) || s.Found.Sub(s.Published) > maxAge:
		t.LeftOut.Unbelievable++
	default:
		t.sample(cell{s.Route, ToFound}, s.Published, s.Found)
		t.sample(cell{s.Route, Whole}, s.Published, s.At)
	}
}

// sample records one span's duration. It skips a span that has no start, or is negative because the clock was set back.
func (t *Tally) sample(c cell, from, to time.Time) {
	if !from.IsZero() && !to.Before(from) {
		t.histogram(c).add(to.Sub(from), 1)
	}
}

func (t *Tally) histogram(c cell) histogram {
	if t.Cells == nil {
		t.Cells = map[cell]histogram{}
	}
	if t.Cells[c] == nil {
		t.Cells[c] = histogram{}
	}
	return t.Cells[c]
}

// Merge adds all that another Tally has seen.
func (t *Tally) Merge(other *Tally) {
	t.Pages += other.Pages
	t.LeftOut.FirstImports += other.LeftOut.FirstImports
	t.LeftOut.Updates += other.LeftOut.Updates
	t.LeftOut.Undated += other.LeftOut.Undated
	t.LeftOut.Unbelievable += other.LeftOut.Unbelievable
	for c, h := range other.Cells {
		into := t.histogram(c)
		for _, b := range h {
			into.add(b.Longest, b.Count)
		}
	}
}

// Table returns the percentiles, by the nearest-rank method.
func (t *Tally) Table() Table {
	table := Table{Pages: t.Pages, Rows: []Row{}, LeftOut: t.LeftOut}
	for _, route := range []page.Route{page.ByPush, page.ByFeed, page.BySitemap, page.ByLink} {
		for _, span := range []Span{ToFound, ToIndexed, ToSearchable, Whole} {
			if h := t.Cells[cell{route, span}]; h != nil {
				table.Rows = append(table.Rows, Row{route, span, h.percentile(50).Seconds(), h.percentile(95).Seconds(), h.size()})
			}
		}
	}
	return table
}

// Day is what the steps of one of the journal's files come to.
type Day struct {
	Tally Tally
	// Control has the steps of the control pages.
	Control []journal.Step
}

// Days reads the journal's steps. The report and the probe share its summaries.
var Days = journal.Summarizer[journal.Step, Day]{Name: "latency 1", Add: func(d *Day, s journal.Step) {
	if d.Tally.Add(s); page.BuiltIn(s.URL) {
		d.Control = append(d.Control, s)
	}
}}
