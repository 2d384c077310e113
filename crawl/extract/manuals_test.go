package extract

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"

	"freshet/crawl/extract/dom"
	"freshet/crawl/internal/decode"
	"freshet/internal/quality"
	"freshet/internal/testset"
)

// For each manual: where its generator puts the content, what in there is none, and words of its menus.
var manuals = []struct {
	name, content, except string
	menu                  []string
}{
	{"python", "div.body", "a.headerlink", []string{"Report a Bug", "Previous topic", "Please donate"}},
	{"linux", "div[role=main]", "a.headerlink", []string{"Quick search", "View page source", "©The kernel development community"}},
	{"postgres", "body", ".navheader, .navfooter", []string{"Prev Up"}},
	{"handbook", "body", "#banner, #title, .docnav", []string{"Download the ebook"}},
	{"apache", "#page-content", "#quickview, .toplang, .top, a.permalink", []string{"Modules | Directives", "Available Languages", "Apache > HTTP Server"}},
	{"jdk", "main", "button", []string{"Skip navigation links", "Report a bug or suggest an enhancement"}},
}

// manualPages returns every nth page of a manual.
func manualPages(tb testing.TB, name string, nth int) []Input {
	var pages []Input
	root, seen := testset.Corpus(tb, name)+"/", 0
	err := filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() || !strings.HasSuffix(path, ".html") {
			return err
		}
		if seen++; seen%nth != 0 {
			return nil
		}
		body, err := os.ReadFile(path)
		pages = append(pages, Input{URL: "http://manual.example/" + strings.TrimPrefix(path, root), Body: body})
		return err
	})
	if err != nil {
		tb.Fatal(err)
	}
	return pages
}

// countWords counts the words of the selected elements, by other means than the code under test.
func countWords(selection *goquery.Selection) map[string]int {
	var text strings.Builder
	var walk func(*html.Node)
	walk = func(n *html.Node) {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		}
		gap := ""
		if dom.IsBlock(n) || n.Data == "td" || n.Data == "th" {
			gap = " "
		}
		text.WriteString(gap)
		for child := range n.ChildNodes() {
			walk(child)
		}
		text.WriteString(gap)
	}
	for _, n := range selection.Nodes {
		walk(n)
	}
	return wordsOf(text.String())
}

func wordsOf(text string) map[string]int {
	counts := map[string]int{}
	for word := range strings.FieldsSeq(strings.ReplaceAll(text, "\u200b", "")) {
		counts[word]++
	}
	return counts
}

// share sums a part and its whole over many pages.
type share struct{ part, whole float64 }

func (s *share) add(got, want map[string]int) {
	common, _, wanted := overlap(got, want)
	s.part, s.whole = s.part+common, s.whole+wanted
}

func (s share) percent() float64 { return 100 * s.part / s.whole }

// A run reads every 40th page, or every page if FRESHET_FULL is set.
func TestManualFigures(t *testing.T) {
	nth := 40
	if os.Getenv("FRESHET_FULL") != "" {
		nth = 1
	}
	for _, m := range manuals {
		t.Run(m.name, func(t *testing.T) {
			var kept, structure, clean, disguised share
			pages := manualPages(t, m.name, nth)
			for i, in := range pages {
				doc := mustRead(t, in)
				tree, err := goquery.NewDocumentFromReader(strings.NewReader(decode.Text(in.Body, "")))
				if err != nil {
					t.Fatal(err)
				}
				content := tree.Find(m.content)
				content.Find("script, style, noscript, svg, " + m.except).Remove()
				got, want := wordsOf(doc.Text), countWords(content)
				if len(want) == 0 {
					continue // a redirect, or a page that the generator did not make
				}
				kept.add(got, want)
				clean.add(want, got)
				structure.add(got, countWords(content.Find("pre, table, dl").Not("pre *, table *, dl *")))
				checkManualPage(t, in.URL, doc, m.menu)
				if i%max(1, 40/nth) == 0 {
					// Many manuals elsewhere call each page an article, and name no generator.
					in.Body = bytes.Replace(in.Body, []byte("<title"), []byte(`<meta property=og:type content=article><title`), 1)
					in.Body = bytes.ReplaceAll(in.Body, []byte(`name="generator"`), nil)
					disguised.add(wordsOf(mustRead(t, in).Text), want)
				}
			}
			t.Logf("%d pages: %.2f%% of the content kept, %.2f%% of code, tables and lists, %.2f%% when called articles; %.2f%% of the text is content",
				len(pages), kept.percent(), structure.percent(), disguised.percent(), clean.percent())
			if min(kept.percent(), structure.percent(), clean.percent()) < 99 || disguised.percent() < 97 {
				t.Error("want 99% of each, and 97% when called articles")
			}
		})
	}
}

func checkManualPage(t *testing.T, url string, doc Document, menu []string) {
	t.Helper()
	for _, words := range menu {
		if strings.Contains(doc.Text, words) {
			t.Errorf("%s: the menu's %q is in the text", url, words)
		}
	}
	if len(doc.Headings) > 0 && strings.HasSuffix(doc.Headings[0], "¶") {
		t.Errorf("%s: a heading keeps its mark", url)
	}
	if !doc.Published.IsZero() {
		t.Errorf("%s: published %s, but manuals have no dates", url, doc.Published)
	}
	if fault := quality.Check(doc.Content); fault != "" && doc.Refresh == nil {
		t.Errorf("%s: false alarm: %s: %.100q", url, fault, doc.Text)
	}
}

func BenchmarkManuals(b *testing.B) {
	var pages []Input
	for _, m := range manuals {
		pages = append(pages, manualPages(b, m.name, 10)...)
	}
	for b.Loop() {
		for _, in := range pages {
			mustRead(b, in)
		}
	}
	b.ReportMetric(float64(b.N*len(pages))/b.Elapsed().Seconds(), "pages/s")
}

func mustRead(tb testing.TB, in Input) Document {
	doc, err := Read(tb.Context(), in)
	if err != nil {
		tb.Fatalf("%s: %v", in.URL, err)
	}
	return doc
}
