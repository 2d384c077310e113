package crawl

import (
	"slices"
	"strings"

	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/scope"
	"freshet/crawl/visit"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// maxSampled is how many of an origin's pages are looked at to learn which feeds bring them.
const maxSampled = 200

// sourceFinder finds the source for a page that its owner announces. It is good for one transaction.
type sourceFinder struct {
	sources *crawldb.Catalog
	tx      crawldb.Tx
	folders map[string][]listedFolder // by origin
}

// listedFolder is the part of a site whose pages a feed or a sitemap lists.
type listedFolder struct {
	url    string
	source crawldb.Source
}

func newSourceFinder(db *crawldb.DB, tx crawldb.Tx) sourceFinder {
	return sourceFinder{db.Sources, tx, map[string][]listedFolder{}}
}

// find returns the site whose scope holds a URL, or else a feed or sitemap that could list it just as well.
func (f sourceFinder) find(url string) (crawldb.Source, bool) {
	if scope.Unreadable(url) || scope.Looping(url) {
		return crawldb.Source{}, false
	}
	if site, ok := f.sources.SiteFor(url); ok {
		return site, site.Allows(url)
	}
	origin := weburl.Origin(url)
	if _, done := f.folders[origin]; !done {
		f.folders[origin] = f.foldersAt(origin)
	}
	for _, folder := range f.folders[origin] {
		if strings.HasPrefix(url, folder.url) && folder.source.Allows(url) {
			return folder.source, true
		}
	}
	return crawldb.Source{}, false
}

func (f sourceFinder) foldersAt(origin string) (folders []listedFolder) {
	candidates, sampled := f.sources.At(origin), 0
	// A feed may be served from another host than its pages. A damaged listing only ends the sample.
	_ = f.tx.Listings(origin+"/", func(l store.Listing) bool {
		s, followed := f.sources.Get(l.Source)
		if followed && !slices.ContainsFunc(candidates, func(c crawldb.Source) bool { return c.URL == s.URL }) {
			candidates = append(candidates, s)
		}
		sampled++
		return sampled < maxSampled
	})
	for _, s := range candidates {
		if s.Kind == visit.Sitemap {
			folders = append(folders, listedFolder{weburl.Folder(s.Location), s})
		}
		e, _ := f.tx.Entry(s.Location)
		if s.Kind != visit.Feed || e.Poll == nil {
			continue
		}
		if e.Poll.Home != "" {
			folders = append(folders, listedFolder{e.Poll.Home, s})
		}
		// A feed's link to its site is often missing or stale, so one on the site's own host also gets the folders of its entries.
		if weburl.Origin(s.Location) == origin {
			for _, url := range e.Poll.Items {
				folders = append(folders, listedFolder{weburl.Folder(url), s})
			}
		}
	}
	return folders
}
