package index

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/index/internal/engine"
	"freshet/index/local/rank"
	"freshet/internal/page"
)

// library makes pages that strain the bounds of a search: many blocks of them, with rare words and common ones,
// stop words and inflections in two languages, links, names, dates, copies and mirrors.
type library struct {
	*rand.Rand
	pages []page.Page
}

func (l *library) word() string {
	common := strings.Fields("the otter die river otters of fish rivers dam und fishing dams fische")
	if l.IntN(5) == 0 {
		return fmt.Sprint("rare", l.IntN(1+l.IntN(2000)))
	}
	return common[l.IntN(1+l.IntN(len(common)))]
}

func (l *library) words(n int) string {
	words := make([]string, n)
	for i := range words {
		words[i] = l.word()
	}
	return strings.Join(words, " ")
}

func (l *library) url() string { return fmt.Sprintf("https://s%d.org/%d", l.IntN(3), l.IntN(500)) }

func (l *library) page(longest int) page.Page {
	p := doc(l.url(), l.words(l.IntN(4)), l.words(1+l.IntN(1+l.IntN(longest))), inLang("en"))
	if strings.Contains(p.URL, "s2.") || l.IntN(100) == 0 {
		p.Lang = "de"
	}
	if len(l.pages) > 0 && l.IntN(8) == 0 {
		original := l.pages[l.IntN(len(l.pages))]
		p.Title, p.Text = original.Title, original.Text
	} else if len(l.pages) > 0 && l.IntN(4) == 0 {
		p = l.pages[l.IntN(len(l.pages))]
		p.URL = "https://" + []string{"s0", "s1", "dam", "otters.s1"}[l.IntN(4)] + p.URL[strings.Index(p.URL, ".org/"):]
	}
	if l.IntN(3) > 0 {
		p.Published = time.Date(2024, 1, 1+l.IntN(20), 0, 0, 0, 0, time.UTC)
	}
	p.Searchable = time.Unix(1e9, l.Int64N(5)*4e8)
	p.Links = []page.Link{{URL: fmt.Sprintf("https://s0.org/%d", l.IntN(1+l.IntN(500))), Text: l.words(1 + l.IntN(2))}}
	l.pages = append(l.pages, p)
	return p
}

func (l *library) request() Request {
	written := strings.Fields(l.pages[l.IntN(len(l.pages))].Text)
	queries := []string{
		l.words(1 + l.IntN(4)), l.word() + " OR " + l.word() + " OR " + l.word(), `"` + l.words(2) + `"`,
		strings.Join(written[:min(len(written), 5)], " "), l.words(2) + " -" + l.word(), "riv* rare1*", "after:2024-01-09",
	}
	return Request{
		Query: queries[l.IntN(len(queries))], Filter: []string{"", "", "", "site:s1.org", "lang:de"}[l.IntN(5)],
		Sort:   []Sort{ByRelevance, ByRelevance, ByRelevance, ByDate, ByNews}[l.IntN(5)],
		Offset: l.IntN(2) * l.IntN(40), Limit: 1 + l.IntN(15), NoSnippets: true, NoTotal: l.IntN(2) == 0,
	}
}

// scoreAll answers a request by scoring and sorting every page, without a bound. It returns all the hits.
func scoreAll(t *testing.T, s *Version, r Request) (hits []Hit) {
	v := localView(s)
	q, err := r.parse()
	if err != nil {
		t.Fatal(err)
	}
	plan, err := rank.NewPlan(t.Context(), v.Segments, engine.Query{Clauses: q, IgnoreAnchors: s.removals.Lost(nil), Counts: true}) // which skips no mirror
	if err != nil {
		t.Fatal(err)
	}
	shown, full := map[uint32]bool{}, plan.FullMatches(t.Context())
	for _, matches := range []*rank.Matches{full, must(full.Partial(t.Context())).(*rank.Matches)} {
		var tier []Hit
		groups := map[string]uint32{}
		for ref, seg := range v.Visible {
			if !matches.Holds(ref) {
				continue
			}
			doc := seg.Record(int(ref.Doc))
			hit := Hit{URL: doc.URL, Published: doc.Published, Searchable: doc.Searchable, Score: float64(plan.Score(ref))}
			tier, groups[doc.URL] = append(tier, hit), seg.Groups[ref.Doc]
		}
		slices.SortFunc(tier, func(a, b Hit) int { return compareHits(a, b, r.Sort) })
		for _, hit := range tier {
			if group := groups[hit.URL]; !shown[group] {
				shown[group], hits = true, append(hits, hit)
			}
		}
		if len(hits) >= fewMatches || r.Sort == ByNews {
			break
		}
	}
	return hits
}

func compareHits(a, b Hit, order Sort) int {
	byURL := strings.Compare(a.URL, b.URL)
	switch order {
	case ByNews:
		return cmp.Or(b.Searchable.Compare(a.Searchable), byURL)
	case ByDate:
		if !a.Published.Equal(b.Published) {
			return b.Published.Compare(a.Published)
		}
	}
	return cmp.Or(cmp.Compare(b.Score, a.Score), len(a.URL)-len(b.URL), byURL)
}

func (l *library) check(t *testing.T, s *Version) {
	r := l.request()
	got, want := answer(t, s, r), scoreAll(t, s, r)
	if bound := got.TotalIsLowerBound || got.PartialIsLowerBound; got.Listed() > len(want) || got.Listed() < len(want) && !bound {
		t.Fatalf("%+v: total %d, lower bound %v, want %d", r, got.Listed(), bound, len(want))
	}
	want = want[min(r.Offset, len(want)):min(r.Offset+r.Limit, len(want))]
	if !slices.EqualFunc(got.Hits, want, func(a, b Hit) bool { return a.URL == b.URL }) {
		t.Fatalf("%+v:\n got %q\nwant %q", r, hitNames(got), hitNames(Result{Hits: want}))
	}
}

func TestBoundsHideNoHit(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			l := &library{Rand: rand.New(rand.NewPCG(seed, 9))}
			for range 1200 {
				l.page(80)
			}
			s, revision := localVersion(t, l.pages...), uint64(1)
			if n := len(localView(s).Segments[0].Mirrors); n < 20 {
				t.Fatalf("only %d pages are mirrors", n)
			}
			// Longer and longer pages raise the averages past those that the impacts were computed with.
			for _, longest := range []int{10, 400, 3000, 80} {
				for range 80 {
					l.check(t, s)
				}
				var changes []page.Change
				for range 40 {
					revision += 2
					changes = append(changes, publish(revision, l.page(longest)), withdraw(revision+1, l.url()))
				}
				apply(t, s, changes...)
			}
		})
	}
}
