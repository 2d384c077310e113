package crawl

import (
	"strings"

	"freshet/crawl/internal/crawldb"
	"freshet/internal/weburl"
)

// conceal leaves the facts that there would be if what is hidden had never been added.
func (f *urlFacts) conceal(tx crawldb.Tx, s Sight) {
	if s.Hidden == nil {
		return
	}
	known := *f
	if s.hides(tx, f.url) || s.hidesSource(f.source) {
		if *f = (urlFacts{url: f.url, source: s.sourceAround(f.url)}); !f.source.IsFolder() {
			f.outage, _ = tx.Outage(weburl.Origin(f.url))
		}
		if list := tx.ListThatSkips(f.url); f.source.URL == "" && !s.hidesSource(list) {
			f.source = list
		}
		if known.order.Prefix && strings.HasPrefix(f.url, known.order.URL) && !s.hides(tx, known.order.URL) {
			f.order = known.order // it is said of every address there
		}
	}
	if f.source.URL == "" && f.listing.URL == "" {
		*f = urlFacts{url: f.url, foreign: true}
	}
}
