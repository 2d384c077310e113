package crawl

import (
	"strings"

	"freshet/crawl/internal/crawldb"
)

// conceal leaves the facts that there would be if what is hidden had never been added.
func (f *urlFacts) conceal(tx crawldb.Tx, s Sight) {
	if s.Hidden == nil {
		return
	}
	known := *f
	if s.hides(tx, f.url) || s.hidesSource(f.source) {
		*f = urlFacts{url: f.url, outage: f.outage, source: s.siteAround(f.url)}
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
