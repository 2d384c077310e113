package index

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"freshet/internal/page"
	"freshet/internal/rights"
)

func from(source string) func(*page.Page) { return func(p *page.Page) { p.Source = source } }

func limited(p *page.Page) { p.Limited = true }

// hiding returns what is hidden from a stranger if some sites are limited.
func hiding(sites ...string) *rights.Hidden {
	var rules []rights.Rule
	for _, site := range sites {
		rules = append(rules, rights.Rule{Source: site, Folders: []string{site}, Audience: rights.Audience{"staff"}})
	}
	return rights.NewRules(rules).For(rights.Visitor{})
}

// company is a random intranet: sites within sites, a feed, copies, and links across them all.
type company struct {
	world
	revision uint64
}

var (
	companySites = []string{"https://a.org/", "https://a.org/hr/", "https://a.org/hr/open/", "https://b.org/", "https://c.org/files/"}
	// Each site has a word of its own, which is a typo away from the others' and shares a prefix with them.
	siteWords = []string{"quartan", "quarten", "quartin", "quarton", "quartun"}
)

const companyFeed = "https://b.org/feed.xml"

func (c *company) url(site int) string { return fmt.Sprint(companySites[site], c.IntN(8)) }

func (c *company) page() page.Page {
	site := c.IntN(len(companySites))
	c.revision++
	p := doc(c.url(site), c.text(2), fmt.Sprint(c.text(3), siteWords[site], " n", c.revision), inLang("en"))
	p.Revision, p.Collection = c.revision, []string{"", "v1", "v2"}[site%3]
	p.Source = []string{companySites[site], companySites[site], companySites[0], companyFeed, ""}[c.IntN(5)]
	if urls := slices.Sorted(maps.Keys(c.pages)); len(urls) > 0 && c.IntN(5) == 0 {
		p.Content = c.pages[urls[c.IntN(len(urls))]].Content
	}
	p.Links, p.Limited = nil, p.Source != "" && c.IntN(2) == 0 // a build may have known other rights than hold now
	for range 2 {
		p.Links = append(p.Links, page.Link{URL: c.url(c.IntN(len(companySites))), Text: fmt.Sprint("label", site, "x", c.IntN(3))})
	}
	return p
}

func (c *company) hidden() *rights.Hidden {
	audiences := []rights.Audience{nil, nil, {rights.AnyGroup}, {"hr"}, {"hr", "board"}, {"board"}}
	rules := []rights.Rule{{Source: companyFeed, Audience: audiences[c.IntN(len(audiences))]}, {Source: "https://x.org/", Audience: rights.Audience{"nobody"}}}
	for _, site := range companySites {
		rules = append(rules, rights.Rule{Source: site, Folders: []string{site}, Audience: audiences[c.IntN(len(audiences))]})
	}
	return rights.NewRules(rules).For([]rights.Visitor{{}, {SignedIn: true}, {SignedIn: true, Groups: []string{"hr"}}}[c.IntN(3)])
}

func (c *company) query() string {
	label, own := fmt.Sprint("label", c.IntN(len(companySites)), "x", c.IntN(3)), siteWords[c.IntN(len(siteWords))]
	text, _, _ := c.world.query()
	return []string{
		text, label, label + " " + c.word(), c.word() + " -" + label, label[:6] + "*", own, own + " " + c.word(), "quartyn",
		"site:a.org", "link:b.org", "collection:v1 " + c.word(), "pinned",
	}[c.IntN(12)]
}

// seen is an answer without what links may change: the order, the scores, and which of some copies is shown.
func (c *company) seen(t *testing.T, v *Version, r Request) (Result, []string) {
	result := answer(t, v, r)
	var hits []string
	for _, hit := range result.Hits {
		if r.Hidden.Has(hit.URL, c.pages[hit.URL].Source) {
			t.Errorf("%q shows the hidden page %s", r.Query, hit.URL)
		}
		hits = append(hits, fmt.Sprint(c.pages[hit.URL].Text, hit.Missing == nil, hit.Pinned))
	}
	result.Hits = nil
	return result, slices.Sorted(slices.Values(hits))
}

func TestAVisitorFindsWhatAnIndexOfTheirOwnPagesGives(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		seeds := uint64(8)
		if e.cluster != nil {
			seeds = 1
		}
		for seed := range seeds {
			c := &company{world: world{rand.New(rand.NewPCG(seed, 19)), map[string]page.Page{}}}
			for range 50 {
				p := c.page()
				c.pages[p.URL] = p
			}
			built := slices.Collect(maps.Values(c.pages))
			whole := e.version(t, built...)
			var changes []page.Change
			for round := range 2 {
				hidden := c.hidden()
				own := e.version(t, slices.DeleteFunc(slices.Clone(built), func(p page.Page) bool { return hidden.Has(p.URL, p.Source) })...)
				answer(t, whole, Request{Query: "otter", Hidden: hidden}) // what is kept for the visitor must follow the changes
				for range 12 * round {
					changes = append(changes, c.change())
				}
				apply(t, whole, changes...)
				apply(t, own, slices.DeleteFunc(slices.Clone(changes), func(change page.Change) bool {
					return hidden.Has(change.URL, c.pages[change.URL].Source)
				})...)
				c.compare(t, whole, own, hidden)
			}
		}
	})
}

// change removes a page, or writes it anew under the same source.
func (c *company) change() page.Change {
	p := c.page()
	if old, known := c.pages[p.URL]; known {
		if p.Source = old.Source; c.IntN(2) == 0 {
			return withdraw(c.revision, p.URL)
		}
	}
	c.pages[p.URL] = p
	return publish(c.revision, p)
}

func (c *company) compare(t *testing.T, whole, own *Version, hidden *rights.Hidden) {
	same := func(what string, got, want any) {
		t.Helper()
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("%s, without %v and %v:\n got %+v\nwant %+v", what, hidden.Sources, hidden.Folders, got, want)
		}
	}
	ctx, urls := t.Context(), slices.Sorted(maps.Keys(c.pages))
	curation := &Curation{Pins: map[string][]string{PinKey("pinned"): urls[:10]}}
	for range 30 {
		r := Request{Query: c.query(), Limit: 100, Counts: true, Prefix: c.IntN(4) == 0, Curation: curation}
		want, wantHits := c.seen(t, own, r)
		r.Hidden = hidden
		got, gotHits := c.seen(t, whole, r)
		same("the hits of "+r.Query, gotHits, wantHits)
		same("the totals, counts and correction of "+r.Query, got, want)
	}
	for _, typed := range []string{"quart", "otter quart", "label", "n"} {
		r := Request{Query: typed, Limit: maxSuggestions}
		want := must(own.Suggest(ctx, r))
		r.Hidden = hidden
		same("the suggestions for "+typed, must(whole.Suggest(ctx, r)), want)
	}
	same("the summary", must(whole.Summary(ctx, hidden)), must(own.Summary(ctx, nil)))
	for _, curation := range []*Curation{nil, {DefaultCollections: []string{"v1"}}} {
		same("the counts", must(whole.Counts(ctx, curation, hidden)), must(own.Counts(ctx, curation, nil)))
	}
	same("the copies", answer(t, whole, Request{CopiesOf: urls, Hidden: hidden}), answer(t, own, Request{CopiesOf: urls}))
	for _, url := range urls {
		_, got, err := whole.Holds(ctx, url, hidden)
		_, want := holds(t, own, url)
		same("holding "+url, []any{got, err}, []any{want, nil})
	}
}

func TestHiddenPagesDoNotShowInScores(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		const closed = "https://closed.org/"
		explained := func(title, text string, links ...page.Link) (all []Factor) {
			v := e.version(t, doc("plan", "Plan", "The plan for a merger."), doc("menu", "Menu", "Soup and bread."),
				doc(closed+"minutes", title, text, from(closed), limited, linking(links...)))
			for _, hit := range answer(t, v, Request{Query: "merger layoffs", Explain: true, Hidden: hiding(closed)}).Hits {
				all = append(all, hit.Explanation...)
			}
			return all
		}
		// The hidden pages are of one length, since the average length of all pages is part of every score.
		got, want := explained("Merger", "Merger means layoffs.", linkTo("plan", "mergers, layoffs")), explained("Picnic", "Picnic means cake.")
		if len(want) == 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("a hidden page with the query's words turns\n%v into\n%v", want, got)
		}
	})
}

func TestAHiddenPageDoesNotChainTwoOthersTogether(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		const closed = "https://closed.org/"
		words := strings.Fields(article(400))
		without := func(start int) string { return strings.Join(slices.Concat(words[:start], words[start+30:]), " ") }
		v := e.version(t,
			doc(closed+"draft", "Draft", strings.Join(words, " "), from(closed), limited),
			doc("first", "Report", without(100)+" "+strings.Repeat("heron ", 12)), doc("second", "Paper", without(250)+" "+strings.Repeat("mink ", 12)))
		if all, open := answer(t, v, Request{Query: "otter"}), answer(t, v, Request{Query: "otter", Hidden: hiding(closed)}); all.Total != 2 || open.Total != 2 {
			t.Errorf("the operator finds %q and a stranger %q; want two pages each", hitNames(all), hitNames(open))
		}
	})
}

func TestAPageThatLeavesAHiddenSourceLeavesItsLinkTextsBehind(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		const feed = "https://closed.org/feed.xml"
		v := e.version(t, doc("memo", "Memo", "A memo.", from(feed), linking(linkTo("plan", "layoffs"))), doc("plan", "Plan", "A plan.", from(feed)))
		apply(t, v, publish(5, doc("plan", "Plan", "A plan.", from(testSite))))
		wantHits(t, v, Request{Hidden: hiding(feed)}, map[string]string{"plan": "plan", "layoffs": ""})
	})
}

func TestHiddenWordsDoNotCountTowardsTheLimitOnPrefixes(t *testing.T) {
	const closed = "https://closed.org/"
	v := localVersion(t, doc(closed+"list", "List", article(6000), from(closed)), doc("open", "Open", "Some willows."))
	if _, err := v.Search(t.Context(), Request{Query: "w*"}); err == nil {
		t.Error("the whole index has too few words for this test")
	}
	wantHits(t, v, Request{Hidden: hiding(closed)}, map[string]string{"w*": "open"})
}
