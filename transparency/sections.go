package transparency

import (
	"maps"
	"slices"

	"freshet/internal/journal"
	"freshet/internal/latency"
)

// Sections gives the month's figures, in the order in which they are shown.
func (r Report) Sections() []Section {
	return []Section{r.Crawl.section(), r.Removals.section(), r.Releases.section(), r.Freshness.section(), r.availabilitySection(), {
		ID: "queries", Title: "Searches",
		Tables: []Table{{Rows: []Row{row("Searches received", "queries", r.Queries)}}},
		Methods: []string{
			"The service writes down one bare total each hour, and one when it is stopped. The counter on the status page begins again at every start; this figure does not.",
			"If the service ends without warning, the total of that hour is lost, and so the month has no figure. While it is not running it answers no search, and none is counted.",
			"Searches made by outside checks are among them, since we do not look at who is asking. Our own probe’s are not.",
		},
	}}
}

func (c Crawl) section() Section {
	traffic := Table{Caption: "Its traffic", Columns: []string{"All servers", "Other people’s", "Our own"}}
	sides := [][]Row{c.rows("crawl."), c.Others.rows("crawl.others."), c.Own.rows("crawl.own.")}
	for i, r := range sides[0] {
		traffic.Rows = append(traffic.Rows, Row{r.Label, []Cell{r.Cells[0], sides[1][i].Cells[0], sides[2][i].Cells[0]}})
	}
	return Section{
		ID: "robot", Title: "The robot", Incidents: c.Incidents,
		Tables: []Table{traffic, {Caption: "The audit of its manners", Rows: []Row{
			row("Runs audited", "crawl.runs_audited", c.RunsAudited),
			row("Requests that broke robots.txt", "crawl.robots_violations", c.RobotsViolations),
			row("Requests that broke a pause", "crawl.pause_violations", c.PauseViolations),
			row("Halts", "crawl.halts", c.Halts),
		}}},
		Methods: []string{
			"Every request is written down before it is sent, so one that got no answer counts too. Each step of a redirect and each look at a robots.txt is a request. A host is a name with its port.",
			"“Data received” is the bodies that we read, error pages included, as they came over the wire. It leaves out headers, and whatever a server had sent beyond the point at which we broke off: the start of a picture or another type that we do not read, and the rest of a body past our limits.",
			"“Our own” are the servers that the operator has declared theirs. Fetches of this service’s own control pages, and calls to hubs and webhooks, are not counted.",
			"An answer of 304 says that a page has not changed, and costs the server little; its share is of all answers. An answer of 429 asks us to slow down, and the pause is how long we then left the whole host alone.",
			"A URL is left alone when robots.txt forbids it. It counts once, in the month in which we found that out.",
			"After each run, an audit holds every request against robots.txt and the pauses. A violation halts all crawling until the operator resumes it with a note, and counts in the month in which it was found.",
		},
	}
}

func (t Traffic) rows(prefix string) []Row {
	return []Row{
		row("Requests", prefix+"requests", t.Requests),
		row("Hosts", prefix+"hosts", t.Hosts),
		row("Data received", prefix+"bytes", t.Bytes),
		row("Answered “not modified” (304)", prefix+"not_modified", t.NotModified),
		row("URLs left alone for robots.txt", prefix+"left_alone_for_robots", t.LeftAlone),
		row("Answered “too many requests” (429)", prefix+"too_many_requests", t.TooMany),
		row("Pauses given after a 429", prefix+"pauses", t.Pauses),
		row("Shortest pause after a 429", prefix+"shortest_pause", t.ShortestPause),
		row("Longest pause after a 429", prefix+"longest_pause", t.LongestPause),
	}
}

func (r Removals) section() Section {
	reason := func(g Reason, f Figure[Count]) Row { return row(g.Label(), "removals."+string(g), f) }
	return Section{
		ID: "removals", Title: "What left the results",
		Tables: []Table{{Caption: "Pages, by reason", Rows: []Row{
			reason(deletedBySite, r.DeletedBySite), reason(indexingForbidden, r.IndexingForbidden),
			reason(legal, r.Legal), reason(ownerOptOut, r.OwnerOptOut),
			row("Pages removed in all", "removals.total", r.Total),
		}}, {Caption: "Counted apart", Rows: []Row{
			row("Pages reinstated", "removals.reinstated", r.Reinstated),
			row("Pages put in quarantine", "removals.quarantined", r.Quarantined),
			row("Pages of dropped sources", "removals.dropped", r.Dropped),
		}}},
		Methods: []string{
			"“Deleted by the site” is an answer of 410, or of 404 twice. “Indexing forbidden” is a noindex or a rule in robots.txt. The other two are ordered by a person.",
			"A page counts once in a month, however often we see it gone. If it left for two reasons, a legal ground goes before an opt-out, and those go before the rest. A page that has only moved is not counted.",
			"Quarantine holds back a page that looks empty, broken or like spam. A source is dropped when the operator stops following it.",
		},
	}
}

func (r Releases) section() Section {
	rows := []Row{
		row("Versions built", "releases.built", r.Built),
		row("Passed every gate", "releases.released", r.Released),
		row("Forced past a gate", "releases.forced", r.Forced),
		row("Refused", "releases.refused", r.Refused),
	}
	for _, gate := range slices.Sorted(maps.Keys(r.RefusedBy)) {
		rows = append(rows, row("Refused by the gate “"+string(gate)+"”", "releases.refused_by."+string(gate), r.RefusedBy[gate]))
	}
	return Section{
		ID: "releases", Title: "Releases", Incidents: r.Incidents,
		Tables: []Table{{Rows: append(rows,
			row("Builds that failed before the gates", "releases.failed", r.Failed),
			row("Rolled back by the operator", "releases.rolled_back", r.RolledBack),
			row("Times the live version’s process failed", "releases.failovers", r.Failovers),
		)}},
		Methods: []string{
			"The index is built anew as a version, which must pass gates on its integrity, quality, speed and size before it serves. The operator can force one past a gate, but only with a note. Two gates may refuse the same version.",
		},
	}
}

var spanWords = map[latency.Span]string{
	latency.ToFound:      "published to found",
	latency.ToIndexed:    "found to indexed",
	latency.ToSearchable: "indexed to searchable",
	latency.Whole:        "all the way",
}

func (f Freshness) section() Section {
	promise := func(label, key string, p Promise) Row {
		return Row{label, []Cell{cell(key+".days_kept", p.Kept), cell(key+".days_missed", p.Missed), cell(key+".days_unmeasured", p.Unmeasured)}}
	}
	tables := []Table{{Caption: "The two promises", Columns: []string{"Days kept", "Days missed", "Days not judged"}, Rows: []Row{
		promise("Changed today, found tomorrow", "freshness.nightly", f.Nightly),
		promise("Found in 15 minutes, on the fast path", "freshness.fast", f.Fast),
	}}}
	percentiles := Table{Caption: "How long real pages took, by the way we heard of them", Columns: []string{"Median", "95th percentile", "Pages"}}
	for _, p := range f.Percentiles {
		key := "freshness.percentiles." + string(p.Route) + "." + string(p.Step) + "."
		percentiles.Rows = append(percentiles.Rows, Row{"By " + string(p.Route) + ", " + spanWords[p.Step],
			[]Cell{cell(key+"median_seconds", p.Median), cell(key+"p95_seconds", p.P95), cell(key+"sample", p.Sample)}})
	}
	if len(percentiles.Rows) > 0 {
		tables = append(tables, percentiles)
	}
	return Section{
		ID: "freshness", Title: "Freshness",
		Tables: append(tables, Table{Caption: "Pages that became searchable", Rows: []Row{
			row("New pages, measured", "freshness.pages", f.Pages),
			row("Of those, without a time of publication", "freshness.undated", f.Undated),
			row("Of those, with an unbelievable date", "freshness.unbelievable_dates", f.Unbelievable),
			row("First imports, left out", "freshness.first_imports", f.FirstImports),
			row("Changes to known pages, left out", "freshness.updates", f.Updates),
		}}),
		Methods: []string{
			"We publish control words on pages of our own, crawl them like any other and search for them. A day is missed if any of its words was late, and kept if all were in time. Otherwise it is not judged: the probe was not running, or the promise has not run out.",
			"The percentiles are of the new pages that became searchable in the month. Each is a time that some page really took, at most 1% above the exact one. A page without a believable time of publication is measured from when we found it.",
		},
	}
}

func (r Report) availabilitySection() Section {
	counts := func(label, shareKey, prefix string, share Figure[Share], c CheckCounts) Row {
		return Row{label, []Cell{
			cell(shareKey, share), cell(prefix+"succeeded", c.Succeeded), cell(prefix+"made", c.Made), cell(prefix+"expected", c.Expected),
		}}
	}
	rows := []Row{counts("Checks from all places", "availability", "checks.", r.Availability, r.Checks.CheckCounts)}
	for _, p := range r.Checks.Places {
		prefix := "checks.places." + p.label() + "."
		rows = append(rows, counts("From "+p.label(), prefix+"availability", prefix, p.Availability, p.CheckCounts))
	}
	return Section{
		ID: "availability", Title: "Availability",
		Tables: []Table{{Columns: []string{"Share", "Succeeded", "Made", "Expected"}, Rows: rows}},
		Methods: []string{
			"Watchers on other machines each make a real search, twice an hour unless set otherwise. A check succeeds if results come back within ten seconds. While we are down, a watcher keeps its results and delivers them later.",
			"The share is of the checks that were made. One that was not made is neither a success nor a failure, so “Made” and “Expected” show how much was seen. Checks are expected of a place for as long as it holds a token, and of another monitor from its first imported result to its last.",
			"We give no minutes of downtime, because two checks an hour do not measure minutes. Our own health checks are not counted.",
		},
	}
}

// ByDay gives a row for each day.
func (r Report) ByDay() Table {
	t := Table{Columns: []string{"Requests", "Pages removed", "Searches", "Outside checks", "Failed checks", "Nightly promise", "Fast promise"}}
	for _, d := range r.Days {
		key := "days." + d.Date + "."
		t.Rows = append(t.Rows, Row{d.Date, []Cell{
			cell(key+"requests", d.Requests), cell(key+"removed", d.Removed), cell(key+"queries", d.Queries),
			cell(key+"checks", d.Checks), cell(key+"failed_checks", d.FailedChecks),
			verdictCell(key+"nightly", d.Nightly), verdictCell(key+"fast", d.Fast),
		}})
	}
	return t
}

func verdictCell(key string, v journal.ProbeVerdict) Cell {
	if v == journal.Kept || v == journal.Missed {
		return Cell{Key: key, Text: string(v), value: string(v), unit: "verdict"}
	}
	return Cell{Key: key, Text: NoData, Reason: "the day has no verdict on all of its control words", value: NoData, unit: "verdict"}
}
