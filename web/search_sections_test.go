package web

import (
	"slices"
	"testing"

	"freshet/internal/page"
)

func TestHitLinksToItsSections(t *testing.T) {
	const url = "https://docs.example/api"
	s := newSiteOf(t, []page.Page{{URL: url, Revision: 1, Content: page.Content{
		Title: "API", Text: "Intro.\ndive(<b>)\nGoes under.\nHow to dive\nBreathe.",
		Outline: page.Outline{Sections: []page.Section{
			{Anchor: `"dive"`, Start: 7, TitleEnd: 16, End: 28, Term: true}, {Anchor: "how", Start: 29, TitleEnd: 40, End: 49},
		}},
	}}})
	doc := s.page("/search?q=dive")
	if got := texts(doc, ".hit .section"); !slices.Equal(got, []string{", section dive(<b>)", "How to dive"}) {
		t.Errorf("the sections are %q", got)
	}
	for link, want := range map[string]string{".hit h2 a": url + "#%22dive%22", ".sections a": url + "#how"} {
		if got := doc.Find(link).AttrOr("href", ""); got != want {
			t.Errorf("%s leads to %q, want %q", link, got, want)
		}
	}
	wantText(t, doc.Find(".snippet").Text(), "Goes under.")
}
