package simulation

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/freshness/probe"
	"freshet/internal/journal"
	"freshet/internal/latency"
	"freshet/internal/textfmt"
)

// until lets the engine run to the next time that the local clock shows hour and minute.
func (e *engine) until(hour, minute int) {
	now := time.Now().In(e.config.Timezone.Location)
	next := time.Date(now.Year(), now.Month(), now.Day(), hour, minute, 30, 0, now.Location())
	if !next.After(now) {
		next = next.AddDate(0, 0, 1)
	}
	time.Sleep(time.Until(next))
}

func (e *engine) wantSummary(path probe.Path, want string) {
	e.t.Helper()
	if !strings.HasPrefix(path.Summary.String(), want) {
		e.t.Errorf("the page opens with %q, want %q", path.Summary, want)
	}
}

func (e *engine) wantVerdict(w probe.Word, verdict journal.ProbeVerdict, cause string) {
	e.t.Helper()
	if w.Verdict != verdict || !strings.Contains(w.Cause.String(), cause) {
		e.t.Errorf("the word of %s is %q because %q; want %q because %q", w.Published, w.Verdict, w.Cause, verdict, cause)
	}
}

// TestBothPromisesAreKept runs three days, or thirty with FRESHET_LONG set.
func TestBothPromisesAreKept(t *testing.T) {
	days := 3
	if os.Getenv("FRESHET_LONG") != "" {
		days = probe.Days
	}
	span := time.Duration(days-1) * day
	simulate(t, func(e *engine) {
		time.Sleep(span)
		e.until(23, 59)
		report := e.probe.Report()
		e.wantSummary(report.Nightly, "Today's word was found after 1 h 1")
		if len(report.Nightly.Words) != days || len(report.Fast.Words) < int(span/(67*time.Minute)) {
			e.t.Errorf("%d nightly and %d fast words", len(report.Nightly.Words), len(report.Fast.Words))
		}
		for name, all := range map[string][]probe.Word{"nightly": report.Nightly.Words, "fast": report.Fast.Words[1:]} {
			var took []time.Duration
			for _, w := range all {
				e.wantVerdict(w, journal.Kept, "")
				if !slices.IsSortedFunc([]time.Time{w.Published, w.Found, w.Indexed, w.Searchable}, time.Time.Compare) {
					e.t.Errorf("steps out of order: %+v", w)
				}
				took = append(took, w.Took())
			}
			slices.Sort(took)
			e.t.Logf("%s: %d words, median %s, slowest %s", name, len(took), textfmt.Duration(took[len(took)/2]), textfmt.Duration(slices.Max(took)))
		}

		whole := report.Pages.Rows[len(report.Pages.Rows)-1]
		e.t.Logf("real pages: %+v, left out %+v", whole, report.Pages.LeftOut)
		if whole.Span != latency.Whole || whole.Sample < int(span/postEvery)-4 || whole.P95 > 2*day.Seconds() || whole.Median < 6*time.Hour.Seconds() {
			e.t.Errorf("the blog's posts, at all hours of the day, took %+v", whole)
		}
	})
}

func TestARefusedGateIsMissedAndNamed(t *testing.T) {
	simulate(t, func(e *engine) {
		setLimit := func(bytes int64) {
			e.mu.Lock()
			defer e.mu.Unlock()
			e.gates.MaxMemory.Bytes = bytes
		}
		e.until(12, 0)
		setLimit(1)
		e.until(2, 0)
		nightly := e.probe.Report().Nightly
		e.wantSummary(nightly, "Today's word is held up")
		if !strings.Contains(nightly.Position.String(), "Indexed, but the “memory” gate refused") || !nightly.Fault {
			e.t.Errorf("it is stuck at %q", nightly.Position)
		}

		e.until(0, 30)
		report := e.probe.Report()
		e.wantSummary(report.Nightly, "Yesterday's word is still not found: the path now takes more than a day")
		e.wantVerdict(report.Nightly.Words[1], journal.Missed, "the “memory” gate refused")
		for _, w := range report.Fast.Words[1:] {
			e.wantVerdict(w, journal.Kept, "") // the fast path needs no build
		}

		setLimit(4 << 30)
		e.until(2, 0)
		e.wantSummary(e.probe.Report().Nightly, "Today's word was found after")
	})
}

func TestAHaltedCrawlIsMissedAndNamed(t *testing.T) {
	simulate(t, func(e *engine) {
		e.until(23, 5)
		// The audit finds a request that no reading of robots.txt came before.
		check(e.journal.Append(journal.Request{At: time.Now(), Kind: journal.Sent, URL: "http://other.test/", Address: "11.0.0.2"}))
		e.until(3, 0)
		e.until(0, 30)
		report := e.probe.Report()
		e.wantSummary(report.Nightly, "Yesterday's word is still not found")
		e.wantVerdict(report.Nightly.Words[1], journal.Missed, "the crawler was halted")
		e.wantVerdict(report.Fast.Words[1], journal.Missed, "the crawler was halted")

		must(e.crawler.Auditor.Resume("mended"))
		e.until(3, 0)
		report = e.probe.Report()
		e.wantSummary(report.Nightly, "Today's word was found after")
		e.wantVerdict(report.Fast.Words[1], journal.Kept, "")
	})
}

func TestAWordSurvivesARestartAndAnOutageIsNoData(t *testing.T) {
	simulate(t, func(e *engine) {
		e.until(0, 30)
		before := e.probe.Report().Nightly.Words
		e.stop()
		e.start()
		e.until(0, 40)
		if after := e.probe.Report().Nightly.Words; len(after) != 2 || after[0].Text != before[0].Text || after[0].Steps != before[0].Steps {
			e.t.Errorf("before the restart %+v, after it %+v", before, after)
		}

		e.stop()
		time.Sleep(3 * day)
		e.until(9, 0)
		e.start()
		e.until(2, 0)
		all := e.probe.Report().Nightly.Words
		if len(all) != 4 {
			e.t.Fatalf("%d words; the days of the outage should have none", len(all))
		}
		e.wantVerdict(all[2], journal.Unmeasured, "not running") // it was up when the daemon stopped
		e.wantVerdict(all[1], journal.Unmeasured, "not running") // it went up at nine, after that night's build
		e.wantVerdict(all[0], journal.Kept, "")
	})
}

func TestAHaltIsNamedEvenIfItEndsBeforeTheVerdict(t *testing.T) {
	simulate(t, func(e *engine) {
		e.until(23, 5)
		check(e.journal.Append(journal.Request{At: time.Now(), Kind: journal.Sent, URL: "http://other.test/", Address: "11.0.0.2"}))
		e.until(9, 0) // past the night's build
		must(e.crawler.Auditor.Resume("mended"))
		e.until(0, 30)
		e.wantVerdict(e.probe.Report().Nightly.Words[1], journal.Missed, "the crawler was halted")
	})
}
