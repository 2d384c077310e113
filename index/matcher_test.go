package index

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/internal/page"
)

func TestMatcherAgreesWithNewsSearch(t *testing.T) {
	w := world{Rand: rand.New(rand.NewPCG(3, 3))}
	pages := append(riverPages(), doc("zh", "", "北京大学"), doc("c", "", "otter", control),
		doc("expired", "", "otter", func(p *page.Page) { p.UnavailableAfter = time.Unix(1, 0) }),
		doc("http://localhost:8080/", "Café", "Die Häuser, the war", inLang("de")))
	for i := range 40 {
		p := w.page()
		p.URL += fmt.Sprint("/", i)
		p.Text += fmt.Sprint(i) // so that no two fold
		pages = append(pages, p)
	}
	queries := []string{
		"", "the", "the war", "die haus", "the otter", "the site:example.org", "der (war OR lang:de)", "-otter", "ott*", "beaver*", "北京", "京",
		"cafes", "site:org", "site:localhost", "site:localhost:8080", "after:2024", "intitle:otter", "link:other.net", "docs", "fish OR lang:de",
		"intitle:ott*", `intitle:"river otters"`, `intitle:"cold river"`, `-"cold river" otter`, `a beaver in the "builds dams"`, "inurl:DOCS/", "hauser häuser",
		"site:example.org/docs", "filetype:pdf", "before:2030", "link:other.net/", "+the otter", "(the OR der) -war",
	}
	for range 150 {
		text, _, _ := w.query()
		queries = append(queries, text)
	}
	s, m := localVersion(t, pages...), NewMatcher(uncurated)
	want := map[string][]string{}
	for _, q := range slices.Compact(slices.Sorted(slices.Values(queries))) {
		if err := errors.Join(m.Add(q, "replaced"), m.Add(q, q), m.Add("gone", q)); err != nil {
			t.Fatal(err)
		}
		for _, hit := range answer(t, s, Request{Query: q, Sort: ByNews, Limit: 100, NoSnippets: true}).Hits {
			want[hit.URL] = append(want[hit.URL], q)
		}
	}
	m.Remove("gone")
	for _, p := range pages {
		if got := m.Match(p); !slices.Equal(got, want[p.URL]) {
			t.Errorf("%s matches %q, want %q", p.URL, got, want[p.URL])
		}
	}
	if _, ok := errors.AsType[*LimitError](m.Add("long", strings.Repeat("a", MaxQueryLength+1))); !ok {
		t.Error("a query past the limit was taken")
	}
}

func control(p *page.Page) { p.Control = true }

func TestNewsIsLatestFirstAndStrict(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	since := func(d time.Duration) func(*page.Page) { return func(p *page.Page) { p.Searchable = start.Add(d) } }
	s := localVersion(t,
		doc("old", "Otter fish", "otter fish", since(0)), doc("b", "B", "otter fish", since(1)),
		doc("aa", "A", "otter fish", since(1)), doc("half", "", "otter", since(time.Hour)))
	apply(t, s, publish(2, doc("new", "", "fish otters", since(time.Minute))))
	result := answer(t, s, Request{Query: "otter fish", Sort: ByNews})
	if got := strings.Join(hitNames(result), " "); got != "new aa b old" || result.Total != 4 || !result.Hits[3].Searchable.Equal(start) {
		t.Errorf("hits = %+v", result.Hits)
	}
}

func TestControlPageAnswersOnlyToItsWord(t *testing.T) {
	const fresh = "https://gone.net/fresh"
	s := localVersion(t, append(riverPages(),
		doc(fresh, "River control", "wolverine", control, linking(page.Link{URL: testSite + "a", Text: "anchored"})))...)
	apply(t, s, publish(2, doc(fresh+"/fast", "River control", "wolverine", control)))
	wantFound(t, s, map[string]string{
		"Wolverine": fresh + " " + fresh + "/fast", "wolverine inurl:fast": fresh + "/fast",
		"wolverines": "", "wolverine*": "", "control": "", "fresh": "", "site:gone.net": "", "anchored": "",
	})
	seen := fmt.Sprint(
		answer(t, s, Request{Query: "wolverine", Counts: true}).Counts, answer(t, s, Request{Query: "wolverine", Sort: ByNews}).Hits,
		answer(t, s, Request{Query: "wolverime"}), suggested(t, s, "wolv"), suggested(t, s, "wolverine"), must(s.Summary(t.Context(), nil)), must(s.Samples(t.Context(), 9)), must(s.Queries(t.Context(), 50)))
	if _, held, _ := s.Holds(t.Context(), fresh, nil); !held || must(s.Summary(t.Context(), nil)).Pages != 4 || strings.Contains(seen, "wolv") || strings.Contains(seen, "gone.net") {
		t.Errorf("held: %v; seen: %s", held, seen)
	}
}

func BenchmarkMatch(b *testing.B) {
	pages, m := zipfPages(1000), NewMatcher(uncurated)
	for i := range 10_000 {
		// People track rare things: of twenty words of a page, the longest two.
		words := strings.Fields(pages[i%len(pages)].Text)[i/len(pages):][:20]
		slices.SortFunc(words, func(a, b string) int { return len(b) - len(a) })
		if err := m.Add(fmt.Sprint(i), words[0]+" "+words[1]); err != nil {
			b.Fatal(err)
		}
	}
	for i := 0; b.Loop(); i++ {
		m.Match(pages[i%len(pages)])
	}
}

func uncurated() *Curation { return nil }
