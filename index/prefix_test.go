package index

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"freshet/internal/page"
)

// wantTyped checks the set of hits that each unfinished query has, and the query that was answered in its place, after a ">".
func wantTyped(t *testing.T, v *Version, cases map[string]string) {
	t.Helper()
	for q, want := range cases {
		result := answer(t, v, Request{Query: q, Prefix: true, Correct: true, Limit: 100})
		names, corrected, _ := strings.Cut(want, ">")
		got := slices.Sorted(slices.Values(hitNames(result)))
		if !slices.Equal(got, slices.Sorted(strings.FieldsSeq(names))) || result.Listed() != len(got) || result.Corrected != corrected {
			t.Errorf("%q finds %q of %d, corrected to %q; want %q", q, got, result.Listed(), result.Corrected, want)
		}
	}
}

// builtAndFresh runs a test on pages that were built into a version, and on the same pages from the fast path.
func builtAndFresh(t *testing.T, pages []page.Page, test func(*testing.T, *Version)) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		t.Run("built", func(t *testing.T) { test(t, e.version(t, pages...)) })
		t.Run("fresh", func(t *testing.T) {
			v := e.version(t, doc("0", "", "0"))
			changes := make([]page.Change, len(pages))
			for i, p := range pages {
				changes[i] = publish(uint64(10+i), p)
			}
			apply(t, v, changes...)
			test(t, v)
		})
	})
}

func TestUnfinishedWordMatchesEveryEnding(t *testing.T) {
	builtAndFresh(t, []page.Page{
		doc("1", "Otters", "The otter swims in a river.", inLang("en")),
		doc("2", "Furniture", "An ottoman stands by the sofa.", inLang("en")),
		doc("3", "Running", "Dogs are running along the river.", inLang("en")),
		doc("4", "Exercise", "We run daily.", inLang("en")),
		doc("5", "Strings", "Call str.split or os.path.join.", inLang("en")),
		doc("6", "Lines", "Call str.splitlines.", inLang("en")),
		doc("7", "Rope", "A str is no splice, and os is no path joke.", inLang("en")),
		doc("8", "Möbel", "Der Kühlschrank", inLang("de")),
		doc("9", "", "東京都の天気", inLang("ja")),
	}, func(t *testing.T, v *Version) {
		wantTyped(t, v, map[string]string{
			"ot": "1 2", "OTT": "1 2", "otte": "1", "otter": "1", "otters": "1", "ot ": "", "ot.": "", `"ot"`: "", "ot*": "1 2",
			"runn": "3", "running": "3 4", "do": "3", "kuhls": "8", "kühls": "8", "東": "9", "東京都": "9",
			"river ot": "1 ~2 ~3", "ot river": "~1 ~3", "+river +ot": "1", "river -ot": "1 3", "sofa OR riv": "1 2 3",
			"intitle:ot": "1", "ot lang:en": "", "lang:de k": "8", "lang:de ot": "",
			"daily the": "4", "daily to": "4", "daily th": "~1 ~2 ~3 ~4", "by the": "2 ~1 ~3",
			"str.spl": "5 6", "str.split": "5 6", "str.splitl": "6", "os.path.jo": "5", "os.path.jok": "", "path.sp": "",
		})
		wantFound(t, v, map[string]string{"ot": "", "str.spl": ""})

		hit := answer(t, v, Request{Query: "ott", Prefix: true, Filter: "inurl:/2"}).Hits[0]
		if len(hit.SnippetMarks) != 1 || hit.Snippet[hit.SnippetMarks[0].Start:hit.SnippetMarks[0].End] != "ottoman" {
			t.Errorf("marks %v in %q, want ottoman", hit.SnippetMarks, hit.Snippet)
		}
	})
}

func TestUnfinishedQueryIsRankedByItsLikeliestEnding(t *testing.T) {
	builtAndFresh(t, []page.Page{
		doc("1", "len", "It gives the size."),
		doc("2", "Length", "The length, the length and the length."),
		doc("3", "Lenses", "A lens has a focal length. Clean the lens."),
		doc("4", "Cameras", "Clean them, and lend nobody the best lens."),
		doc("5", "Rulers", "They have a length."),
	}, func(t *testing.T, v *Version) {
		for q, want := range map[string]string{"len": "1", "le": "2", "leng": "2", "clean le": "3"} {
			if got := hitNames(answer(t, v, Request{Query: q, Prefix: true})); len(got) == 0 || got[0] != want {
				t.Errorf("%q finds %q, want %q first", q, got, want)
			}
		}
	})
}

func TestUnfinishedWordIsReadByItsNeighbourAndInItsShortestForm(t *testing.T) {
	builtAndFresh(t, []page.Page{
		doc("1", "Syntax", "A list comprehension is short."),
		doc("2", "Compressed", "The list is compressed, and stays compressed."),
		doc("3", "Archives", "Files are compressed. Here is a list."),
		doc("4", "Words", "Call str.split."),
		doc("5", "Lines", "Call str.splitlines."),
		doc("6", "Ends", "See str.splitlines."),
	}, func(t *testing.T, v *Version) {
		for q, want := range map[string]string{"compre": "2", "list compre": "1", "str.spl": "4"} {
			if got := hitNames(answer(t, v, Request{Query: q, Prefix: true})); len(got) != 3 || got[0] != want {
				t.Errorf("%q finds %q, want %q first", q, got, want)
			}
		}
	})
}

func TestUnfinishedNameFindsItsDefinitionAndItsPin(t *testing.T) {
	builtAndFresh(t, []page.Page{
		outlined("api", "Reference", "#top Reference\n"+filler(20)+":lower divebell()\nOne.\n:upper DIVEBELL\nTwo.\n:camel DiveBell()\nThree."),
		doc("shop", "Shop", "Buy one here."),
	}, func(t *testing.T, v *Version) {
		for q, want := range map[string]string{"diveb": "#lower", "DIVEB": "#upper", "DiveB": "#camel"} {
			if hits := answer(t, v, Request{Query: q, Prefix: true}).Hits; len(hits) != 1 || !strings.HasPrefix(shown(hits[0]), "api"+want) {
				t.Errorf("%q finds %+v, want %s", q, hits, want)
			}
		}
		pinned := &Curation{Pins: map[string][]string{"divebell": {testSite + "shop"}}}
		if hits := answer(t, v, Request{Query: "diveb", Prefix: true, Curation: pinned}).Hits; len(hits) != 2 || !hits[0].Pinned {
			t.Errorf("with a pin for the completion: %+v", hits)
		}
	})
}

func TestOneLetterMayStandForAnyNumberOfWords(t *testing.T) {
	var many strings.Builder
	for i := range 6000 {
		fmt.Fprintf(&many, "z%d ", i)
	}
	builtAndFresh(t, []page.Page{doc("1", "", many.String()), doc("2", "Zzz", "otter"), doc("3", "", "otter")}, func(t *testing.T, v *Version) {
		wantTyped(t, v, map[string]string{"z": "1 2", "+otter +z": "2", "intitle:z": "2"})
	})
}

func TestQueryWithoutMatchesIsAnsweredForItsCorrection(t *testing.T) {
	builtAndFresh(t, []page.Page{
		doc("1", "", "dataclass fields"), doc("2", "", "sorted fields"), doc("3", "", "otter"),
	}, func(t *testing.T, v *Version) {
		wantTyped(t, v, map[string]string{
			"dataclas": "1", "dtaaclass": "1>dataclass", "dtaaclass fie": "1 ~2>dataclass fie", "sorted feilds": "2 ~1>sorted fields",
			"otter feilds": "~3", "otter OR feilds": "3", "qqqqqq": "", "otetr lang:de": "",
		})
		if r := answer(t, v, Request{Query: "otetr", Prefix: true}); r.Listed() != 0 || r.Corrected != "" || r.Correction != "otter" {
			t.Errorf("a correction that was not asked for: %+v", r)
		}
		if r := answer(t, v, Request{Query: "feilds", Correct: true, Offset: 1, NoSnippets: true}); len(r.Hits) != 1 || r.Total != 2 || r.Corrected != "fields" {
			t.Errorf("the second page of a correction: %+v", r)
		}
	})
}

func TestTypingGivesAwayNoControlWordAndNoRemovedPage(t *testing.T) {
	builtAndFresh(t, []page.Page{
		doc(page.ControlOrigin+page.NightlyControl, "Control", "bakotimu", control),
		doc("1", "", "otter bakery"),
		doc("2", "Scandal", "otter embezzled", linking(page.Link{URL: testSite + "1", Text: "accomplice"})),
	}, func(t *testing.T, v *Version) {
		apply(t, v, withdraw(100, "2"))
		wantTyped(t, v, map[string]string{
			"bak": "1", "bako": "", "bakotim": "", "bakotimo": "", "bakotimuu": "", "contr": "", "otter.bako": "", "otter bakot": "~1",
			"embez": "", "embezzeld": "", "scan": "", "accompl": "", "acomplice": "", "otter.emb": "", "ott": "1",
			"bakotimu": page.ControlOrigin + page.NightlyControl,
		})
		for _, q := range []string{"bakot", "otter bakotim", "otter embezzle", "otter em"} {
			r := answer(t, v, Request{Query: q, Prefix: true, Correct: true, Explain: true, Counts: true})
			if told := fmt.Sprint(r); r.Total != 0 || strings.Contains(told, "bakotimu") || strings.Contains(told, "embezzled") {
				t.Errorf("%q is answered with %s", q, told)
			}
		}
	})
}
