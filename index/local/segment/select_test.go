package segment

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"freshet/index/internal/document"
	"freshet/index/internal/match"
	"freshet/index/query"
	"freshet/internal/page"
)

func TestSelectAgreesWithEachPagesRecord(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	path := func() string { return pick("/a", "/a/", "/ab", "/b") + pick("", "", "/", "-", "?q=", ".", "%C3%A9") }
	var urls []string
	for i := range 900 {
		urls = append(urls, pick("http", "https")+"://"+pick("a.org", "a.org", "www.a.org", "b.org:81")+path()+pick("", fmt.Sprint(i)))
	}
	slices.Sort(urls)
	var sources []*document.Source
	for i, url := range slices.Compact(urls) {
		s := &document.Source{Page: page.Page{URL: url, Collection: pick("", "notes")}}
		if s.Lang = pick("en", "de"); i/BlockPages%4 > random.IntN(2) { // some blocks have no dates, and some have all
			s.Published = time.Date(2020, 1, 1+i/100, 0, 0, 0, 5e8*random.IntN(2), time.UTC)
		}
		sources = append(sources, s)
	}
	s, err := NewInMemory(sources, RestoreGroups(nil), nil)
	if err != nil {
		t.Fatal(err)
	}
	for range 300 {
		date := fmt.Sprintf("2020-01-%02d", 1+random.IntN(7)) + pick("", "T00:00:00.2Z")
		text := pick("site:"+pick("a.org", "b.org")+pick("", path(), path()), "inurl:"+pick("org/a", "é", "1http", "/b-"),
			"before:"+date, "after:"+date, "lang:de", "collection:notes")
		clauses, err := query.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		f, set := clauses[0].Node.(query.Filter), s.NewSet()
		if err := s.Select(set, &f); err != nil {
			t.Fatal(err)
		}
		for doc := range s.Len() {
			if r := s.Record(doc); set.Test(uint(doc)) != match.Passes(r, &f) {
				t.Fatalf("%s: %s of %v is selected: %v", text, r.URL, r.Published, set.Test(uint(doc)))
			}
		}
	}
}
