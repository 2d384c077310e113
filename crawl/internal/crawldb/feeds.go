package crawldb

import (
	"iter"
	"time"

	"freshet/internal/store"
)

// Topic is a feed, or a site's start page, that names WebSub hubs.
type Topic struct {
	// URL is where we fetch it, and Self the name under which its hubs know it.
	URL  string   `json:"url"`
	Self string   `json:"self"`
	Hubs []string `json:"hubs"`
	// NoSelf says that it names no self link, so that Self is where it was served.
	NoSelf bool `json:"no_self,omitempty"`
	// Unpushed is when an entry appeared that a poll found before the hub had pushed it. The next push clears it.
	Unpushed time.Time `json:"unpushed,omitzero"`

	// These are not stored, but filled in when topics are listed.
	Source  string    `json:"-"`
	Visited time.Time `json:"-"`
	// Private says that Self is an address which its site does not publish, so no hub may be told it.
	Private bool `json:"-"`
}

var (
	topics = store.NewLenientTable[Topic]("crawl.topics")
	// itemURLs has the page of each feed entry whose id is not its URL, for a tombstone that comes after the entry has
	// left the feed. Its keys are SOURCE ID.
	itemURLs = store.NewLenientTable[string]("crawl.items")
)

// Topic returns the topic at a URL.
func (tx Tx) Topic(url string) (Topic, bool) { return topics.Get(tx.Tx, url) }

// Topics yields every topic by its URL.
func (tx Tx) Topics() iter.Seq2[string, Topic] { return topics.Records(tx.Tx, "", "") }

// PutTopic writes a topic, or deletes one that has no hub.
func (tx Tx) PutTopic(t Topic) error {
	if len(t.Hubs) == 0 {
		return topics.Delete(tx.Tx, t.URL)
	}
	return topics.Put(tx.Tx, t.URL, t)
}

// ItemURL returns the page that PutItemURL has noted for an entry's id, or "".
func (tx Tx) ItemURL(source, id string) string {
	url, _ := itemURLs.Get(tx.Tx, source+" "+id)
	return url
}

// PutItemURL notes the page of a feed's entry.
func (tx Tx) PutItemURL(source, id, url string) error { return itemURLs.Put(tx.Tx, source+" "+id, url) }
