package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"freshet/index"
)

func TestUnknownIsNullAndListsNeverAre(t *testing.T) {
	s := newSite(t)
	wantText(t, s.get("/api/v1/search?q=herons", http.StatusOK).Body.String(), `"published":null`, `"missing":[]`, `"version":"20260301-0110"`)
	for _, q := range []string{"", "q=", "q=zzzzqqqq"} {
		wantText(t, s.get("/api/v1/search?"+q, http.StatusOK).Body.String(), `"hits":[]`, `"total":0`)
	}
	wantText(t, s.get("/status.json", http.StatusOK).Body.String(), `"standby":null`, `"notices":[]`, `"queries_since_start":1234`)
}

func TestAPIBeforeTheFirstVersion(t *testing.T) {
	s := newSite(t)
	s.get("/healthz", http.StatusOK)
	s.beforeFirstVersion(Status{})
	s.get("/healthz", http.StatusServiceUnavailable)
	wantText(t, s.get("/api/v1/search?q=river", http.StatusOK).Body.String(), `"version":null`, `"hits":[]`)
	wantText(t, s.get("/api/v1/suggest?q=riv", http.StatusOK).Body.String(), `"suggestions":[]`)
	wantText(t, s.get("/suggest?q=riv", http.StatusOK).Body.String(), `["riv",[]]`)
	wantText(t, s.get("/api/v1/summary", http.StatusOK).Body.String(), `"sites":[]`)
	wantText(t, s.page("/status").Find("h1").Text(), "not ready")
}

func TestEveryRouteSaysThatTheIndexIsBeingRebuilt(t *testing.T) {
	s := newSite(t)
	s.failWith(index.ErrOutdated)
	for _, target := range []string{"/", "/search?q=river", "/api/v1/search?q=river", "/api/v1/suggest?q=riv", "/api/v1/summary", "/healthz"} {
		wantText(t, s.get(target, http.StatusServiceUnavailable).Body.String(), "upgrade", "rebuil")
	}
}

func TestAPITextIsPlainAndMarksCountCharacters(t *testing.T) {
	s := newSite(t)
	if hit := s.search("q=kelpie").Hits[0]; hit.Title != hostileTitle || hit.URL != hostileURL {
		t.Errorf("got %q at %q", hit.Title, hit.URL)
	}
	hit := s.search("q=fruhling").Hits[0]
	if mark := hit.TitleMarks[0]; string([]rune(hit.Title)[mark.Start:mark.End]) != "Frühling" {
		t.Errorf("the mark of %q is %v", hit.Title, mark)
	}
}

func TestLimitAndOffsetCutTheSameRanking(t *testing.T) {
	s := newSite(t)
	all, part := s.search("q=river&limit=30").Hits, s.search("q=river&limit=3&offset=4").Hits
	if !slices.EqualFunc(all[4:7], part, func(a, b SearchHit) bool { return a.URL == b.URL }) {
		t.Errorf("hits 5 to 7 are %v", part)
	}
}

func TestFilters(t *testing.T) {
	s := newSite(t)
	for parameters, want := range map[string]string{
		"q=river&type=pdf":                            "Bank survey",
		"q=river&past=day":                            "Otters return to the upper valley",
		"q=river&before=2020-01-01":                   "Bank survey",
		"q=river&after=2020-03-24&before=2020-03-25":  "River level at station 24",
		"q=river&sort=date&limit=1":                   "Otters return to the upper valley",
		"q=river+OR+hochwasser&lang=de":               "Größere Gewässer im Frühling",
		"site=fluss.example":                          "Größere Gewässer im Frühling",
		"q=herons&site=&lang=&limit=&offset=&counts=": "Where the herons nest",
	} {
		if hits := s.search(parameters).Hits; len(hits) != 1 || hits[0].Title != want {
			t.Errorf("%s finds %+v, want only %q", parameters, hits, want)
		}
	}
}

func TestARepeatedFilterAllowsAnyOfItsValues(t *testing.T) {
	s := newSite(t)
	const query, both = "q=herons+OR+hochwasser+OR+station", "&site=fieldnotes.example&site=fluss.example"
	sites := map[string]bool{}
	for _, hit := range s.search(query + both + "&limit=100").Hits {
		sites[hit.Site] = true
	}
	if len(sites) != 2 || !sites["fieldnotes.example"] || !sites["fluss.example"] {
		t.Errorf("the hits are from %v", sites)
	}
	page := s.get("/search?"+query+both, http.StatusOK).Body.String()
	wantText(t, page, `name="site" value="fieldnotes.example"`, `name="site" value="fluss.example"`, "%28site%3Afieldnotes.example")
	s.search("q=river&q=river&limit=3&limit=3&utm_x=1&utm_x=2")
	for _, route := range []string{"/api/v1/search?q=a&q=b", "/api/v1/suggest?q=a&after=2020-01-01&after=2021-01-01", "/api/v1/inspect?url=a.example&url=b.example"} {
		wantText(t, decode[errorAnswer](t, s.get(route, http.StatusBadRequest)).Error, "only once")
	}
	var many strings.Builder
	for i := range maxRepeats + 1 {
		fmt.Fprintf(&many, "&site=%d.example", i)
	}
	wantText(t, decode[errorAnswer](t, s.get("/api/v1/search?q=river"+many.String(), http.StatusBadRequest)).Error, "at most 20 times")
	s.search("q=river" + strings.TrimPrefix(many.String(), "&site=0.example"))
}

func TestFilterHoldsForTheWholeOfAnyQuery(t *testing.T) {
	s := newSite(t)
	for _, q := range []string{
		"river OR herons", "river OR", "river) OR (herons", "(river", `"river`, "river -", `river intitle:"`,
		"river OR site:gauges.example", "river" + strings.Repeat(" ", index.MaxQueryLength-11) + "herons",
	} {
		hits := s.search("site=fieldnotes.example&q=" + url.QueryEscape(q)).Hits
		if len(hits) == 0 || slices.ContainsFunc(hits, func(h SearchHit) bool { return h.Site != "fieldnotes.example" }) {
			t.Errorf("%.40q finds %+v", q, hits)
		}
	}
}

func TestHandTypedQueryStringIsNotDropped(t *testing.T) {
	s := newSite(t)
	for _, raw := range []string{"q=herons;", "q=herons+100%", "q=herons+%FF", "q=herons%20100%"} {
		if len(s.search(raw).Hits) == 0 {
			t.Errorf("%s finds nothing", raw)
		}
	}
}

func TestBadParameterIsNamed(t *testing.T) {
	s := newSite(t)
	for _, bad := range []string{
		"limit=ten", "limit=0", "limit=-1", "limit=1.5", "limit=99999999999999999999", "offset=-1", "offset=288020",
		"sort=size", "counts=perhaps", "after=31.1.2026", "past=decade", "site=a+OR+b", "lang=en)", "type=%22",
	} {
		name, _, _ := strings.Cut(bad, "=")
		wantText(t, decode[errorAnswer](t, s.get("/api/v1/search?q=river&"+bad, http.StatusBadRequest)).Error, name+" must be")
	}
	long := "?q=" + strings.Repeat("a", index.MaxQueryLength+1)
	wantText(t, decode[errorAnswer](t, s.get("/api/v1/search"+long, http.StatusBadRequest)).Error, "characters")
	wantText(t, s.get("/search"+long, http.StatusBadRequest).Body.String(), "characters")
}

func TestAPIIsOpenToOtherOriginsEvenWhenItRefuses(t *testing.T) {
	s := newSite(t)
	for _, c := range []struct {
		method, target string
		status         int
	}{
		{http.MethodGet, "/api/v1/search?q=river", http.StatusOK},
		{http.MethodGet, "/api/v1/search?limit=x", http.StatusBadRequest},
		{http.MethodGet, "/api/v1/nothing", http.StatusNotFound},
		{http.MethodOptions, "/api/v1/search", http.StatusNoContent},
		{http.MethodPost, "/status.json", http.StatusMethodNotAllowed},
	} {
		w := s.do(httptest.NewRequest(c.method, c.target, nil))
		if w.Code != c.status || w.Header().Get("Access-Control-Allow-Origin") != "*" {
			t.Errorf("%s %s = %d with %v", c.method, c.target, w.Code, w.Header())
		}
	}
	if origin := s.get("/search?q=river", http.StatusOK).Header().Get("Access-Control-Allow-Origin"); origin != "" {
		t.Errorf("a page is open to %q", origin)
	}
}

func FuzzParameters(f *testing.F) {
	f.Add("q=a+b%&site=x;y&limit=%31&past=day")
	f.Fuzz(func(t *testing.T, raw string) {
		first := parameters(&http.Request{URL: &url.URL{RawQuery: raw}}).only("q", "site")
		again := parameters(&http.Request{URL: &url.URL{RawQuery: first.Encode()}})
		if first.Encode() != again.Encode() {
			t.Errorf("a link changes the search from %v to %v", first, again)
		}
	})
}
