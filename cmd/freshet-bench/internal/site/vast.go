package site

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"
)

// Vast is a site whose /sitemap.xml leads to more than that many URLs.
type Vast int

func (v Vast) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const perSitemap = 50_000
	switch path := r.URL.Path; {
	case path == "/robots.txt":
		http.NotFound(w, r)
	case path == "/sitemap.xml":
		fmt.Fprint(w, `<?xml version="1.0"?><sitemapindex xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">`)
		for i := range int(v)/perSitemap + 1 {
			fmt.Fprintf(w, "<sitemap><loc>http://%s/part-%d.txt</loc></sitemap>", r.Host, i)
		}
		fmt.Fprint(w, "</sitemapindex>")
	case strings.HasSuffix(path, ".txt"):
		buffered := bufio.NewWriter(w)
		defer buffered.Flush()
		for i := range perSitemap {
			fmt.Fprintf(buffered, "http://%s%s/readings-of-gauge-%d\n", r.Host, strings.TrimSuffix(path, ".txt"), i)
		}
	default:
		writePage(w, r)
	}
}
