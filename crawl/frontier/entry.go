package frontier

import (
	"cmp"
	"net/http"
	"net/netip"
	"time"

	"freshet/crawl/internal/feed"
	"freshet/crawl/internal/revisit"
	"freshet/crawl/visit"
	"freshet/internal/guard"
	"freshet/internal/i18n"
	"freshet/internal/page"
)

// Class orders the URLs of an origin, most urgent first.
type Class int

// The classes.
const (
	Urgent  Class = iota // trusted and aggregated feeds, and sources just added
	News                 // pages that are new, or announced as changed
	Polls                // other feeds, and sitemaps
	Backlog              // pages that were there when their source was added
	Revisits
)

// Entry is all that the crawler knows of a URL, apart from the page's content.
type Entry struct {
	URL    string     `json:"url"`
	Kind   visit.Kind `json:"kind,omitempty"`
	Source string     `json:"source"`
	// Start marks the URL that the operator added, and those that it redirects to.
	Start bool `json:"start,omitempty"`

	// Due is the next visit; zero means never.
	Due   time.Time `json:"due,omitzero"`
	Class Class     `json:"class,omitempty"`
	// Requeues counts the calls of MakeDue, so that one made during a visit is not overwritten by that visit's result.
	Requeues int `json:"calls,omitempty"`

	// How the URL was found.
	Route   page.Route `json:"route,omitempty"`
	Feed    string     `json:"feed,omitempty"`
	Backlog bool       `json:"backlog,omitempty"`
	Found   time.Time  `json:"found,omitzero"`
	// Linked marks a feed that a page of its site names, so that its address is no secret.
	Linked bool `json:"linked,omitempty"`
	// Trusted marks a page that a trusted feed has announced, whichever source it belongs to.
	Trusted bool `json:"trusted,omitempty"`
	// OwnerAsked marks a page whose proven owner has asked for its next visit.
	OwnerAsked bool `json:"proven,omitempty"`
	// PushHash is the hash of the feed entry that a hub last pushed for it.
	PushHash uint64 `json:"pushed,omitempty"`
	// Published is the date that a feed first gave, and Announced the last change that a feed or sitemap told of.
	Published time.Time `json:"published,omitzero"`
	Announced time.Time `json:"announced,omitzero"`
	// Depth counts the links that led here, Repetitive those from pages with no new word, and Hops the redirects since the last link.
	Depth      int `json:"depth,omitempty"`
	Repetitive int `json:"barren,omitempty"`
	Hops       int `json:"hops,omitempty"`

	// The last visit. Problem says why it brought no page, and Failures counts such visits in a row.
	Visited  time.Time    `json:"visited,omitzero"`
	Status   int          `json:"status,omitempty"`
	Problem  i18n.Message `json:"problem,omitzero"`
	Failures int          `json:"setbacks,omitempty"`
	// Lasting says that asking again will not mend the Problem, as with a private address or endless redirects.
	Lasting bool `json:"lasting,omitempty"`
	// Parsed says that its body has been parsed at least once, so URLs that appear in it from now on are not backlog.
	Parsed bool `json:"read,omitempty"`
	// NoIndex says that the page, as last served, asked not to be indexed.
	NoIndex bool `json:"noindex,omitempty"`
	// NameOnly says that its text was not read, which a Tika server may yet do.
	NameOnly bool `json:"name_only,omitempty"`
	// Rule is the line of robots.txt that applied.
	Rule      string `json:"rule,omitempty"`
	Forbidden bool   `json:"forbidden,omitempty"`
	// Canonical is the URL that this one redirects to, or is listed under.
	Canonical string `json:"canonical,omitempty"`
	// Aliases name this URL as their canonical one, and wait for its first visit.
	Aliases []string `json:"aliases,omitempty"`
	// Tombstoned marks a page that was visited because its feed has called it deleted.
	Tombstoned bool `json:"buried,omitempty"`
	// CookieRedirect marks a page that is served only after redirects that hand out a cookie.
	CookieRedirect bool `json:"detour,omitempty"`
	// ServedBy is the origin that last served a feed or a sitemap, after any temporary redirects.
	ServedBy string `json:"via,omitempty"`
	// ContentHash is set for a URL with a query, to find the same page under other queries.
	ContentHash uint64 `json:"content,omitempty"`

	LastBody Body            `json:"copy,omitzero"`
	History  revisit.History `json:"history,omitzero"`
	Poll     *Poll           `json:"poll,omitempty"`
}

// Body identifies the body that was last parsed and the extractor that parsed it, so that the work is not repeated.
type Body struct {
	visit.Fingerprint
	// Fetched is when the body was last sent in full.
	Fetched time.Time `json:"fetched,omitzero"`
	// Problem says why it is not indexed under this URL, or what a feed or sitemap lacks.
	Problem i18n.Message `json:"excluded,omitzero"`
}

// Poll is what is remembered of a feed.
type Poll struct {
	// Home is the folder of the feed's site, and Address the IP address of its server.
	Home    string     `json:"home,omitempty"`
	Address string     `json:"address,omitempty"`
	Hints   feed.Hints `json:"hints,omitzero"`
	// Lifetime is how long its last response said that it stays fresh.
	Lifetime time.Duration `json:"lifetime_ns,omitempty"`
	// Items maps the ids in its last document, which was Parsed at that time, to their URLs.
	Items  map[string]string `json:"items,omitempty"`
	Parsed time.Time         `json:"read,omitzero"`
	Rhythm revisit.Rhythm    `json:"rhythm,omitzero"`
	// Gap says that its last document shared no entry with the one before, so some may have been missed.
	Gap bool `json:"skipped,omitempty"`
	// BeforeGap are the Items from before a gap that could not be paged through yet.
	BeforeGap map[string]string `json:"unmet,omitempty"`
	// Aggregate is the aggregated feed that has carried its entries. Covered says that one is polled in its place.
	Aggregate string `json:"aggregate,omitempty"`
	Covered   bool   `json:"covered,omitempty"`
	// UncoveredUntil is set when an aggregated feed has missed one of its entries.
	UncoveredUntil time.Time `json:"alone,omitzero"`
}

// Public reports whether the feed came from a public address.
func (p *Poll) Public() bool {
	address, err := netip.ParseAddr(p.Address)
	return err == nil && !guard.Private(address)
}

// longAgo is before the start of any run.
var longAgo = time.Unix(0, 0).UTC()

// MakeDue schedules a visit as soon as possible, even in a run that has begun.
func (e *Entry) MakeDue(class Class) {
	e.Due, e.Class = longAgo, class
	e.Requeues++
}

// Reread is MakeDue for a body that must be parsed even if it is the same.
func (e *Entry) Reread(class Class) {
	e.LastBody = Body{}
	e.MakeDue(class)
}

// DueNow reports whether MakeDue has been called since the last visit.
func (e Entry) DueNow() bool { return e.Due.Equal(longAgo) }

// Retired reports whether the URL is no longer visited.
func (e Entry) Retired() bool { return e.Due.IsZero() }

// Scheduled reports whether the URL waits for a time, and so could be made due sooner.
func (e Entry) Scheduled() bool { return !e.Retired() && !e.DueNow() }

// Redirects reports whether the last visit met a redirect to Canonical.
func (e Entry) Redirects() bool {
	return e.Canonical != "" && e.Status/100 == 3 && e.Status != http.StatusNotModified
}

// LastPoll returns what is remembered of a feed, which is nothing before its first poll.
func (e Entry) LastPoll() Poll { return *cmp.Or(e.Poll, &Poll{}) }

// EarliestPoll is the first moment at which a feed's own hints allow another request. It is zero for any other URL.
func (e Entry) EarliestPoll() time.Time {
	if e.Poll == nil {
		return time.Time{}
	}
	return e.Poll.Hints.Next(e.Visited.Add(min(max(e.Poll.Hints.MinInterval, e.Poll.Lifetime), revisit.Week)))
}
