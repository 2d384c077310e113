package crawl

import (
	"net/http"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/scope"
	"freshet/internal/page"
	"freshet/internal/quality"
	"freshet/internal/store"
)

// Permission is how much of a feed's entry its page lets us pass on. A feed does not carry its pages' directives.
type Permission int

// The permissions.
const (
	// Unread means that the page is still to be fetched, so nothing may be passed on yet.
	Unread Permission = iota
	// Refused means that the page is removed, forbidden or expired.
	Refused
	// LinkOnly means that we do not get to see the page's directives, so none of its text may be passed on.
	LinkOnly
	// Granted holds within the directives in the page's Content.
	Granted
)

// Clearance is what the page of a feed's entry allows.
type Clearance struct {
	Permission Permission
	// URL is where the page is listed, and Content what it says if the permission is Granted.
	URL     string
	Content page.Content
}

// Clear says what the page at a URL allows, by what visits have shown of it.
func Clear(tx *store.Tx, url string) (Clearance, error) {
	for range fetch.MaxRedirects + 1 {
		if _, ordered, err := tx.OrderFor(url); ordered || err != nil {
			return Clearance{Permission: Refused, URL: url}, err
		}
		e, _, err := frontier.Get(tx, url)
		if err != nil {
			return Clearance{}, err
		}
		if e.Canonical == "" || e.Forbidden {
			return clearPage(tx, url, e)
		}
		url = e.Canonical
	}
	return Clearance{Permission: LinkOnly, URL: url}, nil
}

func clearPage(tx *store.Tx, url string, e frontier.Entry) (Clearance, error) {
	l, listed, err := tx.Listing(url)
	if err != nil {
		return Clearance{}, err
	}
	c := Clearance{URL: url}
	switch {
	case l.Removed != "" || e.Forbidden || e.Status == http.StatusGone || e.Problem == page.NoIndex.Explain():
		c.Permission = Refused
	case listed && onlyPushed(e):
	case l.Quarantined() && (l.Fault == quality.BotChallenge || l.Fault == quality.LoginWall):
		c.Permission = LinkOnly
	case listed:
		p, held, err := tx.Page(url)
		if !held {
			return c, err
		}
		if c.Permission, c.Content = Granted, p.Content; page.Expired(p.UnavailableAfter, time.Now()) {
			c.Permission = Refused
		}
	case e.URL == "" && scope.Unreadable(url): // a picture or a recording, with no page around it
		c.Permission = Granted
	case e.URL == "" || e.Status/100 == 2:
		c.Permission = LinkOnly
	}
	return c, nil
}

// onlyPushed reports whether a hub has told of a page that no visit has read.
func onlyPushed(e frontier.Entry) bool { return e.Pushed != 0 && !e.Read }

// Unconfirmed reports whether a page is indexed from a push alone, so that its own directives are not known yet.
func Unconfirmed(tx *store.Tx, url string) (bool, error) {
	e, _, err := frontier.Get(tx, url)
	return onlyPushed(e), err
}

// informFeeds is the part of recording a visit that concerns the feeds which we serve.
func (v *visit) informFeeds(tx *store.Tx, e frontier.Entry) error {
	if e.Kind != frontier.Page {
		return nil
	}
	if v.opts.Visited != nil && (e.Feed != "" || e.Pushed != 0) {
		tx.OnCommit(v.opts.Visited)
	}
	// No feed has shown a page that was never read under this address.
	if e.Canonical == "" || scope.FrontPageFor(e.URL, e.Canonical) || (!v.entry.Read && e.Hops == 0) {
		return nil
	}
	l, listed, err := tx.Listing(e.URL)
	temporary := e.Status/100 == 3 && !v.response.Permanent()
	if err != nil || (temporary && listed && l.Removed != page.Moved) {
		return err
	}
	return tx.NoteMove(e.URL, e.Canonical)
}
