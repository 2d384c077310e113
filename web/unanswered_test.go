package web

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"freshet/web/unanswered"
)

func TestOnlyFinishedSearchesWithoutAResultAreCounted(t *testing.T) {
	counter := unanswered.New()
	s := newSite(t, func(o *Options) { o.Unanswered = counter })
	wantText(t, s.page("/").Find("footer").Text(), "Searches that find nothing are counted")
	ask := func(visitor, target string) {
		r := httptest.NewRequest(http.MethodGet, target, nil)
		r.RemoteAddr = visitor
		s.do(r)
	}
	for _, visitor := range []string{"192.0.2.1:1", "192.0.2.2:1", "192.0.2.3:1"} {
		for _, target := range []string{
			"/search?q=otters", "/search?q=heronz", "/search?q=otters&page=9", "/search?site=nowhere.example",
			"/api/v1/search?q=zeppel&prefix=true", "/api/v1/search?q=zeppelin&limit=0", "/api/v1/suggest?q=zeppelin",
		} {
			ask(visitor, target)
		}
	}
	for _, sameVisitor := range []string{"[2001:db8::1]:1", "[2001:db8::2]:2", "[2001:db8::3]:3"} {
		ask(sameVisitor, "/search?q=airship")
	}
	ask("192.0.2.1:1", "/search?q=Zeppelin&lang=en&lang=de")
	ask("192.0.2.2:1", "/?q=zeppelin&lang=de&lang=en&sort=date")
	ask("192.0.2.3:1", "/api/v1/search?q=zeppelin+&lang=de&lang=en")
	if got := counter.List(); len(got) != 1 || got[0].Search != (unanswered.Search{Query: "zeppelin", Filters: "lang=de&lang=en"}) {
		t.Errorf("listed %+v", got)
	}
}
