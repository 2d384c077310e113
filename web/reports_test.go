package web

import (
	"encoding/xml"
	"errors"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/PuerkitoBio/goquery"

	"freshet/internal/browsertest"
	"freshet/internal/config"
	"freshet/internal/journal"
	"freshet/internal/page"
	"freshet/transparency"
	"freshet/web/brand"
)

func noError(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// openReporter gives an installation that freezes a month as soon as it is over.
func openReporter(t *testing.T, dir string) (*transparency.Reporter, *journal.Journal) {
	t.Helper()
	j, err := journal.Open(filepath.Join(dir, "journal"))
	noError(t, err)
	t.Cleanup(func() { j.Close() })
	options := transparency.Options{Dir: dir, Journal: j, Zone: time.UTC, Freeze: func(t time.Time) time.Time { return t }}
	return transparency.New(options), j
}

func newReports(t *testing.T) Reports {
	t.Helper()
	reporter, _ := openReporter(t, t.TempDir())
	return transparency.NewPublic(reporter)
}

const hostileNote = `Ruling <script>alert(1)</script> 12 C 345/99, "Otter v. Heron"`

// eventfulDay is a day of January 2000 at a small installation.
func eventfulDay(day int, random *rand.Rand) (events []journal.Event) {
	at := time.Date(2000, 1, day, 9, 0, 0, 0, time.UTC)
	for i := range 60 + random.IntN(90) {
		done := journal.Request{At: at, Kind: journal.Done, URL: "https://" + string(rune('a'+i%23)) + ".example/", Own: i%23 == 0, Status: 200 + 104*min(1, i%4), Bytes: 41_000}
		if i == 0 && day%9 == 0 {
			done.Own, done.Status, done.Pause = false, http.StatusTooManyRequests, time.Duration(day)*time.Minute
		}
		sent := journal.Request{At: at, Kind: journal.Sent, URL: done.URL, Own: done.Own}
		events = append(events, sent, done)
	}
	for i := range random.IntN(5) {
		events = append(events, journal.Removal{At: at, Kind: journal.Removed, URL: at.AddDate(0, 0, 40*i).String(), Reason: []page.Reason{page.Gone, page.NoIndex}[i%2]})
	}
	for i := range 48 {
		for _, place := range []string{"Prague", "São Paulo"} {
			events = append(events, journal.OutsideCheck{At: at.Add(time.Duration(i-18) * 30 * time.Minute), Place: place, OK: day != 19 || i > 6})
		}
	}
	verdict := map[bool]journal.ProbeVerdict{true: journal.Missed, false: journal.Kept}
	found := at.Add(-time.Duration(random.IntN(80_000)) * time.Second)
	return append(events, journal.Run{At: at, Kind: journal.Audited}, journal.Release{At: at, Kind: journal.Released},
		journal.Queries{At: at, Until: at.Add(time.Hour), Total: 300 + random.Int64N(900)},
		journal.Probe{At: at, Published: at, Path: journal.NightlyPath, Verdict: verdict[day == 12]},
		journal.Probe{At: at, Published: at, Path: journal.FastPath, Verdict: verdict[day == 12 || day == 19]},
		journal.Step{At: at, Step: journal.Searchable, URL: "https://a.example/", Route: page.BySitemap, Published: found.Add(-7 * time.Minute), Found: found, Indexed: at.Add(-time.Second)})
}

// history has January 2000 frozen, and then corrected for a day of queries that was lost.
func history(t *testing.T) Reports {
	t.Helper()
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(48 * time.Hour)
		reporter, j := openReporter(t, dir)
		noError(t, j.Write(journal.Watcher{At: time.Now(), Place: "Prague"}, journal.Watcher{At: time.Now(), Place: "São Paulo"}))
		random := rand.New(rand.NewPCG(1, 2))
		for day := 3; day <= 31; day++ {
			noError(t, j.Write(eventfulDay(day, random)...))
		}
		at := time.Now().AddDate(0, 0, 9).Add(3 * time.Hour)
		noError(t, j.Write(
			journal.Run{At: at, Kind: journal.Halted, Violations: []journal.Violation{{Kind: journal.HostPauseViolation}}},
			journal.Run{At: at.Add(5 * time.Hour), Kind: journal.Resumed, Note: hostileNote},
			journal.Release{At: at, Kind: journal.RolledBack, Version: "20000111-0110", Note: "It still showed secret.example/case."},
			journal.Release{At: at, Kind: journal.Refused, Verdicts: []journal.Verdict{{Gate: journal.LostGate}}},
			journal.Removal{At: at, Kind: journal.Ordered, URL: "https://secret.example/case", Reason: page.Legal, Note: hostileNote},
			journal.Removal{At: at, Kind: journal.Removed, URL: "https://secret.example/case", Reason: page.Legal},
			journal.Removal{At: at, Kind: journal.Ordered, URL: hostileURL, Prefix: true, Reason: page.Legal, ShowURL: true, Note: "A public ruling."},
			journal.Release{At: at, Kind: journal.Forced, Version: "20000111-0210", Note: "Without secret.example/diary."}))
		time.Sleep(30 * 24 * time.Hour)
		noError(t, reporter.Publish(t.Context()), os.Remove(filepath.Join(dir, "journal/queries/2000-01-22.jsonl.gz")))
		noError(t, j.Write(journal.Removal{At: time.Now(), Kind: journal.Ordered, URL: "https://secret.example/diary", Reason: page.Owner}))
		time.Sleep(time.Hour)
		_, err := reporter.Revise(t.Context(), "2000-01", "A day of the journal of searches was lost with a disk.")
		noError(t, err)
	})
	reporter, _ := openReporter(t, dir)
	return transparency.NewPublic(reporter)
}

func TestAFrozenMonth(t *testing.T) {
	reports := history(t)
	t.Run("is served in every form and revision", func(t *testing.T) { testServedReports(t, reports) })
	t.Run("exports whole, and no folder shadows a page", func(t *testing.T) { testExportedReports(t, reports) })
	t.Run("is legible on every screen and on paper", func(t *testing.T) { testLegibleReports(t, reports) })
}

func testServedReports(t *testing.T, reporter Reports) {
	s := newSite(t, publicURL("https://example.org/find"), func(o *Options) { o.Reports = reporter })
	latest, first := s.page("/reports/monthly/2000-01"), s.page("/reports/monthly/2000-01-r1")
	wantText(t, latest.Find("main").Text(), "Revision 2", "lost with a disk", "counts from 3 January 2000", hostileNote,
		"No data, because the journal file queries/2000-01-22.jsonl is missing", "What is never recorded", "It still showed [address withheld]", "Without [address withheld]")
	wantText(t, latest.Find(`[data-figure="queries"]`).Text(), "no data")
	wantText(t, first.Find("main").Text(), "has been corrected")
	wantText(t, s.get("/reports/monthly/2000-01.json", http.StatusOK).Body.String(), `"queries":{"value":null`, `"legal":{"value":1}`)
	wantText(t, s.get("/reports/monthly/2000-01.csv", http.StatusOK).Body.String(), "queries,Searches received,no data,count,the journal file")
	wantText(t, s.page("/reports/monthly/1999-01").Find("main").Text(), "no figures for January 1999")
	for _, file := range []string{"2000-13", "2000-01-r3", "2000-01-r0", "2000-01.pdf", "..%2f..%2fwatchers.json"} {
		s.get("/reports/monthly/"+file, http.StatusNotFound)
	}

	var feed struct {
		Entries []reportFeedEntry `xml:"entry"`
	}
	noError(t, xml.Unmarshal(s.get("/reports/monthly/feed.xml", http.StatusOK).Body.Bytes(), &feed))
	if len(feed.Entries) != 2 || feed.Entries[0].Links[0].Href != "https://example.org/find/reports/monthly/2000-01-r2" {
		t.Errorf("the feed has %v", feed.Entries)
	}
	wantText(t, s.page("/transparency").Find("main").Text(), hostileNote, "The address is withheld", hostileURL)
}

func TestOnlyAWatcherWithATokenDeliversChecks(t *testing.T) {
	reporter, _ := openReporter(t, t.TempDir())
	token, err := reporter.Issue("Prague")
	noError(t, err)
	s := newSite(t, func(o *Options) { o.Reports = transparency.NewPublic(reporter) })
	delivery := `{"place": "Prague", "checks": [{"ok": true, "at": "` + time.Now().Format(time.RFC3339) + `"}]}`
	for _, c := range []struct {
		token, body, want string
		status            int
	}{
		{"guessed", delivery, "not in force", http.StatusUnauthorized},
		{token, "<xml>", "not a delivery", http.StatusBadRequest},
		{token, strings.Repeat(" ", maxDeliveryBytes) + delivery, "over 256 KiB", http.StatusBadRequest},
		{token, delivery, `"added":1`, http.StatusOK},
		{token, delivery, `"added":0,"known":1`, http.StatusOK},
	} {
		r := httptest.NewRequest(http.MethodPost, transparency.DeliveryPath, strings.NewReader(c.body))
		r.Header.Set("Authorization", "Bearer "+c.token)
		if w := s.do(r); w.Code != c.status || !strings.Contains(w.Body.String(), c.want) {
			t.Errorf("got %d %s, want %d with %s", w.Code, w.Body, c.status, c.want)
		}
	}
}

func testExportedReports(t *testing.T, reporter Reports) {
	dir := t.TempDir()
	record, recordErr := reporter.RemovalLog(t.Context())
	index, indexErr := reporter.Index(t.Context())
	index.Open = nil
	p := Publication{Record: record, Index: index, Zone: "UTC", Brand: brand.Brand{Brand: config.Default().Brand}}
	files, err := p.Export(dir)
	noError(t, recordErr, indexErr, err)

	noError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if _, missing := os.Stat(path + ".html"); entry.IsDir() {
			if missing == nil {
				t.Errorf("the folder %s shadows a page", path)
			}
			return err
		}
		files--
		body, err := os.ReadFile(path)
		if info, _ := entry.Info(); info.Mode().Perm() != 0o644 || strings.Contains(string(body), "secret.example") {
			t.Errorf("%s has the mode %v, or names the legal removal", path, info.Mode())
		}
		doc, _ := goquery.NewDocumentFromReader(strings.NewReader(string(body)))
		doc.Find("[href], [src]").Not(`[href^="#"]`).Each(func(_ int, e *goquery.Selection) {
			if info, err := os.Stat(filepath.Join(filepath.Dir(path), e.AttrOr("href", e.AttrOr("src", "")))); err != nil || info.IsDir() {
				t.Errorf("%s has a broken link: %v", path, err)
			}
		})
		return err
	}))
	if files != 0 {
		t.Errorf("the number of files is off by %d", files)
	}

	front := filepath.Join(dir, "index.html")
	noError(t, os.WriteFile(front, []byte("the operator's own"), 0o600))
	_, err = p.Export(dir)
	kept, _ := os.ReadFile(front)
	noError(t, err, os.Mkdir(filepath.Join(dir, "transparency"), 0o700))
	if _, err := p.Export(dir); err == nil || string(kept) != "the operator's own" {
		t.Errorf("exporting beside a shadowing folder gave %v, and the front page became %.40s", err, kept)
	}
}

func testLegibleReports(t *testing.T, reporter Reports) {
	b := browsertest.Start(t)
	server := httptest.NewServer(newSite(t, func(o *Options) { o.Reports = reporter }))
	defer server.Close()
	for name, route := range map[string]string{"record": "/transparency", "archive": "/reports/monthly/", "report": "/reports/monthly/2000-01"} {
		b.Open(server.URL + route)
		for _, look := range []struct {
			screen         browsertest.Screen
			medium, scheme string
		}{{browsertest.Phone, "screen", "dark"}, {browsertest.Desktop, "screen", "light"}, {browsertest.Screen{Name: "a4", Width: 718, Height: 1000}, "print", "dark"}} {
			b.Resize(look.screen)
			b.Emulate(look.medium, look.scheme)
			if faults := append(browsertest.Eval[[]string](b, audit), b.Faults()...); len(faults) > 0 {
				t.Errorf("%s on %s: %q", route, look.screen.Name, faults)
			}
			b.Screenshot(name + "-" + look.screen.Name)
		}
	}
}
