package index

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"freshet/index/internal/engine"
	"freshet/internal/page"
)

// nestedHosts cover one another in every way that site: knows.
var nestedHosts = []string{"a.org", "www.a.org", "x.docs.a.org", "a.org:8080", "www.a.org:8080", "ba.org", "b.net", "one.c.net", "two.c.net"}

// copiedPage often repeats an earlier page's text, under another host, language or type.
func (w world) copiedPage(earlier []page.Page) page.Page {
	p := doc(fmt.Sprintf("https://%s/%d", nestedHosts[w.IntN(len(nestedHosts))], len(earlier)), w.text(2), w.text(1+w.IntN(8)))
	if len(earlier) > 0 && w.IntN(3) == 0 {
		p.Content = earlier[w.IntN(len(earlier))].Content
	}
	p.Lang, p.Type = []string{"en", "en", "en-GB", "de", ""}[w.IntN(5)], []page.Type{page.HTML, page.HTML, page.PDF}[w.IntN(3)]
	return p
}

// wantListed checks a search's totals against its whole list, and returns the number of full matches in that.
func wantListed(t *testing.T, s *Version, r Request) (full int) {
	t.Helper()
	r.NoSnippets, r.Limit = true, 1
	brief := answer(t, s, r)
	r.Limit = MaxLimit
	hits := answer(t, s, r).Hits
	for _, hit := range hits {
		if hit.Missing == nil {
			full++
		}
	}
	if brief.Total != full || brief.Listed() != len(hits) || brief.TotalIsLowerBound || brief.PartialIsLowerBound {
		t.Errorf("%q under %q lists %d hits, %d of them full, and says %+v", r.Query, r.Filter, len(hits), full, brief)
	}
	return full
}

func wantCountsListed(t *testing.T, s *Version, r Request, counts Counts) {
	t.Helper()
	for operator, values := range map[string][]Count{"site:": counts.Sites, "lang:": counts.Languages, "filetype:": counts.Types, "collection:": counts.Collections} {
		for _, c := range values {
			chosen := Request{Query: r.Query, Filter: r.Filter + " " + operator + c.Value, Prefix: r.Prefix, Curation: r.Curation}
			if listed := wantListed(t, s, chosen); listed != c.Pages {
				t.Errorf("%q under %q counts %d and lists %d", chosen.Query, chosen.Filter, c.Pages, listed)
			}
		}
	}
}

func TestEveryCountEqualsItsList(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		for seed := range uint64(2) {
			w := world{Rand: rand.New(rand.NewPCG(seed, 7))}
			var pages []page.Page
			for range 60 + 140*seed {
				pages = append(pages, w.copiedPage(pages))
			}
			built := len(pages) * 3 / 4
			s := e.version(t, pages[:built]...)
			var changes []page.Change
			for i, p := range pages[built:] {
				changes = append(changes, publish(uint64(2+i), p))
				if i%3 == 0 {
					changes = append(changes, withdraw(1000, pages[w.IntN(built)].URL))
				}
			}
			apply(t, s, changes...)
			wantCountsListed(t, s, Request{}, must(s.Counts(t.Context(), nil, nil)))
			for range 12 {
				text, _, _ := w.query()
				r := Request{Query: text, Filter: []string{"", "", "site:a.org", "lang:en"}[w.IntN(4)], Counts: true}
				full, counts := wantListed(t, s, r), *answer(t, s, r).Counts
				if (full > 0) != (len(counts.Sites) > 0 && len(counts.Types) > 0) {
					t.Errorf("%+v has %d full matches and the counts %v", r, full, counts)
				}
				wantCountsListed(t, s, r, counts)
			}
		}
	})
}

// A cluster counts this many matches in several parts, and stops counting unless it is asked for the counts.
func TestLargeCountsAreExactOrSaySo(t *testing.T) {
	if os.Getenv("FRESHET_LONG") == "" {
		t.Skip("set FRESHET_LONG=1 to index 80,000 pages")
	}
	onEachEngine(t, func(t *testing.T, e testEngine) {
		const n = 60_000
		s := e.version(t, slices.Concat(numbered(n, "https://www.a.org/%d", "otter"), numbered(n/3, "https://a.org/%d", "otter"))...)
		want := []Count{{Value: "a.org", Pages: n}, {Value: "www.a.org", Pages: n}}
		if got := answer(t, s, Request{Query: "otter", Counts: true}); got.Total != n || got.TotalIsLowerBound || !slices.Equal(got.Counts.Sites, want) {
			t.Errorf("total %d, lower bound %v, counts %v", got.Total, got.TotalIsLowerBound, got.Counts)
		}
		if got := answer(t, s, Request{Query: "otter"}); got.Total > n || got.Total < n && !got.TotalIsLowerBound {
			t.Errorf("without counts: total %d, lower bound %v", got.Total, got.TotalIsLowerBound)
		}
		if got := answer(t, s, Request{Query: "otter", Filter: "inurl:/a.org/9"}); got.Total != 1111 || got.TotalIsLowerBound {
			t.Errorf("fewer: total %d, lower bound %v", got.Total, got.TotalIsLowerBound)
		}
	})
}

func TestPartialMatchesAreCountedApart(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		s := e.version(t, slices.Concat(numbered(8, "full%d", "foreign key"), numbered(30, "half%d", "key"), numbered(9, "https://other.net/%d", "a foreign key"))...)
		got := answer(t, s, Request{Query: "foreign key", Filter: "site:example.org", Counts: true})
		if got.Total != 8 || got.PartialTotal != 30 || !slices.Equal(got.Counts.Sites, []Count{{Value: "example.org", Pages: 8}}) {
			t.Errorf("%d full and %d partial matches, counted as %v", got.Total, got.PartialTotal, got.Counts)
		}
	})
}

func TestSuggestionsAndCorrectionsObeyFilters(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		pages := []page.Page{doc("https://small.net/a", "Rivets", "A cold rivet."), doc("https://small.net/b", "Dams", "A beaver.")}
		for i := range 2 * engine.MaxCompletions { // commoner words than the small site's
			pages = append(pages, numbered(3, fmt.Sprint(i, "-%d"), fmt.Sprint("cold river otter riv", i))...)
		}
		s := e.version(t, append(pages, doc("t", "Rivet river", "Elsewhere."))...)
		const small = "site:small.net"
		for _, c := range []struct{ typed, filter, want string }{
			{"riv", small, "rivet; rivets; Rivets"},
			{"cold riv", small, "cold rivet; cold rivets"},
			{small + " riv", "", small + " rivet; " + small + " rivets"},
			{"ott", small, ""},
			{"rivet ", "filetype:pdf", ""},
		} {
			got := must(s.Suggest(t.Context(), Request{Query: c.typed, Filter: c.filter, Limit: 5}))
			// Case and order are another test's business.
			normal := func(texts []string) []string {
				return slices.Compact(slices.Sorted(strings.SplitSeq(strings.ToLower(strings.Join(texts, "; ")), "; ")))
			}
			if !slices.Equal(normal(got), normal([]string{c.want})) {
				t.Errorf("%q under %q suggests %q, want %q", c.typed, c.filter, got, c.want)
			}
		}
		for _, c := range []struct{ query, filter, want string }{
			{"rivex", "", "river"},
			{"rivex", small, "rivet"},
			{"rivex " + small, "", "rivet " + small},
			{"rivex -otter -elsewhere", "", "rivet -otter -elsewhere"},
			{"ottex", small, ""},
			{"+beaver +ottex", "", ""},
			{`"rivex cold"`, "", ""},
		} {
			if got := answer(t, s, Request{Query: c.query, Filter: c.filter}).Correction; got != c.want {
				t.Errorf("%q under %q is corrected to %q, want %q", c.query, c.filter, got, c.want)
			}
		}
	})
}

func TestControlPageIsNeitherInABatchNorUnderAFilter(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		s := e.version(t, doc("a", "", "otter"), doc(page.ControlOrigin+page.NightlyControl, "Control", "bakotimu", func(p *page.Page) { p.Control = true }))
		r := Request{Query: "otter OR bakotimu", Counts: true}
		all := answer(t, s, r)
		if all.Total != 2 || len(all.Counts.Sites) != 1 {
			t.Errorf("total %d, counts %v", all.Total, all.Counts)
		}
		wantCountsListed(t, s, r, *all.Counts)
		if got := hitNames(answer(t, s, Request{Query: r.Query, NoControls: true})); !slices.Equal(got, []string{"a"}) {
			t.Errorf("without controls: %q", got)
		}
	})
}
