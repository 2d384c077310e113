package crawl

import (
	"freshet/crawl/internal/crawldb"
	"freshet/internal/weburl"
)

// Redactor keeps the addresses that may hold a token, such as those of private feeds, from the public and from third parties.
type Redactor struct{ db *crawldb.DB }

// Redact cuts each address in a text to its origin, unless its site is known to publish it.
func (r *Redactor) Redact(text string) string { return weburl.Redact(text, r.published) }

// RedactNote is Redact for the operator's own words, which may cite sites that we have nothing to do with.
func (r *Redactor) RedactNote(text string) string {
	return weburl.Redact(text, func(url string) bool {
		known, err := r.db.KnowsOrigin(weburl.Origin(url))
		return err == nil && (!known || r.published(url))
	})
}

// PublicFeedURL returns a feed's address if its site publishes that, and otherwise its origin.
func (r *Redactor) PublicFeedURL(url string) string {
	if r.published(url) {
		return url
	}
	return weburl.Origin(url) + "/"
}

// PrivateFeed reports whether we follow a URL as a feed or a sitemap that its site does not publish, or cannot tell.
func (r *Redactor) PrivateFeed(url string) bool {
	private, err := crawldb.Read(r.db, func(tx crawldb.Tx) bool { return tx.HasEntry(url) && !tx.Published(url) })
	return private || err != nil
}

func (r *Redactor) published(url string) bool {
	published, _ := crawldb.Read(r.db, func(tx crawldb.Tx) bool { return tx.Published(url) }) // what cannot be read stays secret
	return published
}
