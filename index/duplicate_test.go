package index

import (
	"fmt"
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
		"one text, two titles":     {"Page 1", long, "Page 2", long, false},
		"one template":             {"IntBuffer", template("int"), "LongBuffer", template("long"), false},
		"one template, site first": {"Docs | int", template("int"), "Docs | long", template("long"), false},
		"an excerpt":               {"Otters", long, "Otters", article(200), false},
		"no text":                  {"Otter", "", "Otter", "", false},
	} {
		a, b := doc("a", c.titleA, c.textA), doc("b", c.titleB, c.textB)
		mixed, fresh := searcherOf(t, a), searcherOf(t)
		applyAll(t, mixed, publish(2, b))
		applyAll(t, fresh, publish(2, a))
		applyAll(t, fresh, publish(3, b))
		for where, s := range map[string]*Searcher{"version": searcherOf(t, a, b), "both": mixed, "overlay": fresh} {
			if got := answer(t, s, Request{Query: "otter"}); (got.Total == 1) != c.folds || len(got.Hits) != got.Total {
				t.Errorf("%s, in %s: total %d, hits %q", name, where, got.Total, hitNames(got))
			}
		}
	}
}

func TestFoldingLosesNoWordAndNoCopy(t *testing.T) {
	s := searcherOf(t,
		doc("a/print", "Otters", article(200)), doc("z", "Otters", article(200)),
		doc("https://mirror.net/copy", "Otters", article(200)+"hosted by volunteers"))
	wantFound(t, s, map[string]string{
		"otter": "z", "volunteers": "https://mirror.net/copy", "otter volunteers": "https://mirror.net/copy", "inurl:print": "a/print",
	})
	if got := answer(t, s, Request{Query: "otter", Counts: true}).Counts.Types[0]; got != (Count{string(page.HTML), 1}) || s.Summary().Pages != 3 {
		t.Errorf("count %v, summary %+v", got, s.Summary())
	}
	applyAll(t, s, withdraw(2, "z"))
	wantFound(t, s, map[string]string{"otter": "a/print"})
}
