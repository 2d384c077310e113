package crawl

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/internal/pace"
	"freshet/internal/journal"
)

// faultyPacer misleads the real pacer about each request or, with no fault, does not ask it at all.
type faultyPacer struct {
	real  fetch.Pacer
	fault func(*pace.Request)
	// sleep is then its own idea of a pause.
	sleep time.Duration
}

func (p faultyPacer) Wait(ctx context.Context, ask pace.Request) (func(), error) {
	if p.fault == nil {
		time.Sleep(p.sleep)
		return func() {}, nil
	}
	p.fault(&ask)
	return p.real.Wait(ctx, ask)
}

func (faultyPacer) Revoked(pace.Request) bool { return false }

func TestAuditCatchesEachFaultOfAPacer(t *testing.T) {
	for name, c := range map[string]struct {
		pacer faultyPacer
		setUp func(*rig, *site)
		want  journal.ViolationKind
	}{
		"a pause a millisecond short": {pacer: faultyPacer{sleep: 999 * time.Millisecond}, want: journal.HostPauseViolation},
		"Crawl-delay capped": {
			faultyPacer{fault: func(a *pace.Request) { a.CrawlDelay = 5 * second }},
			func(_ *rig, s *site) { s.robots("User-agent: *", "Crawl-delay: 6") }, journal.HostPauseViolation,
		},
		"a slow response ignored": {
			faultyPacer{sleep: 2 * second},
			func(_ *rig, s *site) {
				s.handle("/p0", func(http.ResponseWriter, *http.Request) { time.Sleep(second) })
			}, journal.HostPauseViolation,
		},
		"a queue for each host name": {
			faultyPacer{fault: func(a *pace.Request) { a.Own, a.CrawlDelay = true, second }},
			func(r *rig, _ *site) { r.add(r.siteAt("b.test", "11.0.0.1").page("/")) }, journal.AddressViolation,
		},
		"429 ignored": {
			faultyPacer{sleep: 59 * second},
			func(_ *rig, s *site) { s.answer("/p0", http.StatusTooManyRequests) }, journal.RetryAfterViolation,
		},
		"Retry-After capped": {
			faultyPacer{sleep: time.Hour},
			func(_ *rig, s *site) { s.answer("/p0", http.StatusServiceUnavailable, "Retry-After", "3601") }, journal.RetryAfterViolation,
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				s := r.site("a.test")
				r.add(s.pages(2)[0])
				if c.setUp != nil {
					c.setUp(r, s)
				}
				fetcher := must(r.crawler.fetcher.get())
				c.pacer.real = fetcher.Pacer
				fetcher.Pacer = c.pacer
				_, err := r.crawler.Scheduler.Run(t.Context(), RunOptions{})
				if c.want == journal.RetryAfterViolation && err == nil { // a run leaves a paused host without asking the pacer
					_, err = r.crawler.Scheduler.Run(t.Context(), RunOptions{})
				}
				if !errors.Is(err, ErrHalted) {
					t.Fatalf("the run ended with %v", err)
				}
				r.wantHalt(c.want)
			})
		})
	}
}

// wantHalt checks a halt from its violation to its end.
func (r *rig) wantHalt(kind journal.ViolationKind) {
	t := r.t
	t.Helper()
	report, err := r.crawler.Auditor.Audit()
	if !errors.Is(err, ErrHalted) || len(report.Violations) == 0 || report.Violations[0].Kind != kind {
		t.Fatalf("audit: %+v, %v; want a violation of the kind %s", report, err, kind)
	}
	time.Sleep(2 * time.Hour)
	r.restart()
	before := len(r.seen(""))
	_, runErr := r.crawler.Scheduler.Run(t.Context(), RunOptions{All: true})
	_, fetchErr := r.crawler.Client.get(t.Context(), fetch.Request{URL: "http://a.test/"})
	if !errors.Is(runErr, ErrHalted) || !errors.Is(fetchErr, ErrHalted) || len(r.seen("")) > before {
		t.Errorf("after a restart: %v, %v and %d requests", runErr, fetchErr, len(r.seen(""))-before)
	}
	if halt := must(r.crawler.Status.State()).Halt.String(); !strings.Contains(halt, report.Violations[0].URL) {
		t.Errorf("the state's halt is %q", halt)
	}

	if !must(r.crawler.Auditor.Resume("mended")) || must(r.crawler.Auditor.Resume("again")) {
		t.Error("exactly one resume should have found a halt")
	}
	must(r.crawler.Auditor.Audit())
	if r.runAll().Requests == 0 {
		t.Error("nothing was fetched after resuming")
	}
	lines := slices.DeleteFunc(journaled[journal.Run](r), func(l journal.Run) bool { return l.Kind == journal.Audited })
	if len(lines) != 2 || len(lines[0].Violations) != len(report.Violations) || lines[1].Note != "mended" {
		t.Errorf("journaled %+v; want one halt and one resume", lines)
	}
}

func (r *rig) requestJournal() (path string, lines [][]byte) {
	path = filepath.Join(r.opts.Journal.Dir(), "requests", "2000-01-01.jsonl")
	return path, slices.Collect(bytes.Lines(must(os.ReadFile(path))))
}

func TestAuditReadsTheJournalAndNotTheCrawlersMemory(t *testing.T) {
	replace := func(line []byte, old, new string) []byte { return bytes.Replace(line, []byte(old), []byte(new), 1) }
	// The lines are: opened, then sent and done for robots.txt, the front page and /p0.
	for name, c := range map[string]struct {
		edit func(lines [][]byte) [][]byte
		want journal.ViolationKind
	}{
		"a forbidden URL sent": {func(l [][]byte) [][]byte { l[5] = replace(l[5], "/p0", "/secret"); return l }, journal.RobotsViolation},
		"a forbidden URL done": {func(l [][]byte) [][]byte { return append(l, replace(l[6], "/p0", "/secret")) }, journal.RobotsViolation},
		"a forbidden URL passed off as robots.txt": {func(l [][]byte) [][]byte {
			return append(l, replace(l[1], "/robots.txt", "/secret"))
		}, journal.RobotsViolation},
		"robots.txt not read": {func(l [][]byte) [][]byte { return slices.Delete(l, 1, 3) }, journal.RobotsViolation},
		"robots.txt failing":  {func(l [][]byte) [][]byte { l[2] = replace(l[2], `"status":200`, `"status":500`); return l }, journal.RobotsViolation},
		"robots.txt too old":  {func(l [][]byte) [][]byte { l[2] = replace(l[2], "2000-01-01", "1999-12-30"); return l }, journal.RobotsViolation},
		"a request repeated":  {func(l [][]byte) [][]byte { return append(l, l[5], l[6]) }, journal.HostPauseViolation},
		"a time moved":        {func(l [][]byte) [][]byte { l[5] = replace(l[5], "T00:00:02", "T00:00:01"); return l }, journal.HostPauseViolation},
		"a 429 overrun":       {func(l [][]byte) [][]byte { l[4] = replace(l[4], `"status":200`, `"status":429`); return l }, journal.RetryAfterViolation},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				s := r.site("a.test")
				s.robots("User-agent: *", "Disallow: /secret")
				r.add(s.pages(1)[0])
				r.run()
				path, lines := r.requestJournal()
				if err := os.WriteFile(path, bytes.Join(c.edit(lines), nil), 0o600); err != nil {
					t.Fatal(err)
				}
				r.wantHalt(c.want)
			})
		})
	}
}

func TestRequestsThatACrashLeftUncheckedAreAuditedBeforeTheNextRun(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		r.add(s.page("/"))
		r.run()
		if err := r.opts.Journal.Write(journal.Request{At: time.Now().Add(time.Millisecond), Kind: journal.Sent, URL: s.url + "/"}); err != nil {
			t.Fatal(err)
		}
		r.restart()
		if _, err := r.crawler.Scheduler.Run(t.Context(), RunOptions{All: true}); !errors.Is(err, ErrHalted) || len(r.seen("")) != 2 {
			t.Errorf("%v after %d requests", err, len(r.seen("")))
		}
	})
}

func TestADamagedLineIsReportedAndIsNoViolation(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.add(r.site("a.test").pages(2)[0])
		r.run()
		path, lines := r.requestJournal()
		lines[4] = append(lines[4][:30:30], '\n')
		if err := os.WriteFile(path, bytes.Join(lines, nil), 0o600); err != nil {
			t.Fatal(err)
		}
		if report := must(r.crawler.Auditor.Audit()); report.Requests != 4 || len(report.Damage) != 1 {
			t.Errorf("%+v", report)
		}
	})
}

func TestAJournalThatIsLostOrCutShortNeitherBlindsNorTripsTheAudit(t *testing.T) {
	for name, harm := range map[string]func(path string, size int64) error{
		"lost": func(path string, _ int64) error { return os.Remove(path) },
		"torn": func(path string, size int64) error { return os.Truncate(path, size-20) },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				r.add(r.site("a.test").pages(2)[0])
				r.run()
				r.run()
				path, _ := r.requestJournal()
				must(0, errors.Join(r.opts.Journal.Close(), harm(path, must(os.Stat(path)).Size())))
				r.opts.Journal = must(journal.Open(r.opts.Journal.Dir()))
				defer r.opts.Journal.Close()
				r.restart()
				if got := r.runAll(); got.Requests != 4 {
					t.Errorf("%d requests were audited, of 4", got.Requests)
				}
			})
		})
	}
}

func TestRulesAreJudgedAsTheyStoodAtEachRequest(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		r.add(s.pages(2)[0])
		r.run()
		must(r.crawler.fetcher.get()).ForgetRules()
		s.robots("User-agent: *", "Disallow: /", "Crawl-delay: 30")
		if _, err := r.crawler.Client.get(t.Context(), fetch.Request{URL: s.url + "/p0"}); err == nil {
			t.Error("a forbidden page was fetched")
		}
		if report := must(r.crawler.Auditor.Audit()); report.Requests != 5 {
			t.Errorf("%+v", report)
		}
	})
}
