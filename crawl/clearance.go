package crawl

import (
	"net/http"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/scope"
	"freshet/internal/page"
	"freshet/internal/quality"
)

// Permission is how much of a feed's entry we may relay, by the directives of the entry's page. The feed does not carry those.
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

// Clearance returns what the page at a URL allows, as of its last visit.
func (f *Feeds) Clearance(url string) (c Clearance, err error) {
	err = f.db.View(func(tx crawldb.Tx) error {
		c, err = clearanceOf(tx, url)
		return err
	})
	return c, err
}

func clearanceOf(tx crawldb.Tx, url string) (Clearance, error) {
	for range fetch.MaxRedirects + 1 {
		if _, ordered, err := tx.OrderFor(url); ordered || err != nil {
			return Clearance{Permission: Refused, URL: url}, err
		}
		e, _ := tx.Entry(url)
		if e.Canonical == "" || e.Forbidden {
			return clearanceOfPage(tx, url, e)
		}
		url = e.Canonical
	}
	return Clearance{Permission: LinkOnly, URL: url}, nil
}

func clearanceOfPage(tx crawldb.Tx, url string, e frontier.Entry) (Clearance, error) {
	l, listed, err := tx.Listing(url)
	if err != nil {
		return Clearance{}, err
	}
	c := Clearance{URL: url}
	switch {
	case l.Removed != "" || e.Forbidden || e.Status == http.StatusGone || e.NoIndex:
		c.Permission = Refused
	case listed && onlyPushed(e):
	case l.Quarantined() && (l.Fault == quality.BotChallenge || l.Fault == quality.LoginWall):
		c.Permission = LinkOnly
	case listed:
		p, stored, err := tx.Page(url)
		if !stored {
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

// Unconfirmed reports whether a page is indexed from a push alone, so that its own directives are not known yet.
func (f *Feeds) Unconfirmed(url string) (bool, error) {
	return crawldb.Read(f.db, func(tx crawldb.Tx) bool {
		e, _ := tx.Entry(url)
		return onlyPushed(e)
	})
}

func onlyPushed(e frontier.Entry) bool { return e.PushHash != 0 && !e.Parsed }
