package record

import (
	"net/http"
	"slices"

	"freshet/crawl/extract"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/scope"
	"freshet/crawl/visit"
)

// adopt adds a feed or sitemap of the visited site to the frontier. If a link has already added its URL as a page, it corrects the
// kind. With reread, a feed or sitemap that is already known is fetched and parsed again.
func (v *Visit) adopt(tx crawldb.Tx, url string, kind visit.Kind, reread bool) error {
	child := v.child(url, kind, v.source)
	child.Backlog = true // whatever it lists at first was there before
	if admitted, err := tx.Admit(child); admitted || err != nil {
		return err
	}
	known, ok := tx.Entry(url)
	takenForPage := known.Kind == visit.Page && !known.Parsed
	if !ok || known.Start || known.Retired() || url == v.entry.URL || (!takenForPage && (!reread || known.Kind != kind)) {
		return nil
	}
	known.Kind = kind
	known.Reread(frontier.Polls)
	return tx.PutEntry(known)
}

// adoptFeed follows the main feed that a site's start page names, in place of the one that it named before.
func (v *Visit) adoptFeed(tx crawldb.Tx, feeds []extract.FeedLink) error {
	i := slices.IndexFunc(feeds, func(link extract.FeedLink) bool { return !scope.MinorFeed(v.entry.URL, link.URL, link.Title) })
	if i < 0 || !v.entry.Start {
		return nil
	}
	url := feeds[i].URL
	if url != v.source.Feed {
		if old, _ := tx.Entry(v.source.Feed); old.Source == v.source.URL && old.Kind == visit.Feed && !old.Start {
			if err := tx.DeleteEntry(old.URL); err != nil {
				return err
			}
		}
		if err := tx.UpdateSource(v.source.URL, func(s *crawldb.Source) { s.Feed = url }); err != nil {
			return err
		}
	}
	return v.adopt(tx, url, visit.Feed, false)
}

// adoptSitemaps follows the sitemaps that a site's robots.txt and start page name. On a source's first visit it rereads even those
// that another source already follows, since they may list pages in the new scope.
func (v *Visit) adoptSitemaps(tx crawldb.Tx, named []string) error {
	if !v.entry.Start {
		return nil
	}
	rules, _ := v.run.Robots(v.origin.url)
	return v.adoptAll(tx, slices.Concat(rules.Sitemaps, named), !v.entry.Parsed)
}

func (v *Visit) adoptAll(tx crawldb.Tx, sitemaps []string, reread bool) error {
	for _, url := range sitemaps {
		if err := v.adopt(tx, url, visit.Sitemap, reread); err != nil {
			return err
		}
	}
	return nil
}

// enterBySitemaps falls back on the sitemaps in robots.txt when a source is a host's front page, and that page is missing or
// forbidden. A deeper URL that fails may have been meant as a feed, so it gets no such fallback.
func (v *Visit) enterBySitemaps() error {
	if !v.entry.Start || v.entry.Parsed || v.entry.URL != v.origin.url+"/" {
		return nil
	}
	rules, known := v.run.Robots(v.origin.url)
	allowed, _ := rules.Allowed(v.entry.URL)
	status := v.result.Response.Status
	if !known || len(rules.Sitemaps) == 0 || (allowed && status != http.StatusNotFound && status != http.StatusForbidden) {
		return nil
	}
	if err := v.setSourceKind(visit.Page); err != nil {
		return err
	}
	v.entry.Kind = visit.Page
	return v.db.Update(func(tx crawldb.Tx) error { return v.adoptAll(tx, rules.Sitemaps, false) })
}

// markLinkedFeeds notes which of the feeds that we follow a page names.
func (v *Visit) markLinkedFeeds(tx crawldb.Tx, feeds []extract.FeedLink) error {
	for _, link := range feeds {
		if e, known := tx.Entry(link.URL); known && !e.Linked && scope.SameSite(v.entry.URL, link.URL) {
			e.Linked = true
			if err := tx.PutEntry(e); err != nil {
				return err
			}
		}
	}
	return nil
}
