package crawl

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/feed"
	"freshet/crawl/internal/record"
	"freshet/crawl/visit"
	"freshet/internal/page"
	"freshet/internal/weburl"
)

// What Feeds and Options.Relay pass to WebSub's subscriber and to the hub.
type (
	Topic        = crawldb.Topic
	FeedDocument = crawldb.FeedDocument
	FeedEntry    = crawldb.FeedEntry
	FeedFormat   = feed.Format
)

// The formats of a FeedDocument, beside Atom.
const (
	RSS      = feed.RSS
	JSONFeed = feed.JSON
)

// Feeds is the crawler's side of WebSub: the feeds that name hubs, what those push, and the feeds that we relay.
type Feeds struct {
	db      *crawldb.DB
	fetcher *lazyFetcher
	pushes  record.Pushes
}

// Topics returns the topics that are followed now.
func (f *Feeds) Topics() ([]Topic, error) { return f.topics(func(Topic) bool { return true }) }

// UnpushedTopics returns only those with an Unpushed entry, and is cheap enough for a status page.
func (f *Feeds) UnpushedTopics() ([]Topic, error) {
	return f.topics(func(t Topic) bool { return !t.Unpushed.IsZero() })
}

func (f *Feeds) topics(wanted func(Topic) bool) (followed []Topic, err error) {
	err = f.db.View(func(tx crawldb.Tx) error {
		for url, t := range tx.Topics() {
			if !wanted(t) {
				continue
			}
			optedOut, err := tx.OptedOut(url)
			if err != nil {
				return err
			}
			e, _ := tx.Entry(url)
			s, _ := f.db.Sources.Get(e.Source) // a hub must not learn of a feed that is read signed in
			if moved := e.Kind == visit.Page && e.Redirects(); !e.Retired() && !e.Forbidden && !moved && !optedOut && !s.HadCredentials {
				t.Source, t.Visited, t.Private = e.Source, e.Visited, t.NoSelf && !tx.Published(t.Self)
				followed = append(followed, t)
			}
		}
		return nil
	})
	return followed, err
}

// TopicsChanged signals, to one reader, that a visit has found a topic's hubs or name to be new.
func (f *Feeds) TopicsChanged() <-chan struct{} { return f.db.TopicsChanged }

// Pushed records what a hub has delivered for the topic at url, and returns once that is on the disk. The caller has checked the
// signature. Even so, only entries on the topic's own site are used, and each of their pages is fetched to confirm it. If the push
// has other entries or none, the topic is fetched too.
func (f *Feeds) Pushed(ctx context.Context, url, contentType string, body []byte) error {
	fetcher, err := f.fetcher.get()
	if err != nil {
		return err
	}
	pushes := f.pushes
	pushes.Robots = fetcher.Rules
	return explainFullDisk(pushes.Record(ctx, url, contentType, body))
}

// Find maps URLs in normal form to the followed feeds and start pages that they name. A URL may be the address that we fetch, one
// that redirects to it, or the feed's WebSub self link.
func (f *Feeds) Find(urls []string) ([]string, error) {
	return crawldb.Read(f.db, func(tx crawldb.Tx) (followed []string) {
		for _, e := range feedsNamed(tx, urls) {
			followed = append(followed, e.URL)
		}
		return followed
	})
}

func feedsNamed(tx crawldb.Tx, urls []string) (feeds []frontier.Entry) {
	take := func(url string) bool {
		e, _ := tx.Entry(url)
		if e.Redirects() {
			e, _ = tx.Entry(e.Canonical)
		}
		followed := (e.Kind == visit.Feed || e.Start) && !page.BuiltIn(e.URL)
		if followed {
			feeds = append(feeds, e)
		}
		return followed
	}
	others := slices.DeleteFunc(slices.Clone(urls), take)
	if len(others) == 0 {
		return feeds
	}
	for url, t := range tx.Topics() {
		// Whoever knows only the self link must not be given a feed that takes a token in its query.
		self, _ := weburl.Normalize(t.Self)
		if slices.Contains(others, self) && (strings.Contains(self, "?") || !strings.Contains(url, "?")) {
			take(url)
		}
	}
	return feeds
}

// Relayed returns the source of a feed that is marked for relay, given any name that Find knows it by.
func (f *Feeds) Relayed(url string) (source string, ok bool, err error) {
	s, found := f.db.Sources.Find(url)
	if !found {
		var feeds []frontier.Entry
		if feeds, err = crawldb.Read(f.db, func(tx crawldb.Tx) []frontier.Entry { return feedsNamed(tx, []string{url}) }); len(feeds) > 0 {
			s, _ = f.db.Sources.Get(feeds[0].Source)
		}
	}
	return s.URL, s.Relay, err
}

// FillRelays relays the documents that a crash has left queued. It then schedules a new read of each relayed feed, changed or not,
// for which filled reports that the relay has no document yet.
func (f *Feeds) FillRelays(filled func(source string) bool) error {
	if err := f.db.DeliverRelays(); err != nil {
		return err
	}
	for _, s := range f.db.Sources.All() {
		if !s.Relay || filled(s.URL) {
			continue
		}
		if err := f.reread(cmp.Or(s.Feed, s.Location)); err != nil {
			return err
		}
	}
	return nil
}

// reread has a feed fetched and parsed at once, unless its next poll will be parsed in any case.
func (f *Feeds) reread(url string) error {
	parsedFeed := func(tx crawldb.Tx) bool {
		e, _ := tx.Entry(url)
		return e.Kind == visit.Feed && e.LastBody.Hash != 0
	}
	if needed, err := crawldb.Read(f.db, parsedFeed); !needed {
		return err
	}
	return f.db.Update(func(tx crawldb.Tx) error {
		e, _ := tx.Entry(url)
		e.LastBody = frontier.Body{}
		return tx.Prioritize(e, frontier.News)
	})
}
