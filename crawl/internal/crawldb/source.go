package crawldb

import (
	"strings"
	"time"

	"freshet/crawl/internal/scope"
	"freshet/crawl/signin"
	"freshet/crawl/source"
	"freshet/crawl/visit"
	"freshet/internal/guard"
	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// Source is a source's settings, with what crawling it has shown.
type Source struct {
	source.Config
	Kind visit.Kind `json:"kind,omitempty"`
	// Location is where its URL leads by now.
	Location string `json:"location"`
	// Scopes are the folders of a site, the current one last.
	Scopes []string `json:"scopes"`
	// Feed is the main feed that a site's start page last named.
	Feed string `json:"feed,omitempty"`
	// Problem says what went wrong on the last visit to Location.
	Problem i18n.Message `json:"problem,omitzero"`
	// MovedTo is the address on another domain that Location redirects to. Agreed is the last such address that the operator has
	// accepted.
	MovedTo string   `json:"moved_to,omitempty"`
	Agreed  string   `json:"agreed,omitempty"`
	Closed  *Lockout `json:"closed,omitempty"`
	// WhyEmpty says why none of its pages can be found, although it is crawled.
	WhyEmpty i18n.Message `json:"barren,omitzero"`
	// OverBudget says that a page has been left out because the budget was used up.
	OverBudget bool `json:"full,omitempty"`
	// Synced is when a folder was last brought up to date. Faults tells of its files that could not be read.
	Synced time.Time    `json:"synced,omitzero"`
	Faults i18n.Message `json:"faults,omitzero"`

	filter scope.Filter
}

// Lockout says that a source's own URL denies us access, or redirects to another domain.
type Lockout struct {
	Since  time.Time   `json:"since"`
	Reason page.Reason `json:"reason"`
	// Partial says that other pages of its origin are still served, so each page is judged by its own answer.
	Partial bool `json:"partial,omitempty"`
}

// IsSite reports whether the source's URL has turned out to be a page.
func (s Source) IsSite() bool { return s.Kind == visit.Page }

// Scope returns the current folder of a site.
func (s Source) Scope() string { return s.Scopes[len(s.Scopes)-1] }

// Allows reports whether a URL passes the source's patterns.
func (s Source) Allows(url string) bool { return s.filter.Allows(url) }

// Private reports whether the operator has added the source in a way that allows it a private address.
func (s Source) Private() bool { return s.Own || guard.Local(weburl.Hostname(s.URL)) }

// Ticket names the source's credentials for a run that began at a time. It is nil if there are none.
func (s Source) Ticket(since time.Time) *signin.Ticket {
	if s.SignIn == "" {
		return nil
	}
	return &signin.Ticket{Source: s.URL, Start: s.Location, Since: since}
}

// Ownership is what the owners of an origin have proved and asked for.
type Ownership struct {
	// Proven is until when its pages take the fast path, and Operator until when it may be crawled as an own server.
	Proven   time.Time `json:"proven,omitzero"`
	Operator time.Time `json:"operator,omitzero"`
	// Delay is the least pause between requests. It outlives the proof.
	Delay time.Duration `json:"delay_ns,omitempty"`
}

var (
	sources    = store.NewTable[Source]("crawl.sources")
	ownerships = store.NewTable[Ownership]("crawl.ownerships") // by origin
)

// PutSource writes a source.
func (tx Tx) PutSource(s Source) error {
	if err := tx.FileSource(s.URL, s.Collection); err != nil {
		return err
	}
	if err := tx.SetAudience(s.URL, s.Audience()); err != nil {
		return err
	}
	tx.db.Sources.replace(s.URL, &s)
	return sources.Put(tx.Tx, s.URL, s)
}

// UpdateSource changes a source, unless it has been dropped.
func (tx Tx) UpdateSource(url string, change func(*Source)) error {
	s, ok := tx.db.Sources.Get(url)
	if !ok {
		return nil
	}
	change(&s)
	return tx.PutSource(s)
}

// DeleteSource deletes a source and the records that are kept under its URL, but not its entries or pages.
func (tx Tx) DeleteSource(url string) error {
	if err := tx.FileSource(url, ""); err != nil {
		return err
	}
	tx.db.Sources.replace(url, nil)
	for _, deleteKey := range []func(*store.Tx, string) error{sources.Delete, pageCounts.Delete, sitemapCounts.Delete, directories.Delete} {
		if err := deleteKey(tx.Tx, url); err != nil {
			return err
		}
	}
	if err := itemURLs.DeleteAll(tx.Tx, url+" "); err != nil {
		return err
	}
	return listProblems.DeleteAll(tx.Tx, url+" ")
}

// UpdateOwnership changes what is known of an origin's owners.
func (tx Tx) UpdateOwnership(origin string, change func(*Ownership)) error {
	o := tx.db.Sources.Ownership(origin)
	change(&o)
	tx.db.Sources.setOwnership(origin, o)
	return ownerships.Put(tx.Tx, origin, o)
}

// SourceOf returns the source that a URL belongs to, or would belong to once found. If there is none, it returns the zero Source.
func (tx Tx) SourceOf(url string) (s Source) {
	e, _ := tx.Entry(url)
	if s, ok := tx.db.Sources.Get(e.Source); ok {
		return s
	}
	if folder, ok := tx.db.Sources.FolderFor(url); ok {
		return folder
	}
	if site, ok := tx.db.Sources.SiteFor(url); ok {
		return site
	}
	// A source that has not been visited yet may turn out to be a site.
	for _, other := range tx.db.Sources.At(weburl.Origin(url)) {
		if other.Kind == visit.Unknown && strings.HasPrefix(url, weburl.Folder(other.Location)) && len(other.Location) > len(s.Location) {
			s = other
		}
	}
	return s
}

// ListThatSkips returns a feed or sitemap of the URL's origin that would not take the URL, even if it listed it.
func (tx Tx) ListThatSkips(url string) Source {
	for _, s := range tx.db.Sources.At(weburl.Origin(url)) {
		if !s.IsSite() && (!s.Allows(url) || scope.Unreadable(url)) {
			return s
		}
	}
	return Source{}
}
