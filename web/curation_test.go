package web

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"freshet/index"
	"freshet/internal/config"
)

// newVersionedSite files the gauges under 3.9 and 3.10, of which the later is the default.
func newVersionedSite(t *testing.T) *site {
	pages := samplePages()
	for i := range gaugeCount {
		pages[i].Collection = []string{"3.9", "3.10", "3.10"}[i%3]
	}
	s := newSiteOf(t, pages, func(o *Options) { o.Config.Search.DefaultCollections = []config.Collection{{Name: "3.10"}} })
	s.index.curation = &index.Curation{DefaultCollections: []string{"3.10"}, Pins: map[string][]string{"station": {"https://fieldnotes.example/herons"}}}
	return s
}

func TestTheCollectionMenuLeadsToTheListsThatItCounts(t *testing.T) {
	s := newVersionedSite(t)
	const choices = `[data-filter=Collection] li:not(.apart) a`
	for _, query := range []string{"q=centimetres", "q=centimetres&collection=3.9", "q=centimetrse"} {
		found := s.page("/search?counts=true&" + query)
		if got, want := texts(found, choices), []string{"Default: 3.10", "3.9 8", "3.10 16", "All collections"}; !slices.Equal(got, want) {
			t.Errorf("%s offers %q, want %q", query, got, want)
		}
		for choice, total := range map[string]string{"3.9": "8 results", "All": "24 results", "Default": "16 results"} {
			wantText(t, s.follow(found, choices+`:contains("`+choice+`")`).Find(".tally h1").Text(), total)
		}
	}
	nothing := s.page("/search?q=%2Bcentimetres+%2B97")
	wantText(t, s.follow(nothing, `.empty a:contains("Search them all")`).Find(".hit .facts").Text(), "Collection 3.9")
	s.get("/api/v1/search?collection=a+b", http.StatusBadRequest)
}

func TestAPinnedHitIsMarked(t *testing.T) {
	s := newVersionedSite(t)
	if hits := s.search("q=station").Hits; !hits[0].Pinned || hits[0].Collection != nil || hits[1].Pinned || *hits[1].Collection != "3.10" {
		t.Errorf("the hits begin with %+v", hits[:2])
	}
	facts := texts(s.page("/search?q=station"), ".hit .facts")
	if !strings.HasPrefix(facts[0], "Pinned") || strings.Contains(facts[1], "Pinned") {
		t.Errorf("the page says %q", facts[:2])
	}
}
