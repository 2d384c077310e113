package index

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"freshet/index/snippet"
	"freshet/internal/page"
)

func marked(text string, marks []page.Span) string {
	for _, m := range slices.Backward(marks) {
		text = text[:m.Start] + "[" + text[m.Start:m.End] + "]" + text[m.End:]
	}
	return text
}

func unquotable(part string) func(*page.Page) {
	return func(p *page.Page) {
		start := strings.Index(p.Text, part)
		p.Unquotable = append(p.Unquotable, page.Span{Start: start, End: start + len(part)})
	}
}

func described(text string) func(*page.Page) { return func(p *page.Page) { p.Description = text } }

func TestSnippetComesFromWhereTheQueryIsDensest(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		filler := strings.Repeat("Nothing happens in this sentence. ", 300)
		s := e.version(t, doc("a", "Café of the Otters", "An otter. "+filler+"Then the otters reached a café. "+filler))
		hit := answer(t, s, Request{Query: "otter cafe"}).Hits[0]
		if got := marked(hit.Snippet, hit.SnippetMarks); !strings.Contains(got, "Then the [otters] reached a [café].") || utf8.RuneCountInString(hit.Snippet) > snippet.Length {
			t.Errorf("snippet = %q", got)
		}
		if got := marked(hit.Title, hit.TitleMarks); got != "[Café] of the [Otters]" {
			t.Errorf("title = %q", got)
		}
	})
}

func TestSnippetsObeyTheOwner(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		const text = "Open words come first. The secret otter is here. More open words follow."
		for name, c := range map[string]struct {
			page page.Page
			want string
		}{
			"nosnippet":            {doc("a", "T", text, described("An otter."), func(p *page.Page) { p.NoSnippet = true }), ""},
			"max-snippet":          {doc("a", "T", text, func(p *page.Page) { p.MaxSnippet = 20 }), "…[otter] is here."},
			"max-snippet of one":   {doc("a", "T", text, func(p *page.Page) { p.MaxSnippet = 1 }), "…"},
			"data-nosnippet":       {doc("a", "T", text, unquotable("The secret otter is here.")), "Open words come first."},
			"inside a word":        {doc("a", "T", text, unquotable("cret ott")), "Open words come first. The"},
			"in the description":   {doc("a", "T", text, unquotable("The secret otter is here."), described("The secret otter")), "Open words come first."},
			"all of it":            {doc("a", "T", text, unquotable(text)), ""},
			"spans out of range":   {doc("a", "T", text, func(p *page.Page) { p.Unquotable = []page.Span{{Start: -3, End: 9999}} }), ""},
			"title match":          {doc("a", "Otter", "Body.", described("A summary.")), "A summary."},
			"title leads the text": {doc("a", "Otter | Site", "Otter\nA heading\nBody\ngoes on."), "A heading · Body goes on."},
		} {
			hits := answer(t, e.version(t, c.page), Request{Query: "otter"}).Hits
			if len(hits) != 1 || marked(hits[0].Snippet, hits[0].SnippetMarks) != c.want {
				t.Errorf("%s: hits %+v, want the snippet %q", name, hits, c.want)
			}
		}
	})
}

func TestPageWithoutTitleShowsSomething(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		for want, p := range map[string]page.Page{
			"First otter line":    doc("a", " ", "First otter line\nSecond line"),
			"A heading":           doc("a", "", "otter", func(p *page.Page) { p.Headings = []string{"A heading"} }),
			"example.org/private": doc("private/", "", "secret otter", func(p *page.Page) { p.NoSnippet = true }),
		} {
			if got := answer(t, e.version(t, p), Request{Query: "otter"}).Hits[0].Title; got != want {
				t.Errorf("title = %q, want %q", got, want)
			}
		}
	})
}

func suggested(t *testing.T, s *Version, typed string) []string {
	t.Helper()
	texts, err := s.Suggest(t.Context(), Request{Query: typed, Limit: 5})
	if err != nil || texts == nil {
		t.Fatal(texts, err)
	}
	return texts
}

func TestSuggestionsComeFromTheIndex(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		s := e.version(t, append(riverPages(), doc("e", "Crème brûlée | Recipes", "A cold crème."))...)
		for typed, want := range map[string]string{
			"ott":                     "otters; otter; River otters",
			"cold ri":                 "cold river",
			"site:example.org beav":   "site:example.org beaver; site:example.org beavers",
			"crem":                    "crème; Crème brûlée",
			"sea ":                    "Sea life",
			"zeb":                     "",
			"":                        "",
			strings.Repeat("a", 5000): "",
		} {
			if got := strings.Join(suggested(t, s, typed), "; "); got != want {
				t.Errorf("%.30q suggests %q, want %q", typed, got, want)
			}
		}
	})
}

func TestCorrectionIsOfferedAndNotApplied(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		s := e.version(t, append(riverPages(), doc("e", "", "Crème and hippopotamus"))...)
		for q, want := range map[string]string{
			"rivre": "river", "Cold +rivr site:example.org": "Cold +river site:example.org", "hipopotamos": "hippopotamus",
			"cremme": "crème", "river": "", "swimming": "", "river -rivre": "", "qqqqqqq": "",
		} {
			if got := answer(t, s, Request{Query: q}).Correction; got != want {
				t.Errorf("%q is corrected to %q, want %q", q, got, want)
			}
		}
		wantFound(t, s, map[string]string{"rivre": ""})
	})
}
