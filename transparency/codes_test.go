package transparency

import (
	"os"
	"testing"
	"time"

	"freshet/internal/i18n"
	"freshet/internal/journal"
)

// eventfulMonth freezes a report with incidents, a lost file and a crash.
func (in *installation) eventfulMonth() {
	in.request()
	in.write(journal.Queries{At: time.Now()},
		journal.Run{At: time.Now(), Kind: journal.Halted, Violations: []journal.Violation{{Kind: journal.RobotsViolation}, {Kind: journal.HostPauseViolation}}},
		journal.Run{At: time.Now(), Kind: journal.Resumed, Note: "mended"},
		journal.Release{At: time.Now(), Kind: journal.Forced, Version: "v2", Verdicts: []journal.Verdict{{Gate: journal.LostGate}, {Gate: journal.TitlesGate}}},
		journal.Release{At: time.Now(), Kind: journal.RolledBack, Version: "v1"})
	in.until("2000-01-12 12:00")
	in.request()
	in.lose("requests/2000-01-10.jsonl")
	in.publishAt("2000-02-01 04:00")
}

func TestAFrozenReportsReasonsCanBeToldInAnyLanguage(t *testing.T) {
	simulate(t, "UTC", func(in *installation) {
		in.eventfulMonth()
		german, _ := i18n.Find("de")
		r := must(in.archive.load(Name{Month: "2000-01"}))
		mentions(t, german.Say(r.Crawl.Requests.Reason()), "die Journaldatei requests/2000-01-10.jsonl fehlt")
		mentions(t, german.Say(r.Releases.Incidents[0].What), "trotz der Prüfungen „lost“ und „titles“")
		if got := in.differences("2000-01"); got != "" {
			t.Error(got)
		}
	})
}

// The file is what Freshet froze for this month when reasons were English sentences.
func TestAReportWithoutCodesStillShowsAndVerifies(t *testing.T) {
	simulate(t, "UTC", func(in *installation) {
		in.eventfulMonth()
		in.check(os.WriteFile(in.path("reports/monthly/2000-01-r1.json"), must(os.ReadFile("testdata/sentences.json")), 0o600))
		german, _ := i18n.Find("de")
		mentions(t, german.Say(must(in.archive.load(Name{Month: "2000-01"})).Crawl.Requests.Reason()), "the journal file requests/2000-01-10.jsonl is missing")
		if got := in.differences("2000-01"); got != "" {
			t.Error(got)
		}
	})
}
