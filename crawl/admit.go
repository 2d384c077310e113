package crawl

import (
	"cmp"

	"freshet/crawl/frontier"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// spending counts the pages that each source has been given, fetched or not.
var spending = store.NewLenientTable[int]("crawl.spending")

// sitemapCounts counts each source's sitemaps, which maxSitemaps bounds as the protocol bounds one index.
var sitemapCounts = store.NewLenientTable[int]("crawl.sitemaps")

const maxSitemaps = 50_000

func (c *Crawler) budget(s source) int { return cmp.Or(s.Budget, c.opts.Config.Crawl.PageBudget) }

// spend counts one more page for a source, unless its budget is used up.
func (c *Crawler) spend(tx *store.Tx, s source) (bool, error) {
	spent, _, err := spending.Get(tx, s.URL)
	switch {
	case err != nil:
		return false, err
	case spent < c.budget(s):
		return true, spending.Put(tx, s.URL, spent+1)
	case s.Full:
		return false, nil
	}
	return false, c.sources.amend(tx, s.URL, func(s *source) { s.Full = true })
}

func (c *Crawler) refund(tx *store.Tx, e frontier.Entry) error {
	spent, _, err := spending.Get(tx, e.Source)
	return cmp.Or(err, spending.Put(tx, e.Source, max(0, spent-1)))
}

// admit enters a URL that is not known yet and makes it due. It reports whether it did.
func (c *Crawler) admit(tx *store.Tx, e frontier.Entry) (bool, error) {
	s, followed := c.sources.get(e.Source)
	if !followed || frontier.Has(tx, e.URL) || page.BuiltIn(e.URL) != page.BuiltIn(s.URL) {
		return false, nil
	}
	// The target of a redirect or a canonical link takes the place of a page that is paid for.
	if e.Kind == frontier.Page && e.Hops == 0 {
		if ok, err := c.spend(tx, s); !ok {
			return false, err
		}
	}
	if e.Kind == frontier.Sitemap {
		count, _, err := sitemapCounts.Get(tx, s.URL)
		if err = cmp.Or(err, sitemapCounts.Put(tx, s.URL, count+1)); err != nil || count >= maxSitemaps {
			return false, err
		}
	}
	e.Found = cmp.Or(e.Found, c.wall())
	switch {
	case e.Start || (e.Kind == frontier.Feed && s.Trusted):
		e.MakeDue(frontier.Urgent)
	case e.Kind != frontier.Page:
		e.MakeDue(frontier.Polls)
	case e.Backlog:
		e.MakeDue(frontier.Backlog)
	default:
		e.MakeDue(frontier.News)
	}
	return true, c.put(tx, e)
}

// inScope returns the site that wants a URL which the visited document names.
// Another source's scope counts only on the document's own origin, so that no stranger can add to it.
func (v *visit) inScope(url string) (source, bool) {
	site, ok := v.sources.owner(url, "")
	return site, ok && (site.URL == v.source.URL || weburl.Origin(url) == weburl.Origin(v.entry.URL)) && site.filter.Allows(url)
}

// home returns the source for a page that the visited document announces or stands for:
// a site has only what lies in a scope, a feed or a sitemap also what lies elsewhere.
func (v *visit) home(url string) (source, bool) {
	if v.source.site() {
		return v.inScope(url)
	}
	return v.source, v.source.filter.Allows(url)
}

// child returns the entry for a URL that the visited document names.
func (v *visit) child(url string, kind frontier.Kind, s source) frontier.Entry {
	return frontier.Entry{URL: url, Kind: kind, Source: s.URL, Backlog: v.entry.Backlog && !v.entry.Read}
}

// adopt enters a feed or sitemap of the visited site, even if a link has had it taken for a page.
func (v *visit) adopt(tx *store.Tx, url string, kind frontier.Kind, reread bool) error {
	child := v.child(url, kind, v.source)
	child.Backlog = true // whatever it lists at first was there before
	if admitted, err := v.admit(tx, child); admitted || err != nil {
		return err
	}
	known, ok, err := frontier.Get(tx, url)
	mistaken := known.Kind == frontier.Page && !known.Read
	if !ok || known.Start || known.Due.IsZero() || url == v.entry.URL || (!mistaken && (!reread || known.Kind != kind)) {
		return err
	}
	known.Kind = kind
	known.Reread(frontier.Polls)
	return v.put(tx, known)
}
