package track

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"freshet/crawl"
	"freshet/freshness/internal/outbox"
	"freshet/freshness/internal/syndicate"
	"freshet/internal/i18n"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// queuePendingEntries queues the new entries and edits of relayed feeds, each once its page has been fetched.
func (h *Hub) queuePendingEntries(context.Context) error {
	keys, arrived, err := h.readyEntries()
	if err != nil || len(keys) == 0 {
		return err
	}
	// The subscription index and the crawler open transactions of their own.
	followers, pings := make([][]string, len(keys)), map[string]outgoing{}
	for i, a := range arrived {
		s := subject{relay, a.Source}
		if followers[i] = h.subs.subscribersOf(s, a.At); pings[a.Source] == nil {
			pings[a.Source] = outgoing{}
			h.addPings(pings[a.Source], s)
		}
	}
	return h.store.Update(func(tx *store.Tx) error {
		p := outgoing{}
		for i, key := range keys {
			shown, err := h.admitEntry(tx, key, arrived[i])
			if err != nil {
				return err
			}
			if !shown || arrived[i].Backlog {
				continue
			}
			p.add(followers[i], key)
			for hub, topics := range pings[arrived[i].Source] {
				p.add([]string{hub}, topics...)
			}
			delete(pings, arrived[i].Source)
		}
		if err := h.queue(tx, p); err != nil {
			return err
		}
		return noteLateItem(tx)
	})
}

// readyEntries returns the pending entries whose pages have been fetched, or that are older than outbox.MaxAge.
func (h *Hub) readyEntries() (keys []string, arrived []pendingEntry, err error) {
	waiting := map[string]pendingEntry{}
	err = h.store.View(func(tx *store.Tx) error {
		return pendingEntries.Scan(tx, "", func(key string, a pendingEntry) bool {
			waiting[key] = a
			return true
		})
	})
	if err != nil {
		return nil, nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(waiting)) {
		_, c, err := h.loadEntry(key)
		if err != nil {
			return nil, nil, err
		}
		if c.Permission != crawl.Unread || time.Since(waiting[key].At) > outbox.MaxAge {
			keys, arrived = append(keys, key), append(arrived, waiting[key])
		}
	}
	return keys, arrived, nil
}

// loadEntry returns an entry with what its page allows.
func (h *Hub) loadEntry(key string) (entry, crawl.Clearance, error) {
	e, err := entries.Load(h.store, key)
	if err != nil {
		return e, crawl.Clearance{}, err
	}
	return h.withClearance(e)
}

// readEntry is loadEntry within a write transaction. The crawler opens a read transaction, which must not nest in another read.
func (h *Hub) readEntry(tx *store.Tx, key string) (entry, crawl.Clearance, error) {
	e, _, err := entries.Get(tx, key)
	if err != nil {
		return e, crawl.Clearance{}, err
	}
	return h.withClearance(e)
}

// withClearance returns an entry with what its page allows. A deleted entry is Refused.
func (h *Hub) withClearance(e entry) (entry, crawl.Clearance, error) {
	if e.URL == "" {
		return e, crawl.Clearance{Permission: crawl.Refused}, nil
	}
	c, err := h.opts.Crawler.Feeds.Clearance(e.URL)
	return e, c, err
}

// admitEntry ends an entry's pending state, and reports whether our copy of the feed shows it.
func (h *Hub) admitEntry(tx *store.Tx, key string, a pendingEntry) (shown bool, err error) {
	e, c, err := h.readEntry(tx, key)
	if err != nil {
		return false, err
	}
	if err := pendingEntries.Delete(tx, key); err != nil || e.URL == "" {
		return false, err
	}
	var names []string
	if e.Held && c.Permission == crawl.Granted {
		for _, hash := range h.opts.Duplicates.Keys(c.Content) {
			names = append(names, fmt.Sprintf("%stext %x", relayPrefix(a.Source), hash))
		}
		if e.Copy, err = h.repeats(tx, e, c, names); err != nil {
			return false, err
		}
	}
	if e.Held = false; e.Copy {
		names = nil
	}
	return e.shown(c), e.save(tx, key, names...)
}

// repeats reports whether an entry is an earlier one again: cross-posted, or moved and given a new id.
func (h *Hub) repeats(tx *store.Tx, e entry, c crawl.Clearance, names []string) (bool, error) {
	var compared []string
	for _, name := range names {
		key, _, err := entryNames.Get(tx, name)
		if err != nil {
			return false, err
		}
		if key == "" || slices.Contains(compared, key) {
			continue
		}
		compared = append(compared, key)
		earlier, its, err := h.readEntry(tx, key)
		if err != nil {
			return false, err
		}
		// Different episodes may all link to one page, such as their podcast's front page.
		if its.Permission == crawl.Granted && (its.URL != c.URL || earlier.Title == e.Title) && h.opts.Duplicates.Same(its.Content, c.Content) {
			return true, nil
		}
	}
	return false, nil
}

func (e entry) shown(c crawl.Clearance) bool {
	return !e.Held && !e.Copy && (c.Permission == crawl.Granted || c.Permission == crawl.LinkOnly)
}

// quotable returns as much of an entry as its page's directives let us quote.
func (e entry) quotable(c crawl.Clearance) syndicate.Item {
	item := e.Item
	switch content := c.Content; {
	case c.Permission == crawl.LinkOnly || content.NoSnippet:
		item.Summary, item.HTML = "", ""
	case len(content.Unquotable) > 0: // the feed's text does not say which part that is
		item.Summary, item.HTML = summary(content), ""
	case content.MaxSnippet > 0:
		item.Summary, item.HTML = shorten(cmp.Or(item.Summary, summary(content)), content.MaxSnippet), ""
	}
	return item
}

// selectEntries takes a relay's latest entries.
func (h *Hub) selectEntries(ctx context.Context, e *selection, t topic, before uint64) error {
	o, err := relayedFeeds.Load(h.store, t.Name)
	if err != nil {
		return err
	}
	var keys []string
	number := min(o.Next, cmp.Or(before, o.Next))
	for ; number > o.First && len(keys) < feedLength; number-- {
		keys = append(keys, entryKey(t.Name, number-1))
	}
	if number > o.First {
		e.Next = h.older(t, number)
	}
	e.Items, err = h.readEntries(ctx, keys)
	return err
}

// readEntries returns those entries that may be shown now, each once.
func (h *Hub) readEntries(ctx context.Context, keys []string) (items []syndicate.Item, err error) {
	sight := h.sight(ctx)
	for i, key := range keys {
		e, c, err := h.loadEntry(key)
		if err != nil {
			return nil, err
		}
		if sight.Hides(e.URL) || sight.Hides(c.URL) {
			continue
		}
		if e.shown(c) && !slices.Contains(keys[:i], key) { // an entry and its edit may wait in one delivery
			items = append(items, e.quotable(c))
		}
	}
	return h.withPublicSources(ctx, items), nil
}

// describeRelay gives a relay's feed its title and links, with no more of a private feed's address than its origin.
func (h *Hub) describeRelay(feed *syndicate.Feed, source string, locale i18n.Locale) error {
	o, err := relayedFeeds.Load(h.store, source)
	public := func(url string) string {
		if h.opts.Crawler.Redactor.PrivateFeed(url) {
			return weburl.Origin(url) + "/"
		}
		return url
	}
	name := public(cmp.Or(o.URL, source))
	feed.Title, feed.Description = cmp.Or(h.opts.Crawler.Redactor.RedactNote(o.Title), name), locale.Text("feed.about_relay", "feed", name)
	feed.Home = public(cmp.Or(o.Home, source))
	return err
}
