package record

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"freshet/crawl/extract"
	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/feed"
	"freshet/crawl/internal/scope"
	"freshet/crawl/visit"
	"freshet/internal/page"
	"freshet/internal/quality"
	"freshet/internal/store"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// Pushes records what WebSub hubs deliver.
type Pushes struct {
	DB     *crawldb.DB
	Parser *visit.Parser
	Agent  string
	// Robots returns an origin's rules as last read, and DiskLow reports whether new pages must wait.
	Robots  func(origin string) (fetch.Rules, bool)
	DiskLow func() bool
}

// push is one delivery. Its referrer is the topic.
type push struct {
	referrer
	opts  Pushes
	doc   feed.Feed
	items []pushedItem
	// incomplete says that it does not tell all that has changed, so the topic itself must be fetched.
	incomplete bool
}

// pushedItem is an entry of a push, judged outside the transaction.
type pushedItem struct {
	feed.Entry
	source crawldb.Source
	hash   uint64
	// before is its page's entry as it stood, with no URL if there was none.
	before frontier.Entry
	// worthVisit says that the page may be new or changed. Until the visit, standIn is indexed, if there is one.
	worthVisit bool
	standIn    *store.Prepared
}

// Record takes a delivery for the topic at url, and returns once it is on the disk.
func (ps Pushes) Record(ctx context.Context, url, contentType string, body []byte) error {
	topic, err := crawldb.Read(ps.DB, func(tx crawldb.Tx) frontier.Entry {
		e, _ := tx.Entry(url)
		return e
	})
	s, followed := ps.DB.Sources.Get(topic.Source)
	if !followed {
		return err
	}
	p := push{referrer: referrer{ps.DB, topic, s, ps.DB.Now()}, opts: ps}
	if err := p.read(ctx, contentType, body); err != nil {
		return err
	}
	if err := ps.DB.Update(p.write); err != nil || !s.Relay {
		return err
	}
	return ps.DB.DeliverRelays()
}

func (p *push) read(ctx context.Context, contentType string, body []byte) error {
	if p.entry.Kind == visit.Feed && !p.source.Aggregate {
		// A body that cannot be read has no entries, and so counts as a mere ping.
		p.doc, _ = p.opts.Parser.Feed(ctx, body, p.entry.URL, http.Header{"Content-Type": {contentType}}, p.source.Render)
	}
	all := len(p.doc.Entries)
	// A hub is believed only about the topic's own site.
	p.doc.Entries = slices.DeleteFunc(p.doc.Entries, func(e feed.Entry) bool { return !scope.SameSite(p.entry.URL, e.URL) })
	p.incomplete = all+len(p.doc.Deleted) == 0 || len(p.doc.Entries) < all
	for _, entry := range p.doc.Entries {
		s, wanted := p.sourceFor(entry.URL)
		if !wanted || entry.URL == p.entry.URL {
			continue
		}
		hash := xxhash.Sum64String(fmt.Sprintln(entry.Title, entry.Summary, entry.HTML, entry.Updated.Unix()))
		if err := p.judge(ctx, pushedItem{Entry: entry, source: s, hash: hash}); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// judge decides what an entry means for its page, and adds it to the items if there is anything to record.
func (p *push) judge(ctx context.Context, item pushedItem) error {
	var listing store.Listing
	var stored page.Page
	var ignore bool
	err := p.db.View(func(tx crawldb.Tx) (err error) {
		item.before, _ = tx.Entry(item.URL)
		if ignore = !p.tellsMore(item); ignore {
			return nil
		}
		if _, ignore, err = tx.OrderFor(item.URL); ignore || err != nil {
			return err
		}
		if listing, _, err = tx.Listing(item.URL); err != nil {
			return err
		}
		stored, _, err = tx.Page(item.URL)
		return err
	})
	if ignore || err != nil {
		return err
	}
	content, usable := p.content(ctx, item)
	// A hub often sends the whole feed, and most of its entries are stored already.
	repeats := stored.URL != "" && strings.Contains(singleSpaced(stored.Text), singleSpaced(content.Text))
	item.worthVisit = !repeats || item.before.PushHash != 0
	if usable && !repeats && p.mayStandIn(item, listing, stored) {
		item.standIn = p.standIn(item, content, listing, stored)
	}
	p.items = append(p.items, item)
	return nil
}

// tellsMore is false for an item that was pushed before, is older than the last announced change, or is no page.
func (p *push) tellsMore(item pushedItem) bool {
	e, modified := item.before, timeutil.Later(item.Published, item.Updated)
	outdated := !modified.IsZero() && modified.Before(e.Announced) && !e.Announced.After(p.now)
	return e.PushHash != item.hash && !outdated && (e.URL == "" || e.Kind == visit.Page)
}

// content reads an entry as a page, and reports whether that passes the page checks and lets itself be indexed.
func (p *push) content(ctx context.Context, item pushedItem) (page.Content, bool) {
	markup := "<!doctype html><title>" + html.EscapeString(item.Title) + "</title><body>" + cmp.Or(item.HTML, html.EscapeString(item.Summary))
	options := item.source.Options
	options.Select = "body" // an entry has no menus around it
	doc, err := p.opts.Parser.Page(ctx, extract.Input{
		URL: item.URL, Header: http.Header{"Content-Type": {"text/html; charset=utf-8"}}, Body: []byte(markup), Agent: p.opts.Agent, Options: options,
	})
	return doc.Content, err == nil && doc.Text != "" && !doc.NoIndex && quality.Check(doc.Content) == ""
}

func singleSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }

// mayStandIn reports whether a page may be indexed from a push, by all that we know of it.
func (p *push) mayStandIn(item pushedItem, listing store.Listing, stored page.Page) bool {
	e := item.before
	rules, known := p.opts.Robots(weburl.Origin(item.URL))
	allowed, _ := rules.Allowed(item.URL)
	switch {
	case !p.source.Trusted || !known || !allowed || (e.URL != "" && e.Source != item.source.URL):
		return false
	case listing.Removed != "" || !e.LastBody.Problem.IsZero() || e.Canonical != "":
		return false
	case listing.URL == "":
		return e.Problem.IsZero() || e.Status == http.StatusNotFound // a page is often announced just before it is there
	case stored.NoSnippet || stored.MaxSnippet > 0 || len(stored.Unquotable) > 0 || !stored.UnavailableAfter.IsZero():
		return false // a feed does not carry the page's directives
	}
	// A stored page is replaced only by full content that is known to be newer.
	return item.HTML != "" && (e.PushHash != 0 || timeutil.Later(item.Published, item.Updated).After(listing.Seen))
}

// standIn makes the page to index from a push. It returns nil if the page is too large to store; its visit will report that.
func (p *push) standIn(item pushedItem, content page.Content, listing store.Listing, stored page.Page) *store.Prepared {
	e := item.before
	content.Published = cmp.Or(e.Published, stored.Published)
	if !item.VagueDate && !item.Published.After(p.now) {
		content.Published = cmp.Or(content.Published, item.Published)
	}
	prepared, err := store.Prepare(page.Page{
		URL: item.URL, Content: content, Source: item.source.URL, Feed: cmp.Or(e.Feed, p.entry.URL),
		Route: cmp.Or(e.Route, page.ByPush), Backlog: e.Backlog, Found: cmp.Or(e.Found, p.now), Seen: p.now,
		Public: p.entry.Poll != nil && p.entry.Poll.Public() && (listing.URL == "" || listing.Public),
	})
	if err != nil {
		return nil
	}
	return &prepared
}

func (p *push) write(tx crawldb.Tx) error {
	topic, known := tx.Entry(p.entry.URL)
	if !known {
		return nil
	}
	last := topic.LastPoll()
	for _, item := range p.items {
		if err := p.writeItem(tx, item, last); err != nil {
			return err
		}
	}
	for _, tombstone := range p.doc.Deleted {
		if e, _ := tx.Entry(p.tombstoneURL(tx, tombstone.ID, last)); e.Feed != topic.URL {
			p.incomplete = true
		} else if err := tx.Prioritize(e, frontier.Urgent); err != nil {
			return err
		}
	}
	if p.incomplete {
		if err := tx.Prioritize(topic, frontier.Urgent); err != nil {
			return err
		}
	}
	if p.source.Relay && p.doc.Format != "" {
		relayed := p.relayDocument(p.doc, p.doc.Entries, last)
		relayed.Pushed = true
		if err := tx.QueueRelay(relayed); err != nil {
			return err
		}
	}
	if t, _ := tx.Topic(topic.URL); !t.Unpushed.IsZero() { // its hub is not silent after all
		t.Unpushed = time.Time{}
		return tx.PutTopic(t)
	}
	return nil
}

func (p *push) writeItem(tx crawldb.Tx, item pushedItem, last frontier.Poll) error {
	admitted, err := p.addItem(tx, item.Entry, p.entry.URL, item.source, p.source.Trusted, last)
	if err != nil {
		return err
	}
	e, known := tx.Entry(item.URL)
	if !known || e.PushHash == item.hash {
		return nil
	}
	if e.PushHash = item.hash; admitted {
		e.Route = page.ByPush
	}
	switch {
	case crawldb.IsNewPage(e) && p.opts.DiskLow():
		return tx.Prioritize(e, frontier.News)
	case item.standIn != nil && e.Visited.Equal(item.before.Visited): // no visit has told us better meanwhile
		e.LastBody = frontier.Body{} // the page must replace the stand-in, changed or not
		if _, err := tx.Put(*item.standIn, store.Fast); err != nil {
			return err
		}
		return tx.Prioritize(e, frontier.News)
	case item.worthVisit || e.DueNow():
		return tx.Prioritize(e, frontier.Urgent)
	}
	return tx.PutEntry(e)
}
