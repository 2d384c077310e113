package web

import (
	"fmt"
	"html"
	"net/http"
	"time"

	"freshet/freshness/probe"
	"freshet/internal/page"
)

// The control pages have a sitemap and a feed, as any site may. Neither holds the control word, which must be found on the page.
const (
	controlSitemap = `<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><loc>%[1]s</loc><lastmod>%[2]s</lastmod></url>
</urlset>
`
	controlFeed = `<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<title>%[3]s</title><id>%[1]s/feed.xml</id><updated>%[2]s</updated><author><name>%[5]s</name></author>
<entry><title>%[4]s</title><id>%[1]s</id><link href="%[1]s"/><updated>%[2]s</updated></entry>
</feed>
`
)

func (s *server) controlSitemap(w http.ResponseWriter, r *http.Request) error {
	return s.serveControlDocument(w, r, "application/xml", controlSitemap, page.NightlyControl, s.Fresh().Nightly)
}

func (s *server) controlFeed(w http.ResponseWriter, r *http.Request) error {
	return s.serveControlDocument(w, r, "application/atom+xml", controlFeed, page.FastControl, s.Fresh().Fast)
}

func (s *server) serveControlDocument(w http.ResponseWriter, r *http.Request, contentType, format, route string, path probe.Path) error {
	if len(path.Words) == 0 {
		return errUnavailable
	}
	address := s.links.absolute(route)
	if fromOwnCrawler(r) {
		address = page.ControlOrigin + route
	}
	locale := s.speak(w, r)
	body := fmt.Appendf(nil, format, html.EscapeString(address), path.Words[0].Published.Format(time.RFC3339Nano),
		locale.HTML("feed.fast_path"), locale.HTML("feed.control_word"), html.EscapeString(locale.Brand()))
	return write(w, http.StatusOK, contentType+"; charset=utf-8", body)
}
