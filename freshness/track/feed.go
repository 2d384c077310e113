package track

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"freshet/freshness/internal/syndicate"
	"freshet/internal/store"
)

// feedLength is how many items a feed's document holds.
const feedLength = 50

// Feed is a feed whose items are chosen but not yet read, which is all that a 304 needs.
type Feed struct {
	ContentType, ETag, Link string
	Modified                time.Time
	// Body reads the items and writes the feed.
	Body func() ([]byte, error)
}

// edition is a feed's items as far as they are known without reading a page.
type edition struct {
	syndicate.Feed
	// revisions tell an item from an earlier copy of it.
	revisions []uint64
	// complete, if set, fills in the items' texts.
	complete func([]syndicate.Item) ([]syndicate.Item, error)
}

// Feed returns the tracker of a query or, for the empty query, the feed of all new pages.
// Before, if it is not 0, asks the latter for older news.
func (h *Hub) Feed(ctx context.Context, query, format string, before uint64) (Feed, error) {
	f, err := parseFormat(format)
	if err != nil {
		return Feed{}, err
	}
	return h.feed(ctx, topic{subjectOf(query), f}, before)
}

// RelayFeed returns our copy of a followed feed that is marked for relay.
func (h *Hub) RelayFeed(ctx context.Context, feed, format string) (Feed, error) {
	f, err := parseFormat(format)
	s, unknown := h.relayOf(feed)
	if err := cmp.Or(err, unknown); err != nil {
		return Feed{}, err
	}
	return h.feed(ctx, topic{s, f}, 0)
}

func (h *Hub) feed(ctx context.Context, t topic, before uint64) (Feed, error) {
	e, err := h.edition(ctx, t, before)
	if err != nil {
		return Feed{}, err
	}
	// A removal changes a feed without making it any newer.
	var amended time.Time
	err = h.store.View(func(tx *store.Tx) (err error) {
		amended, err = tx.Amended()
		return err
	})
	digest := xxhash.New()
	fmt.Fprintln(digest, e.Link(), e.Title, e.Next, e.revisions)
	for _, item := range e.Items {
		fmt.Fprintln(digest, item.URL, item.Title, item.Source, item.Updated.UnixNano())
	}
	return Feed{
		ContentType: t.Format.ContentType(), Link: e.Link(),
		ETag:     fmt.Sprintf(`W/"%016x"`, digest.Sum64()), // weak, since a snippet may shift as the index grows
		Modified: slices.MaxFunc([]time.Time{e.Updated(), amended}, time.Time.Compare),
		Body: func() ([]byte, error) {
			feed, err := e.read()
			if err != nil {
				return nil, err
			}
			return feed.Write(t.Format)
		},
	}, err
}

func (e edition) read() (feed syndicate.Feed, err error) {
	if feed = e.Feed; e.complete != nil {
		feed.Items, err = e.complete(slices.Clone(e.Items))
	}
	return feed, err
}

// frame returns a topic's feed without items.
func (h *Hub) frame(t topic) (syndicate.Feed, error) {
	beginning, err := h.opts.Journal.Beginning()
	feed := syndicate.Feed{Self: h.root + t.route(nil), Hubs: h.hubsOf(t.subject), Began: beginning.Began}
	switch t.Kind {
	case tracker:
		feed.Title, feed.Description = "Freshet: "+t.Name, "The pages that match this search, the most recently searchable first."
		feed.Home = h.root + "/search?q=" + url.QueryEscape(t.Name)
	case relay:
		origin, failed := origins.Load(h.store, t.Name)
		feed.Title, feed.Description = cmp.Or(origin.Title, t.Name), "The entries of "+cmp.Or(origin.URL, t.Name)+", relayed by Freshet."
		feed.Home, err = cmp.Or(origin.Home, t.Name), cmp.Or(err, failed)
	default:
		feed.Title, feed.Description, feed.Home = "Freshet: all new pages", "Each new page, as it becomes searchable.", h.root+"/"
	}
	return feed, err
}

func (h *Hub) edition(ctx context.Context, t topic, before uint64) (e edition, err error) {
	if e.Feed, err = h.frame(t); err != nil {
		return e, err
	}
	switch {
	case t.Kind == allPages:
		err = h.chooseNews(&e, t, before)
	case before > 0:
		err = refuse(http.StatusBadRequest, "Only the feed of all new pages has older pages.")
	case t.Kind == tracker:
		err = h.chooseHits(ctx, &e, t.Name)
	default:
		err = h.chooseEntries(&e, t.Name)
	}
	return e, err
}

// chooseHits takes the pages that a search finds now.
func (h *Hub) chooseHits(ctx context.Context, e *edition, query string) error {
	hits, err := h.opts.Search(ctx, query, feedLength, false)
	if err != nil {
		return err
	}
	e.complete = func(items []syndicate.Item) ([]syndicate.Item, error) {
		hits, err := h.opts.Search(ctx, query, feedLength, true)
		for _, hit := range hits {
			if i := slices.IndexFunc(items, func(item syndicate.Item) bool { return item.URL == hit.URL }); i >= 0 {
				items[i].Summary = hit.Snippet
			}
		}
		return items, err
	}
	err = h.store.View(func(tx *store.Tx) error {
		for _, hit := range hits {
			l, _, err := tx.Listing(hit.URL)
			if err != nil {
				return err
			}
			// A version has the time that its build began; the store, that of the switch.
			e.Items, e.revisions = append(e.Items, syndicate.Item{
				ID: hit.URL, URL: hit.URL, Title: hit.Title, Source: l.Feed, Published: hit.Published, Updated: cmp.Or(l.Searchable, hit.Searchable),
			}), append(e.revisions, l.Released)
		}
		return nil
	})
	slices.SortStableFunc(e.Items, func(a, b syndicate.Item) int { return b.Updated.Compare(a.Updated) })
	return err
}

// chooseNews takes the latest news, and links to the rest, so that a reader who polls seldom misses nothing.
func (h *Hub) chooseNews(e *edition, t topic, before uint64) error {
	e.complete = h.reread
	return h.store.View(func(tx *store.Tx) error {
		number, err := tx.LatestNews()
		if before > 0 {
			number = min(number, before-1)
		}
		for ; number > 0 && err == nil; number-- {
			news, kept, err := tx.News(number)
			if !kept {
				return err
			}
			if len(e.Items) == feedLength {
				e.Next = h.root + t.route(url.Values{"older": {strconv.FormatUint(number+1, 10)}})
				break
			}
			l, _, err := tx.Listing(news.URL)
			if err != nil {
				return err
			}
			if l.Out() == "" {
				e.Items, e.revisions = append(e.Items, syndicate.Item{URL: l.URL, Updated: l.Searchable}), append(e.revisions, l.Revision)
			}
		}
		return err
	})
}
