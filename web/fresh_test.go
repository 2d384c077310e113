package web

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"freshet/crawl"
	"freshet/freshness/probe"
	"freshet/internal/browsertest"
	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/latency"
	"freshet/internal/page"
)

const refusal = "Indexed, but the “lost” gate refused version 20260301-0110, so it was not put in service."

// sampleWords are a word for each of the last days, newest first. The fourth was missed, and two days have none.
func sampleWords(unit time.Duration) (words []probe.Word) {
	today := time.Now().UTC().Truncate(24 * time.Hour)
	for ago := range 26 {
		at := today.AddDate(0, 0, -ago)
		took := time.Duration(74+ago*ago%31) * unit
		w := probe.Word{Text: fmt.Sprintf("%camikotaselur", "bdhklmnrstvw"[ago%12]), Published: at, Verdict: journal.Kept}
		w.Steps = probe.Steps{Found: at.Add(unit / 30), Indexed: at.Add(took - 2*unit), Searchable: at.Add(took)}
		switch ago {
		case 3:
			w.Verdict, w.Cause, w.Searchable = journal.Missed, i18n.Plain(refusal), time.Time{}
		case 11, 12:
			continue
		}
		words = append(words, w)
	}
	return words
}

func sampleReport() probe.Report {
	path := func(unit time.Duration, summary string) probe.Path {
		words := sampleWords(unit)
		at := words[0].Published
		return probe.Path{Words: words, Next: at.AddDate(0, 0, 1), Deadline: at.AddDate(0, 0, 1), Verdict: journal.Kept, Summary: i18n.Plain(summary)}
	}
	report := probe.Report{
		Nightly: path(time.Minute, "Today's word was found after 1 h 14 min"), Fast: path(5*time.Second, "This word was found after 6 min 10 s"),
		Version: "20260301-0110", Built: sampleWords(time.Minute)[0].Indexed,
		Pages: latency.Table{Pages: 1300, LeftOut: latency.LeftOut{FirstImports: 19150, Updates: 1, Undated: 40, Unbelievable: 3}},
	}
	for _, route := range []page.Route{page.ByFeed, page.BySitemap} {
		for i, span := range []latency.Span{latency.ToFound, latency.ToIndexed, latency.ToSearchable, latency.Whole} {
			median := []float64{1420, 38000, 47, 42100}[i]
			report.Pages.Rows = append(report.Pages.Rows, latency.Row{Route: route, Span: span, Median: median, P95: 2.2 * median, Sample: 1257})
		}
	}
	return report
}

// freshStates are the other ways in which the nightly path can stand.
var freshStates = map[string]func(*probe.Report){
	"waiting": func(r *probe.Report) {
		w := &r.Nightly.Words[0]
		w.Verdict, w.Indexed, w.Searchable = "", time.Time{}, time.Time{}
		r.Nightly.Summary, r.Nightly.Verdict, r.Nightly.Position = i18n.Plain("Today's word is on its way"), "", i18n.Plain("Found, but no build has run since.")
	},
	"missed": func(r *probe.Report) {
		today, yesterday := &r.Nightly.Words[0], &r.Nightly.Words[1]
		today.Verdict, today.Searchable = "", time.Time{}
		yesterday.Verdict, yesterday.Cause, yesterday.Searchable = journal.Missed, i18n.Plain(refusal), time.Time{}
		r.Nightly.Summary, r.Nightly.Verdict = i18n.Plain("Yesterday's word is still not found: the path now takes more than a day"), journal.Missed
		r.Nightly.Position, r.Nightly.Fault = i18n.Plain(refusal), true
	},
	"new": func(r *probe.Report) {
		r.Nightly.Words = []probe.Word{{Text: "rusetotobomiv", Published: time.Now()}, {
			Text: "wamuvokewoded", Published: time.Now().AddDate(0, 0, -4), Verdict: journal.Unmeasured, Cause: i18n.Plain("Freshet was not running for part of this word's time."),
		}}
		r.Nightly.Summary, r.Nightly.Verdict, r.Nightly.Position = i18n.Plain("Today's word is on its way"), "", i18n.Plain("Not found: no crawl run has fetched the page since it changed.")
		r.Version, r.Pages = "", latency.Table{}
	},
}

func inState(name string) probe.Report {
	report := sampleReport()
	freshStates[name](&report)
	return report
}

func sampleInspection(_ context.Context, typed string) (crawl.Inspection, error) {
	at := func(minutes time.Duration) *time.Time { return new(time.Now().Add(minutes * time.Minute)) }
	return crawl.Inspection{
		URL: typed, State: "waiting", Reason: i18n.Sentence{Message: i18n.New("verdict.stored")},
		Published: at(-50), Found: at(-42), Source: new("https://example.org/"), Route: new(page.ByFeed), RobotsRule: new("Allow: /<b>"),
		LastResponse: &crawl.LastResponse{At: *at(-41), Status: new(200)}, NextVisit: at(1400),
		Notes: []i18n.Sentence{{Message: i18n.New("slow_feed.note", "url", "https://example.org/feed.xml", "cause", i18n.New("slow_feed.ttl", "wait", i18n.Duration(time.Hour)))}},
	}, nil
}

func TestFreshPageTellsTheWholeStory(t *testing.T) {
	doc := newSite(t, func(o *Options) { o.Fresh = func() probe.Report { return inState("missed") } }).page("/fresh")
	for selector, want := range map[string][]string{
		"h1":                       {"Yesterday's word is still not found: the path now takes more than a day"},
		"#control-word":            {"bamikotaselur"},
		".steps .done strong":      {"Published", "Found", "Indexed"},
		".steps .after":            {"+ 2 s", "+ 1 h 11 min"},
		".steps .now strong":       {"Searchable"},
		".key .kept, .key .missed": {"21 kept", "2 missed"},
		".routes tbody:first-of-type tr:last-child > *": {"The whole path", "11 h 41 min", "1 day 1 h", "1,257"},
	} {
		if got := texts(doc, selector); !slices.Equal(got, want) {
			t.Errorf("%s shows %q, want %q", selector, got, want)
		}
	}
	for selector, want := range map[string]int{"g.kept": 21, "g.missed": 2, "g.waiting": 1, "g.none": 6} {
		if got := doc.Find(selector).Length(); got != want {
			t.Errorf("the chart has %d days of %s, want %d", got, selector, want)
		}
	}
	wantText(t, doc.Find(".control").Text(), refusal, "20260301-0110")
	wantText(t, doc.Text(), "midnight is nearly the best hour", "19,150 pages of first imports", "3 with an unbelievable one")
}

func TestControlPagesAreIndexableOnlyUnderTheirOwnName(t *testing.T) {
	s := newSite(t, publicURL("https://search.example/find"))
	for route, announcer := range map[string]string{page.NightlyControl: page.ControlSitemap, page.FastControl: page.ControlFeed} {
		for base, tag := range map[string]string{page.ControlOrigin: "", "https://search.example/find": "FreshetBot: noindex"} {
			if got := s.get(base+route, http.StatusOK).Header().Get("X-Robots-Tag"); got != tag {
				t.Errorf("%s%s has the robots tag %q, want %q", base, route, got, tag)
			}
			body := s.get(base+announcer, http.StatusOK).Body.String()
			if wantText(t, body, base+route); strings.Contains(body, "amikotaselur") {
				t.Errorf("%s gives the word away", announcer)
			}
		}
	}
}

func TestInspectionPageExplainsAndRefuses(t *testing.T) {
	s := newSite(t)
	doc := s.page("/inspect?url=+example.org/a+")
	wantText(t, doc.Find("main").Text(), "waiting", "waits for the next build", "Allow: /<b>", "cannot meet 15 minutes", "200")
	wantText(t, s.get("/inspect?url=ftp://example.org/", http.StatusBadRequest).Body.String(), `value="ftp://example.org/"`, `role="alert"`)
	s.get("/api/v1/inspect", http.StatusBadRequest)
}

func TestFreshPageIsLegibleInEveryStateAndUpdatesWhileOpen(t *testing.T) {
	var report atomic.Pointer[probe.Report]
	b := browsertest.Start(t)
	server := httptest.NewServer(newSite(t, func(o *Options) { o.Fresh = func() probe.Report { return *report.Load() } }))
	defer server.Close()
	defer server.CloseClientConnections()
	check := func(target, name string, state probe.Report) {
		report.Store(&state)
		b.Open(server.URL + target)
		for i, screen := range screens {
			scheme := []string{"dark", "light"}[i]
			b.Resize(screen)
			b.Emulate("screen", scheme)
			if faults := browsertest.Eval[[]string](b, audit); len(faults) > 0 {
				t.Errorf("%s on a %s: %q", name, screen.Name, faults)
			}
			b.Screenshot("fresh-" + name + "-" + screen.Name)
		}
	}
	check("/inspect?url=https://example.org/page", "inspect", sampleReport())
	check("/fresh/fast", "fast", sampleReport())
	for name := range freshStates {
		check("/fresh", name, inState(name))
	}

	report.Store(new(sampleReport()))
	b.Wait("h1.good")
	wantTexts(t, b, ".steps .done strong", "Published", "Found", "Indexed", "Searchable")
	b.Screenshot("fresh-kept")
	if faults := b.Faults(); len(faults) > 0 {
		t.Errorf("the browser reports %q", faults)
	}
}
