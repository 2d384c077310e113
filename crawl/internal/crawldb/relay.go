package crawldb

import (
	"fmt"
	"log/slog"
	"slices"
	"strconv"

	"freshet/crawl/internal/feed"
	"freshet/internal/store"
)

// FeedDocument is one document of a feed that is marked for relay, whether it was polled or pushed.
type FeedDocument struct {
	// Source is the URL that the operator added: the feed, or its site. It stays the same when the feed moves.
	Source string `json:"source"`
	// URL is the feed's, and Home its site's.
	URL         string      `json:"url"`
	Home        string      `json:"home"`
	Title       string      `json:"title"`
	ContentType string      `json:"content_type"`
	Format      feed.Format `json:"format"`
	// Pushed says that a hub delivered it, so it may be only a part of the feed.
	Pushed bool `json:"pushed,omitempty"`
	// Entries are in the feed's order.
	Entries []FeedEntry `json:"entries"`
}

// FeedEntry is an entry of a FeedDocument. Its ID and Source are never empty.
type FeedEntry struct {
	feed.Entry
	// New is false in a feed's first document, for an entry that the previous document had, and for an old entry that reappears.
	New bool `json:"new,omitempty"`
}

// outbox holds the documents not yet passed to Options.Relay, keyed by a rising number. It is nearly always empty.
var outbox = store.NewLenientTable[FeedDocument]("crawl.outbox")

// QueueRelay stores a document for DeliverRelays, so that it is as durable as the visit or push that brought it.
func (tx Tx) QueueRelay(doc FeedDocument) error {
	if tx.db.opts.Relay == nil {
		return nil
	}
	last := 0
	for key := range outbox.Keys(tx.Tx, "", "") {
		last, _ = strconv.Atoi(key)
	}
	return outbox.Put(tx.Tx, fmt.Sprintf("%012d", last+1), doc)
}

// DeliverRelays gives Options.Relay the queued documents in order. One that it fails to take is offered again at the
// next call, and holds back the later ones of its source. After a crash, the last one may be given twice.
func (db *DB) DeliverRelays() error {
	db.relaying.Lock()
	defer db.relaying.Unlock()
	keys, err := Read(db, func(tx Tx) []string { return slices.Collect(outbox.Keys(tx.Tx, "", "")) })
	if err != nil || db.opts.Relay == nil {
		return err
	}
	failed := map[string]bool{}
	for _, key := range keys {
		doc, err := outbox.Load(db.store, key)
		if err != nil {
			return err
		}
		if failed[doc.Source] {
			continue
		}
		if s, _ := db.Sources.Get(doc.Source); s.Relay {
			if err := db.opts.Relay(doc); err != nil {
				slog.Warn("a feed's entries cannot be relayed yet", "source", doc.Source, "error", err)
				failed[doc.Source] = true
				continue
			}
		}
		if err := db.Update(func(tx Tx) error { return outbox.Delete(tx.Tx, key) }); err != nil {
			return err
		}
	}
	return nil
}
