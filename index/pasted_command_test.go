package index

import (
	"fmt"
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

func TestThePageThatDocumentsACommandComesFirst(t *testing.T) {
	pages := []page.Page{
		outlined("cli", "Command line", "snake [options] file\n"+filler(8)+"#usage Usage\nsnake [-cbBm] file\n:c -c <code>\nRuns code.\n:big -B\nWrites nothing.\n:b -b\nWarns.\n:m -m <module>\nRuns a module such as den."),
		outlined("den", "den — Making dens", filler(8)+"#make Making one\n$ snake -m den here\n:m -m, --moss\nAdds moss."),
		outlined("news", "News of snake den", "#den den\nNow snake -m den is a faster den."),
		outlined("dump", "dump", "#about About\nA dump is z, and z is a dump.\n#options Options\n-Z level\nPacks.\n-z name\nPicks a zone."),
	}
	for i := range 2 * rerankDepth {
		pages = append(pages, outlined(fmt.Sprint("other", i), fmt.Sprint("Snake C and B ", i), fmt.Sprintf("#s Snake C %d\nSnake C and snake B, part %[1]d.", i)))
	}
	builtAndFresh(t, pages, func(t *testing.T, v *Version) {
		for q, want := range map[string]string{
			"snake -c": "cli#c", "$ snake -b": "cli#b", "lang:en snake -B": "cli#big", "snake -m": "cli#m", "snake -m den": "den#make", "dump -z": "dump#options",
		} {
			if hit := answer(t, v, Request{Query: q}).Hits[0]; hit.Section == nil || hit.Section.URL != testSite+want {
				t.Errorf("%q opens %s, want %s", q, shown(hit), want)
			}
		}
		if got := hitNames(answer(t, v, Request{Query: "snake c"})); slices.Contains(got, "cli") {
			t.Errorf("a query without options finds %q", got)
		}
		var paged []string
		for offset := 0; offset < len(pages); offset += 7 {
			paged = append(paged, hitNames(answer(t, v, Request{Query: "snake -c", Offset: offset, Limit: 7}))...)
		}
		if whole := hitNames(answer(t, v, Request{Query: "snake -c", Limit: 100})); !slices.Equal(paged, whole) {
			t.Errorf("paging gives %q, want %q", paged, whole)
		}
	})
}

func TestAPinKeepsItsMinus(t *testing.T) {
	builtAndFresh(t, []page.Page{doc("tar", "tar", "Run tar -xzf."), doc("otter", "Otter", "An otter at sea."), doc("pinned", "Help", "Ask us.")}, func(t *testing.T, v *Version) {
		c := &Curation{Pins: map[string][]string{PinKey("tar -xzf"): {testSite + "pinned"}, PinKey("otter -sea"): {testSite + "pinned"}}}
		for q, want := range map[string]bool{"tar -xzf": true, "tar -xzf site:example.org": true, "otter -sea": true, "otter sea": false, "otter": false} {
			if hits := answer(t, v, Request{Query: q, Curation: c}).Hits; len(hits) == 0 || hits[0].Pinned != want {
				t.Errorf("%q finds %+v, want pinned %v", q, hits, want)
			}
		}
	})
}
