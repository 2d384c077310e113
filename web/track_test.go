package web

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"freshet/freshness/track"
	"freshet/internal/i18n"
)

// echoTrackers serves a feed whose body is its query, and counts the bodies that it has had to make.
type echoTrackers struct{ bodies int }

var feedModified = time.Date(2026, 3, 1, 12, 0, 0, 5e8, time.UTC)

func (e *echoTrackers) Feed(_ context.Context, query, _ string, _ uint64) (track.Feed, error) {
	return track.Feed{ContentType: plainText, ETag: `W/"one"`, Modified: feedModified, Body: func(i18n.Locale) ([]byte, error) {
		e.bodies++
		return []byte(query), nil
	}}, nil
}

func (*echoTrackers) RelayFeed(context.Context, string, string, uint64) (track.Feed, error) {
	return track.Feed{}, &track.Refusal{Status: http.StatusNotFound, Reason: i18n.Plain("Not relayed.")}
}

func (*echoTrackers) Request(_ context.Context, _ netip.Addr, form url.Values) (int, error) {
	switch form.Get("hub.mode") {
	case "subscribe":
		return http.StatusAccepted, nil
	case "publish":
		return 0, &track.Refusal{Status: http.StatusTooManyRequests, Reason: i18n.Plain("Later."), RetryAfter: time.Minute}
	}
	return 0, errors.New("/secret/path")
}

func TestEveryResultPageCanBeFollowedWithItsFilters(t *testing.T) {
	s := newSite(t, publicURL("https://example.org/find"))
	for search, want := range map[string]string{
		"q=river&site=gauges.example&past=year&page=2&sort=date": "site:gauges.example river",
		"q=%22nothing+%3Cat%3E+all%22+%26":                       `"nothing <at> all" &`,
		"q=OR+otter&site=gauges.example":                         "site:gauges.example or otter",
		"lang=de":                                                "lang:de",
	} {
		page := s.page("/find/search?" + search)
		feed, _ := strings.CutPrefix(page.Find(`head link[type="application/atom+xml"]`).AttrOr("href", ""), "https://example.org")
		if got := s.get(feed, http.StatusOK).Body.String(); got != want || page.Find("head link[rel=alternate]").Length() != 3 {
			t.Errorf("%s is followed as %q", search, got)
		}
	}
	for _, search := range []string{"river", "zebra"} {
		wantText(t, s.follow(s.page("/find/search?q="+search), `main a[href^="/find/follow?"]`).Find("main").Text(),
			"https://example.org/find/track?q="+search+"&format=rss", "POST https://example.org/find/hub")
	}
	wantText(t, s.get("/find/search?q=river", http.StatusOK).Body.String(), `<link rel="alternate" type="application/atom+xml"`)
	if robots := s.get("/robots.txt", http.StatusOK).Body.String(); strings.Contains(robots, "/track") {
		t.Errorf("a polite reader may not read our feeds:\n%s", robots)
	}
}

func TestAnUnchangedFeedIsNeverWritten(t *testing.T) {
	trackers := &echoTrackers{}
	s := newSite(t, func(o *Options) { o.Trackers = trackers })
	same, earlier := feedModified.Format(http.TimeFormat), feedModified.Add(-time.Second).Format(http.TimeFormat)
	for _, c := range []struct {
		tag, since string
		want       int
	}{
		{"", "", 200}, {`W/"one"`, "", 304}, {`"two", "one"`, earlier, 304}, {"*", "", 304},
		{`W/"two"`, same, 200}, {"", same, 304}, {"", earlier, 200}, {"", "yesterday", 200},
	} {
		r := httptest.NewRequest(http.MethodGet, "/track?q=river", nil)
		r.Header = http.Header{"If-None-Match": {c.tag}, "If-Modified-Since": {c.since}}
		trackers.bodies = 0
		if w := s.do(r); w.Code != c.want || w.Header().Get("ETag") != `W/"one"` || (trackers.bodies == 0) != (c.want == 304) {
			t.Errorf("%+v: status %d with %v after %d bodies", c, w.Code, w.Header(), trackers.bodies)
		}
	}
}

func TestFeedsShareTheAllowanceOfSearches(t *testing.T) {
	s := newSite(t, func(o *Options) { o.Config.Web.RateLimit = 1e-6 })
	for range minBurst - 1 {
		s.get("/track?q=river", http.StatusOK)
	}
	wantText(t, s.get("/relay?feed=x", http.StatusNotFound).Body.String(), "Not relayed.")
	s.get("/track?q=river", http.StatusTooManyRequests)
	s.get("/search?q=river", http.StatusTooManyRequests)
}

func TestTheHubAnswersInPlainText(t *testing.T) {
	s := newSite(t)
	for body, want := range map[string]int{
		"hub.mode=subscribe": 202, "hub.mode=publish": 429, "hub.mode=%zz": 400, "": 503, strings.Repeat("a", maxHubRequest+1): 413,
	} {
		r := httptest.NewRequest(http.MethodPost, "/hub", strings.NewReader(body))
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		w := s.do(r)
		explained := w.Header().Get("Content-Type") == plainText && !strings.Contains(w.Body.String(), "secret")
		if w.Code != want || explained != (want >= 400) || (w.Header().Get("Retry-After") == "60") != (want == 429) {
			t.Errorf("%.30s: status %d with %v: %s", body, w.Code, w.Header(), w.Body)
		}
	}
}

func TestNoOtherSitesPageSubscribesOrActsAsAnOwner(t *testing.T) {
	s := newSite(t)
	for _, route := range []string{"/hub", "/owners"} {
		r := httptest.NewRequest(http.MethodPost, route, strings.NewReader("hub.mode=subscribe"))
		r.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Origin": {"null"}, "Sec-Fetch-Site": {"cross-site"}}
		if w := s.do(r); w.Code != http.StatusForbidden {
			t.Errorf("%s: status %d", route, w.Code)
		}
	}
}
