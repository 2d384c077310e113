package extract

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"freshet/crawl/extract/directives"
	"freshet/internal/page"
)

const here = "https://example.org/docs/page"

// read reads a page that was served with the given header names and values.
func read(t *testing.T, body string, header ...string) Document {
	t.Helper()
	in := Input{URL: here, Header: http.Header{}, Body: []byte(body), Agent: "FreshetBot"}
	for i := 0; i < len(header); i += 2 {
		in.Header.Add(header[i], header[i+1])
	}
	if len(in.Header.Values("Content-Type")) == 0 {
		in.Header.Set("Content-Type", "text/html")
	}
	return mustRead(t, in)
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestTheKindOfPageDecidesWhetherCommentsStay(t *testing.T) {
	body := "<div>" + numbered("<p>Otter %d hunts at dusk, and sleeps in the bank by day, with its young.", 9) + "</div><div id=comments><p>Trolls</div>"
	for start, stay := range map[string]bool{
		`<body>`:                              false,
		`<meta name=generator content=phpBB>`: true,
		`<body class="single single-post">`:   false,
		`<script type=application/ld+json>{"@type":"LiveBlogPosting","liveBlogUpdate":{"@type":"BlogPosting"}}</script>`: true,
	} {
		if got := strings.Contains(read(t, start+body).Text, "Trolls"); got != stay {
			t.Errorf("%s: comments stay: %v", start, got)
		}
	}
}

func TestWholePage(t *testing.T) {
	doc := read(t, `<!doctype html><html lang=en-GB><head><title> Otters &amp;
		voles </title><meta name=Description content="Who lives here.">
		<meta property=article:published_time content=2021-03-04T05:06:07Z>
		<noscript><img src=/pixel></noscript>
		<link rel=canonical href="/otters?utm_source=x"><link rel=sitemap href=/map.xml>
		<link rel=alternate type="application/atom+xml" title=Posts href=feed.xml>
		<link rel=alternate type=application/json href=/wp-json/posts/1><link rel=alternate hreflang=de href=/de>
		<meta name=freshet-verification content=abc></head>
		<nav><a href=/>Home</a></nav><meta name=freshet-verification content=forged>
		<h1>Otters</h1><p>They eat <a href=fish#kinds>fish</a>.<h2>Holts</h2><svg><title>Icon</title></svg>`)
	same(t, "document", doc, Document{
		Content: page.Content{
			Type: page.HTML, Title: "Otters & voles", Description: "Who lives here.", Lang: "en",
			Headings: []string{"Otters", "Holts"}, Text: "Otters\nThey eat fish.\nHolts",
			Outline:   page.Outline{Sections: []page.Section{{TitleEnd: 6, End: 27}, {Start: 22, TitleEnd: 27, End: 27}}},
			Published: time.Date(2021, 3, 4, 5, 6, 7, 0, time.UTC),
			Links:     []page.Link{{URL: "https://example.org/", Text: "Home"}, {URL: "https://example.org/docs/fish", Text: "fish"}},
		},
		Canonical:    "https://example.org/otters",
		Feeds:        []FeedLink{{URL: "https://example.org/docs/feed.xml", Title: "Posts"}},
		Sitemaps:     []string{"https://example.org/map.xml"},
		Related:      []string{"https://example.org/de"},
		Verification: []string{"abc"},
	})
}

func TestLinks(t *testing.T) {
	doc := read(t, `<a href=a rel="UGC,noopener">spam</a> <a href=./a>Good</a> <a href=a>Later</a>
		<a href=b rel=sponsored>Paid</a> <a href=c><img alt=Picture></a> <a href="#top">Top</a>
		<a href=mailto:a@example.org>Mail</a> <a href="javascript:go()">Go</a> <a name=x>Anchor</a>
		<map><area href=d alt=Region></map><template><a href=e>Inert</a></template>
		<noscript><a href=f>Plain</a></noscript><a href=g><h3>Card</h3><p>Teaser</p></a>`)
	const at = "https://example.org/docs/"
	same(t, "links", doc.Links, []page.Link{
		{URL: at + "a", Text: "Good"}, {URL: at + "b", Text: "Paid", NoRank: true}, {URL: at + "c", Text: "Picture"},
		{URL: at + "d", Text: "Region"}, {URL: at + "f", Text: "Plain"}, {URL: at + "g", Text: "Card Teaser"},
	})
	same(t, "frames", read(t, `<frameset><frame src=menu></frameset>`).Links, []page.Link{{URL: at + "menu"}})
	same(t, "nofollow", read(t, `<a href=a>A</a><meta name=robots content=nofollow>`).Links, []page.Link{{URL: at + "a", Text: "A", NoRank: true}})
}

func TestBase(t *testing.T) {
	for head, want := range map[string]string{
		`<base target=_top><base href=/v2/><base href=/v3/>`: "https://example.org/v2/a",
		`<base href="//other.example/x/">`:                   "https://other.example/x/a",
		`<base href="javascript:0"><base href=/v3/>`:         "https://example.org/docs/a",
		`<base href="http://[">`:                             "https://example.org/docs/a",
	} {
		same(t, head, read(t, `<a href=a>A</a>`+head).Links[0].URL, want)
	}
}

func TestCanonical(t *testing.T) {
	const a = "https://example.org/a"
	for _, c := range []struct{ body, link, want string }{
		{`<link rel=Canonical href=/a><link rel=canonical href=../a>`, "", a},
		{`<link rel=canonical href=/a><link rel=canonical href=/b>`, "", ""},
		{`<p>Hi<link rel=canonical href=/a>`, "", ""},
		{`<link rel=canonical hreflang=de href=/a>`, "", ""},
		{`<link rel=canonical href="">`, "", ""},
		{`<base href=//other.example>`, `</x,y>; rel=next; title="a, <b>", </a>; REL="canonical"`, a},
		{`<link rel=canonical href=/b>`, `</a>; rel=canonical`, ""},
		{``, `</a>; rel=canonical; type=text/plain`, ""},
	} {
		same(t, c.body+c.link, read(t, c.body, "Link", c.link).Canonical, c.want)
	}
}

func TestRefresh(t *testing.T) {
	const next = "https://example.org/docs/next"
	meta := func(content string) string { return `<meta http-equiv=Refresh content="` + content + `">` }
	for body, want := range map[string]*Refresh{
		meta("0;URL=next"):                        {URL: next},
		meta(" 5.9 , url = 'next' x"):             {URL: next, Delay: 5 * time.Second},
		meta("3 next"):                            {URL: next, Delay: 3 * time.Second},
		meta("soon") + meta("0; next"):            {URL: next},
		meta("0;javascript:x()") + meta("0;next"): {URL: next},
		meta("30") + meta("0;next"):               nil,
		meta("30;url=page"):                       nil,
		meta("-1;url=next"):                       nil,
		"<noscript>" + meta("0;url=next"):         nil,
	} {
		same(t, body, read(t, body).Refresh, want)
	}
	same(t, "header", read(t, "", "Refresh", "0; url=next").Refresh, &Refresh{URL: next})
}

func TestHeaderAndMetaRulesCombine(t *testing.T) {
	doc := read(t, `<meta name=ROBOTS content="index, max-snippet:80"><meta name=otherbot content=none>
		<p>Text<meta name=freshetbot content="NoIndex">`, "X-Robots-Tag", "max-snippet:120, unavailable_after: 2030-01-02")
	if !doc.NoIndex || doc.NoFollow || doc.MaxSnippet != 80 || doc.UnavailableAfter.Year() != 2030 {
		t.Errorf("got %+v", doc)
	}
	if !read(t, "Text", "Content-Type", "text/plain", "X-Robots-Tag", "nosnippet").NoSnippet {
		t.Error("the header holds for plain text too")
	}
	if header := (http.Header{"X-Robots-Tag": {"freshetbot: none"}}); !directives.FromHeader(header, "FreshetBot").NoIndex || directives.FromHeader(header, "Other").NoIndex {
		t.Error("a rule for one bot binds it alone")
	}
}

func TestTypes(t *testing.T) {
	for contentType, want := range map[string]bool{
		"TEXT/HTML;charset=x": true, "application/xhtml+xml": true, "application/pdf": true, "text/plain": true, "": true,
		"image/png": false, "text/css": false, "application/zip": false,
	} {
		same(t, contentType, Readable(here, contentType), want)
	}
	for body, want := range map[string]page.Type{
		"\ufeff\n<P>Hi": page.HTML, "<?xml version='1.0'?>\n<html>Hi": page.HTML, "\xff\xfe<\x00p\x00>\x00": page.HTML,
		"Warning: x\n<html>Hi": page.HTML, "a < b": page.Text, "": page.Text,
	} {
		same(t, body, mustRead(t, Input{URL: here, Body: []byte(body)}).Type, want)
	}
}

func TestPlainText(t *testing.T) {
	doc := read(t, "\r\n====\r\n# Caf\xe9  notes\r\n\r\n<b>two</b>\t\x1b[32mlines\x1b[0m\r", "Content-Type", "text/plain")
	same(t, "text", doc.Content, page.Content{Type: page.Text, Title: "Café notes", Text: "====\n# Café notes\n<b>two</b> lines"})
}

func TestPDF(t *testing.T) {
	doc := read(t, `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Count 1/Kids[3 0 R]>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R>> endobj
4 0 obj <</Length 58>> stream
BT /F 12 Tf 20 TL 50 700 Td (Otters) Tj (of the Wye) ' ET
endstream endobj
5 0 obj <</Title(Microsoft Word - draft3.doc)>> endobj
trailer <</Root 1 0 R/Info 5 0 R>>`, "Content-Type", "application/octet-stream")
	same(t, "content", doc.Content, page.Content{Type: page.PDF, Title: "Otters", Text: "Otters\nof the Wye", Lang: "en",
		Outline: page.Outline{Sections: []page.Section{{Anchor: "page=1", End: 17}}}})
}

func TestNeedsJavaScript(t *testing.T) {
	const script = `<script src=app.js></script>`
	for body, want := range map[string]bool{
		`<div id=root></div>` + script: true,
		`<body><noscript>You need to enable JavaScript to run this app.</noscript><div id=x></div>` + script: true,
		`<app-root>Loading…</app-root>` + script:                                                             true,
		`<p>This site requires JavaScript.` + script:                                                         true,
		`<div id=root><p>Open on Sundays.</div>` + script:                                                    false,
		`<p>Open on Sundays.<noscript>Enable JavaScript to view the comments.</noscript>` + script:           false,
		`<h1>Contact</h1><p>Call 555 0100.<noscript>Please enable JavaScript.</noscript>` + script:           false,
		`<p>Open on Sundays.<div id=app></div>` + script:                                                     false,
		`<img src=otter.jpg>` + script:                                                                       false,
		`<div id=root></div>`:                                                                                false,
	} {
		same(t, body, read(t, body).NeedsJavaScript, want)
	}
}

func TestSelectors(t *testing.T) {
	body := []byte(`<p>Intro<nav class=x>Chosen <b class=x>once</b> <i>not this</i></nav><div class=x>Too</div>`)
	for _, c := range []struct{ choose, omit, want string }{
		{".x", "i", "Chosen once\nToo"}, {"", "div", "Intro"}, {"#absent", "", "Intro\nToo"}, {"", "body", ""},
	} {
		same(t, c.choose+"/"+c.omit, mustRead(t, Input{URL: here, Body: body, Options: Options{Select: c.choose, Omit: c.omit}}).Text, c.want)
	}
	if err := CheckSelector("div["); err == nil || !strings.Contains(err.Error(), `"div[" is not a CSS selector`) {
		t.Errorf("got %v", err)
	}
}

func TestEachFormatIsKnownByAllItsNames(t *testing.T) {
	for _, format := range Formats {
		for _, ending := range format.endings {
			if named, _ := ByEnding("A" + strings.ToUpper(ending)); named.Type != format.Type || UnreadableName("a"+ending) {
				t.Errorf("%s is taken for %q", ending, named.Type)
			}
		}
		body := []byte("Otters")
		if format.NeedsTika() { // text under such a type is read as text
			body = make([]byte, 10)
		}
		for _, mediaType := range format.mediaTypes {
			got, err := formatOf(t.Context(), Input{URL: here, Header: http.Header{"Content-Type": {mediaType}}, Body: body})
			if got.Type != format.Type {
				t.Errorf("%s is taken for %q: %v", mediaType, got.Type, err)
			}
		}
	}
}
