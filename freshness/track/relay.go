package track

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"mime"
	"slices"
	"strings"
	"time"

	"freshet/crawl"
	"freshet/freshness/internal/outbox"
	"freshet/freshness/internal/syndicate"
	"freshet/internal/page"
	"freshet/internal/store"
)

const (
	// A relay remembers keptEntries, and up to maxEntries while a delivery may still wait for them.
	// What it remembers it never passes on again, which is what ends a loop of hubs.
	keptEntries = 1000
	maxEntries  = 20_000
	// maxHTML bounds an entry's content. A longer one is relayed with its summary alone.
	maxHTML = 128 << 10
)

// origin is what is known of a relayed feed. Its entries have the numbers from First up to Next.
type origin struct {
	URL         string           `json:"url"`
	Home        string           `json:"home"`
	Title       string           `json:"title"`
	Format      syndicate.Format `json:"format"`
	ContentType string           `json:"content_type"`
	First       uint64           `json:"first"`
	Next        uint64           `json:"next"`
}

// arrival is a new entry that has not been queued yet.
type arrival struct {
	Source string    `json:"source"`
	At     time.Time `json:"at"`
}

var (
	origins  = store.NewTable[origin]("track.origins")
	entries  = store.NewTable[syndicate.Item]("track.entries")
	seenURLs = store.NewTable[bool]("track.seen")
	arrivals = store.NewTable[arrival]("track.arrivals") // by the entry's key
)

func relayPrefix(source string) string { return fmt.Sprintf("%.12x ", sha256.Sum256([]byte(source))) }

func entryKey(source string, number uint64) string {
	return fmt.Sprintf("%s%020d", relayPrefix(source), number)
}

// Relay is the crawler's Options.Relay. It keeps a feed's new entries, and from its first document enough to fill our copy.
func (h *Hub) Relay(tx *store.Tx, r crawl.FeedDocument) error {
	o, known, err := origins.Get(tx, r.Source)
	if err != nil {
		return err
	}
	if !r.Pushed || !known {
		o.describe(r)
	}
	now := time.Now()
	for i, e := range slices.Backward(r.Entries) {
		if (!e.New && (known || i >= feedLength)) || seenURLs.Has(tx, relayPrefix(r.Source)+e.URL) {
			continue
		}
		item := syndicate.Item{ID: e.ID, URL: e.URL, Title: e.Title, Summary: e.Summary, Source: e.Feed, Published: e.Published, Updated: now}
		if len(e.HTML) <= maxHTML {
			item.HTML = e.HTML
		}
		key := entryKey(r.Source, o.Next)
		o.Next++
		if e.New {
			err = arrivals.Put(tx, key, arrival{r.Source, now})
		} else if date := cmp.Or(e.Updated, e.Published, now); date.Before(now) {
			item.Updated = date
		}
		if item.Published.Year() > 9999 { // JSON cannot hold it
			item.Published = time.Time{}
		}
		if err := cmp.Or(err, entries.Put(tx, key, item), seenURLs.Put(tx, relayPrefix(r.Source)+e.URL, true)); err != nil {
			return err
		}
	}
	tx.OnCommit(h.relayed.Ring)
	err = o.trim(tx, r.Source, func(item syndicate.Item, count uint64) bool {
		return count > maxEntries || (count > keptEntries && now.Sub(item.Updated) > outbox.Patience)
	})
	return cmp.Or(err, origins.Put(tx, r.Source, o))
}

// describe keeps the feed's own Content-Type, as WebSub asks, where that is true of the UTF-8 that we write.
func (o *origin) describe(r crawl.FeedDocument) {
	o.URL, o.Home, o.Title = r.URL, r.Home, cmp.Or(r.Title, o.Title)
	o.Format = cmp.Or(map[crawl.FeedFormat]syndicate.Format{crawl.RSS: syndicate.RSS, crawl.JSONFeed: syndicate.JSON}[r.Format], syndicate.Atom)
	syntax := "xml"
	if o.Format == syndicate.JSON {
		syntax = "json"
	}
	media, parameters, err := mime.ParseMediaType(r.ContentType)
	o.ContentType = r.ContentType
	if err != nil || !strings.HasSuffix(media, syntax) || !strings.EqualFold(cmp.Or(parameters["charset"], "utf-8"), "utf-8") {
		o.ContentType = o.Format.ContentType()
	}
}

// trim forgets the oldest entries for as long as stale says so, given each and the number that are left.
func (o *origin) trim(tx *store.Tx, source string, stale func(item syndicate.Item, count uint64) bool) error {
	for ; o.First < o.Next; o.First++ {
		key := entryKey(source, o.First)
		item, _, err := entries.Get(tx, key)
		if err != nil || !stale(item, o.Next-o.First) {
			return err
		}
		if err := cmp.Or(entries.Delete(tx, key), seenURLs.Delete(tx, relayPrefix(source)+item.URL)); err != nil {
			return err
		}
	}
	return nil
}

// passOn queues the entries that have arrived.
func (h *Hub) passOn(context.Context) error {
	var keys []string
	var arrived []arrival
	err := h.store.View(func(tx *store.Tx) error {
		return arrivals.Scan(tx, "", func(key string, a arrival) bool {
			keys, arrived = append(keys, key), append(arrived, a)
			return true
		})
	})
	if err != nil || len(keys) == 0 {
		return err
	}
	p := post{}
	for i, a := range arrived {
		s := subject{relay, a.Source}
		if p.add(h.roster.followers(s, a.At), keys[i]); i == 0 || arrived[i-1].Source != a.Source {
			h.addPings(p, s)
		}
	}
	return h.store.Update(func(tx *store.Tx) (err error) {
		for _, key := range keys {
			err = cmp.Or(err, arrivals.Delete(tx, key))
		}
		return cmp.Or(err, h.queue(tx, p))
	})
}

// chooseEntries takes a relay's latest entries.
func (h *Hub) chooseEntries(e *edition, source string) error {
	o, err := origins.Load(h.store, source)
	var keys []string
	for number := o.Next; number > o.First && len(keys) < feedLength; number-- {
		keys = append(keys, entryKey(source, number-1))
	}
	if err == nil {
		e.Items, err = h.readEntries(keys)
	}
	return err
}

// readEntries returns those entries whose pages have not been removed.
func (h *Hub) readEntries(keys []string) (items []syndicate.Item, err error) {
	err = h.store.View(func(tx *store.Tx) error {
		for _, key := range keys {
			item, kept, err := entries.Get(tx, key)
			l, _, unlisted := tx.Listing(item.URL)
			_, ordered, unordered := tx.OrderFor(item.URL) // an order also covers pages that were never fetched
			if err := cmp.Or(err, unlisted, unordered); err != nil {
				return err
			}
			if kept && !ordered && (l.Out() == "" || l.Out() == page.Moved) {
				items = append(items, item)
			}
		}
		return nil
	})
	return items, err
}

func (h *Hub) unmarked(source string) bool {
	_, marked, err := h.opts.Crawler.Relayed(source)
	return !marked && err == nil
}

// forgetUnmarked deletes our copies of the feeds that are no longer relayed.
func (h *Hub) forgetUnmarked() error {
	var sources []string
	err := h.store.View(func(tx *store.Tx) error {
		return origins.Scan(tx, "", func(source string, _ origin) bool {
			sources = append(sources, source)
			return true
		})
	})
	for _, source := range slices.DeleteFunc(sources, func(source string) bool { return !h.unmarked(source) }) {
		err = cmp.Or(err, h.store.Update(func(tx *store.Tx) error {
			o, _, err := origins.Get(tx, source)
			return cmp.Or(err, o.trim(tx, source, func(syndicate.Item, uint64) bool { return true }), origins.Delete(tx, source))
		}))
	}
	return err
}
