package visit

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"freshet/crawl/extract"
	"freshet/crawl/fetch"
	"freshet/crawl/internal/pace"
	"freshet/internal/guard"
	"freshet/internal/journal"
)

// nothingSaved is the state of a fetcher that has no store.
type nothingSaved struct{}

func (nothingSaved) Checkpoint() (fetch.Checkpoint, error)   { return fetch.Checkpoint{}, nil }
func (nothingSaved) Pause(string) (pace.State, error)        { return pace.State{}, nil }
func (nothingSaved) Robots(string) (fetch.RobotsFile, error) { return fetch.RobotsFile{}, nil }

// site is an HTTPS server on loopback, and a visitor that has nothing but a journal.
type site struct {
	*httptest.Server
	t       *testing.T
	visitor Visitor
}

func newSite(t *testing.T, trusted bool, handler http.HandlerFunc) site {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	requests, err := journal.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = requests.Close() })
	addressGuard := guard.New(nil, nil)
	if trusted {
		addressGuard.TLS = server.Client().Transport.(*http.Transport).TLSClientConfig
	}
	fetcher, err := fetch.Open(fetch.Options{
		Saved: nothingSaved{}, Journal: requests, Guard: addressGuard, Now: time.Now,
		Politeness: journal.Politeness{Agent: "FreshetBot"}, OwnersDelay: func(string) time.Duration { return 0 },
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(fetcher.Close)
	return site{server, t, Visitor{Fetcher: fetcher, Parser: NewParser(extract.Reader{}), Agent: "FreshetBot", Now: time.Now}}
}

// visit does a job for a path, and checks that the job and its result are the same once they are encoded and decoded.
func (s site) visit(path string, job Job) Result {
	s.t.Helper()
	job.URL, job.Access = s.URL+path, map[string]fetch.Access{s.URL: {Private: true, Own: true}}
	var lease fetch.Lease
	defer lease.Release()
	result, err := s.visitor.Visit(s.t.Context(), sendJob(s.t, job), &lease)
	if err != nil {
		s.t.Fatal(err)
	}
	return sendResult(s.t, result, job)
}

const (
	richPage = `<html lang=en><title>Otters</title><meta property=article:published_time content=2021-03-04T05:06:07+02:00>
		<link rel=canonical href=/otters><link rel=hub href=/hub><link rel=alternate type=application/rss+xml href=/feed>
		<meta http-equiv=refresh content="9;url=/next"><h1>Otters</h1><p>They eat <a href=/fish>fish</a>.<p class=ad data-nosnippet>Buy now.`
	richFeed = `<rss xmlns:atom="http://www.w3.org/2005/Atom"><channel><ttl>60</ttl><skipDays><day>Sunday</day></skipDays>
		<atom:link rel="next" href="/older"/><item><link>/new</link><pubDate>Thu, 04 Mar 2021 05:06:07 +0200</pubDate>
		<enclosure url="/a.mp3" length="9"/></item></channel></rss>`
)

func serveEverything(w http.ResponseWriter, r *http.Request) {
	body, ok := map[string]string{
		"/robots.txt": "User-agent: *\nDisallow: /secret",
		"/page":       richPage,
		"/feed":       richFeed,
		"/older":      `<rss><channel><item><link>/missed</link></item><item><guid isPermaLink="false">known</guid><link>/old</link></item></channel></rss>`,
		"/map":        `<urlset><url><loc>https://a.test/</loc><lastmod>2021-03-04</lastmod></url><url><loc>https://cut`,
		"/binary":     strings.Repeat("\x00\x01", 99),
	}[r.URL.Path]
	w.Header().Set("ETag", "\"\xe9\"")
	w.Header().Set("X-Robots-Tag", "max-snippet:9, unavailable_after: 2099-01-02")
	switch status, _ := strconv.Atoi(r.URL.Path[1:]); {
	case r.Header.Get("If-None-Match") == "\"\xe9\"":
		w.WriteHeader(http.StatusNotModified)
	case ok:
		fmt.Fprint(w, body)
	case r.URL.Path == "/challenge":
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, "<title>Just a moment...</title><h1>Verify you are human</h1>")
	default:
		w.Header().Set("Location", "/page")
		w.WriteHeader(status)
	}
}

func TestEachOutcomeTravels(t *testing.T) {
	s := newSite(t, true, serveEverything)
	for _, c := range []struct {
		path string
		job  Job
		want Outcome
		kind Kind
	}{
		{"/page", Job{Start: true, Options: extract.Options{Omit: "nav"}, Until: time.Now().Add(time.Hour)}, Parsed, Page},
		{"/feed", Job{Start: true}, Parsed, Feed},
		{"/map", Job{Start: true}, Parsed, Sitemap},
		{"/page", Job{Kind: Feed}, Malformed, Feed},
		{"/binary", Job{Kind: Page}, Unreadable, Page},
		{"/302", Job{Start: true}, Redirected, Page},
		{"/301", Job{Kind: Page}, Redirected, Unknown},
		{"/secret", Job{Kind: Page}, Forbidden, Unknown},
		{"/challenge", Job{Kind: Page}, Challenged, Unknown},
		{"/403", Job{Kind: Page}, Denied, Unknown},
		{"/404", Job{Kind: Page}, NotFound, Unknown},
		{"/410", Job{Kind: Page}, Gone, Unknown},
		{"/503", Job{Kind: Page}, Failed, Unknown},
		{"/429", Job{Kind: Page}, Throttled, Unknown},
		{"/page", Job{Kind: Page}, Paused, Unknown},
	} {
		if got := s.visit(c.path, c.job); got.Outcome != c.want || got.Kind != c.kind {
			t.Errorf("%s: %s %q (%s), want %s %q", c.path, got.Outcome, got.Kind, got.Problem, c.want, c.kind)
		}
	}
}

func TestAFeedIsPagedBackToAKnownEntry(t *testing.T) {
	s := newSite(t, true, serveEverything)
	if got := s.visit("/feed", Job{Kind: Feed, KnownItems: []string{"known"}}).Feed; got.Gap || len(got.Older) != 2 {
		t.Errorf("got %+v", got)
	}
	if got := s.visit("/feed", Job{Kind: Feed, KnownItems: []string{"long gone"}}).Feed; !got.Gap || got.PagingFailed {
		t.Errorf("got %+v", got)
	}
}

func TestABodyIsParsedAgainOnlyByAnotherReader(t *testing.T) {
	s := newSite(t, true, serveEverything)
	last := s.visit("/page", Job{Kind: Page}).Response.Fingerprint
	older := last
	older.Reader = strconv.Itoa(extract.Version - 1)
	for name, c := range map[string]struct {
		job    Job
		status int
		want   Outcome
	}{
		"the same reader":     {Job{Last: last}, http.StatusNotModified, Unchanged},
		"no validators":       {Job{Last: Fingerprint{Hash: last.Hash, Reader: last.Reader}}, http.StatusOK, Unchanged},
		"an older extractor":  {Job{Last: older}, http.StatusOK, Parsed},
		"different selectors": {Job{Last: last, Options: extract.Options{Omit: ".ad"}}, http.StatusOK, Parsed},
	} {
		c.job.Kind = Page
		if got := s.visit("/page", c.job); got.Outcome != c.want || got.Response.Status != c.status {
			t.Errorf("%s: %s after a %d", name, got.Outcome, got.Response.Status)
		}
	}
}

func TestNothingIsAskedOfASiteWithAnUnknownCertificate(t *testing.T) {
	s := newSite(t, false, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was asked for", r.URL) })
	if got := s.visit("/page", Job{Kind: Page}); got.Outcome != Unreachable || !strings.Contains(got.Unreachable.Cause.String(), "certificate") {
		t.Errorf("got %+v", got)
	}
}
