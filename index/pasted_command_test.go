package index

import (
	"slices"
	"testing"

	"freshet/internal/page"
)

func TestAPastedCommandFindsItsManualAndAMinusStillExcludes(t *testing.T) {
	builtAndFresh(t, []page.Page{
		doc("1", "venv", "Run python -m venv env to make an environment.", inLang("en")),
		doc("2", "tar", "To unpack an archive:\ntar -C /tmp -xzf file.tgz", inLang("en")),
		doc("3", "Sea otters", "The otter, sea dweller, floats.", inLang("en")),
		doc("4", "River otters", "The otter of rivers needs vitamin C.", inLang("en")),
		doc("5", "Templates", "A template holds HTML.", inLang("en")),
		doc("6", "find", "find . -name core lists core files.", inLang("en")),
		doc("7", "unzip", "Pass -qq to be quiet, or run unzip lv for a list.", inLang("en")),
	}, func(t *testing.T, v *Version) {
		wantTyped(t, v, map[string]string{
			"python -m venv": "1", "tar -xzf": "2", "$ tar -C /tmp -xzf ": "2 ~4", "tar -xz": "2", "find . -name core": "6",
			"unzip -qq": "7", "unzip -lv": "7",
			"otter -sea": "4", "template -html": "", `otter -"c"`: "3", `tar -"xzf"`: "",
		})
		want := []Excluded{{Text: "sea", Without: "otter -site:x.test", AsWord: "otter sea -site:x.test"}}
		if got := answer(t, v, Request{Query: "otter -sea -site:x.test"}).Excluded; !slices.Equal(got, want) {
			t.Errorf("excluded %+v", got)
		}
		if got := answer(t, v, Request{Query: "tar -xzf"}); got.Total != 1 || got.Excluded != nil {
			t.Errorf("%d hits, excluding %+v", got.Total, got.Excluded)
		}
	})
}

func TestFiltersDoNotDecideWhatIsAnOption(t *testing.T) {
	builtAndFresh(t, []page.Page{
		doc("1", "Listing", "Run ls -la to see all.", inLang("en"), func(p *page.Page) { p.Collection = "manuals" }),
		doc("2", "Llistes", "Amb ls es veu la llista.", inLang("ca")),
		doc("3", "Ordres", "Useu ls sovint.", inLang("ca")),
	}, func(t *testing.T, v *Version) {
		for _, r := range []Request{
			{Query: "ls -la", Filter: "lang:ca"},
			{Query: "lang:ca ls -la"},
			{Query: "ls -la", Curation: &Curation{DefaultCollections: []string{"news"}}},
		} {
			if got := answer(t, v, r); !slices.Contains(hitNames(got), "2") || got.Excluded != nil {
				t.Errorf("%q under %q finds %q, excluding %+v", r.Query, r.Filter, hitNames(got), got.Excluded)
			}
		}
	})
}
