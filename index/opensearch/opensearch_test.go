package opensearch

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf16"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/engine"
	"freshet/index/internal/links"
	"freshet/index/opensearch/client"
	"freshet/index/query"
	"freshet/index/score"
	"freshet/internal/page"
)

// These tests need no cluster. Those of package index hold both engines to one contract, and do need one.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// testIndex is an index of pages in some languages, as far as this process knows.
func testIndex(languages ...string) *Index {
	x := &Index{hidden: map[string]uint64{}}
	x.view = &View{Index: x}
	for _, code := range languages {
		x.addLanguage(analysis.LanguageOf(code))
	}
	return x
}

// testPlan supposes that a word is the rarer the later it stands in the query.
func testPlan(x *Index, text string) *plan {
	clauses, docFreqs := must(query.Parse(text)), map[query.WordKey]int{}
	for i, w := range query.Words(clauses) {
		docFreqs[w.Key()] = 5000 - i
	}
	p := x.current().newPlan(engine.Query{Clauses: clauses, Depth: 10}, 10_000, docFreqs)
	p.chooseScoring()
	return p
}

func manyWords(format, between string) string {
	var words []string
	for i, length := 0, 0; i < 1000; i++ {
		word := fmt.Sprintf(format, fmt.Sprintf("%c%c%c", 'k'+i/169, 'n'+i/13%13, 'a'+i%13))
		if length += len(word + between); length > query.MaxLength-10 {
			break
		}
		words = append(words, word)
	}
	return strings.Join(words, between)
}

func TestLongestQueriesStayWithinTheClustersLimitOnClauses(t *testing.T) {
	x := testIndex("en", "de", "fr", "es", "it", "nl", "sv")
	for _, text := range []string{
		manyWords("%s", " "), manyWords("+%s", " "), manyWords("%s", " OR "), manyWords("%s*", " "),
		"fish " + manyWords("-%s", " "), `"` + manyWords("%s", " ") + `"`, strings.Repeat("dam ", 999),
	} {
		p := testPlan(x, text)
		leaves := max(p.full().leaves, p.partial(nil).leaves)
		for _, s := range p.scoring {
			leaves += s.leaves
		}
		if leaves > maxLeaves || len(p.scoring) == 0 {
			t.Errorf("%.30q takes %d clauses, %d of them for its score", text, leaves, len(p.scoring))
		}
	}
}

func TestTooLongAQueryKeepsItsRarestWords(t *testing.T) {
	p := testPlan(testIndex("en"), manyWords("%s", " "))
	if last := len(p.clauses) - 1; len(p.sent) != maxShouldLeaves || p.sent[0] != last || slices.Contains(p.sent, 0) {
		t.Errorf("%d of %d clauses are sent, beginning with %d", len(p.sent), len(p.clauses), p.sent[0])
	}
}

func TestStopWordIsSentOnlyIfSomePagesNeedIt(t *testing.T) {
	for want, x := range map[int]*Index{1: testIndex("en"), 2: testIndex("en", "de")} {
		if p := testPlan(x, "the otter"); len(p.sent) != want {
			t.Errorf("in %v, %d clauses are sent", x.view.languages, len(p.sent))
		}
	}
}

func TestEveryPartOfTheScoreHasAClause(t *testing.T) {
	for _, text := range []string{"sea otter river bank", "lang:en", "riv*"} {
		p := testPlan(testIndex("en"), text)
		for part := range p.weighed.Parts {
			if !slices.ContainsFunc(p.scoring, func(s scoring) bool { return s.part == part }) {
				t.Errorf("%q has no clause for %+v", text, *part)
			}
		}
	}
}

func TestHiddenPageStaysSoUntilTheClusterHasItsRemoval(t *testing.T) {
	const url = "https://example.org/a"
	x := testIndex("en")
	hides := func() bool { return strings.Contains(x.current().visible().key(), idOf(url)) }
	x.Hide([]page.Change{{Revision: 4, URL: url, Page: &page.Page{}}})
	if hides() {
		t.Error("a new copy hides its page")
	}
	x.Hide([]page.Change{{Revision: 5, URL: url}})
	if x.unhide(map[string]uint64{url: 4}); !hides() {
		t.Error("the page shows while the cluster has an older revision")
	}
	if x.unhide(map[string]uint64{url: 5}); hides() {
		t.Error("the page is still hidden")
	}
}

// asHit returns a document as the cluster would give it back.
func asHit(item client.Item) client.Hit {
	var fields map[string]json.RawMessage
	must(0, json.Unmarshal(item.Source, &fields))
	hit := client.Hit{Fields: map[string][]json.RawMessage{}}
	for name, value := range fields {
		hit.Fields[name] = []json.RawMessage{value}
	}
	return hit
}

func TestPageComesBackAsItWasSentAndItsTombstoneKeepsItsLinks(t *testing.T) {
	source := &document.Source{
		Page:    page.Page{URL: "https://example.org/a", Revision: 3, Content: page.Content{Title: "Otters", Text: "Otters swim.", Published: time.Unix(1e9, 1)}},
		Anchors: []links.Anchor{{Text: "lutra", Weight: 2}}, PageRank: 0.25,
	}
	got := must(readPage(asHit(must(newEncoder(new(score.Totals).Averages()).document(source, built, 77)))))
	if want := document.NewAnalyzer().Add(source); !reflect.DeepEqual(got.Record, want.Record) || got.group != 77 ||
		got.body.Text() != source.Text || !reflect.DeepEqual(got.extras, extras{source.Anchors, want.Fingerprint}) {
		t.Errorf("read %+v, want %+v", got, want)
	}
	item := must(tombstone(page.Change{URL: source.URL, Revision: 4}, got))
	if left := must(readPage(asHit(item))); left.Title != "" || left.body != nil || left.Revision != 4 || item.Revision != 4 ||
		left.PageRank != source.PageRank || !slices.Equal(left.extras.Anchors, source.Anchors) {
		t.Errorf("the tombstone is %+v", left)
	}
}

func FuzzToken(f *testing.F) {
	f.Add("a|b\u00a0c ﷺ")
	f.Add(strings.Repeat("é", 300))
	f.Fuzz(func(t *testing.T, word string) {
		// The cluster's tokenizer splits at white space, and after 255 characters.
		if got := token(word); strings.ContainsFunc(got, unicode.IsSpace) || strings.Contains(got, "|") || len(utf16.Encode([]rune(got))) > 250 {
			t.Errorf("token = %q", got)
		}
	})
}
