package workload

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"freshet/internal/page"
)

// madeUp returns pages over a vocabulary of 256 words and "the". Each ends in a word of its own.
func madeUp() (pages []Page) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 26 {
		var text strings.Builder
		for range 300 {
			fmt.Fprintf(&text, "wo%c%c%s", 'a'+random.IntN(16), 'a'+random.IntN(16), []string{" ", " ", " the ", "\n"}[random.IntN(4)])
		}
		fmt.Fprintf(&text, "only%c", 'a'+i)
		links := []page.Link{{URL: "http://a.test/0"}}
		pages = append(pages, Page{fmt.Sprint("http://a.test/", i), page.Content{Lang: "en", Text: text.String(), Links: links}})
	}
	return pages
}

func TestQueriesAreDistinctAndEachHasAPage(t *testing.T) {
	pages, isStopWord := madeUp(), func(word string) bool { return word == "the" }
	queries, err := Queries(pages, 600, isStopWord)
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := Queries(pages, 600, isStopWord); !slices.Equal(queries, again) {
		t.Error("a second drawing gave other queries")
	}
	if n := len(slices.Compact(slices.Sorted(slices.Values(queries)))); n != 600 {
		t.Errorf("%d distinct queries, want 600", n)
	}
	word, shapes := regexp.MustCompile(`[a-z]+`), []string{"w", "+w +w", "+w +w +w", "w OR w", "w OR w OR w", `"w w"`}
	for i, query := range queries {
		parts := word.FindAllString(query, -1)
		if word.ReplaceAllString(query, "w") != shapes[i%6] || slices.Contains(parts, "the") {
			t.Errorf("query %d is %s, want the shape %s and no stop word", i, query, shapes[i%6])
		}
		if query[0] == '"' {
			parts = []string{strings.Trim(query, `"`)}
		}
		if !slices.ContainsFunc(pages, func(p Page) bool {
			return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(p.Text, part) })
		}) {
			t.Errorf("no page has %s", query)
		}
	}
	if _, err := Queries(pages, 1800, isStopWord); err == nil {
		t.Error("drew 300 distinct words from 282")
	}
}

func TestCopiesKeepTheirWordsButAreNoDuplicates(t *testing.T) {
	pages := madeUp()
	all := slices.Collect(Multiply(pages, 10))
	if len(all) != 10*len(pages) {
		t.Fatalf("%d pages, want %d", len(all), 10*len(pages))
	}
	for i, p := range all {
		n, original := i/len(pages), pages[i%len(pages)]
		if host := fmt.Sprintf("http://%d-a.test/", n); !strings.HasPrefix(p.URL, host) || p.Links[0].URL != host+"0" {
			t.Errorf("copy %d has %s with a link to %s", n, p.URL, p.Links[0].URL)
		}
		words, want := strings.Fields(p.Text), strings.Fields(original.Text)
		if n > 0 {
			want[len(want)-1] += fmt.Sprintf("q%c", 'a'+n)
		}
		if !slices.Equal(slices.Sorted(slices.Values(words)), slices.Sorted(slices.Values(want))) {
			t.Errorf("%s does not have the original's words, with its rare one respelt", p.URL)
		}
		for j := i % len(pages); j < i; j += len(pages) {
			if share := sharedTriples(words, strings.Fields(all[j].Text)); share > 0.8 || share < 0.1 {
				t.Errorf("%s shares %.2f of its word triples with %s", p.URL, share, all[j].URL)
			}
		}
	}
}

func sharedTriples(a, b []string) (share float64) {
	triples := map[[3]string]bool{}
	for i := range len(b) - 2 {
		triples[[3]string(b[i:])] = true
	}
	for i := range len(a) - 2 {
		if triples[[3]string(a[i:])] {
			share += 1 / float64(len(a)-2)
		}
	}
	return share
}

func TestPlainPagesKeepTheirFieldsApart(t *testing.T) {
	var file bytes.Buffer
	pages := []Page{{"a", page.Content{Text: "one\x00two\nthree"}}, {"b", page.Content{Title: "B"}}}
	if err := WritePlain(&file, slices.Values(pages)); err != nil {
		t.Fatal(err)
	}
	var got []Plain
	err := ReadPlain(&file, func(p Plain) error { got = append(got, p); return nil })
	if want := []Plain{{"a", "", "one two\nthree"}, {"b", "B", ""}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("read %q, %v; want %q", got, err, want)
	}
}
