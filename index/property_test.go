package index

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"freshet/index/internal/engine"
	"freshet/index/local/rank"
	"freshet/index/query"
	"freshet/internal/page"
)

// world makes random pages and queries, and matches them by looking at the text.
type world struct {
	*rand.Rand
	pages map[string]page.Page
}

var worldWords = strings.Fields("otter river otters fish dam rivers cold stone reed heron willow dams mink eel")

func (w world) word() string { return worldWords[w.IntN(1+w.IntN(len(worldWords)))] }

func (w world) text(words int) string {
	var text strings.Builder
	for range words {
		text.WriteString(" " + w.word())
	}
	return text.String() + " "
}

func (w world) page() page.Page {
	p := doc(fmt.Sprintf("https://s%d.org/%d", w.IntN(3), w.IntN(150)), w.text(w.IntN(4)), w.text(1+w.IntN(1+w.IntN(60))), inLang("en"))
	p.Links = []page.Link{{URL: fmt.Sprintf("https://s0.org/%d", w.IntN(20))}}
	return p
}

type predicate func(page.Page) bool

func holding(texts ...string) predicate {
	return func(p page.Page) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(p.Title+"|"+p.Text, " "+text+" ") })
	}
}

// term returns a query of one clause and what it means.
func (w world) term(depth int) (string, predicate) {
	word := w.word()
	switch kind := w.IntN(6 + 3*min(depth, 1)); kind {
	case 0:
		phrase := strings.TrimSpace(w.text(2 + w.IntN(2)))
		return `"` + phrase + `"`, holding(phrase)
	case 1:
		site := fmt.Sprintf("s%d.org", w.IntN(3))
		return "site:" + site, func(p page.Page) bool { return strings.Contains(p.URL, site) }
	case 6, 7, 8:
		a, first := w.term(depth - 1)
		b, second := w.term(depth - 1)
		if kind == 6 {
			return "(+" + a + " -" + b + ")", func(p page.Page) bool { return first(p) && !second(p) }
		}
		return "(+" + a + " OR +" + b + ")", func(p page.Page) bool { return first(p) || second(p) }
	}
	stem := strings.TrimSuffix(word, "s")
	return word, holding(stem, stem+"s")
}

// query returns a query, and what its full and its partial matches must hold.
func (w world) query() (text string, full, partial predicate) {
	var all, some []predicate
	strict := w.IntN(2) == 0
	for range 1 + w.IntN(5) {
		word := strings.TrimSuffix(w.word(), "s")
		clause, matches := word, holding(word, word+"s")
		if strict {
			clause, matches = w.term(2)
			clause = "+" + clause
		} else {
			some = append(some, matches)
		}
		text, all = text+" "+clause, append(all, matches)
	}
	full = func(p page.Page) bool { return !slices.ContainsFunc(all, func(m predicate) bool { return !m(p) }) }
	return text, full, func(p page.Page) bool {
		return !full(p) && slices.ContainsFunc(some, func(m predicate) bool { return m(p) })
	}
}

// exhaustive scores every matching page on its own, and keeps the best of each set of copies.
func (w world) exhaustive(t *testing.T, s *Version, text string, tiers ...predicate) (best []Hit, scores map[string]float64) {
	v := localView(s)
	q, _ := query.Parse(text)
	plan, err := rank.NewPlan(t.Context(), v.Segments, engine.Query{Clauses: q})
	if err != nil {
		t.Fatal(err)
	}
	shown, scores := map[string]bool{}, map[string]float64{}
	for _, matches := range tiers {
		if len(best) >= fewMatches {
			break
		}
		var hits []Hit
		for ref, seg := range v.Visible {
			if doc := seg.Record(int(ref.Doc)); matches(w.pages[doc.URL]) {
				for _, factor := range plan.Explain(engine.Match{Record: doc, ID: ref.ID()}) {
					scores[doc.URL] += factor.Value
				}
				hits = append(hits, Hit{URL: doc.URL, Score: scores[doc.URL]})
			}
		}
		slices.SortFunc(hits, func(a, b Hit) int { return cmp.Compare(b.Score, a.Score) })
		for _, hit := range hits {
			if content := w.pages[hit.URL].Title + "|" + w.pages[hit.URL].Text; !shown[content] {
				shown[content], best = true, append(best, hit)
			}
		}
	}
	return best, scores
}

func (w world) check(t *testing.T, s *Version) {
	var shown []string
	for ref, seg := range localView(s).Visible {
		shown = append(shown, seg.URL(int(ref.Doc)))
	}
	if got, want := slices.Sorted(slices.Values(shown)), slices.Sorted(maps.Keys(w.pages)); !slices.Equal(got, want) {
		t.Fatalf("showing %q, want %q", got, want)
	}
	text, full, partial := w.query()
	want, scores := w.exhaustive(t, s, text, full, partial)
	r := Request{Query: text, Offset: w.IntN(3) * w.IntN(8), Limit: 1 + w.IntN(12), NoSnippets: true}
	got, total := answer(t, s, r), len(want)
	want = want[min(r.Offset, total):min(r.Offset+r.Limit, total)]
	if got.Listed() != total || len(got.Hits) != len(want) {
		t.Fatalf("%+v: %d hits of %d, want %d of %d", r, len(got.Hits), got.Listed(), len(want), total)
	}
	for i, hit := range got.Hits {
		isFull := full(w.pages[hit.URL])
		// Pages may trade places only where rounding decides between them.
		if math.Abs(scores[hit.URL]/want[i].Score-1) > 1e-5 || isFull != (hit.Missing == nil) || isFull && math.Abs(hit.Score/want[i].Score-1) > 1e-5 {
			t.Fatalf("%+v: hit %d is %+v, want %+v", r, i, hit, want[i])
		}
	}
}

func TestPrunedSearchEqualsExhaustive(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := world{rand.New(rand.NewPCG(seed, 0)), map[string]page.Page{}}
			for range 60 * seed {
				p := w.page()
				w.pages[p.URL] = p
			}
			dir := t.TempDir()
			if _, err := buildInBatches(t, dir, slices.Collect(maps.Values(w.pages)), 100_000); err != nil {
				t.Fatal(err)
			}
			s, revision := openLocal(t, dir), uint64(1)
			for range 12 {
				for range 25 {
					w.check(t, s)
				}
				var changes []page.Change
				for range w.IntN(30) {
					p := w.page()
					if revision++; w.IntN(3) == 0 {
						delete(w.pages, p.URL)
						changes = append(changes, withdraw(revision, p.URL))
					} else {
						w.pages[p.URL], changes = p, append(changes, publish(revision, p))
					}
				}
				w.Shuffle(len(changes), func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
				apply(t, s, changes...)
			}
		})
	}
}

func TestOverlayScoresAsAVersionWould(t *testing.T) {
	w := world{rand.New(rand.NewPCG(1, 1)), nil}
	var pages []page.Page
	for i := range 80 {
		pages = append(pages, doc(fmt.Sprint(i), w.text(2), w.text(5+i)))
	}
	whole, split := localVersion(t, pages...), localVersion(t, pages[:50]...)
	for i, p := range pages[50:] {
		answer(t, split, Request{Query: w.text(3)}) // fills the cache under statistics that will change
		apply(t, split, publish(uint64(i+2), p))
	}
	for range 50 {
		r := Request{Query: w.text(2)}
		if a, b := fmt.Sprint(answer(t, whole, r)), fmt.Sprint(answer(t, split, r)); a != b {
			t.Fatalf("%q:\n%s\n%s", r.Query, a, b)
		}
	}
}
