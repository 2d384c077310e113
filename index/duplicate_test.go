package index

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"freshet/internal/page"
)

func article(words int) string {
	var text strings.Builder
	for i := range words {
		fmt.Fprintf(&text, "w%d ", i)
	}
	return text.String() + "otter\n"
}

func TestWhatFolds(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		long := article(400)
		template := func(name string) string {
			return strings.NewReplacer("w100 ", name+" ", "w200 ", name+" ").Replace(long)
		}
		for name, c := range map[string]struct {
			titleA, textA, titleB, textB string
			folds                        bool
		}{
			"short copies":             {"Otters", "An otter.", "Otters", "An otter.", true},
			"another footer":           {"Otters", article(120) + "Copyright the first site", "Otters", article(120) + "Mirrored with kind permission of its author", true},
			"date line and suffix":     {"Otters | Blog", "1 May 2024\n" + long, "Otters - Mirror", "Updated on Friday\n" + long, true},
			"a word mended":            {"Otters", long, "Otters", template("w100"), true},
			"short, a word apart":      {"Status", "The otter pool is open", "Status", "The otter pool is closed", false},
			"one text, two titles":     {"Otters", article(40), "Life by the river", article(40), true},
			"one notice, two titles":   {"Otters", "The otter page has moved.", "Beavers", "The otter page has moved.", false},
			"retitled and edited":      {"Otters", "Otters\n" + long, "River life", "1 May\nRiver life\n" + template("mended") + "A mirror", true},
			"three words in 150":       {"Otters", article(150), "Otters", strings.NewReplacer("w30 ", "a ", "w70 ", "b ", "w110 ", "").Replace(article(150)), true},
			"half shared":              {"Otters", long, "Otters", article(200) + strings.ReplaceAll(article(200), "w", "v"), false},
			"one template":             {"IntBuffer", template("IntBuffer"), "LongBuffer", template("LongBuffer"), false},
			"one template, site first": {"Docs | int", template("int"), "Docs | long", template("long"), false},
			"a series":                 {"Counts in May", template("12"), "Counts in June", template("15"), false},
			"an excerpt":               {"Otters", long, "Otters", article(200), false},
			"no text":                  {"Otter", "", "Otter", "", false},
		} {
			a, b := doc("a", c.titleA, c.textA), doc("b", c.titleB, c.textB)
			keys := Duplicates{}.Keys(a.Content)
			shareKey := slices.ContainsFunc(Duplicates{}.Keys(b.Content), func(key uint64) bool { return slices.Contains(keys, key) })
			if (shareKey && Duplicates{}.Same(a.Content, b.Content)) != c.folds {
				t.Errorf("%s: outside an index, the two are taken for duplicates: %t", name, !c.folds)
			}
			mixed, fresh := e.version(t, a), e.version(t)
			apply(t, mixed, publish(2, b))
			apply(t, fresh, publish(2, a))
			apply(t, fresh, publish(3, b))
			for where, s := range map[string]*Version{"version": e.version(t, a, b), "both": mixed, "overlay": fresh} {
				if got := answer(t, s, Request{Query: "otter"}); (got.Total == 1) != c.folds || len(got.Hits) != got.Total {
					t.Errorf("%s, in %s: total %d, hits %q", name, where, got.Total, hitNames(got))
				}
				if got := answer(t, s, Request{CopiesOf: []string{b.URL}}).Copies; (len(got) > 0) != c.folds || (c.folds && !slices.Equal(got[0], []string{a.URL, b.URL})) {
					t.Errorf("%s, in %s: copies %q", name, where, got)
				}
			}
		}
	})
}

func TestFoldingLosesNoWordAndNoCopy(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		s := e.version(t,
			doc("a/print", "Otters", article(200)), doc("z", "Otters", article(200)),
			doc("https://mirror.net/copy", "Otters", article(200)+"hosted by volunteers"))
		wantFound(t, s, map[string]string{
			"otter": "z", "volunteers": "https://mirror.net/copy", "otter volunteers": "https://mirror.net/copy", "inurl:print": "a/print",
		})
		if got := answer(t, s, Request{Query: "otter", Counts: true}).Counts.Types[0]; got != (Count{Value: string(page.HTML), Pages: 1}) || summaryOf(t, s).Pages != 3 {
			t.Errorf("count %v, summary %+v", got, summaryOf(t, s))
		}
		apply(t, s, withdraw(2, "z"))
		wantFound(t, s, map[string]string{"otter": "a/print"})
	})
}
