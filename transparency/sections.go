package transparency

import (
	"maps"
	"slices"

	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/latency"
)

// Sections gives the month's figures, in the order in which they are shown.
func (r Report) Sections() []Section {
	return []Section{r.Crawl.section(), r.Removals.section(), r.Releases.section(), r.Freshness.section(), r.availabilitySection(), {
		ID: "queries", Title: i18n.New("figure.searches"),
		Tables: []Table{{Rows: []Row{row(i18n.New("figure.searches_received"), "queries", r.Queries)}}},
		Methods: []i18n.Message{
			i18n.New("method.hourly_totals"),
			i18n.New("method.lost_hour"),
			i18n.New("method.checks_count"),
		},
	}}
}

func (c Crawl) section() Section {
	traffic := Table{Caption: i18n.New("figure.traffic"), Columns: []i18n.Message{i18n.New("figure.all_servers"), i18n.New("figure.other_servers"), i18n.New("figure.own_servers")}}
	sides := [][]Row{c.rows("crawl."), c.Others.rows("crawl.others."), c.Own.rows("crawl.own.")}
	for i, r := range sides[0] {
		traffic.Rows = append(traffic.Rows, Row{r.Label, []Cell{r.Cells[0], sides[1][i].Cells[0], sides[2][i].Cells[0]}})
	}
	section := Section{
		ID: "robot", Title: i18n.New("figure.robot"), Incidents: c.Incidents,
		Tables: []Table{traffic, {Caption: i18n.New("figure.audit"), Rows: []Row{
			row(i18n.New("figure.runs_audited"), "crawl.runs_audited", c.RunsAudited),
			row(i18n.New("figure.robots_violations"), "crawl.robots_violations", c.RobotsViolations),
			row(i18n.New("figure.pause_violations"), "crawl.pause_violations", c.PauseViolations),
			row(i18n.New("figure.halts"), "crawl.halts", c.Halts),
		}}},
		Methods: []i18n.Message{
			i18n.New("method.requests"),
			i18n.New("method.bytes"),
			i18n.New("method.own"),
			i18n.New("method.statuses"),
			i18n.New("method.left_alone"),
			i18n.New("method.audit"),
		},
	}
	if o := c.Overruled; o != nil {
		section.Tables = append(section.Tables, Table{Caption: i18n.New("figure.overruled"), Rows: []Row{
			row(i18n.New("figure.robots_overruled"), "crawl.overruled.robots", o.Robots),
			row(i18n.New("figure.noindex_overruled"), "crawl.overruled.noindex", o.NoIndex),
		}})
		section.Methods = append(section.Methods, i18n.New("method.overruled"))
	}
	if u := c.Unreported; u != nil {
		section.Tables = append(section.Tables, Table{Caption: i18n.New("figure.unreported"), Rows: []Row{
			row(i18n.New("figure.unreported_requests"), "crawl.unreported.requests", u.Requests),
			row(i18n.New("figure.unreported_arrived"), "crawl.unreported.arrived", u.Arrived),
		}})
		section.Methods = append(section.Methods, i18n.New("method.unreported"))
	}
	return section
}

func (t Traffic) rows(prefix string) []Row {
	return []Row{
		row(i18n.New("figure.requests"), prefix+"requests", t.Requests),
		row(i18n.New("figure.hosts"), prefix+"hosts", t.Hosts),
		row(i18n.New("figure.bytes"), prefix+"bytes", t.Bytes),
		row(i18n.New("figure.not_modified"), prefix+"not_modified", t.NotModified),
		row(i18n.New("figure.left_alone"), prefix+"left_alone_for_robots", t.LeftAlone),
		row(i18n.New("figure.too_many"), prefix+"too_many_requests", t.TooMany),
		row(i18n.New("figure.pauses"), prefix+"pauses", t.Pauses),
		row(i18n.New("figure.shortest_pause"), prefix+"shortest_pause", t.ShortestPause),
		row(i18n.New("figure.longest_pause"), prefix+"longest_pause", t.LongestPause),
	}
}

func (r Removals) section() Section {
	reason := func(g Reason, f Figure[Count]) Row { return row(g.Label(), "removals."+string(g), f) }
	return Section{
		ID: "removals", Title: i18n.New("figure.removals"),
		Tables: []Table{{Caption: i18n.New("figure.by_reason"), Rows: []Row{
			reason(deletedBySite, r.DeletedBySite), reason(indexingForbidden, r.IndexingForbidden),
			reason(legal, r.Legal), reason(ownerOptOut, r.OwnerOptOut),
			row(i18n.New("figure.removed_in_all"), "removals.total", r.Total),
		}}, {Caption: i18n.New("figure.apart"), Rows: []Row{
			row(i18n.New("figure.reinstated"), "removals.reinstated", r.Reinstated),
			row(i18n.New("figure.quarantined"), "removals.quarantined", r.Quarantined),
			row(i18n.New("figure.dropped"), "removals.dropped", r.Dropped),
		}}},
		Methods: []i18n.Message{
			i18n.New("method.reasons"),
			i18n.New("method.once"),
			i18n.New("method.quarantine"),
		},
	}
}

func (r Releases) section() Section {
	rows := []Row{
		row(i18n.New("figure.built"), "releases.built", r.Built),
		row(i18n.New("figure.released"), "releases.released", r.Released),
		row(i18n.New("figure.forced"), "releases.forced", r.Forced),
		row(i18n.New("figure.refused"), "releases.refused", r.Refused),
	}
	for _, gate := range slices.Sorted(maps.Keys(r.RefusedBy)) {
		rows = append(rows, row(i18n.New("figure.refused_by", "gate", string(gate)), "releases.refused_by."+string(gate), r.RefusedBy[gate]))
	}
	return Section{
		ID: "releases", Title: i18n.New("figure.releases"), Incidents: r.Incidents,
		Tables: []Table{{Rows: append(rows,
			row(i18n.New("figure.failed"), "releases.failed", r.Failed),
			row(i18n.New("figure.rolled_back"), "releases.rolled_back", r.RolledBack),
			row(i18n.New("figure.failovers"), "releases.failovers", r.Failovers),
		)}},
		Methods: []i18n.Message{
			i18n.New("method.gates"),
		},
	}
}

var spanWords = map[latency.Span]i18n.Message{
	latency.ToFound:      i18n.New("figure.to_found"),
	latency.ToIndexed:    i18n.New("figure.to_indexed"),
	latency.ToSearchable: i18n.New("figure.to_searchable"),
	latency.Whole:        i18n.New("figure.whole"),
}

func (f Freshness) section() Section {
	promise := func(label i18n.Message, key string, p Promise) Row {
		return Row{label, []Cell{cell(key+".days_kept", p.Kept), cell(key+".days_missed", p.Missed), cell(key+".days_unmeasured", p.Unmeasured)}}
	}
	tables := []Table{{Caption: i18n.New("figure.promises"), Columns: []i18n.Message{i18n.New("figure.days_kept"), i18n.New("figure.days_missed"), i18n.New("figure.days_unjudged")}, Rows: []Row{
		promise(i18n.New("figure.nightly"), "freshness.nightly", f.Nightly),
		promise(i18n.New("figure.fast"), "freshness.fast", f.Fast),
	}}}
	percentiles := Table{Caption: i18n.New("figure.percentiles"), Columns: []i18n.Message{i18n.New("figure.median"), i18n.New("figure.p95"), i18n.New("figure.pages")}}
	for _, p := range f.Percentiles {
		key := "freshness.percentiles." + string(p.Route) + "." + string(p.Step) + "."
		percentiles.Rows = append(percentiles.Rows, Row{i18n.Join("list.comma", i18n.New("by_route."+string(p.Route)), spanWords[p.Step]),
			[]Cell{cell(key+"median_seconds", p.Median), cell(key+"p95_seconds", p.P95), cell(key+"sample", p.Sample)}})
	}
	if len(percentiles.Rows) > 0 {
		tables = append(tables, percentiles)
	}
	return Section{
		ID: "freshness", Title: i18n.New("figure.freshness"),
		Tables: append(tables, Table{Caption: i18n.New("figure.became_searchable"), Rows: []Row{
			row(i18n.New("figure.new_pages"), "freshness.pages", f.Pages),
			row(i18n.New("figure.undated"), "freshness.undated", f.Undated),
			row(i18n.New("figure.unbelievable"), "freshness.unbelievable_dates", f.Unbelievable),
			row(i18n.New("figure.first_imports"), "freshness.first_imports", f.FirstImports),
			row(i18n.New("figure.updates"), "freshness.updates", f.Updates),
		}}),
		Methods: []i18n.Message{
			i18n.New("method.control_words"),
			i18n.New("method.percentiles"),
		},
	}
}

func (r Report) availabilitySection() Section {
	counts := func(label i18n.Message, shareKey, prefix string, share Figure[Share], c CheckCounts) Row {
		return Row{label, []Cell{
			cell(shareKey, share), cell(prefix+"succeeded", c.Succeeded), cell(prefix+"made", c.Made), cell(prefix+"expected", c.Expected),
		}}
	}
	rows := []Row{counts(i18n.New("figure.all_places"), "availability", "checks.", r.Availability, r.Checks.CheckCounts)}
	for _, p := range r.Checks.Places {
		prefix := "checks.places." + p.label() + "."
		from := "figure.from"
		if p.Imported {
			from = "figure.from_imported"
		}
		rows = append(rows, counts(i18n.New(from, "place", p.Name), prefix+"availability", prefix, p.Availability, p.CheckCounts))
	}
	return Section{
		ID: "availability", Title: i18n.New("figure.availability"),
		Tables: []Table{{Columns: []i18n.Message{i18n.New("figure.share"), i18n.New("figure.succeeded"), i18n.New("figure.made"), i18n.New("figure.expected")}, Rows: rows}},
		Methods: []i18n.Message{
			i18n.New("method.watchers"),
			i18n.New("method.share"),
			i18n.New("method.no_minutes"),
		},
	}
}

// ByDay gives a row for each day.
func (r Report) ByDay() Table {
	t := Table{Columns: []i18n.Message{
		i18n.New("figure.requests"), i18n.New("figure.pages_removed"), i18n.New("figure.searches"), i18n.New("figure.outside_checks"),
		i18n.New("figure.failed_checks"), i18n.New("figure.nightly_promise"), i18n.New("figure.fast_promise"),
	}}
	for _, d := range r.Days {
		key := "days." + d.Date + "."
		t.Rows = append(t.Rows, Row{i18n.Plain(d.Date), []Cell{
			cell(key+"requests", d.Requests), cell(key+"removed", d.Removed), cell(key+"queries", d.Queries),
			cell(key+"checks", d.Checks), cell(key+"failed_checks", d.FailedChecks),
			verdictCell(key+"nightly", d.Nightly), verdictCell(key+"fast", d.Fast),
		}})
	}
	return t
}

func verdictCell(key string, v journal.ProbeVerdict) Cell {
	if v == journal.Kept || v == journal.Missed {
		return Cell{Key: key, Text: i18n.New("promise." + string(v)), value: string(v), unit: "verdict"}
	}
	return Cell{Key: key, Text: noData, Reason: i18n.New("gap.day_unjudged"), value: NoData, unit: "verdict"}
}
