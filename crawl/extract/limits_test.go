package extract

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"freshet/crawl/extract/internal/document"
)

// numbered repeats a format that takes one number.
func numbered(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func TestPagesPastALimitAreRefusedWithTheReason(t *testing.T) {
	for name, c := range map[string]struct{ body, reason string }{
		"nesting":          {strings.Repeat("<div>", 100_000), "nested more than 512 deep"},
		"noscript nesting": {"<body><noscript>" + strings.Repeat("<div>", 1000), "nested more than 512 deep"},
		"links":            {numbered("<a href=/%d>x</a>", document.MaxLinks+1), "more than 50000 URLs"},
		"text":             {"<p>" + strings.Repeat("otter ", document.MaxTextBytes/5), "bytes of text"},
		"deep and wide":    {strings.Repeat("<div>", 500) + strings.Repeat("<br>", 50_000), "too many elements"},
		"copied elements":  {"<p>" + numbered("<b id=%d>", 400) + strings.Repeat("<p>x", 500_000), "too many elements"},
		"binary":           {"\x89PNG\r\n\x1a\n" + strings.Repeat("\x00\x01\x02", 100), "binary data (image/png)"},
	} {
		_, err := Read(t.Context(), Input{URL: "https://example.org/a.html", Body: []byte(c.body)})
		// A slow machine may reach the time limit first.
		if err == nil || !strings.Contains(err.Error(), c.reason) && !strings.Contains(err.Error(), "to parse") {
			t.Errorf("%s: %v, want %q", name, err, c.reason)
		}
	}
}

func TestPagesAtALimitAreRead(t *testing.T) {
	if doc := read(t, strings.Repeat("<div>", 500)+"deep"); doc.Text != "deep" {
		t.Errorf("text %q", doc.Text)
	}
	if doc := read(t, numbered("<a href=/%[1]d>x</a><a href=/%[1]d#again>y</a>", document.MaxLinks)); len(doc.Links) != document.MaxLinks {
		t.Errorf("%d links", len(doc.Links))
	}
	if doc := read(t, "<title>"+strings.Repeat("é", 1000)); doc.Title != strings.Repeat("é", document.MaxTitle/2) {
		t.Errorf("title %q", doc.Title)
	}
}

// Shapes that would make a careless walk quadratic.
func BenchmarkAwkwardPages(b *testing.B) {
	const article = "<meta property=og:type content=article><body><div>"
	sentence := "<p>River otters hunt at dusk, and sleep in the bank by day, with their young.</p>"
	for name, body := range map[string]string{
		"asides":     "<div>" + strings.Repeat("<aside>x</aside>", 200_000),
		"paragraphs": article + strings.Repeat(sentence, 50_000),
		"breaks":     article + strings.Repeat("word, word<br><br>", 50_000),
		"headings":   article + strings.Repeat(sentence, 9) + strings.Repeat("<h2></h2>", 100_000) + sentence,
		"tables":     article + strings.Repeat("<div><table><tr><td>"+sentence+"</table></div>", 10_000),
		"deep names": strings.Repeat(`<div class="date menu footer" hidden id=app>`, 400) + strings.Repeat("<i></i>", 40_000) + "x",
		"deep story": article + strings.Repeat(`<div>`+sentence, 450),
		"dates":      strings.Repeat("<time>12 or 2013 or 14</time>", 200_000),
		"teasers":    article + "<h1>Otters</h1>" + sentence + strings.Repeat("<h2><a href=/a>Voles</a></h2><i></i>", 50_000),
		"labels":     article + "<h1>Otters</h1>" + sentence + strings.Repeat("<div>Related posts</div><a href=/a>Impressum</a><br>3 comments<br>", 30_000),
		"leads":      article + "<h1>Otters</h1>" + strings.Repeat("<b>x</b><!---->", 100_000) + "<div>" + strings.Repeat(sentence, 50),
		"deep kinds": article + strings.Repeat(`<div class="related comment-list time"><b>x</b>`, 400) + "<h1>Otters</h1>" + strings.Repeat(sentence, 10_000),
		"segments":   numbered(`<template id="B:%[1]d"></template><div hidden id="S:%[1]d">x</div>`, 50_000),
		"mains":      strings.Repeat("<main>x</main>", 200_000),
		"noscripts":  strings.Repeat("<noscript>x</noscript>", 200_000),
		"stray tags": strings.Repeat("a</x>", 2_000_000),
		"attributes": "<p " + numbered("a%d ", 500_000) + ">x",
		"robots":     `<meta name=robots content="` + strings.Repeat("unavailable_after: 1,", 200_000) + `">`,
		"feeds":      numbered(`<link rel=alternate type=application/rss+xml href=/%d>`, 100_000),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := Read(b.Context(), Input{URL: "https://example.org/", Body: []byte(body)}); err != nil {
					b.Log(err)
				}
			}
		})
	}
}

func FuzzRead(f *testing.F) {
	story := strings.Repeat("<p>River otters hunt at dusk, and sleep in the bank by day, with their young.</p>", 5)
	f.Add(`<meta property=og:type content=article><h1>Otters</h1><div class=comments><b data-nosnippet>x</b></div>` + story)
	f.Add(`<base href=/a/><meta http-equiv=refresh content="0;url='b"><nav><a href=c>C</a></nav><main><time>3 May 2020</time></main>`)
	f.Add("<meta charset=koi8-r><meta name=robots content='a: unavailable_after: 1 Jan 2020'><table><td class=menu>\xc1<noscript><pre>x")
	f.Add(`<title>Otter</title><header><h1>Otter</h1></header><main><template id="B:0"></template><h3>3 Kommentare</h3><a href=/i>Impressum</a></main><div hidden id="S:0">` + story)
	for _, page := range untidyPages {
		f.Add(strings.ReplaceAll(page.markup, "¶", story[3:77]+story[3:77]))
	}
	f.Fuzz(func(t *testing.T, body string) {
		doc, err := Read(t.Context(), Input{URL: "https://example.org/a.html", Body: []byte("<html>" + body)})
		if err != nil {
			return
		}
		if !utf8.ValidString(doc.Title+doc.Text+strings.Join(doc.Headings, "")) || doc.Text != document.TidyLines(doc.Text) {
			t.Errorf("untidy text %q", doc.Text)
		}
		end := 0
		for _, span := range doc.Unquotable {
			if span.Start < end || span.End <= span.Start || span.End > len(doc.Text) {
				t.Errorf("spans %v in %q", doc.Unquotable, doc.Text)
			}
			end = span.End
		}
	})
}
