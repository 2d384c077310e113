package regular

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"freshet/internal/testset"
)

func dump(to *strings.Builder, n *html.Node) {
	fmt.Fprintf(to, "(%d %s %d %q %q", n.Type, n.Namespace, n.DataAtom, n.Data, n.Attr)
	var last *html.Node
	for child := range n.ChildNodes() {
		if child.Parent != n || child.PrevSibling != last {
			to.WriteString(" unlinked")
		}
		dump(to, child)
		last = child
	}
	fmt.Fprintf(to, " %t)", n.LastChild == last)
}

// accepts reports whether a page is not declined, and then wants the library's tree.
func accepts(t *testing.T, page string) bool {
	t.Helper()
	tree := Parse(page)
	if tree == nil {
		return false
	}
	defer tree.Release()
	root, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatalf("%.500q: %v", page, err)
	}
	var got, want strings.Builder
	dump(&got, tree.Root)
	dump(&want, root)
	if got.String() != want.String() {
		t.Fatalf("%.500q\ngot  %.2000s\nwant %.2000s", page, &got, &want)
	}
	return true
}

var ordinary = []string{
	"", "words", "<!DOCTYPE html>\r\n<!-- note --><HTML Lang=en><title>A &amp; B</title><script><!-- a</b --></script></head> <body><p>one<p>two</body>\n<!--a--></html><!--b-->",
	`<?xml version="1.0"?><!DOCTYPE html PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN"><p><table><col><tr><td><b>a<td>b<tr><th>c</table>`,
	`<ul><li><a title='x' href="?a=1&copy=2&notify&amp;b&#38;">a &notit; &semi; 1 < 2</a><li>b</ul></div></p><dl><dt>a<dd>b</dl><pre>` + "\n\ncode</pre>",
	`<button><svg viewbox="0 0 1 1"><title>Find</title><clipPath/><use xlink:href=#a /></svg></button><form><select><option>a<option>b</select><input></form>`,
}

func TestOrdinaryPagesAreAcceptedAndRepairsDeclined(t *testing.T) {
	for _, page := range ordinary {
		if !accepts(t, page) {
			t.Errorf("declined: %q", page)
		}
	}
	for _, page := range []string{
		"<b><p></b>", "<table>text", "<template>", "<svg><p></svg>", "<a href='", strings.Repeat("<div>", 1000),
		strings.Repeat("<br>", maxWork), strings.Repeat("a</x>", maxWork/10),
	} {
		if accepts(t, page) {
			t.Errorf("accepted: %.50q", page)
		}
	}
}

var (
	names = strings.Fields(`html head body title meta script style noscript p p div span x-y a b i code pre h1 h2 ul ol li dl dt dd form button select option
		optgroup input hr br img textarea iframe object dialog table table caption colgroup col tbody thead tr tr td td th svg g desc math mi template ruby`)
	scraps = strings.Split("a|b c| |\n|\r|\r\n|&|&amp|&#13;|&#10|&#x41;|&not|=|;|<|>|/|-|!|\"|'|<!--|-->|<!--c-->|<?p>|<!doctype html>|<!|<i |<P x=| y|</|<g/>|<svg/>", "|")
)

// soup makes a page of a few names, so that they meet often. Most of its end tags are right.
func soup(random *rand.Rand) string {
	var page strings.Builder
	var few, open []string
	for range 2 + random.IntN(8) {
		few = append(few, names[random.IntN(len(names))])
	}
	for range random.IntN(16) {
		switch name, choice := few[random.IntN(len(few))], random.IntN(10); {
		case choice < 5:
			page.WriteString("<" + name + ">")
			open = append(open, name)
		case choice < 7 && len(open) > 0:
			name, open = open[len(open)-1], open[:len(open)-1]
			fallthrough
		case choice == 7:
			page.WriteString("</" + name + ">")
		default:
			page.WriteString(scraps[random.IntN(len(scraps))])
		}
	}
	return page.String()
}

func FuzzTheTreeIsTheLibrarys(f *testing.F) {
	for i, page := range ordinary {
		f.Add(page, uint64(i))
	}
	f.Fuzz(func(t *testing.T, page string, seed uint64) {
		accepts(t, page)
		random := rand.New(rand.NewPCG(seed, 1))
		for range 2000 {
			accepts(t, []string{"", "<!doctype html>", "<table><td>", "<a x="}[random.IntN(4)]+soup(random))
		}
	})
}

func TestTheTreesOfTheManualsAreTheLibrarys(t *testing.T) {
	dir := testset.Corpus(t)
	files, pages, accepted := 0, 0, 0
	err := filepath.WalkDir(dir+"/", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".html" {
			return err
		}
		if files++; files%20 != 0 {
			return nil
		}
		page, err := os.ReadFile(path)
		if pages++; accepts(t, string(page)) {
			accepted++
		}
		return err
	})
	if err != nil || 10*accepted < 9*pages {
		t.Errorf("%d of %d pages are accepted: %v", accepted, pages, err)
	}
}
