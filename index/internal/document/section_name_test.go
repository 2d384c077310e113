package document

import "testing"

func TestNameOfASection(t *testing.T) {
	for _, c := range []struct {
		title, anchor string
		term          bool
		want          string // the qualifier, a bar and the name
	}{
		{"str.split(sep=None)", "str.split", true, "str.|split"},
		{"class river.Otter([name])", "river.Otter", true, "river.|Otter"},
		{"Holt *Holt_New(int size)", "c.Holt_New", true, "|*Holt_New"},
		{"int river::depth", "depth", true, "river::|depth"},
		{"work_mem (integer)", "GUC-WORK-MEM", true, "|work_mem"},
		{"-c, --count <n>", "option-c", true, "|--count"},
		{"abstract base class", "term-abstract-base-class", true, "|abstract base class"},
		{"5.1. The for statement", "for-statement", false, "|for statement"},
		{"RewriteRule Directive", "rewriterule", false, "|RewriteRule"},
		{"Index types", "indexes-types", false, "|Index types"},
		{"json — JSON encoder", "", false, "|json"},
		{"", "page=1", false, "|"},
	} {
		if n := nameOf(c.title, c.anchor, c.term); n.qualifier+"|"+n.name != c.want || c.title[len(n.before):][:len(n.name)] != n.name {
			t.Errorf("%q: %+v, want %q", c.title, n, c.want)
		}
	}
}
