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
	"freshet/internal/i18n"
	"freshet/internal/rights"
	"freshet/internal/store"
)

const (
	// feedLength is how many items a feed's document holds.
	feedLength = 50
	// trackerDepth is how far back a tracker's pages reach, which is as far as a search's.
	trackerDepth = 1000
)

// Feed is a feed whose items are chosen but not yet read, which is all that a 304 needs.
type Feed struct {
	ContentType, ETag, Link string
	// Modified is zero for a visitor from whom anything is hidden: it would tell of changes to that, and miss changes of rights.
	Modified time.Time
	// Body reads the items and writes the feed, with its title in a language.
	Body func(i18n.Locale) ([]byte, error)
}

// selection is a feed's items, as far as they are known without reading a page.
type selection struct {
	syndicate.Feed
	// revisions are the items' page revisions, so that an edit changes the ETag.
	revisions []uint64
	// complete, if set, fills in the items' texts.
	complete func(context.Context, []syndicate.Item) ([]syndicate.Item, error)
}

// Feed returns the tracker of a query or, for the empty query, the feed of all new pages. Before, unless 0, is the paging cursor
// from the feed's link to its older items.
func (h *Hub) Feed(ctx context.Context, query, format string, before uint64) (Feed, error) {
	f, err := parseFormat(format)
	if err != nil {
		return Feed{}, err
	}
	return h.feed(ctx, topic{subject: subjectOf(query), Format: f}, before)
}

// RelayFeed returns our copy of a followed feed that is marked for relay.
func (h *Hub) RelayFeed(ctx context.Context, feed, format string, before uint64) (Feed, error) {
	f, err := parseFormat(format)
	if err != nil {
		return Feed{}, err
	}
	t, err := h.relayOf(ctx, feed, f)
	if err != nil {
		return Feed{}, err
	}
	return h.feed(ctx, t, before)
}

func (h *Hub) feed(ctx context.Context, t topic, before uint64) (Feed, error) {
	e, err := h.selectItems(ctx, t, before)
	if err != nil {
		return Feed{}, err
	}
	// A removal changes a feed without making it any newer.
	var amended, released time.Time
	err = h.store.View(func(tx *store.Tx) (err error) {
		if amended, err = tx.Amended(); err != nil {
			return err
		}
		released, _, err = lateItems.Get(tx, "latest")
		return err
	})
	var modified time.Time
	if h.sight(ctx).Hidden == nil {
		modified = slices.MaxFunc([]time.Time{e.Updated(), amended, released}, time.Time.Compare)
	}
	digest := xxhash.New()
	fmt.Fprintln(digest, e.Link(), e.Title, e.Next, e.revisions)
	for _, item := range e.Items {
		fmt.Fprintln(digest, item.ID, item.URL, item.Title, item.Summary, item.HTML, item.Enclosures, item.Source, item.Updated.UnixNano())
	}
	return Feed{
		ContentType: t.Format.ContentType(), Link: e.Link(),
		ETag:     fmt.Sprintf(`W/"%016x"`, digest.Sum64()), // weak, since a snippet may shift as the index grows
		Modified: modified,
		Body: func(locale i18n.Locale) ([]byte, error) {
			feed, err := e.read(ctx)
			if err == nil {
				err = h.describe(&feed, t, locale)
			}
			if err != nil {
				return nil, err
			}
			return feed.Write(t.Format)
		},
	}, err
}

func (e selection) read(ctx context.Context) (feed syndicate.Feed, err error) {
	if feed = e.Feed; e.complete != nil {
		feed.Items, err = e.complete(ctx, slices.Clone(e.Items))
	}
	return feed, err
}

// emptyFeed returns a topic's feed without items.
func (h *Hub) emptyFeed(t topic) (syndicate.Feed, error) {
	beginning, err := h.opts.Journal.Beginning()
	if err != nil {
		return syndicate.Feed{}, err
	}
	feed := syndicate.Feed{Author: h.opts.Name, Self: h.root + t.route(nil), Hubs: h.hubsOf(t.subject), Began: beginning.Began}
	err = h.describe(&feed, t, i18n.English)
	return feed, err
}

// describe gives a feed its title, description and page.
func (h *Hub) describe(feed *syndicate.Feed, t topic, locale i18n.Locale) error {
	switch locale = locale.Branded(h.opts.Name); t.Kind {
	case tracker:
		feed.Title, feed.Description = h.opts.Name+": "+t.Name, locale.Text("feed.about_tracker")
		feed.Home = h.root + "/search?q=" + url.QueryEscape(t.Name)
	case relay:
		return h.describeRelay(feed, t.Name, locale)
	default:
		feed.Title, feed.Description, feed.Home = locale.Text("feed.all"), locale.Text("feed.about_all"), h.root+"/"
	}
	return nil
}

func (h *Hub) selectItems(ctx context.Context, t topic, before uint64) (e selection, err error) {
	if e.Feed, err = h.emptyFeed(t); err != nil {
		return e, err
	}
	switch t.Kind {
	case allPages:
		err = h.selectArrivals(ctx, &e, t, before)
	case tracker:
		err = h.selectHits(ctx, &e, t, before)
	default:
		err = h.selectEntries(ctx, &e, t, before)
	}
	return e, err
}

// older is the address of a feed's next document, so that a reader who polls seldom misses nothing.
func (h *Hub) older(t topic, mark uint64) string {
	return h.root + t.route(url.Values{"older": {strconv.FormatUint(mark, 10)}})
}

// selectHits takes the pages that a search finds now. Of a group of duplicates it takes the earliest that matches.
func (h *Hub) selectHits(ctx context.Context, e *selection, t topic, skipped uint64) error {
	if skipped > trackerDepth-feedLength {
		return refuseReader(http.StatusBadRequest, i18n.New("problem.tracker_depth", "limit", strconv.Itoa(trackerDepth)))
	}
	query, offset := t.Name, int(skipped)
	hits, err := h.opts.Search(ctx, query, offset, feedLength, false)
	if err != nil {
		return err
	}
	if len(hits) == feedLength && offset+2*feedLength <= trackerDepth {
		e.Next = h.older(t, skipped+feedLength)
	}
	e.complete = func(ctx context.Context, items []syndicate.Item) ([]syndicate.Item, error) {
		hits, err := h.opts.Search(ctx, query, offset, feedLength, true)
		for _, hit := range hits {
			if i := slices.IndexFunc(items, func(item syndicate.Item) bool { return item.URL == hit.URL }); i >= 0 {
				items[i].Summary = hit.Snippet
			}
		}
		return items, err
	}
	urls := make([]string, len(hits))
	for i, hit := range hits {
		urls[i] = hit.URL
	}
	originals, err := h.originals(ctx, urls, false)
	if err != nil {
		return err
	}
	hidden := h.sight(ctx).Hidden
	for _, hit := range hits {
		if err := h.addHit(e, hidden, hit, originals[hit.URL], query); err != nil {
			return err
		}
	}
	slices.SortStableFunc(e.Items, func(a, b syndicate.Item) int { return b.Updated.Compare(a.Updated) })
	e.Items = h.withPublicSources(ctx, distinct(e.Items))
	return nil
}

func (h *Hub) addHit(e *selection, hidden *rights.Hidden, hit Hit, originals []store.Listing, query string) error {
	for i, original := range originals {
		s, err := h.shown(hidden, original.URL)
		if err != nil {
			return err
		}
		if s.page.URL != "" && h.opts.Matches(query, s.page) {
			return h.addItem(e, hidden, s.item(), originals[:i])
		}
	}
	return h.addItem(e, hidden, syndicate.Item{URL: hit.URL, Title: hit.Title, Published: hit.Published, Updated: hit.Searchable}, originals)
}

// addItem adds an item with the ID and date of its FeedIdentity. It skips a page whose directives are not known yet.
func (h *Hub) addItem(e *selection, hidden *rights.Hidden, item syndicate.Item, originals []store.Listing) error {
	if unconfirmed, err := h.opts.Crawler.Feeds.Unconfirmed(item.URL); unconfirmed || err != nil {
		return err
	}
	return h.store.View(func(tx *store.Tx) error {
		l, _, err := tx.Listing(item.URL)
		if err != nil || hidden.Has(item.URL, l.Source) {
			return err
		}
		l.URL = item.URL
		identity, err := identityOf(tx, hidden, l, originals)
		// The hit's time is when its build began. The store has the time at which the version went live, which is the right one.
		item.ID, item.Source, item.Updated = identity.ID, l.Feed, cmp.Or(identity.Searchable, item.Updated)
		e.Items, e.revisions = append(e.Items, item), append(e.revisions, l.Released)
		return err
	})
}

// selectArrivals takes the pages that most recently became searchable.
func (h *Hub) selectArrivals(ctx context.Context, e *selection, t topic, before uint64) error {
	e.complete = h.reread
	var number, announced uint64
	err := h.store.View(func(tx *store.Tx) (err error) {
		if number, err = tx.LatestArrival(); err != nil {
			return err
		}
		announced, _, err = cursors.Get(tx, "news")
		return err
	})
	if err != nil {
		return err
	}
	hidden := h.sight(ctx).Hidden
	if before > 0 && hidden == nil {
		number = min(number, before-1)
	} else if before > 0 {
		if number, err = h.findMark(hidden, number, before); err != nil {
			return err
		}
	}
	// Announced arrivals have already been checked for duplicates. For the rest, the index has to be asked.
	var unannounced []string
	for ; number > 0; number-- {
		arrival, l, err := h.readArrival(hidden, number)
		if err != nil {
			return err
		}
		if arrival.URL == "" {
			break
		}
		if l.URL == "" {
			continue
		}
		if len(e.Items) == feedLength {
			if e.Next = h.older(t, number+1); hidden != nil {
				e.Next = h.older(t, markOf(arrival))
			}
			break
		}
		e.Items, e.revisions = append(e.Items, syndicate.Item{URL: l.URL, Updated: arrival.Searchable}), append(e.revisions, l.Revision)
		if number > announced {
			unannounced = append(unannounced, l.URL)
		}
	}
	originals, err := h.originals(ctx, unannounced, false)
	e.Items = slices.DeleteFunc(e.Items, func(item syndicate.Item) bool { return len(originals[item.URL]) > 0 })
	return err
}

// markOf stands for an arrival's number in a link, where the gaps between numbers would count hidden pages.
func markOf(a store.Arrival) uint64 {
	return xxhash.Sum64String(fmt.Sprint(a.URL, " ", a.Searchable.UnixNano()))>>1 | 1
}

// findMark returns the number of the visible arrival with a mark, or 0.
func (h *Hub) findMark(hidden *rights.Hidden, latest, mark uint64) (found uint64, err error) {
	err = h.store.View(func(tx *store.Tx) error {
		for number := latest; number > 0 && found == 0; number-- {
			arrival, kept, err := tx.Arrival(number)
			if !kept {
				return err
			}
			if markOf(arrival) == mark && !hidesPage(tx, hidden, arrival.URL) {
				found = number
			}
		}
		return nil
	})
	return found, err
}

// readArrival returns an arrival, with no URL if it has been forgotten. If the feed of all new pages lists its page, it also returns
// that page's current listing.
func (h *Hub) readArrival(hidden *rights.Hidden, number uint64) (arrival store.Arrival, l store.Listing, err error) {
	err = h.store.View(func(tx *store.Tx) (err error) {
		if arrival, _, err = tx.Arrival(number); err != nil || arrival.URL == "" || heldArrivals.Has(tx, arrival.URL) {
			return err
		}
		l, err = firstAppearance(tx, hidden, arrival.URL)
		return err
	})
	if err != nil || l.URL == "" {
		return arrival, store.Listing{}, err
	}
	if unconfirmed, err := h.opts.Crawler.Feeds.Unconfirmed(arrival.URL); unconfirmed || err != nil {
		return arrival, store.Listing{}, err
	}
	return arrival, l, nil
}

// firstAppearance returns the current listing of the page that was at url, unless it is hidden, is removed or duplicates an earlier page.
func firstAppearance(tx *store.Tx, hidden *rights.Hidden, url string) (store.Listing, error) {
	if hidesPage(tx, hidden, url) {
		return store.Listing{}, nil
	}
	if identity, err := visibleIdentity(tx, hidden, store.Listing{URL: url}); err != nil || identity.ID != url {
		return store.Listing{}, err
	}
	l, err := tx.Current(url)
	if err != nil || l.Out() != "" || hidden.Has(l.URL, l.Source) {
		return store.Listing{}, err
	}
	if identity, err := visibleIdentity(tx, hidden, l); err != nil || identity.ID != url { // a deleted page may lead to some older one
		return store.Listing{}, err
	}
	return l, nil
}
