package web

import (
	"net/http"
	"testing"
)

func TestAPIIsExactUnlessAskedToCompleteOrCorrect(t *testing.T) {
	s := newSite(t)
	for parameters, want := range map[string]struct {
		total     int
		corrected string
	}{
		"q=otte": {}, "q=otte&prefix=true": {total: 1}, "q=otte+&prefix=true": {},
		"q=heronz": {}, "q=heronz&prefix=true": {}, "q=heronz&correct=true": {1, "herons"}, "q=herons&correct=true": {total: 1},
	} {
		got := s.search(parameters)
		if got.Total != want.total || (got.Corrected == nil) != (want.corrected == "") || got.Corrected != nil && *got.Corrected != want.corrected {
			t.Errorf("%s is answered with %+v", parameters, got)
		}
	}
	wantText(t, s.get("/api/v1/search?q=a&prefix=perhaps", http.StatusBadRequest).Body.String(), "prefix must be true or false")
}

func TestSearchPageCompletesAndCorrects(t *testing.T) {
	s := newSite(t)
	wantText(t, s.page("/search?q=otte").Find(".hit").Text(), "Otters return")
	corrected := s.page("/search?q=heronz")
	wantText(t, corrected.Find("main").Text(), "These are the results for herons", "Where the herons nest")
	asTyped := s.follow(corrected, ".correction a")
	wantText(t, asTyped.Find("main").Text(), "Nothing found for heronz", "Did you mean herons")
	if asTyped.Find("[name=correct]").Length() > 0 {
		t.Error("the next query would not be corrected either")
	}
}

func TestTypingHasAnAllowanceOfItsOwn(t *testing.T) {
	s := newSite(t, func(o *Options) { o.Config.Web.RateLimit = 0.001 })
	for range minBurst {
		s.get("/api/v1/search?q=ott&prefix=true", http.StatusOK)
	}
	s.get("/api/v1/search?q=ott&prefix=true", http.StatusTooManyRequests)
	s.get("/api/v1/search?q=otter", http.StatusOK)
}
