package visit

import (
	"net/netip"
	"time"

	"freshet/crawl/extract/directives"
	"freshet/crawl/fetch"
	"freshet/crawl/internal/feed"
	"freshet/crawl/internal/pace"
	"freshet/crawl/internal/sitemap"
	"freshet/crawl/render"
	"freshet/internal/i18n"
)

// Outcome is what came of a visit.
type Outcome string

// The outcomes of a response.
const (
	Parsed       Outcome = "parsed"        // one of Document, Feed and Sitemap is set
	Unchanged    Outcome = "unchanged"     // a 304, or the body that Job.Last describes
	Redirected   Outcome = "redirected"    // Location is set
	Gone         Outcome = "gone"          // 410
	NotFound     Outcome = "not_found"     // 404
	Denied       Outcome = "denied"        // 401, 402, 403 or 451
	Challenged   Outcome = "challenged"    // a bot challenge in place of the page; Document is the challenge
	Throttled    Outcome = "throttled"     // 429, or 503 with Retry-After
	Unreadable   Outcome = "unreadable"    // the body is no document that we read, or is past a limit
	Malformed    Outcome = "malformed"     // a feed or sitemap has become something else
	ReaderFailed Outcome = "reader_failed" // a fault of ours, which says nothing about the document
	NoBrowser    Outcome = "no_browser"    // the page is to be rendered, and no browser starts
	Failed       Outcome = "failed"        // any other status, or no complete answer
)

// The outcomes for which the URL, or one that it redirects to, was not asked for.
const (
	Forbidden      Outcome = "forbidden"       // by robots.txt; Response.Rule is set
	PrivateAddress Outcome = "private_address" // the address guard refused it
	NoContact      Outcome = "no_contact"      // it is public, and bot.contact is not set
	Unreachable    Outcome = "unreachable"     // Result.Unreachable is set
	NotSignedIn    Outcome = "not_signed_in"   // its source cannot sign in
	Paused         Outcome = "paused"          // Result.Pause is set
)

// Result is what a visit has found.
type Result struct {
	Outcome Outcome
	// At is when the response ended.
	At time.Time
	// Problem says in plain words why there is no document, or what a feed or sitemap lacks.
	Problem  i18n.Message
	Response Response

	// Location is where a redirect leads. Permanent says that it replaces the job's URL.
	Location  string
	Permanent bool
	// CookieRedirect says that a page was served only after redirects that led back to it.
	CookieRedirect bool

	// Kind is what the body turned out to be, if it was looked at.
	Kind     Kind
	Document *Document
	Feed     *FeedResult
	Sitemap  *sitemap.Sitemap
	// Missing is what a rendered page asked for and did not get.
	Missing []render.Missing
	// WebSub is set for a feed and for a source's start page.
	WebSub *WebSub

	// Pause is one that is too long to wait for. It may also follow a response.
	Pause       *pace.PausedError
	Unreachable *fetch.UnreachableError
	// HostFailing says that the host has now failed many times in a row.
	HostFailing bool
}

// Response is what is kept of the last answer. Its URL is empty if no request was made.
type Response struct {
	URL         string
	Address     netip.Addr
	Status      int
	ContentType string
	// Rule is the line of robots.txt that applied, if one did.
	Rule string
	// Lifetime is how long it says that it stays fresh.
	Lifetime time.Duration
	// Robots are the rules of its X-Robots-Tag.
	Robots      directives.Robots
	Fingerprint Fingerprint
}

// FeedResult is a feed, with its older entries if those had to be paged back to.
type FeedResult struct {
	feed.Feed
	Older []feed.Entry
	// Gap says that no entry was among the job's KnownItems. PagingFailed says that another try may reach them.
	Gap, PagingFailed bool
}

// WebSub is what a document says of its hubs.
type WebSub struct {
	Self string
	Hubs []string
}
