package document

import (
	"slices"
	"strings"
	"testing"

	"freshet/index/analysis"
	"freshet/internal/page"
)

func FuzzAnalyze(f *testing.F) {
	f.Add("River otters | Site", "Otters swim.\n北京大学 C++ café's", "About otters", 3, 9, uint8(0))
	f.Add("", "A word. ", "", 2500, 4000, uint8(250))
	f.Fuzz(func(t *testing.T, title, text, description string, start, end int, repeats uint8) {
		text = strings.Repeat(text[:min(len(text), 200)], 1+3*int(repeats))
		source := &Source{Page: page.Page{URL: "https://example.org/a", Content: page.Content{
			Title: title, Text: text, Description: description, Unquotable: []page.Span{{Start: start, End: end}},
		}}}
		doc := NewAnalyzer().Analyze(source)
		if got := doc.Body.Text(); got != text {
			t.Errorf("the stored text is %q", got)
		}
		if want := analysis.Forms(title); !slices.Equal(doc.TitleForms, want) {
			t.Errorf("the title's forms are %q, want %q", doc.TitleForms, want)
		}
		last := 0
		for _, passage := range doc.Body.AppendPassages(nil) {
			if passage.Position < last {
				t.Errorf("a passage at %d follows one at %d", passage.Position, last)
			}
			last = passage.Position
		}
	})
}
