package record

import (
	"cmp"
	"time"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/feed"
	"freshet/crawl/internal/revisit"
	"freshet/crawl/internal/scope"
	"freshet/crawl/visit"
	"freshet/internal/page"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// referrer is a document that names other URLs: one that was visited, or a feed that was pushed.
type referrer struct {
	db *crawldb.DB
	// entry and source are as they stood before the document came.
	entry  frontier.Entry
	source crawldb.Source
	now    time.Time
}

// siteFor returns the site that wants a URL which the document names.
// Another source's scope counts only on the document's own origin, so that no stranger can add to it.
// What is read signed in tells nothing to a source that more people may see, since a link may be a secret itself.
func (r *referrer) siteFor(url string) (crawldb.Source, bool) {
	site, ok := r.db.Sources.SiteFor(url)
	if r.source.HadCredentials && !site.Audience().Within(r.source.Audience()) {
		return site, false
	}
	return site, ok && (site.URL == r.source.URL || weburl.Origin(url) == weburl.Origin(r.entry.URL)) && site.Allows(url)
}

// sourceFor returns the source for a page that the document announces or redirects to.
// A site takes only what lies in a scope; a feed or a sitemap also takes what lies elsewhere.
func (r *referrer) sourceFor(url string) (crawldb.Source, bool) {
	if r.source.IsSite() {
		return r.siteFor(url)
	}
	return r.source, r.source.Allows(url)
}

// child returns the entry for a URL that the document names.
func (r *referrer) child(url string, kind visit.Kind, s crawldb.Source) frontier.Entry {
	return frontier.Entry{URL: url, Kind: kind, Source: s.URL, Backlog: r.entry.Backlog && !r.entry.Parsed}
}

// successor returns the entry for a URL that takes the place of e.
func successor(e frontier.Entry, url string, s crawldb.Source) frontier.Entry {
	return frontier.Entry{
		URL: url, Kind: e.Kind, Source: s.URL, Route: e.Route, Feed: e.Feed, Trusted: e.Trusted, Found: e.Found,
		Backlog: e.Backlog || e.Parsed, Published: e.Published, Depth: e.Depth, Repetitive: e.Repetitive, Hops: e.Hops + 1,
	}
}

// plausible returns t, or the zero time if t is further in the future than any time zone explains.
func (r *referrer) plausible(t time.Time) time.Time {
	if t.After(r.now.Add(revisit.Day)) {
		return time.Time{}
	}
	return t
}

// supersedes reports whether a modification time is later than the one announced before. An announced time in the future does not
// block a different one.
func (r *referrer) supersedes(modified, announced time.Time) bool {
	return modified.After(announced) || (announced.After(r.now) && !modified.IsZero() && !modified.Equal(announced))
}

// announce records a modification time from a feed or sitemap, and makes the URL due if we may not have seen that change. Only a
// URL's first such time is compared with our last visit. Any later one counts as a change, because the site's clock is not ours and
// many give only the day.
func announce(e *frontier.Entry, modified time.Time) bool {
	changed := (!e.Announced.IsZero() || modified.After(e.Visited)) && !e.Retired() && !e.Forbidden
	e.Announced = modified
	if changed && (!e.DueNow() || e.Parsed) {
		class := frontier.News
		if e.Kind != visit.Page {
			class = frontier.Polls
		}
		e.MakeDue(class)
	}
	return changed
}

// staleAfter is how long before the last poll an entry must be dated to count as an old one that has reappeared.
const staleAfter = 2 * revisit.Day

// isOld reports whether a feed's entry is backlog: it is in the feed's first document, or is an old entry that has reappeared.
func isOld(item feed.Entry, last frontier.Poll) bool {
	published := cmp.Or(item.Published, item.Updated)
	return last.Parsed.IsZero() || (!published.IsZero() && published.Before(last.Parsed.Add(-staleAfter)))
}

// addItem enters the page of a feed's entry, or notes what the entry says of a known one. It reports whether the page is new.
func (r *referrer) addItem(tx crawldb.Tx, item feed.Entry, feedURL string, s crawldb.Source, trusted bool, last frontier.Poll) (bool, error) {
	if item.URL == r.entry.URL || scope.Unreadable(item.URL) {
		return false, nil
	}
	published := cmp.Or(item.Published, item.Updated)
	if item.VagueDate || published.After(r.now.Add(time.Minute)) {
		published = time.Time{}
	}
	if id := item.Key(); id != item.URL && last.Items[id] != item.URL {
		if err := tx.PutItemURL(r.source.URL, id, item.URL); err != nil {
			return false, err
		}
	}
	modified := timeutil.Later(r.plausible(item.Published), r.plausible(item.Updated))
	admitted, err := tx.Admit(frontier.Entry{
		URL: item.URL, Kind: visit.Page, Source: s.URL, Route: page.ByFeed, Feed: feedURL, Trusted: trusted,
		Backlog: isOld(item, last), Published: published, Announced: modified, Depth: 1,
	})
	if admitted || err != nil {
		return admitted, err
	}

	known, _ := tx.Entry(item.URL)
	changed := r.supersedes(modified, known.Announced)
	if known.Kind != visit.Page || (!changed && known.Feed != "" && (known.Trusted || !trusted)) {
		return false, nil
	}
	// A stranger's feed may name any page, but is believed only about those of its own source or site.
	// A closed feed must not leave its address on another source's page.
	if known.Source != s.URL && (r.source.HadCredentials || !scope.SameSite(feedURL, item.URL)) {
		return false, nil
	}
	if changed {
		announce(&known, modified)
	}
	known.Feed, known.Trusted, known.Published = cmp.Or(known.Feed, feedURL), known.Trusted || trusted, cmp.Or(known.Published, published)
	return false, tx.PutEntry(known)
}

// tombstoneURL returns the page of the feed entry that a tombstone names.
func (r *referrer) tombstoneURL(tx crawldb.Tx, id string, last frontier.Poll) string {
	asURL, _ := weburl.Normalize(id)
	return cmp.Or(last.Items[id], tx.ItemURL(r.source.URL, id), asURL)
}

// relayDocument returns a feed's entries in the form in which they are relayed.
func (r *referrer) relayDocument(doc feed.Feed, items []feed.Entry, last frontier.Poll) crawldb.FeedDocument {
	document := crawldb.FeedDocument{Source: r.source.URL, URL: r.entry.URL, Home: cmp.Or(doc.Link, r.source.URL), Title: doc.Title, Format: doc.Format}
	for _, item := range items {
		_, seen := last.Items[item.Key()]
		item.ID, item.Source = item.Key(), cmp.Or(item.Source, r.entry.URL)
		document.Entries = append(document.Entries, crawldb.FeedEntry{Entry: item, New: !seen && !isOld(item, last)})
	}
	return document
}
