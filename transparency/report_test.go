package transparency

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"freshet/internal/journal"
	"freshet/internal/page"
)

func TestANewInstallationHasZerosOnlyForWhatItCounts(t *testing.T) {
	simulate(t, "UTC", func(in *installation) {
		in.want("2000-01", "crawl.requests", "0", "removals.legal", "0", "queries", "0", "checks.made", "0",
			"availability", "no data: no check from outside", "crawl.not_modified", "no data: no answer", "freshness.fast.days_kept", "no data: verdict")
		r := in.report("2000-01")
		mentions(t, r.Scope().String(), "preliminary", "counts from 10 January 2000, 12:00 UTC")
		mentions(t, string(must(json.Marshal(r))), `"month":"2000-01"`, `"preliminary":true`, `"requests":{"value":0}`, `"availability":{"value":null,"reason":"no check`)
		for month, reason := range map[string]string{"1999-12": "before this installation", "2000-02": "has not begun"} {
			for _, c := range in.report(month).cells() {
				if c.Text.String() != NoData || !strings.Contains(c.Reason.String(), reason) {
					t.Errorf("%s: %s is %s (%s)", month, c.Key, c.Text, c.Reason)
				}
			}
		}
	})
}

func TestAFigureThatWasNeverSetIsNotZero(t *testing.T) {
	var f Figure[Count]
	if got := fmt.Sprint(f) + string(must(json.Marshal(f))); got != `no data{"value":null,"reason":"it was not measured","message":{"code":"gap.not_measured"}}` {
		t.Error(got)
	}
}

func TestNumbersAreNeverRoundedIntoAClaim(t *testing.T) {
	got := fmt.Sprint([]fmt.Stringer{Share(1), Share(0.999999), Share(0.9987), Share(1e-7), Share(0), Seconds(0.002), Seconds(0.254), Seconds(120), Seconds(3599.7), Seconds(4440), Seconds(200000)})
	if want := "[100% over 99.99% 99.87% under 0.01% 0% under 0.01 s 0.25 s 2 min 60 min 1 h 14 min 2 d 8 h]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAMonthBeginsWhenItsFirstDayDoesThoughMidnightIsSkipped(t *testing.T) {
	start := Month("2023-10").start(must(time.LoadLocation("America/Asuncion")))
	if got := start.Format(time.RFC3339); got != "2023-10-01T01:00:00-03:00" {
		t.Error(got)
	}
}

func TestAPageCountsOnceAndUnderItsWeightiestReason(t *testing.T) {
	simulate(t, "UTC", func(in *installation) {
		line := func(kind journal.RemovalKind, url string, reason page.Reason) {
			in.write(journal.Removal{At: time.Now(), Kind: kind, URL: url, Reason: reason})
		}
		for range 2 { // as after a crash
			line(journal.Removed, "gone", page.Gone)
			line(journal.Removed, "missing", page.NotFound)
			line(journal.Ordered, "contested", page.Legal)
			line(journal.Removed, "contested", page.Legal)
			line(journal.Reinstated, "contested", page.Legal)
			line(journal.Removed, "contested", page.NoIndex)
			line(journal.Removed, "closed", page.Disallowed)
			line(journal.Removed, "moved", page.Moved)
			line(journal.Removed, "dropped", page.Dropped)
			line(journal.Quarantined, "spam", "")
		}
		in.want("2000-01", "removals.deleted_by_site", "2", "removals.indexing_forbidden", "1", "removals.legal", "1", "removals.owner_opt_out", "0",
			"removals.total", "4", "removals.reinstated", "1", "removals.dropped", "1", "removals.quarantined", "1", "days.2000-01-10.removed", "4")
	})
}

func TestARequestThatAWorkerWithdrewIsNoneAndOneThatItLostIsInDoubt(t *testing.T) {
	simulate(t, "UTC", func(in *installation) {
		for _, done := range []journal.Request{{Status: 304}, {Unsent: true}, {Lost: true}} {
			done.At, done.Kind, done.URL, done.Worker = time.Now(), journal.Done, "http://a.example/", "w"
			in.write(journal.Request{At: done.At, Kind: journal.Sent, URL: done.URL, Worker: done.Worker}, done)
		}
		in.want("2000-01", "crawl.requests", "2", "days.2000-01-10.requests", "2", "crawl.unreported.requests", "1",
			"crawl.unreported.arrived", "no data: the worker did not report in time, so the journal does not know")
	})
}

func TestALostDaySpoilsTheMonthsAndDaysThatItOverlapsAndNoOthers(t *testing.T) {
	simulate(t, "Asia/Tokyo", func(in *installation) {
		for _, local := range []string{"2000-01-20 12:00", "2000-01-31 23:00", "2000-02-15 12:00", "2000-03-01 12:00"} {
			in.write(journal.Request{At: in.at(local), Kind: journal.Sent, URL: "http://a.example/"})
		}
		in.until("2000-03-02 00:00")
		in.lose("requests/2000-01-31.jsonl")
		const lost = "no data: requests/2000-01-31.jsonl is missing"
		in.want("2000-01", "crawl.requests", lost, "crawl.halts", "0", "days.2000-01-20.requests", "1", "days.2000-01-30.requests", "0", "days.2000-01-31.requests", lost)
		in.want("2000-02", "crawl.requests", lost, "days.2000-02-01.requests", lost, "days.2000-02-02.requests", "0")
		in.want("2000-03", "crawl.requests", "1")
		mentions(t, in.report("2000-01").Summary()[0].String(), "We cannot say how many requests")
	})
}

func TestAJournalThatWasLostIsNotANewInstallation(t *testing.T) {
	simulate(t, "UTC", func(in *installation) {
		in.until("2000-02-10 12:00")
		in.check(os.RemoveAll(in.path("journal")))
		in.restart(journal.Reopen)
		in.until("2000-03-02 00:00")
		const lost = "no data: found missing on 10 February 2000"
		in.want("2000-01", "crawl.requests", lost)
		in.want("2000-02", "removals.legal", lost, "queries", lost, "checks.expected", lost, "days.2000-02-11.requests", "0")
		in.want("2000-03", "removals.legal", "0", "checks.expected", "0")
	})
}

func TestACrashLeavesAGapInTheQueriesOfItsMonthAlone(t *testing.T) {
	simulate(t, "Asia/Kathmandu", func(in *installation) {
		search := func(times int) {
			for range times {
				in.CountQuery()
			}
		}
		in.until("2000-01-31 23:10")
		in.check(in.queries.start())
		search(3)
		in.want("2000-01", "queries", "3")
		in.until("2000-02-01 00:00")
		search(2) // before any timer has noticed the new hour
		in.want("2000-02", "queries", "2")

		in.until("2000-02-01 00:20")
		in.restart(journal.Reopen)
		in.want("2000-02", "queries", "no data: between 1 February 2000, 00:00:00 and 00:20:00")
		defer in.StartCounting()()
		in.until("2000-02-02 10:00")
		search(1)
		in.want("2000-01", "queries", "3")
		in.want("2000-02", "queries", "no data: 00:00:00 and 00:20:00", "days.2000-02-02.queries", "1")
	})
}

func TestHaltsReleasesAndPromisesAreToldWithoutAnyURL(t *testing.T) {
	simulate(t, "Europe/Prague", func(in *installation) {
		const url = "https://a.example/secret"
		now := time.Now()
		lost := []journal.Verdict{{Gate: journal.IntegrityGate, Passed: true}, {Gate: journal.LostGate, Detail: url, Pages: []string{url}}}
		verdict := func(path journal.ProbePath, published string, v journal.ProbeVerdict) journal.Probe {
			return journal.Probe{At: in.at(published).Add(time.Hour), Published: in.at(published), Path: path, Verdict: v}
		}
		in.write(
			journal.Run{At: now, Kind: journal.Halted, Violations: []journal.Violation{
				{Kind: journal.RobotsViolation, URL: url, Detail: url}, {Kind: journal.HostPauseViolation}, {Kind: journal.RetryAfterViolation}}},
			journal.Run{At: now, Kind: journal.Resumed, Note: "=cmd|' /c calc'!A1;@SUM(1)"},
			journal.Release{At: now, Kind: journal.Released}, journal.Release{At: now, Kind: journal.Refused, Verdicts: lost},
			journal.Release{At: now, Kind: journal.Forced, Version: "v3", Verdicts: lost, Note: "the site has closed"}, journal.Release{At: now, Kind: journal.RolledBack},
			verdict(journal.FastPath, "2000-01-11 01:00", journal.Kept), verdict(journal.FastPath, "2000-01-11 02:00", journal.Unmeasured),
			verdict(journal.FastPath, "2000-01-12 01:00", journal.Kept),
			verdict(journal.FastPath, "2000-01-31 01:00", journal.Kept), verdict(journal.FastPath, "2000-01-31 23:30", journal.Missed),
			journal.Step{At: now, Step: journal.Searchable, URL: url, Route: page.ByFeed, Found: now.Add(-time.Minute), Indexed: now.Add(-time.Second)},
		)
		in.until("2000-02-01 12:00")
		in.want("2000-01", "crawl.robots_violations", "1", "crawl.pause_violations", "2", "crawl.halts", "1",
			"releases.built", "3", "releases.refused_by.lost", "1", "releases.forced", "1", "releases.rolled_back", "1",
			"freshness.fast.days_kept", "1", "freshness.fast.days_missed", "1", "freshness.fast.days_unmeasured", "20",
			"freshness.percentiles.feed.indexed.p95_seconds", "59 s", "freshness.undated", "1")
		r := in.report("2000-01")
		all := string(r.CSV()) + string(must(json.Marshal(r)))
		mentions(t, all, "forced version v3 past the gate “lost”", "the site has closed", "3 requests that broke robots.txt or")
		if strings.Contains(all, "a.example") {
			t.Errorf("the report names a page:\n%s", all)
		}
		for _, delimiter := range ",;" {
			rows := csv.NewReader(strings.NewReader(string(r.CSV())))
			rows.Comma, rows.FieldsPerRecord, rows.LazyQuotes = delimiter, -1, true
			for _, row := range must(rows.ReadAll()) {
				for _, cell := range row {
					if strings.IndexAny(cell, "=+-@") == 0 {
						t.Errorf("a spreadsheet would run %q", cell)
					}
				}
			}
		}
	})
}

func TestTheRecordWithholdsAnOrdersURLWhereverItStands(t *testing.T) {
	simulate(t, "UTC", func(in *installation) {
		order := func(line journal.Removal, pages ...string) {
			line.At = time.Now()
			in.write(line)
			for _, url := range pages {
				in.write(journal.Removal{At: line.At, Kind: journal.Removed, URL: url, Reason: line.Reason})
			}
		}
		secret := journal.Removal{Kind: journal.Ordered, URL: "https://a.example/case/", Prefix: true, Reason: page.Legal, Note: "Ruling 7 on (A.example/case)."}
		order(journal.Removal{Kind: journal.Removed, URL: secret.URL + "1", Reason: page.Gone})
		order(journal.Removal{Kind: journal.Ordered, URL: secret.URL + "2", Reason: page.Owner, Note: "see " + secret.URL + "2"})
		order(secret, secret.URL+"3", secret.URL+"4")
		order(secret, secret.URL+"3", secret.URL+"4") // as after a crash
		secret.Kind = journal.Repealed
		order(secret)
		in.until("2000-01-12 12:00")
		order(journal.Removal{Kind: journal.Ordered, URL: "https://b.example/shown", Reason: page.Legal, ShowURL: true})
		order(journal.Removal{Kind: journal.Ordered, URL: "https://c.example/mine", Reason: page.Owner, Copies: []string{"https://c.example/print"}})
		order(journal.Removal{Kind: journal.Repealed, URL: "https://c.example/mine", Reason: page.Owner, Note: "c.example/mine, c.example/print"})

		record := must(in.RemovalLog(in.t.Context()))
		text := string(must(json.Marshal(record)))
		mentions(t, text, "b.example/shown", `"pages":2,"note":"Ruling 7 on ([address withheld])."`, `"reason":"deleted_by_site","returned":false,"pages":1`)
		if strings.Contains(strings.ToLower(text), "a.example") || strings.Contains(text, "c.example") || len(record.Requests) != 6 {
			t.Errorf("the record is %s", text)
		}

		in.lose("removals/2000-01-10.jsonl")
		text = string(must(json.Marshal(must(in.RemovalLog(in.t.Context())))))
		mentions(t, text, "2000-01-10.jsonl is missing", "b.example/shown")
	})
}
