package index

import (
	"iter"
	"slices"
	"strings"
	"testing"

	"freshet/index/local"
	"freshet/internal/page"
)

const testSite = "https://example.org/"

// doc returns a page of testSite, unless name is a whole URL.
func doc(name, title, text string, edits ...func(*page.Page)) page.Page {
	if !strings.Contains(name, "://") {
		name = testSite + name
	}
	p := page.Page{URL: name, Revision: 1, Content: page.Content{Type: page.HTML, Title: title, Text: text}}
	for _, edit := range edits {
		edit(&p)
	}
	return p
}

func inLang(code string) func(*page.Page) { return func(p *page.Page) { p.Lang = code } }

func linking(links ...page.Link) func(*page.Page) { return func(p *page.Page) { p.Links = links } }

func streamOf(pages []page.Page) iter.Seq2[page.Page, error] {
	return func(yield func(page.Page, error) bool) {
		for _, p := range pages {
			if !yield(p, nil) {
				return
			}
		}
	}
}

func localVersion(tb testing.TB, pages ...page.Page) *Version {
	tb.Helper()
	dir := tb.TempDir()
	if _, err := Build(tb.Context(), dir, streamOf(pages)); err != nil {
		tb.Fatal(err)
	}
	return openLocal(tb, dir)
}

func openLocal(tb testing.TB, dir string) *Version {
	tb.Helper()
	s, err := Open(dir)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := s.Close(); err != nil {
			tb.Error(err)
		}
	})
	return s
}

func answer(tb testing.TB, s *Version, r Request) Result {
	tb.Helper()
	result, err := s.Search(tb.Context(), r)
	if err != nil || result.Hits == nil {
		tb.Fatalf("search %q: hits %v, error %v", r.Query, result.Hits, err)
	}
	return result
}

// hitNames returns the hits' names in order, with a ~ before each partial match.
func hitNames(result Result) []string {
	var names []string
	for _, hit := range result.Hits {
		name := strings.TrimPrefix(hit.URL, testSite)
		if len(hit.Missing) > 0 {
			name = "~" + name
		}
		names = append(names, name)
	}
	return names
}

// wantFound checks the set of hits that each query has, and its total.
func wantFound(t *testing.T, s *Version, cases map[string]string) {
	t.Helper()
	for q, want := range cases {
		result := answer(t, s, Request{Query: q, Limit: 100})
		got := slices.Sorted(slices.Values(hitNames(result)))
		if !slices.Equal(got, slices.Sorted(strings.FieldsSeq(want))) || result.Listed() != len(got) || result.PartialTotal != strings.Count(want, "~") {
			t.Errorf("%q finds %q with totals of %d and %d, want %q", q, got, result.Total, result.PartialTotal, want)
		}
	}
}

// wantFirst checks the first hit of each query.
func wantFirst(t *testing.T, s *Version, cases map[string]string) {
	t.Helper()
	for q, want := range cases {
		if got := hitNames(answer(t, s, Request{Query: q})); len(got) == 0 || got[0] != want {
			t.Errorf("%q finds %q, want %q first", q, got, want)
		}
	}
}

func publish(revision uint64, p page.Page) page.Change {
	return page.Change{Revision: revision, URL: p.URL, Page: &p}
}

func withdraw(revision uint64, name string) page.Change {
	return page.Change{Revision: revision, URL: doc(name, "", "").URL}
}

func apply(tb testing.TB, s *Version, changes ...page.Change) {
	tb.Helper()
	if err := s.Apply(tb.Context(), changes); err != nil {
		tb.Fatal(err)
	}
}

// localView returns the local engine's view of a version.
func localView(v *Version) *local.View { return v.engine.View(nil).(*local.View) }
