package sitemap

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"freshet/internal/weburl"
)

const site = "https://example.org"

func gzipped(text string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func summary(s Sitemap) string {
	var parts []string
	for i, item := range append(s.Pages, s.Children...) {
		part := strings.TrimPrefix(item.URL, site)
		if i >= len(s.Pages) {
			part = "child:" + part
		}
		if !item.Modified.IsZero() {
			part += item.Modified.Format("@2006-01-02T15")
		}
		parts = append(parts, part)
	}
	return strings.TrimSpace(strings.Join(append(parts, s.Damage), " "))
}

var samples = map[string]string{
	`<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:i="http://www.google.com/schemas/sitemap-image/1.1">
	<url><i:loc>https://example.org/a.png</i:loc><loc> https://example.org/a?b&c </loc><lastmod>2004-12-23T18:00+01:00</lastmod></url>
	<url><lastmod>soon</lastmod><loc><![CDATA[/é]]></loc></url><url><loc>None</loc></url><url><loc>/é#x</loc></url></urlset>`: "/a?b&c@2004-12-23T17 /%C3%A9",
	`<s:sitemapindex xmlns:s="x"><s:sitemap><s:loc>/1.xml</s:loc><s:lastmod>2026</s:lastmod></s:sitemap></s:sitemapindex>`: "child:/1.xml@2026-01-01T00",
	"\ufeffhttps://example.org/a\r\n\r\n# b\r\nhttps://example.org/c d\r\n":                                                "/a /c%20d",
	`<rss><channel><item><link>/a</link></item></channel></rss>`:                                                           "/a",
	`<urlset><url><loc>/a</loc></url><url><loc>/cut`:                                                                       "/a the document is cut short",
	`<urlset/>`: "",
}

func TestParse(t *testing.T) {
	for body, want := range samples {
		for _, body := range []string{body, gzipped(body)} {
			if s, err := Parse([]byte(body), site+"/sitemap.xml"); err != nil || summary(s) != want {
				t.Errorf("%.40q: got %q, %v; want %q", body, summary(s), err, want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for body, want := range map[string]string{
		"<html><body>\nhttps://example.org/\n</body></html>":    "not a sitemap",
		gzipped("<urlset></urlset>")[:15]:                       "damaged gzip",
		strings.Repeat(gzipped(strings.Repeat(" ", 1<<20)), 51): "larger than 50 MiB",
	} {
		if _, err := Parse([]byte(body), site); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: %v, want %q", body, err, want)
		}
	}
}

func TestItemsAreBounded(t *testing.T) {
	var body []byte
	for i := range MaxItems + 1 {
		body = fmt.Appendf(body, "%s/%d\n", site, i)
	}
	if s, err := Parse(body, site); len(s.Pages) != MaxItems || s.Damage == "" {
		t.Errorf("%d pages, damage %q, %v", len(s.Pages), s.Damage, err)
	}
}

func FuzzParse(f *testing.F) {
	for body := range samples {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		Sniff(body)
		s, _ := Parse(body, site)
		for _, item := range append(s.Pages, s.Children...) {
			if normal, _ := weburl.Normalize(item.URL); normal != item.URL {
				t.Errorf("%q is not in normal form", item.URL)
			}
		}
	})
}
