package frontier

import (
	"net/netip"
	"time"

	"freshet/crawl/internal/feed"
	"freshet/crawl/internal/revisit"
	"freshet/internal/guard"
	"freshet/internal/page"
)

// Kind is what a URL serves. That of a source is unknown until its first visit.
type Kind string

// The kinds of URL.
const (
	Unknown Kind = ""
	Page    Kind = "page"
	Feed    Kind = "feed"
	Sitemap Kind = "sitemap"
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
	URL    string `json:"url"`
	Kind   Kind   `json:"kind,omitempty"`
	Source string `json:"source"`
	// Start marks the URL that the operator added, and those that it redirects to.
	Start bool `json:"start,omitempty"`

	// Due is the next visit; zero means never. Calls counts MakeDue, so that a visit under way does not swallow one.
	Due   time.Time `json:"due,omitzero"`
	Class Class     `json:"class,omitempty"`
	Calls int       `json:"calls,omitempty"`

	// How the URL was found.
	Route   page.Route `json:"route,omitempty"`
	Feed    string     `json:"feed,omitempty"`
	Backlog bool       `json:"backlog,omitempty"`
	Found   time.Time  `json:"found,omitzero"`
	// Linked marks a feed that a page of its site names, so that its address is no secret.
	Linked bool `json:"linked,omitempty"`
	// Trusted marks a page that a trusted feed has announced, whichever source it belongs to.
	Trusted bool `json:"trusted,omitempty"`
	// Proven marks a page whose owner has asked for its next visit, and Pushed is the hash of what a hub last said of it.
	Proven bool   `json:"proven,omitempty"`
	Pushed uint64 `json:"pushed,omitempty"`
	// Published is the date that a feed first gave, and Announced the last change that a feed or sitemap told of.
	Published time.Time `json:"published,omitzero"`
	Announced time.Time `json:"announced,omitzero"`
	// Depth counts the links that led here, Barren those from pages with no new word, and Hops the redirects since the last.
	Depth  int `json:"depth,omitempty"`
	Barren int `json:"barren,omitempty"`
	Hops   int `json:"hops,omitempty"`

	// The last visit. Problem says why it brought no page; Setbacks counts such visits in a row.
	Visited  time.Time `json:"visited,omitzero"`
	Status   int       `json:"status,omitempty"`
	Problem  string    `json:"problem,omitempty"`
	Setbacks int       `json:"setbacks,omitempty"`
	// Read says that its body has been understood at least once, so what is new in it from now on is news.
	Read bool `json:"read,omitempty"`
	// Rule is the line of robots.txt that applied.
	Rule      string `json:"rule,omitempty"`
	Forbidden bool   `json:"forbidden,omitempty"`
	// Canonical is the URL that this one redirects to, or is listed under.
	Canonical string `json:"canonical,omitempty"`
	// Aliases name this URL as their canonical one, and wait to hear whether it serves a page.
	Aliases []string `json:"aliases,omitempty"`

	// Buried marks a page that was visited because its feed has called it deleted.
	Buried bool `json:"buried,omitempty"`
	// Detour marks a page that is served only after redirects that hand out a cookie.
	Detour bool `json:"detour,omitempty"`
	// Via is the origin that last served a feed or a sitemap, after any temporary redirects.
	Via string `json:"via,omitempty"`
	// Content is the hash of the page last read at a URL with a query, by which its twins are found.
	Content uint64 `json:"content,omitempty"`

	Copy    Copy            `json:"copy,omitzero"`
	History revisit.History `json:"history,omitzero"`
	Poll    *Poll           `json:"poll,omitempty"`
}

// Copy identifies the body that was last read, so that the same one is not read again.
type Copy struct {
	// The validators are bytes because they must be echoed exactly, valid UTF-8 or not.
	ETag         []byte `json:"etag,omitempty"`
	LastModified string `json:"last_modified,omitempty"`
	Hash         uint64 `json:"hash,omitempty"`
	// Fetched is when the body was last sent in full.
	Fetched time.Time `json:"fetched,omitzero"`
	// Excluded says why that body is not indexed under this URL, or what a feed or sitemap lacks.
	Excluded string `json:"excluded,omitempty"`
}

// Poll is what is remembered of a feed.
type Poll struct {
	// Home is the folder of the site that the feed speaks for, and Address that of its server.
	Home    string     `json:"home,omitempty"`
	Address string     `json:"address,omitempty"`
	Hints   feed.Hints `json:"hints,omitzero"`
	// Lifetime is how long its last response said that it stays fresh.
	Lifetime time.Duration `json:"lifetime_ns,omitempty"`
	// Items maps the ids in its last document to their URLs.
	Items  map[string]string `json:"items,omitempty"`
	Read   time.Time         `json:"read,omitzero"`
	Rhythm revisit.Rhythm    `json:"rhythm,omitzero"`
	// Skipped says that its last document shared no entry with the one before.
	Skipped bool `json:"skipped,omitempty"`

	// Unmet are the ids of the last document before a gap that could not be paged through yet.
	Unmet map[string]string `json:"unmet,omitempty"`
	// Aggregate is the aggregated feed that has carried its entries. Covered says that one is polled in its place.
	// None is relied on before Alone, because one missed an entry.
	Aggregate string    `json:"aggregate,omitempty"`
	Covered   bool      `json:"covered,omitempty"`
	Alone     time.Time `json:"alone,omitzero"`
}

// Public reports whether the feed came from a public address.
func (p *Poll) Public() bool {
	address, err := netip.ParseAddr(p.Address)
	return err == nil && !guard.Private(address)
}

// MakeDue schedules a visit as soon as may be, even in a run that has begun, but after URLs nearer their source.
// That order keeps a trap from starving a site's real pages.
func (e *Entry) MakeDue(class Class) {
	e.Due, e.Class = time.Unix(int64(e.Depth), 0).UTC(), class
	e.Calls++
}

// Reread is MakeDue for a body that must be parsed even if it is the same.
func (e *Entry) Reread(class Class) {
	e.Copy = Copy{}
	e.MakeDue(class)
}

// DueNow reports whether MakeDue has been called since the last visit.
func (e *Entry) DueNow() bool { return e.Due.Equal(time.Unix(int64(e.Depth), 0)) }
