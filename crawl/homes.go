package crawl

import (
	"slices"
	"strings"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/scope"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// maxSampled is how many of an origin's pages are asked which feed brought them.
const maxSampled = 200

// homes finds the source for a page that its owner announces. It is good for one transaction.
type homes struct {
	sources *catalog
	tx      *store.Tx
	folders map[string][]homeFolder // by origin
}

// homeFolder is the part of a site that a feed or a sitemap speaks for.
type homeFolder struct {
	url    string
	source source
}

func (c *Crawler) newHomes(tx *store.Tx) homes {
	return homes{c.sources, tx, map[string][]homeFolder{}}
}

// of returns the site whose scope holds a URL, or else a feed or sitemap that could list it just as well.
func (h homes) of(url string) (source, bool) {
	if scope.Unreadable(url) || scope.Looping(url) {
		return source{}, false
	}
	if site, ok := h.sources.owner(url, ""); ok {
		return site, site.filter.Allows(url)
	}
	origin := weburl.Origin(url)
	if _, done := h.folders[origin]; !done {
		h.folders[origin] = h.foldersAt(origin)
	}
	for _, folder := range h.folders[origin] {
		if strings.HasPrefix(url, folder.url) && folder.source.filter.Allows(url) {
			return folder.source, true
		}
	}
	return source{}, false
}

// foldersAt passes over a record that cannot be read: its feed is then home to nothing.
func (h homes) foldersAt(origin string) (folders []homeFolder) {
	candidates, sampled := h.sources.at(origin), 0
	// A feed may be served from another host than its pages.
	_ = h.tx.Listings(origin+"/", func(l store.Listing) bool {
		if s, followed := h.sources.get(l.Source); followed && !slices.ContainsFunc(candidates, func(c source) bool { return c.URL == s.URL }) {
			candidates = append(candidates, s)
		}
		sampled++
		return sampled < maxSampled
	})
	for _, s := range candidates {
		e, _, _ := frontier.Get(h.tx, s.Location)
		switch {
		case s.Kind == frontier.Sitemap:
			folders = append(folders, homeFolder{weburl.Folder(s.Location), s})
		case s.Kind == frontier.Feed && e.Poll != nil && e.Poll.Home != "":
			folders = append(folders, homeFolder{e.Poll.Home, s})
		}
		// A feed's link to its site is often missing or stale, but a feed on the site's own host speaks for the folders of its entries.
		if s.Kind == frontier.Feed && e.Poll != nil && weburl.Origin(s.Location) == origin {
			for _, entry := range e.Poll.Items {
				folders = append(folders, homeFolder{weburl.Folder(entry), s})
			}
		}
	}
	return folders
}
