package crawl

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"net/http"
	"strings"

	"github.com/cespare/xxhash/v2"

	"freshet/crawl/extract"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/feed"
	"freshet/crawl/internal/scope"
	"freshet/internal/page"
	"freshet/internal/quality"
	"freshet/internal/store"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// pushedItem is an entry of a push, weighed outside the transaction.
type pushedItem struct {
	feed.Entry
	source source
	hash   uint64
	// before is its page's entry as it stood, with no URL if there was none.
	before frontier.Entry
	// news says that the page is worth a visit. Until then standIn is indexed, if there is one.
	news    bool
	standIn *store.Prepared
}

// Pushed takes what a hub has delivered for the topic at url, and returns once that is on the disk.
// The caller has checked the signature. Even so a hub speaks only for the topic's own site, and only until we have looked:
// every page that it tells of is fetched, and whatever it cannot be believed on has the topic itself fetched.
func (c *Crawler) Pushed(ctx context.Context, url, contentType string, body []byte) error {
	fetcher, err := c.door()
	if err != nil {
		return err
	}
	v := &visit{lane: &lane{run: &run{Crawler: c, fetcher: fetcher}, origin: weburl.Origin(url)}, now: c.wall()}
	err = c.store.View(func(tx *store.Tx) (err error) {
		v.entry, _, err = frontier.Get(tx, url)
		return err
	})
	var followed bool
	if v.source, followed = c.sources.get(v.entry.Source); !followed {
		return err
	}
	doc, items, thin, err := v.readPush(ctx, contentType, body)
	if err != nil {
		return err
	}
	return explainFullDisk(c.write(func(tx *store.Tx) error {
		topic, known, err := frontier.Get(tx, url)
		if !known {
			return err
		}
		last := *cmp.Or(topic.Poll, &frontier.Poll{})
		for i := 0; i < len(items) && err == nil; i++ {
			err = v.takePushed(tx, items[i], last)
		}
		for i := 0; i < len(doc.Deleted) && err == nil; i++ {
			var buried frontier.Entry
			if buried.URL, err = v.buriedURL(tx, doc.Deleted[i].ID, last); err != nil {
				return err
			}
			if buried, known, err = frontier.Get(tx, buried.URL); known && buried.Feed == url {
				err = c.hurry(tx, buried, frontier.Urgent)
			} else {
				thin = true
			}
		}
		if thin && err == nil {
			err = c.hurry(tx, topic, frontier.Urgent)
		}
		return cmp.Or(err, v.relay(tx, doc, doc.Entries, last), heard(tx, url))
	}))
}

// readPush weighs the entries of the topic's own site. Thin says that the push does not tell the whole story.
func (v *visit) readPush(ctx context.Context, contentType string, body []byte) (doc feed.Feed, items []pushedItem, thin bool, err error) {
	if v.entry.Kind != frontier.Feed || v.source.Aggregate {
		return doc, nil, true, nil
	}
	// A body that cannot be read has no entries, which makes it a thin ping.
	doc, _ = v.parseFeed(ctx, body, v.entry.URL, http.Header{"Content-Type": {contentType}})
	thin = len(doc.Entries)+len(doc.Deleted) == 0
	for _, entry := range doc.Entries {
		if !scope.SameSite(v.entry.URL, entry.URL) {
			thin = true
		} else if s, wanted := v.home(entry.URL); wanted && entry.URL != v.entry.URL {
			item := pushedItem{Entry: entry, source: s}
			item.hash = xxhash.Sum64String(fmt.Sprintln(entry.Title, entry.Summary, entry.HTML, entry.Updated.Unix()))
			if worth, err := v.weigh(ctx, &item); err != nil {
				return doc, nil, false, err
			} else if worth {
				items = append(items, item)
			}
		}
	}
	return doc, items, thin, ctx.Err()
}

// weigh decides what an entry means for its page, and reports whether there is anything to record.
func (v *visit) weigh(ctx context.Context, item *pushedItem) (bool, error) {
	var listing store.Listing
	var held page.Page
	var ordered bool
	err := v.store.View(func(tx *store.Tx) error {
		var errs [4]error
		item.before, _, errs[0] = frontier.Get(tx, item.URL)
		listing, _, errs[1] = tx.Listing(item.URL)
		_, ordered, errs[2] = tx.OrderFor(item.URL)
		if item.before.Pushed != item.hash {
			held, _, errs[3] = tx.Page(item.URL)
		}
		return cmp.Or(errs[:]...)
	})
	e, modified := item.before, timeutil.Later(item.Published, item.Updated)
	overtaken := !modified.IsZero() && modified.Before(e.Announced) && !e.Announced.After(v.now)
	if err != nil || ordered || e.Pushed == item.hash || overtaken || (e.URL != "" && e.Kind != frontier.Page) {
		return false, err
	}

	content, usable := v.pushedContent(ctx, *item)
	// A hub often sends the whole feed, and most of that is what we have.
	repeats := held.URL != "" && strings.Contains(squeeze(held.Text), squeeze(content.Text))
	item.news = !repeats || e.Pushed != 0
	if !usable || repeats || !v.mayStandIn(*item, listing, held) {
		return true, nil
	}
	content.Published = cmp.Or(e.Published, held.Published)
	if !item.Dubious && !item.Published.After(v.now) {
		content.Published = cmp.Or(content.Published, item.Published)
	}
	prepared, err := store.Prepare(page.Page{
		URL: item.URL, Content: content, Source: item.source.URL, Feed: cmp.Or(e.Feed, v.entry.URL),
		Route: cmp.Or(e.Route, page.ByPush), Backlog: e.Backlog, Found: cmp.Or(e.Found, v.now), Seen: v.now,
		Public: v.entry.Poll != nil && v.entry.Poll.Public() && (listing.URL == "" || listing.Public),
	})
	if err == nil { // or else it is too large, and the visit will say so
		item.standIn = &prepared
	}
	return true, nil
}

// mayStandIn reports whether a page may be indexed from a push, by all that we know of it.
func (v *visit) mayStandIn(item pushedItem, listing store.Listing, held page.Page) bool {
	e := item.before
	rules, known := v.fetcher.Rules(weburl.Origin(item.URL))
	allowed, _ := rules.Allowed(item.URL)
	switch {
	case !v.source.Trusted || !known || !allowed || (e.URL != "" && e.Source != item.source.URL):
		return false
	case listing.Removed != "" || e.Copy.Excluded != "" || e.Canonical != "":
		return false
	case listing.URL == "":
		return e.Problem == "" || e.Status == http.StatusNotFound // a page is often announced just before it is there
	case held.NoSnippet || held.MaxSnippet > 0 || len(held.Unquotable) > 0 || !held.UnavailableAfter.IsZero():
		return false // a feed does not carry what the page asks of us
	}
	// What we have gives way only to a full text that is known to be newer.
	return item.HTML != "" && (e.Pushed != 0 || timeutil.Later(item.Published, item.Updated).After(listing.Seen))
}

// pushedContent reads an entry as a page, and reports whether that passes the page checks and lets itself be indexed.
func (v *visit) pushedContent(ctx context.Context, item pushedItem) (page.Content, bool) {
	document := "<!doctype html><title>" + html.EscapeString(item.Title) + "</title><body>" + cmp.Or(item.HTML, html.EscapeString(item.Summary))
	doc, err := v.parsePage(ctx, extract.Input{
		URL: item.URL, Header: http.Header{"Content-Type": {"text/html; charset=utf-8"}}, Body: []byte(document),
		Agent: v.opts.Config.Bot.Name, Options: extract.Options{Select: "body", Omit: item.source.Omit},
	})
	return doc.Content, err == nil && doc.Text != "" && !doc.NoIndex && quality.Check(doc.Content) == ""
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func (v *visit) takePushed(tx *store.Tx, item pushedItem, last frontier.Poll) error {
	admitted, err := v.takeItem(tx, item.Entry, v.entry.URL, item.source, v.source.Trusted, last)
	e, known, failed := frontier.Get(tx, item.URL)
	if err := cmp.Or(err, failed); err != nil || !known || e.Pushed == item.hash {
		return err
	}
	if e.Pushed = item.hash; admitted {
		e.Route = page.ByPush
	}
	switch {
	case isNewPage(e) && v.cramped():
		return v.hurry(tx, e, frontier.News)
	case item.standIn != nil && e.Visited.Equal(item.before.Visited): // no visit has told us better meanwhile
		e.Copy = frontier.Copy{} // the page must replace the stand-in, changed or not
		_, err = tx.Put(*item.standIn, store.Fast)
		return cmp.Or(err, v.hurry(tx, e, frontier.News))
	case item.news || e.DueNow():
		return v.hurry(tx, e, frontier.Urgent)
	}
	return frontier.Put(tx, e)
}
