package crawl

import (
	"time"

	"freshet/crawl/internal/crawldb"
	"freshet/internal/weburl"
)

// MaxOwnersDelay is the longest pause that can be set for an origin. A longer one belongs in its robots.txt.
const MaxOwnersDelay = time.Minute

// Ownership is what the owners of an origin have proved and asked for.
type Ownership = crawldb.Ownership

// Origins tells what the crawler knows of a site, and takes what its owners have proved and asked for.
type Origins struct {
	db      *crawldb.DB
	fetcher *lazyFetcher
}

// Ownership returns what an origin's owners have proved and asked for.
func (o *Origins) Ownership(origin string) Ownership { return o.db.Sources.Ownership(origin) }

// SetProofs sets an origin's Proven and Operator, with effect from the next request.
func (o *Origins) SetProofs(origin string, proven, operator time.Time) error {
	if now := o.Ownership(origin); now.Proven.Equal(proven) && now.Operator.Equal(operator) {
		return nil
	}
	return o.update(origin, func(o *Ownership) { o.Proven, o.Operator = proven, operator })
}

// SetDelay sets an origin's Delay, with effect from the next request.
func (o *Origins) SetDelay(origin string, delay time.Duration) error {
	return o.update(origin, func(o *Ownership) { o.Delay = delay })
}

func (o *Origins) update(origin string, change func(*Ownership)) error {
	return explainFullDisk(o.db.Update(func(tx crawldb.Tx) error { return tx.UpdateOwnership(origin, change) }))
}

// Knows reports whether we follow or hold any URL of an origin. A visitor may have us look for a proof only at such an origin.
func (o *Origins) Knows(origin string) (bool, error) { return o.db.KnowsOrigin(origin) }

// Forbids returns the rule of robots.txt that keeps us from a URL, as we last read that file, or "" if none is known to.
func (o *Origins) Forbids(url string) string {
	rules, known, _ := o.fetcher.rules(weburl.Origin(url))
	site, _ := o.db.Sources.SiteFor(url)
	if allowed, rule := rules.Allowed(url); known && !allowed && !site.IgnoresRobotsAt(url) {
		return rule
	}
	return ""
}

// MayBePrivate reports whether the operator has added the origin of a URL in normal form in a way that allows it a private address.
func (o *Origins) MayBePrivate(url string) bool {
	return o.db.Sources.Access(weburl.Origin(url)).Private
}

// MayBePrivateFrom is MayBePrivate for a URL that a source leads to. The source must be allowed a private address too.
func (o *Origins) MayBePrivateFrom(source, url string) bool {
	s, followed := o.db.Sources.Get(source)
	return followed && o.db.Sources.AccessFrom(s)[weburl.Origin(url)].Private
}
