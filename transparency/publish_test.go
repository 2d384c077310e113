package transparency

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"freshet/internal/journal"
)

func (in *installation) request() {
	in.write(journal.Request{At: time.Now(), Kind: journal.Sent, URL: "http://a.example/"})
}

func (in *installation) publishAt(local string) {
	in.t.Helper()
	in.until(local)
	in.check(in.Publish(in.t.Context()))
}

func (in *installation) wantFiles(pattern string, want ...string) {
	in.t.Helper()
	files := must(filepath.Glob(in.path(pattern)))
	for i := range files {
		files[i] = filepath.Base(files[i])
	}
	if strings.Join(files, " ") != strings.Join(want, " ") {
		in.t.Errorf("%s has %v, want %v", pattern, files, want)
	}
}

func (in *installation) differences(month Month) string {
	return strings.Join(must(in.Verify(in.t.Context(), Name{Month: month})).Differences, "\n")
}

func TestJournalsAreCompressedAndPrunedOnlyOnceTheirMonthIsFrozen(t *testing.T) {
	simulate(t, "America/Lima", func(in *installation) {
		in.opts.KeepJournals = 40 * 24 * time.Hour
		in.request()
		in.until("2000-01-31 23:00") // this file also has February's first hours
		in.request()
		in.publishAt("2000-02-01 03:00")
		in.wantFiles("reports/monthly/*")
		in.wantFiles("journal/requests/*", "2000-01-10.jsonl", "2000-02-01.jsonl")
		_, err := in.Verify(in.t.Context(), Name{Month: "2000-01"})
		wantError(t, err, "no such report")

		in.publishAt("2000-02-01 04:00")
		in.request()
		in.wantFiles("journal/requests/*", "2000-01-10.jsonl.gz", "2000-02-01.jsonl")
		if got := in.differences("2000-01"); got != "" {
			t.Error(got)
		}

		in.publishAt("2000-04-05 00:00")
		in.wantFiles("reports/monthly/*", "2000-01-r1.json", "2000-02-r1.json", "2000-03-r1.json")
		in.wantFiles("journal/requests/*", "2000-02-01.jsonl.gz")
		in.want("2000-01", "crawl.requests", "2")
		if got := in.differences("2000-02"); got != "" {
			t.Error(got)
		}
		_, err = in.Revise(in.t.Context(), "2000-01", "too late")
		wantError(t, err, "pruned")
	})
}

func TestNothingIsPrunedWhileTheFreezeFails(t *testing.T) {
	simulate(t, "UTC", func(in *installation) {
		in.opts.KeepJournals = time.Hour
		in.request()
		in.check(os.MkdirAll(in.path("reports/monthly/2000-01-r1.json"), 0o700))
		in.until("2000-04-05 00:00")
		wantError(t, in.Publish(in.t.Context()), "is damaged")
		in.wantFiles("journal/requests/*", "2000-01-10.jsonl")
	})
}

func TestVerifyCatchesAnEditedReportAndACorrectionKeepsTheOldRevision(t *testing.T) {
	simulate(t, "UTC", func(in *installation) {
		in.request()
		in.write(journal.Run{At: time.Now(), Kind: journal.Resumed, Note: "our fault"})
		_, err := in.Revise(in.t.Context(), "2000-01", "too early")
		wantError(t, err, "has not ended")
		in.publishAt("2000-02-02 00:00")
		in.opts.Zone = must(time.LoadLocation("Asia/Tokyo")) // a frozen month keeps its zone

		path := in.path("reports/monthly/2000-01-r1.json")
		frozen := must(os.ReadFile(path))
		for old, want := range map[string]string{`"value": 1`: "crawl.requests: frozen as 17, now 1", `our faul`: "notes"} {
			in.check(os.WriteFile(path, bytes.Replace(frozen, []byte(old), []byte(old+"7"), 1), 0o600))
			mentions(t, in.differences("2000-01"), want)
		}
		revised := must(in.Revise(in.t.Context(), "2000-01", "the file was edited"))
		if revised.Revision != 2 || revised.Timezone != "UTC" || in.differences("2000-01") != "" || in.report("2000-01-r1").Correction != "" {
			t.Errorf("revised to %+v", revised.Edition)
		}
	})
}

func TestLateResultsReviseTheirOwnFiguresAndNoOthers(t *testing.T) {
	simulate(t, "UTC", func(in *installation) {
		in.request()
		in.publishAt("2000-02-01 04:00")
		in.lose("requests/2000-01-10.jsonl.gz")
		must(in.Import([]Delivery{{"Oslo", []Check{{At: in.at("2000-01-20 10:00")}}}}))
		in.write(journal.Probe{At: time.Now(), Published: in.at("2000-01-31 00:00"), Path: journal.NightlyPath, Verdict: journal.Missed})
		in.publishAt("2000-02-01 05:00")
		in.publishAt("2000-02-01 06:00")
		in.wantFiles("reports/monthly/*", "2000-01-r1.json", "2000-01-r2.json")
		in.want("2000-01", "availability", "0%", "freshness.nightly.days_missed", "1", "crawl.requests", "1")
		mentions(t, in.report("2000-01").Correction, "outside checks and verdicts")
	})
}

func TestStoredFormatsStillReadAndNewerOnesAreRefused(t *testing.T) {
	simulate(t, "UTC", func(in *installation) {
		in.check(os.CopyFS(in.opts.Dir, os.DirFS("testdata/format1")))
		in.want("1999-11", "crawl.requests", "12", "availability", "no data: no check")
		must(in.Receive("SAMPLE", Delivery{Place: "Prague"}))
		if waiting := must((&spool{dir: in.path("spool")}).waiting()); len(waiting) != 1 || !waiting[0].OK {
			t.Errorf("the spool has %v", waiting)
		}
		for _, name := range []string{"reports/monthly/1999-11-r2.json", tokensFile, "spool/check-1.json"} {
			in.check(os.WriteFile(in.path(name), []byte(`{"format": 99}`), 0o600))
		}
		_, reportErr := in.Report(in.t.Context(), Name{Month: "1999-11"})
		_, tokenErr := in.Issue("Lima")
		_, spoolErr := (&spool{dir: in.path("spool")}).waiting()
		for _, err := range []error{reportErr, tokenErr, spoolErr} {
			wantError(t, err, "newer Freshet")
		}
	})
}

func TestVisitorsCannotKeepUsReadingTheJournal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c cache[int]
		readings := 0
		read := func(ctx context.Context) (int, error) {
			time.Sleep(10 * time.Second)
			readings++
			return readings, ctx.Err()
		}
		var visitors sync.WaitGroup
		for range 3 {
			visitors.Go(func() {
				for end := time.Now().Add(990 * time.Second); time.Now().Before(end); time.Sleep(time.Second) {
					ctx, hangUp := context.WithTimeout(t.Context(), 2*time.Second)
					if _, err := c.get(ctx, read); err != nil && (!errors.Is(err, ctx.Err()) || time.Until(end) < 970*time.Second) {
						t.Errorf("a visitor got %v, though there was an older result", err)
					}
					hangUp()
				}
			})
		}
		visitors.Wait()
		if got := must(c.get(t.Context(), read)); got != 5 {
			t.Errorf("%d readings of 10 s in 1,000 s, want 5", got)
		}
	})
}

func TestVerifyingTellsAnEarlierRevisionFromTheLatest(t *testing.T) {
	simulate(t, "UTC", func(in *installation) {
		in.until("2000-02-02 00:00")
		in.check(in.Publish(in.t.Context()))
		must(in.Revise(in.t.Context(), "2000-01", "A correction."))
		for revision, want := range []bool{false, true, false} {
			if v := must(in.Verify(in.t.Context(), Name{"2000-01", revision})); v.Superseded != want {
				in.t.Errorf("revision %d: %+v", revision, v)
			}
		}
	})
}
