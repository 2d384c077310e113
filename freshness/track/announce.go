package track

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cespare/xxhash/v2"

	"freshet/freshness/internal/outbox"
	"freshet/freshness/internal/syndicate"
	"freshet/internal/store"
)

const (
	// newsBatch is how many pages one transaction announces.
	newsBatch = 10 * outbox.MaxItems
	// keptNews is how far back the feed of all new pages reaches.
	keptNews = 10_000
)

var (
	cursors = store.NewTable[uint64]("track.cursors")
	digests = store.NewTable[uint64]("track.digests")
)

// post is what is about to be queued: the items for each recipient.
type post map[string][]string

func (p post) add(recipients []string, items ...string) {
	for _, to := range recipients {
		p[to] = append(p[to], items...)
	}
}

func (h *Hub) queue(tx *store.Tx, p post) error {
	for to, items := range p {
		if err := h.outbox.Add(tx, to, items); err != nil {
			return err
		}
	}
	return nil
}

// addPings tells the outside hubs of a subject's topics.
func (h *Hub) addPings(p post, s subject) {
	formats := syndicate.Formats
	if s.Kind == document {
		formats = []syndicate.Format{syndicate.Atom}
	}
	for _, hub := range h.outside {
		for _, format := range formats {
			p.add([]string{hub}, h.root+topic{s, format}.route(nil))
		}
	}
}

// announce queues the news since its last call. The cursor moves in the same transaction, so each is queued once.
func (h *Hub) announce(ctx context.Context) error {
	for ctx.Err() == nil {
		batch, err := h.unannounced()
		if err != nil || len(batch) == 0 {
			return err
		}
		p := post{}
		for i := 0; i < len(batch) && !h.roster.empty(); i++ {
			news := batch[i]
			page, _, ok, err := h.shown(news.URL)
			if err != nil {
				return fmt.Errorf("read %s: %w", news.URL, err)
			}
			if ok {
				p.add(h.roster.followers(subject{Kind: allPages}, news.Searchable), news.URL)
				p.add(h.roster.tracking(page, news.Searchable), news.URL)
			}
		}
		h.addPings(p, subject{Kind: allPages})
		err = h.store.Update(func(tx *store.Tx) (err error) {
			for _, news := range batch {
				if news.Number > keptNews {
					err = cmp.Or(err, tx.ForgetNews(news.Number-keptNews))
				}
			}
			return cmp.Or(err, h.queue(tx, p), cursors.Put(tx, "news", batch[len(batch)-1].Number))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (h *Hub) unannounced() (batch []store.News, err error) {
	err = h.store.View(func(tx *store.Tx) error {
		done, _, err := cursors.Get(tx, "news")
		for more := true; more && err == nil && len(batch) < newsBatch; {
			var news store.News
			done++
			if news, more, err = tx.News(done); more {
				batch = append(batch, news)
			}
		}
		return err
	})
	return batch, err
}

// watchDocuments announces each of our other feeds that differs from when it was last looked at.
func (h *Hub) watchDocuments(ctx context.Context) error {
	for route, read := range h.opts.Documents {
		s := subject{document, route}
		followers := h.roster.followers(s, time.Now())
		if len(followers)+len(h.outside) == 0 {
			continue
		}
		body, err := read(ctx)
		if err != nil {
			return err
		}
		var last uint64
		var seen bool
		err = h.store.View(func(tx *store.Tx) (err error) {
			last, seen, err = digests.Get(tx, route)
			return err
		})
		digest, p := xxhash.Sum64(body), post{}
		if seen {
			p.add(followers, route)
			h.addPings(p, s)
		}
		if err == nil && digest != last {
			err = h.store.Update(func(tx *store.Tx) error { return cmp.Or(h.queue(tx, p), digests.Put(tx, route, digest)) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}
