package workload

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func generated(t *testing.T, pages int) []Page {
	t.Helper()
	corpus := madeUp()
	for i := range corpus {
		corpus[i].Text = strings.ReplaceAll(corpus[i].Text, "\n", " ")
	}
	web, err := NewWeb(corpus, pages)
	if err != nil {
		t.Fatal(err)
	}
	return slices.Collect(web.Every(1))
}

func TestGeneratedPagesAreDistinctLinkedAndRepeatable(t *testing.T) {
	pages := generated(t, 500)
	if !reflect.DeepEqual(pages, generated(t, 500)) {
		t.Error("two runs differ")
	}
	titles, texts, words := map[string]string{}, map[string]bool{}, 0
	for i, p := range pages {
		if err := p.Check(p.Text); err != nil || i > 0 && p.URL <= pages[i-1].URL {
			t.Fatalf("%s is out of order, or %v", p.URL, err)
		}
		titles[p.URL], texts[p.Text], words = p.Title, true, words+len(strings.Fields(p.Text))
	}
	if mean := words / len(pages); len(texts) != 500 || mean < 285 || mean > 315 {
		t.Errorf("%d texts of %d words", len(texts), mean)
	}
	for _, p := range pages {
		for _, link := range p.Links {
			if titles[link.URL] != link.Text {
				t.Fatalf("%s links to %+v, whose title is %q", p.URL, link, titles[link.URL])
			}
		}
	}
	if _, err := NewWeb(nil, 1); err == nil {
		t.Error("pages came of no prose")
	}
}

func TestChangesTouchTheirShareAndNoPageTwice(t *testing.T) {
	touched := map[string]bool{}
	for _, c := range Changes(slices.Values(generated(t, 1000)), 3, 100) {
		if len(c.Written) != 8 || len(c.Removed) != 2 {
			t.Errorf("%d written and %d removed", len(c.Written), len(c.Removed))
		}
		for _, url := range c.Removed {
			touched[url] = true
		}
		for _, p := range c.Written {
			if touched[p.URL] = true; !strings.Contains(p.Text, Marker(p.URL)) || p.Check(p.Text) != nil {
				t.Errorf("%s lacks its marker, or its sections do not fit", p.URL)
			}
		}
	}
	if len(touched) != 30 {
		t.Errorf("%d pages were touched", len(touched))
	}
}
