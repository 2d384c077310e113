package crawl

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/feed"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/timeutil"
)

// Topic is a feed, or a site's start page, that names WebSub hubs.
type Topic struct {
	// URL is where we fetch it, and Self the name under which its hubs know it.
	URL  string   `json:"url"`
	Self string   `json:"self"`
	Hubs []string `json:"hubs"`
	// NoSelf says that it names no self link, so that Self is where it was served.
	NoSelf bool `json:"no_self,omitempty"`
	// Unpushed is when an entry appeared that a poll found first, unless something has been pushed since.
	Unpushed time.Time `json:"unpushed,omitzero"`

	Source  string    `json:"-"`
	Visited time.Time `json:"-"`
	// Private says that Self is an address which its site does not publish, so no hub may be told it.
	Private bool `json:"-"`
}

var topics = store.NewLenientTable[Topic]("crawl.topics")

// Topics returns the topics that are followed now.
func (c *Crawler) Topics() ([]Topic, error) { return c.followedTopics(false) }

// UnpushedTopics returns only those with an Unpushed entry, and is cheap enough for a status page.
func (c *Crawler) UnpushedTopics() ([]Topic, error) { return c.followedTopics(true) }

func (c *Crawler) followedTopics(unpushed bool) (followed []Topic, err error) {
	err = c.store.View(func(tx *store.Tx) error {
		all, err := topics.All(tx, "")
		all = slices.DeleteFunc(all, func(t Topic) bool { return unpushed && t.Unpushed.IsZero() })
		for i := 0; i < len(all) && err == nil; i++ {
			var e frontier.Entry
			var order store.Order
			if e, _, err = frontier.Get(tx, all[i].URL); err == nil {
				order, _, err = tx.OrderFor(all[i].URL)
			}
			moved := e.Kind == frontier.Page && e.Status/100 == 3 && e.Canonical != "" && e.Status != http.StatusNotModified
			if !e.Due.IsZero() && !e.Forbidden && !moved && order.Reason != page.Owner {
				all[i].Source, all[i].Visited = e.Source, e.Visited
				followed = append(followed, all[i])
			}
		}
		return err
	})
	for i, t := range followed {
		followed[i].Private = t.NoSelf && !c.published(t.Self)
	}
	return followed, err
}

// TopicsChanged gives one listener notice when a visit has found that a topic's hubs or name are new.
func (c *Crawler) TopicsChanged() <-chan struct{} { return c.attendant.topics }

func (v *visit) discover(doc feed.Feed) {
	v.topic = &Topic{URL: v.entry.URL, Self: cmp.Or(doc.Self, v.response.URL), NoSelf: doc.Self == "", Hubs: doc.Hubs}
}

func (v *visit) discoverInPage() {
	if v.entry.Start {
		v.discover(feed.OfPage(v.response.Body, v.response.URL, v.response.Header))
	}
}

// noteTopic records what a visit has discovered. Asked says that somebody announced the change.
func (v *visit) noteTopic(tx *store.Tx, e frontier.Entry, asked bool) error {
	if v.topic == nil {
		return nil
	}
	now := *v.topic
	before, known, err := topics.Get(tx, e.URL)
	switch {
	case err != nil || (!known && len(now.Hubs) == 0):
		return err
	case len(now.Hubs) == 0:
		v.attendant.topicNoted = true
		return topics.Delete(tx, e.URL)
	case before.Self != now.Self || before.NoSelf != now.NoSelf || !slices.Equal(before.Hubs, now.Hubs) || !v.entry.Read:
		v.attendant.topicNoted = true
	case !asked && e.Poll != nil:
		now.Unpushed, err = v.firstByPoll(tx, e.Poll.Items)
		now.Unpushed = timeutil.Later(now.Unpushed, before.Unpushed)
	}
	return cmp.Or(err, topics.Put(tx, e.URL, now))
}

// firstByPoll returns when the latest entry appeared of which this poll has brought the first word, if there is one.
func (v *visit) firstByPoll(tx *store.Tx, items map[string]string) (appeared time.Time, err error) {
	for _, url := range items {
		e, _, err := frontier.Get(tx, url)
		if err != nil {
			return appeared, err
		}
		if e.Route == page.ByFeed && !e.Backlog && !e.Found.Before(v.now) {
			// A feed's dates are often cut to the minute.
			appeared = timeutil.Later(appeared, timeutil.Earlier(v.now, cmp.Or(e.Published, v.now).Add(time.Minute)))
		}
	}
	return appeared, nil
}

// heard notes that a topic's hub has pushed.
func heard(tx *store.Tx, url string) error {
	topic, _, err := topics.Get(tx, url)
	if err != nil || topic.Unpushed.IsZero() {
		return err
	}
	topic.Unpushed = time.Time{}
	return topics.Put(tx, url, topic)
}
