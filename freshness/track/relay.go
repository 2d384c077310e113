package track

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"mime"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"freshet/crawl"
	"freshet/freshness/internal/outbox"
	"freshet/freshness/internal/syndicate"
	"freshet/internal/store"
	"freshet/internal/timeutil"
)

const (
	// A relay remembers keptEntries, and up to maxEntries while a delivery may still wait for them.
	// An entry that it remembers is passed on again only when it changes. That is what ends a loop of hubs.
	keptEntries = 1000
	maxEntries  = 20_000
	// maxHTML bounds an entry's content. A longer one is relayed with its summary alone.
	maxHTML = 128 << 10
)

// relayedFeed is what is known of a relayed feed. Its entries have the numbers from First up to Next.
type relayedFeed struct {
	URL         string           `json:"url"`
	Home        string           `json:"home"`
	Title       string           `json:"title"`
	Format      syndicate.Format `json:"format"`
	ContentType string           `json:"content_type"`
	First       uint64           `json:"first"`
	Next        uint64           `json:"next"`
	// Named is set once its entries are in entryNames. The first release indexed only their URLs, in seenURLs.
	Named bool `json:"named,omitempty"`
}

// entry is an entry of a relayed feed, as the feed has it. What its page allows of it is decided each time that it is read.
type entry struct {
	syndicate.Item
	// Held says that it waits for its page to be fetched, and Copy that it has turned out to repeat an earlier entry.
	Held bool `json:"held,omitempty"`
	Copy bool `json:"copy,omitempty"`
	// Digest is the hash of its content. Polled is the hash of what the last poll showed, which a push may have overtaken.
	Digest uint64 `json:"digest,omitempty"`
	Polled uint64 `json:"polled,omitempty"`
	// Names are its keys in entryNames.
	Names []string `json:"names,omitempty"`
}

// pendingEntry is an entry, or an edit of one, that has not been passed on yet.
type pendingEntry struct {
	Source string    `json:"source"`
	At     time.Time `json:"at"`
	// Backlog marks an entry that enters our copy of the feed, but is pushed to nobody.
	Backlog bool `json:"backlog,omitempty"`
}

var (
	relayedFeeds = store.NewTable[relayedFeed]("track.origins")
	entries      = store.NewTable[entry]("track.entries")
	// entryNames is an index from an entry's id, URL or text hash to the key of the latest entry that has it.
	entryNames     = store.NewTable[string]("track.names")
	seenURLs       = store.NewTable[bool]("track.seen")
	pendingEntries = store.NewTable[pendingEntry]("track.arrivals") // by the entry's key
)

func relayPrefix(source string) string { return fmt.Sprintf("%.12x ", sha256.Sum256([]byte(source))) }

func entryKey(source string, number uint64) string {
	return fmt.Sprintf("%s%020d", relayPrefix(source), number)
}

func idName(source, id string) string   { return relayPrefix(source) + "id " + id }
func urlName(source, url string) string { return relayPrefix(source) + "url " + url }

// named looks up a name in entryNames. The key is empty if there is no such entry.
func named(tx *store.Tx, name string) (key string, e entry, err error) {
	key, ok, err := entryNames.Get(tx, name)
	if !ok {
		return "", e, err
	}
	if e, ok, err = entries.Get(tx, key); !ok {
		return "", e, err
	}
	return key, e, nil
}

// save stores an entry, and indexes it under the given names as well.
func (e entry) save(tx *store.Tx, key string, names ...string) error {
	for _, name := range names {
		if !slices.Contains(e.Names, name) {
			e.Names = append(e.Names, name)
		}
		if err := entryNames.Put(tx, name, key); err != nil {
			return err
		}
	}
	return entries.Put(tx, key, e)
}

// intake is the state of merging one document into our copy of a relayed feed.
type intake struct {
	tx *store.Tx
	crawl.FeedDocument
	feed relayedFeed
	now  time.Time
	// listed holds the document's URLs, and taken the keys of the stored entries that it has matched so far.
	listed, taken map[string]bool
}

// Relay is the crawler's Options.Relay. It keeps a feed's new entries and edits, and from its first document enough to fill our copy.
// Being given the last document again changes nothing.
func (h *Hub) Relay(r crawl.FeedDocument) error {
	return h.store.Update(func(tx *store.Tx) error { return h.takeDocument(tx, r) })
}

// hasRelayed reports whether a document of a source has been taken, or that cannot be told.
func (h *Hub) hasRelayed(source string) bool {
	o, err := relayedFeeds.Load(h.store, source)
	return o.URL != "" || err != nil
}

func (h *Hub) takeDocument(tx *store.Tx, r crawl.FeedDocument) error {
	o, known, err := relayedFeeds.Get(tx, r.Source)
	if err != nil {
		return err
	}
	if !r.Pushed || !known {
		o.describe(r)
	}
	if err := o.nameEntries(tx, r.Source); err != nil {
		return err
	}
	in := intake{tx, r, o, time.Now(), map[string]bool{}, map[string]bool{}}
	for _, e := range r.Entries {
		in.listed[e.URL] = true
	}
	for i, e := range slices.Backward(r.Entries) {
		if err := in.take(e, !known && i < feedLength); err != nil {
			return err
		}
	}
	tx.OnCommit(h.entriesArrived.Notify)
	err = in.feed.trim(tx, r.Source, func(e entry, count uint64) bool {
		return count > maxEntries || (count > keptEntries && in.now.Sub(e.Updated) > outbox.MaxAge)
	})
	if err != nil {
		return err
	}
	return relayedFeeds.Put(tx, r.Source, in.feed)
}

func (in *intake) take(e crawl.FeedEntry, backlog bool) error {
	fresh := entryOf(e)
	idKey, byID, err := named(in.tx, idName(in.Source, e.ID))
	if err != nil {
		return err
	}
	urlKey, byURL, err := named(in.tx, urlName(in.Source, e.URL))
	switch {
	case err != nil:
		return err
	case idKey != "" && (byID.URL == e.URL || in.moved(byID, fresh)):
		return in.edit(idKey, byID, fresh)
	// Episodes that all link to their show's page are told apart by their ids and titles.
	case urlKey != "" && (byURL.Title == fresh.Title || byURL.ID == byURL.URL || e.ID == e.URL):
		return in.edit(urlKey, byURL, fresh)
	case !e.New && !backlog:
		return nil
	case idKey != "":
		fresh.ID = e.URL
	case urlKey != "":
		fresh.IRI = e.URL + "#" + url.PathEscape(e.ID)
	}
	if fresh.Updated = in.now; !e.New {
		fresh.Updated = timeutil.Earlier(in.now, cmp.Or(e.Updated, e.Published, in.now))
	}
	if fresh.Held = true; !in.Pushed {
		fresh.Polled = fresh.Digest
	}
	key := entryKey(in.Source, in.feed.Next)
	in.feed.Next++
	in.taken[key] = true
	if err := fresh.save(in.tx, key, idName(in.Source, fresh.ID), urlName(in.Source, e.URL)); err != nil {
		return err
	}
	return pendingEntries.Put(in.tx, key, pendingEntry{in.Source, in.now, !e.New})
}

// moved reports whether an entry with a known id and a new link has moved. It could be another post: some generators give all the
// same id.
func (in *intake) moved(old, fresh entry) bool {
	return !in.listed[old.URL] && (!in.Pushed || old.Title == fresh.Title)
}

func entryOf(e crawl.FeedEntry) entry {
	item := syndicate.Item{ID: e.ID, URL: e.URL, Summary: e.Summary, Source: e.Source}
	if e.Title != e.URL { // which is how a relay writes that there is none
		item.Title = e.Title
	}
	if len(e.HTML) <= maxHTML {
		item.HTML = e.HTML
	}
	if e.Published.Year() <= 9999 { // JSON holds no more
		item.Published = e.Published
	}
	for _, file := range e.Enclosures {
		item.Enclosures = append(item.Enclosures, syndicate.Enclosure(file))
	}
	return entry{Item: item, Digest: xxhash.Sum64String(fmt.Sprintln(item.URL, item.Title, item.Summary, item.HTML, item.Enclosures))}
}

// edit gives a known entry the content that the document has for it, and passes that on if it has changed.
func (in *intake) edit(key string, e, fresh entry) error {
	// A hub may push less of an entry than its feed has, and a cache may serve the feed as it was before a push.
	stale := fresh.Digest == e.Polled
	if in.Pushed {
		stale = stale || fresh.Digest == e.Digest || (fresh.HTML == "" && (e.HTML != "" || fresh.Summary == ""))
	}
	if stale || in.taken[key] {
		in.taken[key] = true
		return nil
	}
	if in.taken[key] = true; !in.Pushed {
		e.Polled = fresh.Digest
	}
	// An entry from the first release has no digest to tell an edit by.
	if e.Digest != 0 && e.Digest != fresh.Digest && !e.Held {
		e.Edited = in.now
		if err := pendingEntries.Put(in.tx, key, pendingEntry{Source: in.Source, At: in.now}); err != nil {
			return err
		}
	}
	e.IRI = e.AtomID()
	e.URL, e.Title, e.Summary, e.HTML, e.Enclosures, e.Digest = fresh.URL, fresh.Title, fresh.Summary, fresh.HTML, fresh.Enclosures, fresh.Digest
	return e.save(in.tx, key, urlName(in.Source, e.URL))
}

// nameEntries indexes the entries that the first release stored.
func (o *relayedFeed) nameEntries(tx *store.Tx, source string) error {
	for number := o.First; number < o.Next && !o.Named; number++ {
		key := entryKey(source, number)
		e, _, err := entries.Get(tx, key)
		if err != nil {
			return err
		}
		if err := e.save(tx, key, idName(source, e.ID), urlName(source, e.URL)); err != nil {
			return err
		}
		if err := seenURLs.Delete(tx, relayPrefix(source)+e.URL); err != nil {
			return err
		}
	}
	o.Named = true
	return nil
}

// describe copies a feed's metadata from a document. It keeps the feed's own Content-Type, as WebSub asks, unless that would
// mislabel the UTF-8 that we write.
func (o *relayedFeed) describe(r crawl.FeedDocument) {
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

// trim deletes the oldest entry for as long as stale reports true for it. Count is how many entries are left.
func (o *relayedFeed) trim(tx *store.Tx, source string, stale func(e entry, count uint64) bool) error {
	for ; o.First < o.Next; o.First++ {
		key := entryKey(source, o.First)
		e, _, err := entries.Get(tx, key)
		if err != nil || !stale(e, o.Next-o.First) {
			return err
		}
		for _, name := range e.Names {
			latest, _, err := entryNames.Get(tx, name)
			if latest == key {
				err = entryNames.Delete(tx, name)
			}
			if err != nil {
				return err
			}
		}
		if err := entries.Delete(tx, key); err != nil {
			return err
		}
		if err := pendingEntries.Delete(tx, key); err != nil {
			return err
		}
		if err := seenURLs.Delete(tx, relayPrefix(source)+e.URL); err != nil {
			return err
		}
	}
	return nil
}

func (h *Hub) noLongerRelayed(source string) bool {
	_, marked, err := h.opts.Crawler.Feeds.Relayed(source)
	return !marked && err == nil
}

// deleteEndedRelays deletes our copies of the feeds that are no longer relayed.
func (h *Hub) deleteEndedRelays() error {
	var sources []string
	err := h.store.View(func(tx *store.Tx) error {
		return relayedFeeds.Scan(tx, "", func(source string, _ relayedFeed) bool {
			sources = append(sources, source)
			return true
		})
	})
	if err != nil {
		return err
	}
	for _, source := range sources {
		if !h.noLongerRelayed(source) {
			continue
		}
		if err := h.store.Update(func(tx *store.Tx) error { return deleteRelay(tx, source) }); err != nil {
			return err
		}
	}
	return nil
}

func deleteRelay(tx *store.Tx, source string) error {
	feed, _, err := relayedFeeds.Get(tx, source)
	if err != nil {
		return err
	}
	if err := feed.trim(tx, source, func(entry, uint64) bool { return true }); err != nil {
		return err
	}
	return relayedFeeds.Delete(tx, source)
}

// RelayedURLs returns the pages that our copies of feeds have entries for. Only the store's record of a removal hides such an entry.
func (h *Hub) RelayedURLs() (map[string]bool, error) {
	urls := map[string]bool{}
	err := h.store.View(func(tx *store.Tx) error {
		return entries.Scan(tx, "", func(_ string, e entry) bool {
			urls[e.URL] = true
			return true
		})
	})
	return urls, err
}
