package index

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"freshet/index/internal/engine"
	"freshet/index/internal/section"
	"freshet/index/query"
	"freshet/internal/page"
)

// outlined returns a page whose lines "#anchor Title" are headings, ":anchor Title" terms, and "$ code" code.
func outlined(name, title, lines string, edits ...func(*page.Page)) page.Page {
	var text string
	var o page.Outline
	for line := range strings.SplitSeq(lines, "\n") {
		start := len(text)
		mark, rest, _ := strings.Cut(line, " ")
		switch {
		case mark == "$":
			line, o.Code = rest, append(o.Code, page.Span{Start: start, End: start + len(rest)})
		case mark[0] == '#' || mark[0] == ':':
			line, o.Sections = rest, append(o.Sections, page.Section{Anchor: mark[1:], Start: start, TitleEnd: start + len(rest), Term: mark[0] == ':'})
		}
		if text += line + "\n"; len(o.Sections) > 0 {
			o.Sections[len(o.Sections)-1].End = len(text) - 1
		}
	}
	p := doc(name, title, strings.TrimSuffix(text, "\n"), inLang("en"))
	p.Outline = o
	for _, s := range o.Sections {
		if !s.Term {
			p.Headings = append(p.Headings, text[s.Start:s.TitleEnd])
		}
	}
	for _, edit := range edits {
		edit(&p)
	}
	return p
}

// shown writes a hit as "page#anchor title: snippet", with a + before each further section.
func shown(hit Hit) string {
	text := strings.TrimPrefix(hit.URL, testSite)
	if s := hit.Section; s != nil {
		text = strings.TrimPrefix(s.URL, testSite) + " " + marked(s.Title, s.TitleMarks)
	}
	text += ": " + marked(hit.Snippet, hit.SnippetMarks)
	for _, s := range hit.MoreSections {
		text += " +" + strings.TrimPrefix(s.URL, hit.URL)
	}
	return text
}

func wantShownFirst(t *testing.T, s *Version, cases map[string]string) {
	t.Helper()
	for q, want := range cases {
		if hits := answer(t, s, Request{Query: q}).Hits; len(hits) == 0 || shown(hits[0]) != want {
			t.Errorf("%q finds %q, want first %q", q, append(hitNames(Result{Hits: hits}), shown(append(hits, Hit{})[0])), want)
		}
	}
}

func filler(n int) (lines string) {
	for i := range n {
		lines += fmt.Sprintf("#f%d Filler %d\n%s\n", i, i, strings.Repeat("Nothing happens in this sentence. ", 20))
	}
	return lines
}

func manual() []page.Page {
	pages := []page.Page{
		outlined("functions", "Functions", "#top Functions\nAll that is built in.\n"+filler(60)+
			":dive dive(depth=1)\nGo under.\n:Otter.swim Otter.swim(speed)\nMove along.\n:Otter.__swim__ Otter.__swim__()\nA hook.\n"+
			":river.Bank.dig Bank.dig()\n$ bank.dig()\nMake a holt.\n"+
			"#winter 4.2. Cold months\nThey keep warm under thick ice.\n"+filler(60)+"#end The end\nNo more."),
		outlined("Vole", "Vole (Rivers 2)", "#gnaw(int,[]) gnaw\nBites through.\n#hide hide\nGoes to ground."),
		outlined("contents", "Contents", "Cold months\ndive", func(p *page.Page) { p.Linked = 95 }),
		outlined("tides", "Tide tables", "#top Tide tables\nWhen the water is high."),
		outlined("sea", "The sea", "Salt.\n#t Tide tables\nSee the tide tables."),
	}
	for i := range 30 {
		text := fmt.Sprintf("Note%d says dive, and dive again in cold months. Let otter.swim run a mile%d. ", i, i) + strings.Repeat(fmt.Sprint("word", i, " "), 60)
		if i < 10 {
			text += "It is warm. " + strings.Repeat("more ", 20) + "There is no ice."
		}
		pages = append(pages, doc(fmt.Sprint("note", i), fmt.Sprint("Note ", i), text, inLang("en")))
	}
	return pages
}

func TestADefinitionBeatsItsUses(t *testing.T) {
	builtAndFresh(t, manual(), func(t *testing.T, s *Version) {
		wantShownFirst(t, s, map[string]string{
			"dive":           "functions#dive [dive](depth=1): Go under.",
			"otter.swim":     "functions#Otter.swim [Otter].[swim](speed): Move along. +#Otter.__swim__",
			"__swim__":       "functions#Otter.__swim__ Otter.__[swim]__(): A hook. +#Otter.swim",
			"river.Bank.dig": "functions#river.Bank.dig [Bank].[dig](): Make a holt.",
			"Vole.gnaw":      "Vole#gnaw(int,%5B%5D) [gnaw]: Bites through.",
			"cold months":    "functions#winter 4.2. [Cold] [months]: They keep warm under thick ice.",
			"warm ice":       "functions#winter 4.2. Cold months: They keep [warm] under thick [ice].",
			"tide tables":    "tides: When the water is high.",
		})
		if hit := answer(t, s, Request{Query: "built"}).Hits[0]; hit.Section != nil || !strings.HasPrefix(hit.Snippet, "All that") {
			t.Errorf("the top of the page is shown as %q", shown(hit))
		}
		names := hitNames(answer(t, s, Request{Query: "cold months", Limit: 100}))
		if len(names) != 32 || slices.Index(names, "contents") < 10 {
			t.Errorf("the table of contents is among the first ten of 32: %q", names)
		}
	})
}

func TestRankingBySectionKeepsPagingScoresAndExplanationsTrue(t *testing.T) {
	builtAndFresh(t, manual(), func(t *testing.T, s *Version) {
		all := answer(t, s, Request{Query: "dive", Limit: 100, Explain: true})
		var paged []Hit
		for offset := 0; offset < 40; offset += 7 {
			paged = append(paged, answer(t, s, Request{Query: "dive", Limit: 7, Offset: offset, Explain: true}).Hits...)
		}
		if diff := cmp.Diff(all.Hits, paged); diff != "" || all.Total != 32 {
			t.Error(all.Total, diff)
		}
		for i, hit := range all.Hits {
			var sum float64
			for _, factor := range hit.Explanation {
				sum += factor.Value
			}
			if math.Abs(sum-hit.Score) > 1e-3 || i > 0 && hit.Score > all.Hits[i-1].Score {
				t.Errorf("hit %d scores %v, and its factors %v", i, hit.Score, sum)
			}
		}
	})
}

func TestAHitShowsItsSections(t *testing.T) {
	pages := []page.Page{
		outlined("many", "Many", "Intro.\n#a A\nOne stoat.\n#b B\nStoat, stoat, stoat.\n#c C\nNone.\n#d D\nStoat and stoat.\n#e E\nA stoat in a longer line."),
		outlined("code", "Code", "Intro.\n#use Use\n$ "+strings.Repeat("heron = heron(x); ", 20)+"\n"+strings.Repeat("Words pass. ", 20)+"The heron waits."),
		outlined("bare", "Bare", "Intro.\n# No anchor\nA mink.\n#z Z\nNothing."),
		outlined("odd", "Odd", "Intro.\n#é%\"<x> <b>Eel</b>\nSlippery."),
		doc("paper", "Paper", "First.\nA pike.", func(p *page.Page) {
			p.Sections = []page.Section{{Anchor: "page=1", End: 6}, {Anchor: "page=4", Start: 7, TitleEnd: 7, End: 14}}
		}),
		doc("nested", "Nested", "Intro.\nOuter\nInner\nIn.\nA carp.", func(p *page.Page) {
			p.Sections = []page.Section{{Anchor: "o", Start: 7, TitleEnd: 12, End: 30, Term: true}, {Anchor: "i", Start: 13, TitleEnd: 18, End: 22, Term: true}}
		}),
		doc("unfit", "Unfit", "A newt.", func(p *page.Page) { p.Sections = []page.Section{{Anchor: "x", Start: 3, TitleEnd: 90, End: 2}} }),
	}
	builtAndFresh(t, pages, func(t *testing.T, s *Version) {
		wantShownFirst(t, s, map[string]string{
			"stoat": "many#b B: [Stoat], [stoat], [stoat]. +#d +#a",
			"heron": "code#use Use: The [heron] waits.",
			"mink":  "bare: A [mink].",
			"eel":   "odd#%C3%A9%25%22%3Cx%3E <b>[Eel]</b>: Slippery.",
			"pike":  "paper#page=4 Page 4: A [pike].",
			"carp":  "nested#o Outer: Inner · In. A [carp].",
			"newt":  "unfit: A [newt].",
		})
	})
}

func TestSectionsObeyTheOwner(t *testing.T) {
	const lines = "Open words.\n#a Secret %[1]s plans\nThe %[1]s is here, and it stays for a long while.\n#b Other\nOne %[1]s."
	with := func(word string, edit func(*page.Page)) page.Page {
		return outlined(word, "T", fmt.Sprintf(lines, word), edit)
	}
	pages := []page.Page{
		with("mink", func(p *page.Page) { p.NoSnippet = true }),
		with("pike", unquotable("Secret")),
		with("carp", unquotable("The carp is here, and it stays for a long while.")),
		with("newt", func(p *page.Page) { p.MaxSnippet = 30 }),
		with("toad", func(p *page.Page) { p.MaxSnippet = 1 }),
	}
	builtAndFresh(t, pages, func(t *testing.T, s *Version) {
		wantShownFirst(t, s, map[string]string{
			"mink": "mink: ",
			"pike": "pike#b Other: One [pike].",
			"carp": "carp#a Secret [carp] plans: Open words. Secret [carp] plans +#b",
			"toad": "toad: …",
		})
		hit := answer(t, s, Request{Query: "newt"}).Hits[0]
		if hit.Section == nil || hit.MoreSections != nil || utf8.RuneCountInString(hit.Section.Title+hit.Snippet) > 30 {
			t.Errorf("under a limit of 30: %q", shown(hit))
		}
	})
}

func TestBoundsHideNoSection(t *testing.T) {
	l := &library{Rand: rand.New(rand.NewPCG(5, 5))}
	var pages []page.Page
	for i := range 40 {
		lines := []string{l.words(1 + l.IntN(20))}
		for j := range l.IntN(12) {
			lines = append(lines, fmt.Sprint([]string{"#a", ":a"}[l.IntN(2)], j, " ", l.words(1+l.IntN(3))), l.words(1+l.IntN(40)))
		}
		pages = append(pages, outlined(fmt.Sprint(i), l.words(2), strings.Join(lines, "\n"), inLang([]string{"en", "de"}[i%2])))
	}
	view := localView(localVersion(t, pages...))
	for range 60 {
		typed := l.words(1 + l.IntN(5))
		plan := must(view.Plan(t.Context(), engine.Query{Clauses: must(query.Parse(typed))}))
		matches, finder := must(firstMatches(t.Context(), plan.Relaxed, len(pages))), section.NewFinder(plan.Weighed(), typed)
		err := plan.Read(t.Context(), matches, func(i int, text engine.Text) error {
			outline, language := text.Body().Outline(), matches[i].AnalyzedAs
			want, wantNamed := matches[i].Score, false
			for _, m := range finder.Matches(outline, language, text.Positions) {
				want, wantNamed = max(want, m.Score), wantNamed || m.Named
			}
			if got, named := finder.Best(outline, language, text.Positions, matches[i].Score); got != want || named != wantNamed {
				return fmt.Errorf("%q in %s: %v and %v, want %v and %v", typed, matches[i].URL, got, named, want, wantNamed)
			}
			return nil
		})
		if plan.Close(); err != nil {
			t.Fatal(err)
		}
	}
}
