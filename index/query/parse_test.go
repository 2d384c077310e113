package query

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func show(node Node) string {
	var parts []string
	switch n := node.(type) {
	case Word:
		return map[bool]string{true: "title:"}[n.InTitle] + map[bool]string{true: "="}[n.Exact] + n.Form + map[bool]string{true: "*"}[n.Prefix]
	case Filter:
		return fmt.Sprintf("%s:%s%s", n.Operator, n.Value, n.Path)
	case Phrase:
		for _, word := range n.Words {
			parts = append(parts, show(word))
		}
		return "<" + strings.Join(parts, " ") + ">"
	case Any:
		for _, choice := range n {
			parts = append(parts, show(choice))
		}
		return "(" + strings.Join(parts, "|") + ")"
	case All:
		for _, clause := range n {
			parts = append(parts, [...]string{Must: "+", MustNot: "-"}[clause.Occur]+show(clause.Node))
		}
	}
	return "[" + strings.Join(parts, " ") + "]"
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		`a b OR c d`:                       `[a (b|c) d]`,
		`a OR -bb`:                         `[(a|[-bb])]`,
		`ls -l -1 -la -猫`:                  `[ls l 1 -la -猫]`,
		`a (b c) -(d e)`:                   `[a b c -[d e]]`,
		`OR a or b OR`:                     `[or a or b or]`,
		`e-mail -e-mail f(x)-1 a - b`:      `[e mail -[e mail] f x 1 a b]`,
		`os.path __init__ std::map end.`:   `[<=os =path> init <=std =map> end]`,
		`os.pa* *a a*b`:                    `[os pa* a a b]`,
		`"a b" c`:                          `[+<=a =b> c]`,
		`w x y z "a b" +"c"`:               `[w x y z <a b> +=c]`,
		`intitle:a -intitle:"b"`:           `[+title:a -title:=b]`,
		`site:*.Bücher.de/A link:x.org/`:   `[+site:xn--bcher-kva.de/A +link:x.org/]`,
		`(link:x.org/a_(b)) filetype:.HTM`: `[+link:x.org/a_(b) +filetype:html]`,
		`site: a before:soon title:b`:      `[site a before soon title b]`,
		`北京大学 京`:                           `[北京 京大 大学 京]`,
	} {
		if q, err := Parse(text); err != nil || show(q) != want {
			t.Errorf("%s is read as %s, %v; want %s", text, show(q), err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`+(a OR "b c") -d* site:x.org/p intitle:(e 北京) “`)
	f.Fuzz(func(t *testing.T, text string) {
		q, _ := Parse(text)
		for _, word := range Words(q) {
			if word.Form == "" || word.Span.Start >= word.Span.End || word.Span.End > len(text) {
				t.Errorf("word %+v", word)
			}
		}
	})
}

func TestMistypedFilterIsNeverSilent(t *testing.T) {
	for _, text := range []string{"after:2026-13-45", "a -before:2026-02-30", `(a OR after:"31.01.2026")`, "after:20260131"} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), "2026-01-31") {
			t.Errorf("%s: error %v", text, err)
		}
	}
	got := ReadAsWords(`after:2026 before:lunch "after:x" site:a.org site:... link:/x intitle:b`)
	if want := []string{"before:lunch", "site:...", "link:/x"}; !slices.Equal(got, want) {
		t.Errorf("read as words: %q, want %q", got, want)
	}
}

func FuzzNarrow(f *testing.F) {
	for _, text := range []string{"OR otter", "AND otter", "OR OR a", `) "" OR a`, "( OR a", "a OR", `"a`, "a OR site:b.org", "-a OR b", "site:b.org OR a", ""} {
		f.Add(text)
	}
	const filter = "site:a.org lang:en"
	f.Fuzz(func(t *testing.T, text string) {
		narrowed, err := Narrow(text, filter)
		if err != nil {
			return
		}
		got, err := Parse(narrowed)
		if err != nil { // the filter took it past a limit
			return
		}
		first, _ := Parse(filter)
		rest, _ := Parse(text)
		if want := append(first, rest...); show(got) != show(want) {
			t.Errorf("%q is read as %s, want %s", narrowed, show(got), show(want))
		}
	})
}
