package index

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"freshet/internal/page"
)

func filedUnder(collection string) func(*page.Page) {
	return func(p *page.Page) { p.Collection = collection }
}

// wantHits checks the set of hits that each query has under a request's other fields, and its total.
func wantHits(t *testing.T, s *Version, r Request, cases map[string]string) {
	t.Helper()
	for q, want := range cases {
		r.Query, r.Limit = q, 100
		result := answer(t, s, r)
		if got := slices.Sorted(slices.Values(hitNames(result))); !slices.Equal(got, slices.Sorted(strings.FieldsSeq(want))) || result.Listed() != len(got) {
			t.Errorf("%q under %q finds %q with a total of %d, want %q", q, r.Filter, got, result.Listed(), want)
		}
	}
}

// twoManuals has the second version of its last page on the fast path.
func twoManuals(t *testing.T, e testEngine) *Version {
	s := e.version(t,
		doc("1/install", "Install", "Unpack the otter.", filedUnder("v1")),
		doc("2/install", "Install", "Unpack the otter.", filedUnder("v2")),
		doc("1/gone", "Legacy", "The beaver was dropped, with its harbor.", filedUnder("v1")),
		doc("1/run", "Run", "Start the otter.", filedUnder("v1")),
		doc("blog", "Blog", "An otter has come to the harbot."),
		doc("control", "", "zebrafinch", func(p *page.Page) { p.Control = true }),
	)
	apply(t, s, publish(2, doc("2/run", "Run", "Start the otter.", filedUnder("v2"))))
	return s
}

func TestDuplicatesFoldOnlyAmongThePagesThatARequestSees(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		s, latest := twoManuals(t, e), &Curation{DefaultCollections: []string{"v2"}}
		wantHits(t, s, Request{Curation: latest}, map[string]string{
			"otter": "2/install 2/run blog", "beaver": "", "": "", "zebrafinch": "control", "unpack kelp": "~2/install",
			"otter collection:V1": "1/install 1/run", "beaver collection:*": "1/gone", "otter collection:v3": "", "collection:v2": "2/install 2/run",
		})
		wantHits(t, s, Request{Curation: latest, Filter: "collection:v1"}, map[string]string{"otter": "1/install 1/run", "beaver": "1/gone"})
		wantHits(t, s, Request{}, map[string]string{"otter collection:v2": "2/install 2/run", "otter -collection:v1": "2/install 2/run blog"})
		if all := answer(t, s, Request{Query: "otter"}); all.Total != 3 {
			t.Errorf("with every page in sight, copies do not fold: %q", hitNames(all))
		}
		for _, r := range []Request{{Curation: latest}, {Filter: "collection:v2"}} {
			r.Query, r.Counts = "otter OR beaver", true
			if got, want := answer(t, s, r).Counts.Collections, []Count{{Value: "v1", Pages: 3}, {Value: "v2", Pages: 2}}; !slices.Equal(got, want) {
				t.Errorf("under %q the collections are counted as %v, want %v", r.Filter, got, want)
			}
		}
	})
}

func TestSuggestionsAndCorrectionsStayInTheCollection(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		s, latest := twoManuals(t, e), &Curation{DefaultCollections: []string{"v2"}}
		for _, c := range []struct{ typed, filter, suggestions, correction string }{
			{"bea", "", "", ""}, {"bea", "collection:v1", "beaver", ""}, {"collection:v1 bea", "", "collection:v1 beaver", ""},
			{"beavr", "", "", ""}, {"beavr", "collection:v1", "", "beaver"},
			{"harbor", "", "", "harbot"}, // a word of another collection is as good as unknown
		} {
			r := Request{Query: c.typed, Filter: c.filter, Limit: 5, Curation: latest}
			suggestions, correction := strings.Join(must(s.Suggest(t.Context(), r)), ","), answer(t, s, r).Correction
			if suggestions != c.suggestions || correction != c.correction {
				t.Errorf("%q under %q suggests %q and is corrected to %q, want %q and %q", c.typed, c.filter, suggestions, correction, c.suggestions, c.correction)
			}
		}
		wantHits(t, s, Request{Curation: latest, Prefix: true, Correct: true}, map[string]string{"bea": "", "unpa": "2/install", "unpakc": "2/install"})
	})
}

func TestSynonymsFindEachOther(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		pages := []page.Page{
			doc("long", "Single sign-on", "Set up single sign-on for the cluster.", inLang("en")),
			doc("loose", "Notes", "A single person may sign the form on paper.", inLang("en")),
			doc("kube", "Kubernetes", "Deploy the cluster on Kubernetes.", inLang("en")),
			doc("laptop", "Hardware", "Two notebooks and a dbus cable.", inLang("en")),
			doc("short", "SSO", "Tokens for SSO expire.", inLang("en")),
			doc("store", "Storage", "The database of the cluster.", inLang("en")),
		}
		s := e.version(t, append(pages[:4:4], doc("control", "", "zebrafinch", func(p *page.Page) { p.Control = true }))...)
		apply(t, s, publish(2, pages[4]), publish(3, pages[5]))
		c := &Curation{Synonyms: [][]string{{"SSO", "single sign-on"}, {"k8s", "Kubernetes"}, {"laptop", "notebook"}, {"db", "database"}, {"bird", "zebrafinch"}, {"node.js", "kubernetes"}}}
		cases := map[string]string{
			"sso": "long short", "single sign on": "long loose short", "k8s": "kube", "laptops": "laptop", "node.js": "kube", "bird": "",
			"k8s deploy": "kube", "sso tokens": "short ~long", "single sign-on tokens": "short ~long ~loose", "+sso +cluster": "long",
			`"sso"`: "short", "cluster -sso": "long kube store", "k8s OR db": "kube store", "(k8s deploy) OR tokens": "kube short", "k8s*": "",
			"intitle:k8s": "kube", "intitle:db": "", "sign": "long loose",
		}
		wantHits(t, s, Request{Curation: c}, cases)
		wantHits(t, s, Request{Curation: c, Prefix: true, Correct: true}, map[string]string{"db": "store laptop", "k8s dep": "kube", "tokens OR k8s": "kube short"})

		// Trackers are told of just the pages that their feeds list.
		matcher := NewMatcher(func() *Curation { return c })
		for q, want := range cases {
			for _, p := range pages {
				if name := strings.TrimPrefix(p.URL, testSite); matcher.Matches(q, p) != slices.Contains(strings.Fields(want), name) {
					t.Errorf("a tracker of %q and a search differ on %s", q, name)
				}
			}
		}
		sso := answer(t, s, Request{Query: "sso", Curation: c})
		if other := sso.Hits[1]; hitNames(sso)[0] != "short" || len(other.SnippetMarks) == 0 || len(other.TitleMarks) == 0 {
			t.Errorf("the typed word should come first, and its synonym be marked: %+v", sso.Hits)
		}
		if got := answer(t, s, Request{Query: "dbs", Curation: &Curation{Synonyms: [][]string{{"dbs", "database"}}}}).Correction; got != "" {
			t.Errorf("a word with a synonym is corrected to %q", got)
		}
	})
}

func TestAMatcherFollowsTheCuration(t *testing.T) {
	var c *Curation
	m, p := NewMatcher(func() *Curation { return c }), doc("a", "Kubernetes", "Pods.", filedUnder("v1"))
	for _, q := range []string{"k8s", "pods", "pods collection:v1"} {
		if err := m.Add(q, q); err != nil {
			t.Fatal(err)
		}
	}
	for _, step := range []struct {
		curation *Curation
		want     string
	}{
		{nil, "pods,pods collection:v1"},
		{&Curation{Synonyms: [][]string{{"k8s", "kubernetes"}}}, "k8s,pods,pods collection:v1"},
		{&Curation{DefaultCollections: []string{"v2"}}, "pods collection:v1"},
	} {
		if c = step.curation; strings.Join(m.Match(p), ",") != step.want {
			t.Errorf("matched %q, want %q", m.Match(p), step.want)
		}
	}
}

func TestPinsComeFirstUnlessTheyMayNotBeShown(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		s := twoManuals(t, e)
		pins := []string{testSite + "1/gone", testSite + "2/run", testSite + "nowhere", testSite + "control"}
		c := &Curation{Pins: map[string][]string{WordsKey("Ötter!"): pins, "kelp": pins[:1]}}
		want := func(r Request, want string) {
			t.Helper()
			r.Curation = c
			result, got := answer(t, s, r), []string{}
			for _, hit := range result.Hits {
				if hit.Pinned {
					got = append(got, strings.TrimPrefix(hit.URL, testSite))
				}
			}
			if first := hitNames(result)[:len(got)]; strings.Join(got, " ") != want || !slices.Equal(first, got) || result.Listed() != len(result.Hits) {
				t.Errorf("%q under %q pins %q among %q with a total of %d, want %q", r.Query, r.Filter, got, hitNames(result), result.Listed(), want)
			}
		}
		want(Request{Query: "OTTER"}, "1/gone 2/run")
		want(Request{Query: "otter", Prefix: true, Correct: true, Spread: true}, "1/gone 2/run")
		want(Request{Query: "ottre", Correct: true}, "1/gone 2/run")
		want(Request{Query: "kelp", Correct: true}, "1/gone")
		want(Request{Query: "otter", Filter: "collection:v2"}, "2/run")
		want(Request{Query: "otter -beaver"}, "2/run")
		want(Request{Query: `"otter"`}, "2/run")
		for _, r := range []Request{{Query: "otter site:other.org"}, {Query: "otter start"}, {Query: "otter*"}, {Query: "otter", Sort: ByDate}, {Query: "otter", Sort: ByNews}} {
			want(r, "")
		}
		// The pinned page stands for its copy, and is quoted though it lacks the word.
		result := answer(t, s, Request{Query: "otter", Curation: c})
		if slices.Contains(hitNames(result), "1/run") || result.Total != 4 || result.Hits[0].Snippet == "" || result.Hits[0].Score < result.Hits[2].Score {
			t.Errorf("the hits are %+v", result.Hits)
		}
		apply(t, s, withdraw(5, "1/gone"), withdraw(6, "2/run"))
		want(Request{Query: "otter"}, "")
		wantHits(t, s, Request{Curation: c}, map[string]string{"kelp": "", "otter": "1/install 1/run blog"})
	})
}

func TestCountsAndPagingHoldUnderAnyCuration(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		w := world{Rand: rand.New(rand.NewPCG(3, 7))}
		var pages []page.Page
		for range 150 {
			p := w.copiedPage(pages)
			p.Collection = []string{"", "v1", "v2", "v3"}[w.IntN(4)]
			pages = append(pages, p)
		}
		s := e.version(t, pages[:120]...)
		var changes []page.Change
		for i, p := range pages[120:] {
			changes = append(changes, publish(uint64(2+i), p), withdraw(1000, pages[w.IntN(120)].URL))
		}
		apply(t, s, changes...)
		for round := range 10 {
			text := w.text(1 + w.IntN(3))
			c := &Curation{Synonyms: [][]string{{strings.Fields(text)[0], w.text(2)}}, Pins: map[string][]string{}, DefaultCollections: []string{"v2"}[:round%2]}
			for range 6 {
				c.Pins[WordsKey(text)] = append(c.Pins[WordsKey(text)], pages[w.IntN(len(pages))].URL)
			}
			r := Request{Query: text, Filter: []string{"", "lang:en"}[w.IntN(2)], Counts: true, Spread: round%3 == 0, Prefix: round%4 == 0, Curation: c}
			wantCountsListed(t, s, r, *answer(t, s, r).Counts)
			if round < 2 {
				wantCountsListed(t, s, Request{Curation: c}, must(s.Counts(t.Context(), c, nil)))
			}
			r.Counts, r.Limit = false, 21
			whole := hitNames(answer(t, s, r))
			var paged []string
			for r.Limit = 3; r.Offset < 21; r.Offset += r.Limit {
				paged = append(paged, hitNames(answer(t, s, r))...)
			}
			if !slices.Equal(paged, whole) {
				t.Errorf("%q: page by page the hits are %q, and at once %q", text, paged, whole)
			}
		}
	})
}
