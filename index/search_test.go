package index

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"freshet/index/internal/engine"
	"freshet/internal/page"
)

func dated(day string) func(*page.Page) {
	return func(p *page.Page) { p.Published, _ = time.Parse(time.DateOnly, day) }
}

func riverPages() []page.Page {
	return []page.Page{
		doc("a", "River otters", "Otters swim in the cold river and eat fish.", inLang("en"), dated("2024-03-01"),
			linking(page.Link{URL: "https://other.net/x"}, page.Link{URL: testSite + "b"})),
		doc("b", "Beavers", "A beaver builds a dam in the river.", inLang("en"), dated("2025-06-15")),
		doc("docs/c.pdf", "Sea life", "The sea otter floats. River mouths are salty.", inLang("en"), func(p *page.Page) { p.Type = page.PDF }),
		doc("https://blog.example.org:8443/d", "Biber", "Der Biber baut einen Damm.", inLang("de"), dated("2023-01-01")),
	}
}

func TestDatesOfAnyAgeSortNewestFirst(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		var pages []page.Page
		var want []string
		for i, age := range []time.Duration{-1e6 * time.Hour, -time.Hour, 0, time.Second, time.Hour, time.Hour + time.Second, 1e4 * time.Hour, 2e6 * time.Hour} {
			name, at := fmt.Sprint(9-i), time.Now().Add(-age)
			pages, want = append(pages, doc(name, name, "otter", func(p *page.Page) { p.Published, p.Searchable = at, at })), append(want, name)
		}
		s := e.version(t, append(pages, doc("undated", "otter", "otter"))...)
		for _, order := range []Sort{ByDate, ByNews} {
			if got := hitNames(answer(t, s, Request{Query: "otter", Sort: order})); !slices.Equal(got, append(want, "undated")) {
				t.Errorf("by %s: %q", order, got)
			}
		}
	})
}

func TestQueryLanguage(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		const c, d = "docs/c.pdf", "https://blog.example.org:8443/d"
		wantFound(t, e.version(t, riverPages()...), map[string]string{
			"otter":                           "a " + c,
			"OTTERS":                          "a " + c,
			"otter fish":                      "a ~" + c,
			"+otter +fish":                    "a",
			"+dam otter":                      "~b",
			"fish OR dam":                     "a b",
			"fish OR dam OR salty":            "a b " + c,
			"+river +(fish OR dam)":           "a b",
			"(cold fish) OR (cold dam)":       "a",
			"otter AND fish":                  "a ~" + c,
			"river -otter":                    "b",
			"river -(otter fish)":             "b " + c,
			`river -"sea otter"`:              "a b",
			`"cold river"`:                    "a",
			`“cold river”`:                    "a",
			`"river cold"`:                    "",
			`"otters otters"`:                 "",
			`"otter"`:                         c,
			`"cold river" dam`:                "~a",
			"beav*":                           "b",
			"intitle:otter":                   "a",
			`intitle:"river otters"`:          "a",
			`intitle:"otters river"`:          "",
			"intitle:(otter OR sea)":          "a " + c,
			"inurl:docs/":                     c,
			"site:example.org":                "a b " + c + " " + d,
			"site:ample.org":                  "",
			"SITE:Blog.Example.org":           d,
			"site:blog.example.org:8443":      d,
			"site:blog.example.org:9":         "",
			"site:https://example.org/docs":   c,
			"-site:blog.example.org river":    "a b " + c,
			"lang:de OR filetype:pdf":         c + " " + d,
			"lang:DE-at":                      d,
			"link:other.net":                  "a",
			"link:example.org/b":              "a",
			"link:other.net/y":                "",
			"after:2024-03-01":                "a b",
			"before:2024-03-01":               d,
			"river after:2025":                "b",
			"zebra":                           "",
			"the zebra":                       "",
			"zebra site:example.org":          "",
			"does the beaver build a dam?":    "b",
			"":                                "",
			`"" () - + * :`:                   "",
			`"dam`:                            "b",
			"dam)) ((":                        "b",
			"beaver:dam":                      "b",
			"--dam":                           "b",
			"dam OR":                          "b",
			"after:dam":                       "b",
			strings.Repeat("(", 3000) + "dam": "b",
			strings.Repeat("dam ", 1000):      "b",
			"dam \xff\x00":                    "b",
		})
	})
}

func TestSitePathEndsWhereItsNameDoes(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		var pages []page.Page
		for _, name := range []string{"docs", "docs/a", "docs?id=1", "docs?id=1&b", "docs?id=12", "docs-old/a"} {
			pages = append(pages, doc(name, name, ""))
		}
		wantFound(t, e.version(t, pages...), map[string]string{
			"site:example.org/docs":      "docs docs/a docs?id=1 docs?id=1&b docs?id=12",
			"site:example.org/docs/":     "docs/a",
			"site:example.org/docs?id=1": "docs?id=1 docs?id=1&b",
			"site:example.org/doc":       "",
		})
	})
}

func TestFilterNarrowsAnyQuery(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		s := e.version(t, riverPages()...)
		for q, want := range map[string]string{"river OR": "docs/c.pdf", "(otter": "docs/c.pdf", "": "docs/c.pdf", "otter fish": "~docs/c.pdf", "dam": ""} {
			if got := strings.Join(hitNames(answer(t, s, Request{Query: q, Filter: "filetype:pdf"})), " "); got != want {
				t.Errorf("%q finds %q, want %q", q, got, want)
			}
		}
	})
}

func TestPartialMatchesFollowAndSayWhatTheyLack(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		s := e.version(t,
			doc("full", "Notes", "quokka "+strings.Repeat("padding ", 300)+"wombat"),
			doc("quokka", "Quokka", "quokka quokka"), doc("w1", "", "wombat one"), doc("w2", "", "wombat two"))
		hits := answer(t, s, Request{Query: "the Quokka Wombat", Explain: true}).Hits
		if len(hits) != 4 || hits[0].URL != testSite+"full" || !slices.Equal(hits[1].Missing, []string{"Wombat"}) {
			t.Fatalf("hits = %+v", hits)
		}
		for i, hit := range hits {
			var sum float64
			for _, factor := range hit.Explanation {
				sum += factor.Value
			}
			if math.Abs(sum-hit.Score) > 1e-4 || i > 0 && hit.Score > hits[i-1].Score {
				t.Errorf("hit %d scores %v, and its factors %v", i, hit.Score, sum)
			}
		}
	})
}

func numbered(n int, format, text string) (pages []page.Page) {
	for i := range n {
		pages = append(pages, doc(fmt.Sprintf(format, i), fmt.Sprint("Page ", i), text))
	}
	return pages
}

func TestNoPartialMatchesBesideManyFullOnes(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		s := e.version(t, append(numbered(fewMatches, "p%d", "quokka wombat"), doc("half", "", "quokka"))...)
		if result := answer(t, s, Request{Query: "quokka wombat", Limit: 50}); result.Total != fewMatches || len(result.Hits) != fewMatches {
			t.Errorf("total %d, hits %q", result.Total, hitNames(result))
		}
	})
}

func TestTotalIsExactOrSaysSo(t *testing.T) {
	s := localVersion(t, numbered(1200, "p%d", "cold river")...)
	for _, c := range []struct {
		Request
		total int
		bound bool
	}{
		{Request{Query: "cold river"}, 1200, false},
		{Request{Query: `"cold river"`}, engine.ExactTotal, true},
		{Request{Query: `"cold river"`, Counts: true}, 1200, false},
	} {
		if got := answer(t, s, c.Request); got.Total != c.total || got.TotalIsLowerBound != c.bound {
			t.Errorf("%+v: total %d, lower bound %v", c.Request, got.Total, got.TotalIsLowerBound)
		}
	}
}

func TestCountsAndDateOrder(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		result := answer(t, e.version(t, riverPages()...), Request{Query: "river OR damm", Counts: true, Sort: ByDate})
		if got, want := hitNames(result), []string{"b", "a", "https://blog.example.org:8443/d", "docs/c.pdf"}; !slices.Equal(got, want) {
			t.Errorf("by date: %q, want %q", got, want)
		}
		want := &Counts{
			Collections: []Count{},
			Sites:       []Count{{Value: "example.org", Pages: 4}, {Value: "blog.example.org:8443", Pages: 1}},
			Languages:   []Count{{Value: "en", Pages: 3}, {Value: "de", Pages: 1}},
			Types:       []Count{{Value: "html", Pages: 3}, {Value: "pdf", Pages: 1}},
		}
		if diff := cmp.Diff(want, result.Counts); diff != "" {
			t.Error(diff)
		}
	})
}

func TestSpreadLetsOtherSitesUpAndPagingLosesNothing(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		s := e.version(t, append(numbered(25, "p%d", "otter otter"), doc("https://small.net/", "Small", "otter seen"))...)
		all := answer(t, s, Request{Query: "otter", Spread: true, Limit: 100})
		if len(all.Hits) != 26 || all.Hits[perSite].Site != "small.net" || !all.Hits[perSite-1].MoreFromSite || all.Hits[0].MoreFromSite {
			t.Fatalf("hits = %+v", all.Hits)
		}
		var paged []Hit
		for offset := 0; offset < 30; offset += 2 {
			paged = append(paged, answer(t, s, Request{Query: "otter", Spread: true, Limit: 2, Offset: offset}).Hits...)
		}
		if diff := cmp.Diff(all.Hits, paged); diff != "" {
			t.Error(diff)
		}
	})
}

func TestSpreadReachesPastASiteThatHoldsHundredsOfHits(t *testing.T) {
	pages := numbered(350, "p%d", "otter otter")
	for _, site := range []string{"a", "b"} {
		pages = append(pages, doc("https://"+site+".net/", "Small", "An otter was seen at "+site))
	}
	builtAndFresh(t, pages, func(t *testing.T, s *Version) {
		if plain := answer(t, s, Request{Query: "otter", Offset: 350}); len(plain.Hits) != 2 || plain.Hits[0].Site != "a.net" {
			t.Fatalf("without spreading, the last hits are %q", hitNames(plain))
		}
		var paged []Hit
		for offset := 0; offset < 400; offset += 50 {
			paged = append(paged, answer(t, s, Request{Query: "otter", Spread: true, Limit: 50, Offset: offset}).Hits...)
		}
		names := hitNames(Result{Hits: paged})
		if len(slices.Compact(slices.Sorted(slices.Values(names)))) != 352 || len(paged) != 352 || paged[perSite].Site != "a.net" || paged[perSite+1].Site != "b.net" {
			t.Errorf("%d hits, first %q", len(paged), names[:spreadTop])
		}
	})
}

func TestLimitsAreRefusedWithoutQuotingTheQuery(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		var many, short strings.Builder
		for i := range 5001 {
			fmt.Fprintf(&many, "secret%d ", i)
		}
		for i := range 1100 {
			fmt.Fprintf(&short, "%c%c ", 'a'+i%26, 'ሀ'+i/26)
		}
		s := e.version(t, doc("many", "", many.String()))
		for name, r := range map[string]Request{
			"length":   {Query: strings.Repeat("secret ", 600)},
			"terms":    {Query: "secret " + short.String()},
			"filters":  {Query: strings.Repeat("inurl:secret ", 65)},
			"nesting":  {Query: strings.Repeat("(", 40) + "secret" + strings.Repeat(")", 40)},
			"prefix":   {Query: "secret*"},
			"limit":    {Limit: MaxLimit + 1},
			"negative": {Offset: -1},
			"depth":    {Offset: MaxDepth, Limit: 1},
			"overflow": {Offset: math.MaxInt, Limit: 10},
			"sort":     {Sort: "secret"},
			"filter":   {Filter: "after:secret"},
			"date":     {Query: "secret after:2026-13-45"},
		} {
			if name == "prefix" && e.cluster != nil {
				continue // there a prefix may stand for any number of words
			}
			result, err := s.Search(t.Context(), r)
			if _, ok := errors.AsType[*LimitError](err); !ok || strings.Contains(err.Error(), "secret") || result.Hits == nil {
				t.Errorf("%s: error %v", name, err)
			}
		}
	})
}

func TestSearchStopsWithItsContextOrItsSearcher(t *testing.T) {
	s := localVersion(t, riverPages()...)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Search(ctx, Request{Query: "otter"}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Search(t.Context(), Request{Query: "otter"}); !errors.Is(err, errClosed) {
		t.Errorf("closed: %v", err)
	}
}

func FuzzSearch(f *testing.F) {
	for _, seed := range []string{`+(a OR "b c") -d* site:x.org/p intitle:(e f)`, "東京タワー ｶﾞ", `a"(`, "c++ os.pa* \u00ad", "ottre -"} {
		f.Add(seed)
	}
	s := localVersion(f, riverPages()...)
	f.Fuzz(func(t *testing.T, q string) {
		_, err := s.Search(t.Context(), Request{Query: q, Explain: true, Counts: true, Spread: true})
		if _, limited := errors.AsType[*LimitError](err); err != nil && !limited {
			t.Fatal(err)
		}
		if _, err := s.Suggest(t.Context(), Request{Query: q, Limit: 8}); err != nil {
			t.Fatal(err)
		}
	})
}
