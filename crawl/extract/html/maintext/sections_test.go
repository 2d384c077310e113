package maintext

import (
	"fmt"
	"strings"
	"testing"

	"freshet/internal/page"
)

// outlineOf writes each section as "#anchor title: the rest of its text".
func outlineOf(t *testing.T, markup string) string {
	t.Helper()
	main := read(t, markup, Options{})
	if err := main.Check(main.Text); err != nil {
		t.Errorf("%s: %v", markup, err)
	}
	var lines []string
	for _, s := range main.Sections {
		lines = append(lines, fmt.Sprintf("#%s %s:%s", s.Anchor, main.Text[s.Start:s.TitleEnd], strings.ReplaceAll(main.Text[s.TitleEnd:s.End], "\n", " ")))
	}
	return strings.Join(lines, " | ")
}

func TestAHeadingsAnchorMayStandAnywhereNearIt(t *testing.T) {
	for _, markup := range []string{
		`<h2 id=holts>Holts</h2>`,
		`<h2><a name=holts></a>Holts</h2>`,
		`<h2><span id=holts>Holts</span></h2>`,
		`<h2>Holts<a id=holts href=#holts>¶</a></h2>`,
		`<a id=holts></a><h2>Holts</h2>`,
		`<p><a name=holts></a></p><h2>Holts</h2>`,
		`<section id=holts><div><h2>Holts</h2></div>`,
		`<section id=holts><span id=index-4></span><h2>Holts</h2>`,
		`<div id=outer><h2 id=holts>Holts</h2>`,
	} {
		if got := outlineOf(t, `<p id=first>Otters.</p>`+markup+`<p>Dens.`); got != "#holts Holts: Dens." {
			t.Errorf("%s: %q", markup, got)
		}
	}
}

func TestSections(t *testing.T) {
	for markup, want := range map[string]string{
		`<h2 id=a>A</h2>1<h3 id=b>B</h3>2<h2>C</h2>3`:                         "#a A: 1 B 2 | #b B: 2 | # C: 3",
		`<h2 id=a>A</h2>1<h2 id=a>B</h2>2`:                                    "#a A: 1 | # B: 2",
		`<dl><dt id=a>a(x)<dt>a(x, y)<dd>1<dt>b<dd>2<dt id=c>c<dd>3</dl>4`:    "#a a(x): a(x, y) 1 | #c c: 3",
		`<dl><dt id=a>A<dd>1<dl><dt id=b>b<dd>2</dl>3</dl>4`:                  "#a A: 1 b 2 3 | #b b: 2",
		`<dl><div><dt><a id=a></a>a<dd>1</div><div><dt id=b>b<dd>2</div>`:     "#a a: 1 | #b b: 2",
		`<table id=t><tr><td>x<td>0<tr id=a><td>a<td>1<tr><td>y<td>2</table>`: "#a a: 1",
		`<dl><dt id=a>An entry of an index, <a href=/p>page</a></dl>`:         "",
		`<h2 id=empty></h2><h2 id=gone hidden>A</h2>` + sentence:              "",
	} {
		if got := outlineOf(t, markup); got != want {
			t.Errorf("%s:\n got %q\nwant %q", markup, got, want)
		}
	}
}

func TestSectionsAndCodeAreBounded(t *testing.T) {
	main := read(t, strings.Repeat("<h2>A</h2><pre>b</pre>", page.MaxSections+1), Options{})
	if len(main.Sections) != page.MaxSections || len(main.Code) != page.MaxCodeSpans || main.Check(main.Text) != nil {
		t.Errorf("%d sections and %d runs of code", len(main.Sections), len(main.Code))
	}
}

func TestOnlyLinksToOtherPagesMakeAList(t *testing.T) {
	for href, isList := range map[string]bool{"/otters#holts": true, "#holts": false} {
		main := read(t, "<main><h1>Contents</h1><ul>"+strings.Repeat("<li><a href="+href+">Where otters live</a>", 10), Options{})
		if main.Linked > 85 != isList {
			t.Errorf("links to %s: %d%% linked", href, main.Linked)
		}
	}
}

func FuzzOutlineFitsItsText(f *testing.F) {
	f.Add(`<h1 id=a>é<dl><dt id=b><h2 id=c>x</h2><dd><pre>y<h3>z</h3></pre><table><tr id=d><td><dt id=e>w</table></dl>`)
	f.Fuzz(func(t *testing.T, markup string) {
		if strings.Count(markup, "<") < 200 { // the parser refuses deeper nesting
			outlineOf(t, strings.ToValidUTF8(markup, ""))
		}
	})
}
