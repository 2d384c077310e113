package web

import (
	"slices"
	"time"

	"freshet/internal/i18n"
	"freshet/transparency"
)

// shownPageChanges is about two months of a busy crawl. The JSON file has them all.
const shownPageChanges = 200

type recordData struct {
	transparency.RemovalLog
	Links reportLinks
	// Older is how many changes only the JSON file lists.
	Older int
}

// Day writes a change's date as the other dates are written.
func (recordData) Day(date string) i18n.Message {
	t, _ := time.Parse(time.DateOnly, date) // the record wrote it so
	return day(t, time.UTC)
}

func recordView(record transparency.RemovalLog, links reportLinks) view {
	older := max(0, len(record.PageChanges)-shownPageChanges)
	record.PageChanges = record.PageChanges[:len(record.PageChanges)-older]
	return view{Template: "transparency", Title: i18n.New("figure.removals"), Data: recordData{record, links, older}}
}

type archiveData struct {
	Links reportLinks
	Open  []transparency.Month
	// Latest has the last revision of each frozen month.
	Latest []transparency.Report
}

func archiveView(index transparency.Index, links reportLinks) view {
	latest := slices.CompactFunc(slices.Clone(index.Frozen), func(a, b transparency.Report) bool { return a.Month == b.Month })
	return view{Template: "reports", Title: i18n.New("page.reports"), Data: archiveData{links, index.Open, latest}}
}

type reportData struct {
	transparency.Report
	Links reportLinks
	// Revisions are all of the month's, newest first.
	Revisions []transparency.Report
	// Charts are by the ID of their section.
	Charts map[string][]dayChart
}

func reportView(report transparency.Report, index transparency.Index, links reportLinks) view {
	revisions := slices.DeleteFunc(slices.Clone(index.Frozen), func(r transparency.Report) bool { return r.Month != report.Month })
	return view{Template: "report", Title: i18n.New("page.report", "month", report.Month.Message()),
		Data: reportData{report, links, revisions, dayCharts(report)}}
}

// Superseded is set on a revision that a later one corrects.
func (d reportData) Superseded() bool {
	return len(d.Revisions) > 0 && d.Revisions[0].Revision > d.Revision
}
