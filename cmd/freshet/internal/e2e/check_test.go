package e2e

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCheckFilesWithoutADataFolder(t *testing.T) {
	t.Parallel()
	in, dir := newInstall(t), t.TempDir()
	in.dir = filepath.Join(dir, "data")
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write([]byte(`<urlset><url><loc>https://example.org/a</loc></url></urlset>`))
	_ = w.Close()
	files := []struct{ name, content, json, human string }{
		{"p.html", `<html lang=en><title>Otters</title><meta name=otherbot content=noindex><link rel=canonical href=/c><p>By <a href=river>the river</a>.`,
			`"kind":"page"|"title":"Otters"|"text":"By the river."|"lang":"en"|"published":null|"links":["https://example.org/docs/river"]`,
			"left out|noindex|https://example.org/c"},
		{"f", `<rss><channel><title>News</title><item><title>One</title><link>/1</link><pubDate>Mon, 03 Dec 2018 13:03:47 PST</pubDate></item><item/></channel></rss>`,
			`"kind":"feed"|"title":"News"|"entries":[{"url":"https://example.org/1","title":"One","published":"2018-12-03T21:03:47Z"|{"url":null`,
			"2 of 2 with no guid|1 of 2 with no readable date"},
		{"missing.html", "", `"error":"no such file`, ""},
		{"s.xml.gz", zipped.String(), `"kind":"sitemap"|"urls":["https://example.org/a"]`, "1 page and 0 sitemaps"},
		{"rules", "User-agent: OtherBot\nDisallow: /docs\nDisallow: /\x1b[2J", `"kind":"robots"|"allowed":false`, "forbidden|(Disallow: /docs)"},
	}
	args := []string{"check", "--url", "https://example.org/docs/page", "--agent", "OtherBot"}
	for _, f := range files {
		if args = append(args, filepath.Join(dir, f.name)); f.content != "" {
			writeFile(t, filepath.Join(dir, f.name), f.content)
		}
	}
	human := in.exits(1, args...).stdout
	lines := strings.Split(strings.TrimSpace(in.exits(1, append(args, "--json")...).stdout), "\n")
	if len(lines) != len(files) {
		t.Fatalf("%d lines for %d targets", len(lines), len(files))
	}
	for i, f := range files {
		mentions(t, lines[i], strings.Split(f.json, "|")...)
		mentions(t, human, strings.Split(f.human, "|")...)
	}
	if strings.Contains(human, "\x1b") {
		t.Errorf("a control code reached the terminal: %q", human)
	}
	if _, err := os.Stat(in.dir); err == nil {
		t.Error("checking files created a data folder")
	}
}

func TestCheckAURLLikeAnyOtherRequest(t *testing.T) {
	t.Parallel()
	in, web := newInstall(t), newSite(t)
	web.serve("/robots.txt", "text/plain", "User-agent: *\nDisallow: /private")
	private := web.page("/private", "Private", "Not for crawlers.")
	feed := web.serve("/feed", "text/xml", `<rss><channel><item><link>/1</link></item></channel></rss>`)
	moved := web.handle("/moved", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/private", http.StatusFound) })
	web.handle("/page", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Robots-Tag", "nosnippet")
		_, _ = w.Write([]byte("<title>Otters</title><p>" + prose("otters")))
	})
	in.do("add", "--own", web.url) // so that the test need not pause

	lines := strings.Split(in.exits(1, "check", "--json", web.url+"/page", feed, private, moved, web.url+"/none").stdout, "\n")
	for i, want := range []string{`"directives":["nosnippet"]`, "neither ETag nor Last-Modified", "Disallow: /private", "Disallow: /private", "404"} {
		mentions(t, lines[i], want)
	}
	var paths []string
	for _, r := range web.seen() {
		paths = append(paths, r.URL.Path)
	}
	if got := strings.Join(paths, " "); got != "/robots.txt /page /feed /moved /none" {
		t.Errorf("the site was asked for %s", got)
	}
	if export := in.do("export"); export != "" {
		t.Errorf("a check stored %s", export)
	}
}
