package web

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"log"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"

	"freshet/index"
)

// "/search" and "/api" are also routes of our own, which makes them the hard sub-paths.
func TestEveryLinkWorksUnderASubPathStrippedOrNot(t *testing.T) {
	for _, base := range []string{"", "/search", "/api", "/tools/hled%C3%A1n%C3%AD"} {
		s := newSite(t, publicURL("https://example.org"+base+"/"))
		links := map[string]bool{}
		for _, route := range everyPage() {
			s.page(base + route).Find("[href], [src], [action]").Not(".hit h2 a, .skip").Each(func(_ int, e *goquery.Selection) {
				link := e.AttrOr("href", e.AttrOr("src", e.AttrOr("action", "")))
				if e.Is("link[rel=alternate]") { // feed readers want these whole
					link = strings.TrimPrefix(link, "https://example.org")
				}
				links[link] = true
			})
		}
		delete(links, "mailto:crawler@search.example")
		for link := range links {
			stripped, ok := strings.CutPrefix(link, base)
			if !ok || !strings.HasPrefix(stripped, "/") {
				t.Fatalf("under %q a page links to %q", base, link)
			}
			if whole, bare := s.get(link, http.StatusOK), s.get(stripped, http.StatusOK); !strings.HasSuffix(stripped, "/owners") && whole.Body.String() != bare.Body.String() { // that has a new key each time
				t.Errorf("%s and %s differ", link, stripped)
			}
		}
		if base != "" {
			wantText(t, s.page(base).Find("h1").Text(), "Search 30 pages")
		}
		if to := s.get(base+"/status/?a=b", http.StatusTemporaryRedirect).Header().Get("Location"); to != base+"/status?a=b" {
			t.Errorf("a stray slash leads to %q", to)
		}
		s.get(base+"//elsewhere.example/", http.StatusNotFound)
	}
}

func TestOpenSearchDescriptionLeadsToResultsAndSuggestions(t *testing.T) {
	s := newSite(t, publicURL("https://example.org/find"))
	link := s.page("/").Find("link[rel=search]")
	var d openSearchDescription
	if err := xml.Unmarshal(s.get(link.AttrOr("href", ""), http.StatusOK).Body.Bytes(), &d); err != nil {
		t.Fatal(err)
	}
	if d.ShortName != link.AttrOr("title", "") {
		t.Errorf("the link's title is not %q", d.ShortName)
	}
	s.get(d.Image.URL, http.StatusOK)
	want := map[string]string{"results": "Where the", "suggestions": `["herons",[`, "self": "OpenSearchDescription"}
	for _, u := range d.URLs {
		wantText(t, u.Template, "https://example.org/find/")
		w := s.get(strings.Replace(u.Template, "{searchTerms}", "herons", 1), http.StatusOK)
		wantText(t, w.Header().Get("Content-Type"), u.Type)
		wantText(t, w.Body.String(), want[u.Rel])
		delete(want, u.Rel)
	}
	if len(want) > 0 {
		t.Errorf("not described: %v", want)
	}
}

func TestResultsAreClosedToRobotsAndTheRestIsOpen(t *testing.T) {
	s := newSite(t, publicURL("https://example.org/find"))
	robots := s.get("/robots.txt", http.StatusOK).Body.String()
	wantText(t, robots, "User-agent: *\n", "Disallow: /find/search\n", "Disallow: /find/?\n", "Disallow: /find/api/v1/search\n")
	if strings.Contains(robots, "/bot") || strings.Contains(robots, "/find/\n") {
		t.Errorf("too much is closed:\n%s", robots)
	}
	for target, want := range map[string]string{"/search?q=river": "noindex, nofollow", "/?q=river": "noindex, nofollow", "/": "", "/bot": ""} {
		if got := s.get(target, http.StatusOK).Header().Get("X-Robots-Tag"); got != want {
			t.Errorf("X-Robots-Tag of %s = %q", target, got)
		}
	}
}

func TestEveryPageGuardsItsVisitor(t *testing.T) {
	s := newSite(t)
	for _, target := range everyPage() {
		h := s.get(target, http.StatusOK).Header()
		policy := h.Get("Content-Security-Policy")
		if h.Get("Set-Cookie") != "" || h.Get("Referrer-Policy") != "no-referrer" ||
			!strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") ||
			strings.Contains(policy, "frame-ancestors 'none'") == (target == "/embed") {
			t.Errorf("%s has the headers %v", target, h)
		}
	}
}

type panickingIndex struct{ Searcher }

func (panickingIndex) Search(_ context.Context, req index.Request) (index.Result, error) {
	panic("cannot search for " + req.Query)
}

func TestFailureRecordsNothingAboutTheVisitor(t *testing.T) {
	var logged bytes.Buffer
	log.SetOutput(&logged)
	t.Cleanup(func() { log.SetOutput(os.Stderr) })

	failing := newSite(t)
	failing.failWith(errors.New("dial /run/live.sock?q=embarrassing: refused"))
	panicking := newSite(t, func(o *Options) { o.Searcher = panickingIndex{o.Searcher} })
	for _, target := range []string{"/search?q=embarrassing", "/api/v1/search?q=embarrassing"} {
		if body := failing.get(target, http.StatusServiceUnavailable).Body.String(); strings.Contains(body, "live.sock") {
			t.Errorf("%s shows an inner error", target)
		}
		panicking.get(target, http.StatusInternalServerError)
	}
	wantText(t, logged.String(), "a page panicked", "panickingIndex")
	if got := logged.String(); strings.Contains(got, "embarrassing") || strings.Contains(got, "192.0.2.1") {
		t.Errorf("the log knows the visitor:\n%s", got)
	}
	wantText(t, failing.page("/status").Find("h1").Text(), "not answering")
	failing.get("/healthz", http.StatusServiceUnavailable)
}

func TestStatusNamesTheRequestBehindAHalt(t *testing.T) {
	s := newSite(t)
	s.halt("GET https://a.example/<private> broke robots.txt.")
	wantText(t, s.page("/status").Find("main").Text(), "crawling is halted", "https://a.example/<private> broke", "20260301-0110", "1,234")
}

func TestBotPageUsesTheSettings(t *testing.T) {
	for contact, link := range map[string]string{
		"me@example.org": "mailto:me@example.org", "mailto:me@example.org": "mailto:me@example.org", "https://example.org/me": "https://example.org/me",
	} {
		doc := newSite(t, publicURL("https://example.org/find/"), func(o *Options) {
			o.Config.Bot.Name, o.Config.Bot.Contact = "OtterBot", contact
		}).page("/bot")
		wantText(t, doc.Find("main").Text(), "OtterBot/1.2.3 (+https://example.org/find/bot; "+contact+")",
			"User-agent: OtterBot\nDisallow: /", "within 24 hours", "at least 1 s")
		if got := doc.Find("#contact + p a").AttrOr("href", ""); got != link {
			t.Errorf("the contact %q links to %q", contact, got)
		}
	}
}

func TestOnlyAStampedAssetIsCachedForEver(t *testing.T) {
	s := newSite(t)
	stamped := s.page("/").Find("link[rel=stylesheet]").AttrOr("href", "")
	wantText(t, s.get(stamped, http.StatusOK).Header().Get("Cache-Control"), "immutable")
	wantText(t, s.get("/static/freshet.css?v=old", http.StatusOK).Header().Get("Cache-Control"), "no-cache")
	s.get("/static/nothing.css", http.StatusNotFound)
}
