package index

import (
	"fmt"
	"strings"
	"testing"

	"freshet/internal/page"
)

func TestUnquotableWordsMatchButAreNeverOffered(t *testing.T) {
	builtAndFresh(t, []page.Page{
		doc("1", "Burrows", "wombatsecret paywalledword apple burrows", func(p *page.Page) {
			p.NoSnippet, p.Description, p.Headings = true, "wombatsummary", []string{"wombatsecret"}
		}),
		doc("2", "", "The ending has spoilerword and lantern in it, then credits.", unquotable("spoilerword and lantern")),
		doc("3", "", "A lantern and an apple."),
		doc("4", "", "Buy tickets. The tickets are blue.", unquotable("Buy tickets.")),
	}, func(t *testing.T, v *Version) {
		for typed, want := range map[string]string{
			"wombat": "", "paywalledword a": "", "spoil": "", "inurl:/2 lant": "",
			"burr": "burrows", "cred": "credits", "lant": "lantern", "inurl:/3 lant": "inurl:/3 lantern", "inurl:/4 tick": "inurl:/4 tickets",
		} {
			if got := strings.Join(suggested(t, v, typed), "; "); got != want {
				t.Errorf("%q suggests %q, want %q", typed, got, want)
			}
		}
		for q, want := range map[string]string{
			"spoilerwrd": "", "wombatsecrte": "", "wombatsumary": "", "lantren inurl:/2": "",
			"lantren": "lantern", "burorws": "burrows", "credtis": "credits",
		} {
			if got := answer(t, v, Request{Query: q}).Correction; got != want {
				t.Errorf("%q is corrected to %q, want %q", q, got, want)
			}
		}
		wantFound(t, v, map[string]string{"wombatsecret": "1", "spoilerword": "2", `"has spoilerword"`: "2", "lantern": "2 3"})
		wantTyped(t, v, map[string]string{"wombat": "1", "spoil": "2", "+ending +spoil": "2", "spoilerwrd": ""})
		if told := fmt.Sprint(answer(t, v, Request{Query: "spoil", Prefix: true, Explain: true})); strings.Contains(told, "spoilerword") {
			t.Errorf("an unfinished word is answered with %s", told)
		}
	})
}

// There are more pages than a cluster samples for a completion.
func TestUnquotableBannerOnEveryPageCrowdsOutNoSuggestion(t *testing.T) {
	pages := make([]page.Page, 1000)
	for i := range pages {
		pages[i] = doc(fmt.Sprint("p", i), "", fmt.Sprint("Accept cookies. Recipe ", i), unquotable("Accept cookies."))
	}
	pages[0].Text += " cookbook"
	pages[1].Text += " cooker"
	onEachEngine(t, func(t *testing.T, e testEngine) {
		if got := strings.Join(suggested(t, e.version(t, pages...), "coo"), "; "); got != "cookbook; cooker" {
			t.Errorf("coo suggests %q", got)
		}
	})
}
