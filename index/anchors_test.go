package index

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"freshet/internal/page"
)

func linkTo(name, text string) page.Link { return page.Link{URL: testSite + name, Text: text} }

func TestRemovedPagesLinkTextFindsNothing(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		v := e.version(t,
			doc("libel", "Gossip", "Some gossip.", inLang("en"), linking(
				linkTo("smith", "convicted swindlers"), linkTo("smith", "grey heron"), linkTo("smith", "the bakers"),
				linkTo("jones", "convicted"), linkTo("li", "诈骗犯"))),
			doc("guide", "Guide", "A guide.", inLang("en"), linking(linkTo("smith", "heron"), linkTo("jones", "convicted"))),
			doc("smith", "Smith", "Smith is a baker.", inLang("en")), doc("jones", "Jones", "Jones fishes.", inLang("en")), doc("li", "Li", "Li rows."))
		before := map[string]string{
			"swindlers": "smith", "swindler": "smith", `"swindlers"`: "smith", "swind*": "smith", "诈骗": "li", "grey": "smith",
			"smith swindler": "smith", "+smith +swindler": "smith", "swindler OR fishes": "smith jones", "baker -swindler": "", "convicted": "smith jones",
		}
		after := map[string]string{
			"swindlers": "", "swindler": "", `"swindlers"`: "", "swind*": "", "诈骗": "", "grey": "",
			"smith swindler": "~smith", "+smith +swindler": "", "swindler OR fishes": "jones", "baker -swindler": "smith", "convicted": "jones",
			// What the page says itself, and what other pages still say of it, stays.
			"bakers": "smith", "bak*": "smith", "heron": "smith", "her*": "smith", "smith": "smith",
		}
		wantFound(t, v, before)
		apply(t, v, withdraw(5, "libel"))
		wantFound(t, v, after)
		if got := suggested(t, v, "swindler bak"); len(got) > 0 {
			t.Errorf("suggestions %q", got)
		}

		// Neither a replay, an older change nor a new copy of the target brings the words back.
		apply(t, v, withdraw(5, "libel"), publish(4, doc("libel", "Gossip", "Older gossip.")), publish(6, doc("smith", "Smith", "Smith is a good baker.", inLang("en"))))
		wantFound(t, v, after)

		apply(t, v, publish(7, doc("libel", "Gossip", "Reinstated gossip.")))
		wantFound(t, v, before)
		if err := v.Hide([]page.Change{withdraw(8, "libel"), withdraw(9, "guide")}); err != nil {
			t.Fatal(err)
		}
		wantFound(t, v, map[string]string{"swindler": "", "convicted": "", "heron": "", "gossip": "", "baker": "smith"})
	})
}

func TestRemovalsLeaveWhatABuildWithoutThosePagesFinds(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		w := world{Rand: rand.New(rand.NewPCG(5, 5))}
		var pages, kept []page.Page
		var removals []page.Change
		const n = 24 // too few for any link text to be dropped as a mere "Next"
		for i := range n {
			p := doc(fmt.Sprint("p", i), w.text(1), fmt.Sprint(w.text(2), "n", i), inLang("en"))
			for range 3 {
				p.Links = append(p.Links, linkTo(fmt.Sprint("p", w.IntN(n/2)), strings.TrimSpace(w.text(1+w.IntN(2)))))
			}
			if pages = append(pages, p); w.IntN(2) == 0 {
				removals = append(removals, withdraw(uint64(2+i), p.URL))
			} else {
				kept = append(kept, p)
			}
		}
		removed, rebuilt := e.version(t, pages...), e.version(t, kept...)
		apply(t, removed, removals...)
		for _, word := range worldWords {
			for _, q := range []string{word, `"` + word + `"`, word[:3] + "*", "site:example.org -" + word} {
				found := func(v *Version) []string {
					return slices.Sorted(slices.Values(hitNames(answer(t, v, Request{Query: q, Limit: n, NoSnippets: true}))))
				}
				if got, want := found(removed), found(rebuilt); !slices.Equal(got, want) {
					t.Errorf("%q finds %q, and %q after a build", q, got, want)
				}
			}
		}
	})
}
