package web

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"

	"freshet/index"
	"freshet/internal/config"
	"freshet/internal/i18n"
	"freshet/internal/page"
)

const (
	hostileTitle = `Kelpie <script>document.title="owned"</script><img src=x onerror=alert(1)> & "friends"`
	hostileURL   = `https://pond.example/kelpie?a='onmouseover='alert(1)&b=%22%3E%3Cscript%3E`
	gaugeCount   = 24
)

// samplePages is a small web: one site that crowds the others on "river", three languages, a PDF and a hostile page.
func samplePages() []page.Page {
	now := time.Now()
	var pages []page.Page
	add := func(url, lang string, kind page.Type, published time.Time, title, text string) {
		pages = append(pages, page.Page{URL: url, Seen: now.Add(-3 * time.Hour), Revision: uint64(len(pages) + 1),
			Content: page.Content{Type: kind, Lang: lang, Published: published, Title: title, Text: text}})
	}
	for i := 1; i <= gaugeCount; i++ {
		add(fmt.Sprintf("https://gauges.example/stations/%d", i), "en", page.HTML, time.Date(2020, 3, i, 0, 0, 0, 0, time.UTC),
			fmt.Sprintf("River level at station %d", i),
			fmt.Sprintf("The river stood at %d centimetres this morning. Station %d reads the river every %d minutes, and warns the villages downstream when snowmelt lifts it past the old mark on the bridge.", 90+7*i, i, 5+i))
	}
	add("https://fieldnotes.example/otters", "en", page.HTML, now.Add(-time.Hour), "Otters return to the upper valley",
		"After forty years there are otters on the river again. We found their tracks in the silt that the spring flood left below the weir.")
	add("https://fieldnotes.example/herons", "en", page.HTML, time.Time{}, "Where the herons nest",
		"Nine pairs have built in the alders, a short flight from the river and its shallows.")
	add("https://fieldnotes.example/"+strings.Repeat("survey-", 30)+".pdf", "en", page.PDF, time.Date(2019, 5, 1, 0, 0, 0, 0, time.UTC), "Bank survey",
		"A survey of erosion along both banks of the river, with maps of every bend. Checksum "+strings.Repeat("0f", 40))
	add("https://fluss.example/gew%C3%A4sser", "de", page.HTML, time.Time{}, "Größere Gewässer im Frühling",
		"Über die Ufer tritt das Hochwasser meist im März, wenn der Schnee in den Bergen schmilzt.")
	add("https://reka.example/", "cs", page.Text, time.Time{}, "", "Jarní povodeň přichází každý rok s táním sněhu.")
	add(hostileURL, "en", page.HTML, time.Time{}, hostileTitle, `A kelpie writes </p><script>alert(1)</script> and <b>bold</b> &amp; more.`)
	return pages
}

// liveIndex answers from a real index, as the daemon does, unless it has been given a fault.
type liveIndex struct {
	searcher *index.Version
	curation *index.Curation
	fault    atomic.Pointer[error]
}

func (l *liveIndex) Healthy(context.Context) error {
	if fault := l.fault.Load(); fault != nil {
		return *fault
	}
	return nil
}

func (l *liveIndex) Search(ctx context.Context, req index.Request) (index.Result, error) {
	if err := l.Healthy(ctx); err != nil {
		return index.Result{}, err
	}
	if !req.Uncurated {
		req.Curation = l.curation
	}
	result, err := l.searcher.Search(ctx, req)
	result.Version = "20260301-0110"
	return result, err
}

func (l *liveIndex) Suggest(ctx context.Context, typed, filter string, limit int) ([]string, error) {
	if err := l.Healthy(ctx); err != nil {
		return nil, err
	}
	return l.searcher.Suggest(ctx, index.Request{Query: typed, Filter: filter, Limit: limit, Curation: l.curation})
}

func (l *liveIndex) Summary(ctx context.Context, _ int) (index.Summary, error) {
	if err := l.Healthy(ctx); err != nil {
		return index.Summary{}, err
	}
	return l.searcher.Summary(ctx, nil)
}

func (l *liveIndex) Counts(ctx context.Context) (index.Counts, error) {
	return l.searcher.Counts(ctx, l.curation, nil)
}

func (l *liveIndex) Text(ctx context.Context, url, link string) (*index.Text, error) {
	return l.searcher.Text(ctx, url, link, nil)
}

// site is the handler over the sample pages.
type site struct {
	http.Handler
	t      *testing.T
	index  *liveIndex
	status atomic.Pointer[Status]
}

// newSite serves at https://search.example without a rate limit, unless a change says otherwise.
func newSite(t *testing.T, changes ...func(*Options)) *site {
	t.Helper()
	return newSiteOf(t, samplePages(), changes...)
}

func newSiteOf(t *testing.T, indexed []page.Page, changes ...func(*Options)) *site {
	t.Helper()
	dir := t.TempDir()
	pages, err := index.Build(t.Context(), dir, func(yield func(page.Page, error) bool) {
		for _, p := range indexed {
			if !yield(p, nil) {
				return
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	searcher, err := index.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { searcher.Close() })

	now := time.Now()
	s := &site{t: t, index: &liveIndex{searcher: searcher}}
	s.status.Store(&Status{
		Version: new("20260301-0110"), Built: new(now.Add(-9 * time.Hour)), Pages: pages, StoredPages: pages, Sources: 5,
		Started: new(now.Add(-72 * time.Hour)), NextCrawl: new(now.Add(90 * time.Minute)), NextBuild: new(now.Add(15 * time.Hour)),
		QueriesSinceStart: new(int64(1234)),
	})
	o := Options{Config: config.Default(), Version: "1.2.3", Searcher: s.index, Trackers: &echoTrackers{}, Reports: newReports(t),
		Status: func(context.Context) (Status, error) { return *s.status.Load(), nil }}
	o.Fresh, o.Inspect, o.Exposure = sampleReport, sampleInspection, privateSites(nil)
	o.Config.Web.RateLimit = 0
	o.Config.Bot.Contact = "crawler@search.example"
	publicURL("https://search.example")(&o)
	for _, change := range changes {
		change(&o)
	}
	s.Handler = New(o)
	return s
}

func publicURL(address string) func(*Options) {
	return func(o *Options) { o.PublicURL, _ = url.Parse(address) }
}

func (s *site) failWith(err error) { s.index.fault.Store(&err) }

func (s *site) beforeFirstVersion(status Status) {
	s.status.Store(&status)
	s.failWith(index.ErrNoVersion)
}

func (s *site) halt(notice string) {
	status := *s.status.Load()
	status.Halted, status.Notices = true, []i18n.Sentence{{Message: i18n.Plain(notice)}}
	s.status.Store(&status)
}

func (s *site) do(r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	return w
}

func (s *site) get(target string, wantStatus int) *httptest.ResponseRecorder {
	s.t.Helper()
	w := s.do(httptest.NewRequest(http.MethodGet, target, nil))
	if w.Code != wantStatus {
		s.t.Fatalf("GET %.200s = %d, want %d: %.2000s", target, w.Code, wantStatus, w.Body)
	}
	return w
}

func (s *site) page(target string) *goquery.Document {
	s.t.Helper()
	doc, err := goquery.NewDocumentFromReader(s.get(target, http.StatusOK).Body)
	if err != nil {
		s.t.Fatal(err)
	}
	return doc
}

// follow loads the page behind the first link that matches.
func (s *site) follow(from *goquery.Document, selector string) *goquery.Document {
	s.t.Helper()
	href, ok := from.Find(selector).Attr("href")
	if !ok {
		s.t.Fatalf("no link matches %s", selector)
	}
	return s.page(href)
}

func (s *site) search(parameters string) SearchAnswer {
	s.t.Helper()
	return decode[SearchAnswer](s.t, s.get("/api/v1/search?"+parameters, http.StatusOK))
}

func decode[T any](t *testing.T, w *httptest.ResponseRecorder) T {
	t.Helper()
	var v T
	if err := json.Unmarshal(w.Body.Bytes(), &v); err != nil {
		t.Fatalf("%v in %.500s", err, w.Body)
	}
	return v
}

func texts(doc *goquery.Document, selector string) []string {
	return doc.Find(selector).Map(func(_ int, e *goquery.Selection) string { return strings.TrimSpace(e.Text()) })
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from %.3000q", part, got)
		}
	}
}

// everyPage lists the routes that a visitor can open, from the table, so that a new page is tested unasked.
func everyPage() []string {
	pages := []string{"/", "/search?q=river", "/search?q=river&site=gauges.example&counts=true&page=2", "/search?q=otterz", "/embed", "/follow?q=river+otters"}
	for _, r := range new(server).routes() {
		if r.Label != "" {
			pages = append(pages, strings.TrimSuffix(r.Path, "{$}"))
		}
	}
	return pages
}
