package crawl

import (
	"cmp"
	"fmt"
	"strings"

	"freshet/crawl/frontier"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// Dropped tells what Drop did.
type Dropped struct {
	URL   string `json:"url"`
	Pages int    `json:"pages"`
}

// Drop stops following a source and removes its pages, except those that lie in another site's scope.
func (c *Crawler) Drop(typed string) (Dropped, error) {
	s, err := c.meant(typed)
	if err != nil {
		return Dropped{}, err
	}
	// The source goes last, so that a drop cut short can be repeated. A visit under way finds its entry gone.
	err = frontier.Walk(c.write, "", func(tx *store.Tx, e frontier.Entry) error {
		if e.Source != s.URL {
			return nil
		}
		if heir, ok := c.heir(e); ok {
			return c.handOver(tx, e, heir)
		}
		return cmp.Or(frontier.Delete(tx, e), topics.Delete(tx, e.URL))
	})
	if err != nil {
		return Dropped{}, explainFullDisk(err)
	}
	pages, err := c.store.DropSource(s.URL)
	if err == nil {
		err = c.write(func(tx *store.Tx) error {
			return cmp.Or(c.sources.delete(tx, s.URL), spending.Delete(tx, s.URL), sitemapCounts.Delete(tx, s.URL),
				itemURLs.DeleteAll(tx, s.URL+" "), faults.DeleteAll(tx, s.URL+" "),
				c.uncover(tx), c.replant(tx), c.forgetTroubles(tx))
		})
	}
	return Dropped{s.URL, pages}, explainFullDisk(err)
}

// replant starts those sources afresh that had redirected to a dropped one.
func (c *Crawler) replant(tx *store.Tx) error {
	for _, s := range c.sources.all() {
		if !frontier.Has(tx, s.Location) {
			if err := c.plant(tx, s); err != nil {
				return err
			}
		}
	}
	return nil
}

// meant returns the source that a person means, who may have left out the scheme or the last slash.
func (c *Crawler) meant(typed string) (source, error) {
	url, err := weburl.Complete(typed)
	if err != nil {
		return source{}, err
	}
	if page.BuiltIn(url) {
		return source{}, errBuiltIn
	}
	spellings := []string{url, url + "/", strings.TrimSuffix(url, "/")}
	if plain, ok := strings.CutPrefix(url, "https://"); ok && !strings.Contains(typed, "://") {
		spellings = append(spellings, "http://"+plain, "http://"+plain+"/")
	}
	for _, spelling := range spellings {
		if s, ok := c.sources.find(spelling); ok {
			return s, nil
		}
	}
	return source{}, fmt.Errorf("%s is not a source; `freshet sources` lists them, and `freshet remove` takes out single pages", url)
}

// heir returns another source that would have found the entry's URL.
func (c *Crawler) heir(e frontier.Entry) (source, bool) {
	if site, ok := c.sources.owner(e.URL, e.Source); ok {
		return site, e.Kind != frontier.Page || site.filter.Allows(e.URL)
	}
	for _, other := range c.sources.at(weburl.Origin(cmp.Or(e.Feed, e.URL))) {
		if other.URL != e.Source && (other.Location == e.Feed || (e.Kind == frontier.Sitemap && other.site())) {
			return other, true
		}
	}
	return source{}, false
}

// handOver gives a URL and its page to another source.
func (c *Crawler) handOver(tx *store.Tx, e frontier.Entry, to source) error {
	if e.Kind == frontier.Page {
		if err := c.refund(tx, e); err != nil {
			return err
		}
		if _, err := c.spend(tx, to); err != nil {
			return err
		}
	}
	e.Source, e.Start, e.Copy = to.URL, false, frontier.Copy{}
	p, stored, err := tx.Page(e.URL)
	if stored {
		p.Source = to.URL
		var prepared store.Prepared
		if prepared, err = store.Prepare(p); err == nil {
			_, err = tx.Put(prepared, store.Nightly)
		}
	}
	return cmp.Or(err, c.put(tx, e))
}

// forget drops a URL and its page.
func (c *Crawler) forget(tx *store.Tx, e frontier.Entry) error {
	_, err := tx.Remove(e.URL, page.Dropped)
	return cmp.Or(err, frontier.Delete(tx, e), topics.Delete(tx, e.URL))
}
