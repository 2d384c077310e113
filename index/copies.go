package index

import (
	"slices"

	"freshet/index/internal/duplicate"
	"freshet/internal/page"
)

// MaxCopiesOf is the most pages that one Request may ask the duplicates of.
const MaxCopiesOf = 1000

// copies answers Request.CopiesOf.
func (v *view) copies(urls []string) Result {
	groups := map[uint32][]string{}
	for _, url := range urls {
		for _, shelf := range v.shelves {
			if doc, ok := shelf.Find(url); ok && shelf.Showing.Test(uint(doc)) {
				groups[shelf.Docs[doc].Group] = nil
			}
		}
	}
	for _, doc := range v.showing() {
		if members, wanted := groups[doc.Group]; wanted {
			groups[doc.Group] = append(members, doc.URL)
		}
	}
	return copiesResult(groups)
}

func copiesResult[Group comparable](groups map[Group][]string) Result {
	result := Result{Hits: []Hit{}}
	for _, members := range groups {
		if len(members) > 1 {
			result.Copies = append(result.Copies, slices.Sorted(slices.Values(members)))
		}
	}
	slices.SortFunc(result.Copies, slices.Compare)
	return result
}

// Duplicates applies the rule by which a search folds pages to pages that are in no index.
type Duplicates struct{}

// Keys returns a few hashes of a page. Its duplicates nearly always share one.
func (Duplicates) Keys(c page.Content) []uint64 {
	return duplicate.PrintOf(c.Title, c.Headings, c.Text).Keys()
}

// Same reports whether a search would show two pages as one.
func (Duplicates) Same(a, b page.Content) bool {
	var groups duplicate.Groups
	texts := map[string]string{"a": a.Text, "b": b.Text}
	join := func(name string, c page.Content) uint32 {
		fingerprint := duplicate.PrintOf(c.Title, c.Headings, c.Text)
		return groups.Join(duplicate.Page{URL: name, Print: fingerprint}, func(p duplicate.Page) string { return texts[p.URL] })
	}
	return join("a", a) == join("b", b)
}

// Matches reports whether a Matcher would match a page with a query. It serves to choose among duplicates.
func Matches(query string, p page.Page) bool {
	m := NewMatcher()
	return m.Add(query, query) == nil && len(m.Match(p)) > 0
}
