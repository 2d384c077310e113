package orderly

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"freshet/internal/testset"
)

func byKey(attributes []html.Attribute) []html.Attribute {
	return slices.SortedFunc(slices.Values(attributes), func(a, b html.Attribute) int { return strings.Compare(a.Key, b.Key) })
}

// difference describes the first place in which two trees differ.
func difference(got, want *html.Node) string {
	for ; got != nil && want != nil; got, want = got.NextSibling, want.NextSibling {
		if got.Type != want.Type || got.Data != want.Data || got.DataAtom != want.DataAtom || got.Namespace != want.Namespace ||
			!slices.Equal(byKey(got.Attr), byKey(want.Attr)) {
			return fmt.Sprintf("%q %v, want %q %v", got.Data, got.Attr, want.Data, want.Attr)
		}
		if inside := difference(got.FirstChild, want.FirstChild); inside != "" {
			return got.Data + " > " + inside
		}
	}
	if got != want {
		return fmt.Sprintf("%+v, want %+v", got, want)
	}
	return ""
}

// agrees reports whether the page was taken, and fails if its tree is not the library's.
func agrees(t *testing.T, page string) bool {
	t.Helper()
	got := Parse(page)
	if got == nil {
		return false
	}
	want, err := html.Parse(strings.NewReader(page))
	if err != nil {
		t.Fatalf("%.500q: the library says %v", page, err)
	}
	if d := difference(got, want); d != "" {
		t.Fatalf("%.500q: %s", page, d)
	}
	return true
}

var everyday = []string{
	"<!doctype html><title>a &lt; b</title><script>if (a<b) '</p>'</script><body class=x>\r\n<p>one<p>two &amp; three</body></html>\n<!-- end -->",
	`<BODY><UL><LI>a<LI><A HREF="?a=1&copy=2&amp;b" href=x title='&lt;'>b</A></UL><dl><dt>a<dd>b</dl></p>`,
	"<body><p><table> <col><tr><td><b>a<th>b<tr><td><table><caption>c</caption></table></table><pre>\n\nx</pre>",
	`<body><form><select><option>a<option>b</select><input disabled/><textarea>` + "\n" + `<b></textarea></form><br/>1 < 2`,
	`<body><button><svg viewbox="0 0 1 1"><title>t</title><use xlink:href="#a"/></svg></button><noscript><img></noscript>`,
}

func TestEverydayMarkupIsTaken(t *testing.T) {
	for _, page := range everyday {
		if !agrees(t, page) {
			t.Errorf("declined %q", page)
		}
	}
}

func TestPagesThatWouldCostTooMuchAreDeclined(t *testing.T) {
	var attributes strings.Builder
	for i := range maxAttributes + 1 {
		fmt.Fprint(&attributes, " a", i)
	}
	for name, body := range map[string]string{
		"long": strings.Repeat("x", maxBytes), "deep": strings.Repeat("<div>", maxDepth),
		"parted text": strings.Repeat("x</q>", 1000), "attributes": "<p" + attributes.String() + ">",
	} {
		if Parse("<body>"+body) != nil {
			t.Errorf("%s: taken", name)
		}
	}
}

func TestRandomMarkupGetsTheLibrarysTreeOrNone(t *testing.T) {
	names := strings.Fields(`a b code span x-y p div address li ul ol dd dt dl h1 h2 pre dialog button select option form input hr br img
		table caption colgroup col tbody thead tr td th script style title textarea noscript iframe svg g desc foreignObject
		body html head meta section font label object template ruby rt DIV`)
	pieces := []string{
		"x", " ", "\n", "\r", "&amp;", "&#13;", "&#10;", "&not", "<", ">", "/", "=", `"`, "'", "-", "<!--", "-->", "<!--c-->", "--!>", "<?x>", "</>",
		"<![CDATA[", "]]>", "<p a=b", "<g/>", "<svg/>", "<g a=b/>", " a", ` b="&amp;&lt=" `, "<table><tr><td>", "</table>", "é",
	}
	heads := []string{"<body>", "<!DOCTYPE html><body>", "<!doctype html><html><head>", ""}
	random, taken := rand.New(rand.NewPCG(3, 4)), 0
	const pages = 30_000
	for range pages {
		// A few names at a time meet each other often.
		var few, open []string
		for range 4 {
			few = append(few, names[random.IntN(len(names))])
		}
		page := heads[random.IntN(len(heads))]
		bodyAt := random.IntN(3)
		for i := range random.IntN(14) {
			if i == bodyAt && !strings.Contains(page, "<body>") {
				page += "<body>"
			}
			switch name, n := few[random.IntN(len(few))], random.IntN(10); {
			case n < 4:
				page, open = page+"<"+name+">", append(open, name)
			case n < 6 && len(open) > 0:
				page, open = page+"</"+open[len(open)-1]+">", open[:len(open)-1]
			case n < 7:
				page += "</" + name + ">"
			default:
				page += pieces[random.IntN(len(pieces))]
			}
		}
		if agrees(t, page) {
			taken++
		}
	}
	if taken < pages/5 {
		t.Errorf("only %d of %d pages were taken", taken, pages)
	}
}

func TestManualsGetTheLibrarysTrees(t *testing.T) {
	every := 40
	if os.Getenv("FRESHET_FULL") != "" {
		every = 1
	}
	for _, manual := range []string{"python", "postgres", "handbook", "apache", "linux", "jdk"} {
		seen, pages, taken := 0, 0, 0
		err := filepath.WalkDir(testset.Corpus(t, manual), func(path string, _ fs.DirEntry, err error) error {
			if seen++; err != nil || filepath.Ext(path) != ".html" || seen%every != 0 {
				return err
			}
			page, err := os.ReadFile(path)
			if pages++; agrees(t, string(page)) {
				taken++
			}
			return err
		})
		if t.Logf("%s: %d of %d pages taken", manual, taken, pages); err != nil || 2*taken < pages {
			t.Errorf("%s: too few, %v", manual, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, page := range everyday {
		f.Add(page)
	}
	f.Fuzz(func(t *testing.T, page string) { agrees(t, page) })
}
