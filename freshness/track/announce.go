package track

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"freshet/freshness/internal/outbox"
	"freshet/freshness/internal/syndicate"
	"freshet/internal/rights"
	"freshet/internal/store"
)

const (
	// arrivalBatch is how many pages one transaction announces.
	arrivalBatch = 10 * outbox.MaxItems
	// keptArrivals is how far back the feed of all new pages reaches.
	keptArrivals = 10_000
)

var (
	cursors = store.NewTable[uint64]("track.cursors")
	digests = store.NewTable[uint64]("track.digests")
	// heldArrivals holds, by URL, the arrivals of pages that were indexed from a push, until a visit has shown their directives.
	heldArrivals = store.NewTable[store.Arrival]("track.held")
	lateItems    = store.NewTable[time.Time]("track.releases")
)

// outgoing is what is about to be queued: the items for each recipient.
type outgoing map[string][]string

func (p outgoing) add(recipients []string, items ...string) {
	for _, to := range recipients {
		p[to] = append(p[to], items...)
	}
}

func (h *Hub) queue(tx *store.Tx, p outgoing) error {
	for to, items := range p {
		if err := h.outbox.Add(tx, to, items); err != nil {
			return err
		}
	}
	return nil
}

// addPings adds a ping to each outside hub for each of a subject's topics.
func (h *Hub) addPings(p outgoing, s subject) {
	formats := syndicate.Formats
	if s.Kind == document {
		formats = []syndicate.Format{syndicate.Atom}
	}
	for _, hub := range h.hubsOf(s)[1:] {
		for _, format := range formats {
			p.add([]string{hub}, h.root+topic{subject: s, Format: format}.route(nil))
		}
	}
}

// noteLateItem records when a feed gained an item that had been held back. The item's own date is older, so Last-Modified needs this one.
func noteLateItem(tx *store.Tx) error { return lateItems.Put(tx, "latest", time.Now()) }

// announce queues deliveries for the pages that have become searchable since its last call. The cursor moves in the same
// transaction, so each page is queued once.
func (h *Hub) announce(ctx context.Context) error {
	for ctx.Err() == nil {
		batch, err := h.unannounced()
		if err != nil || len(batch) == 0 {
			return err
		}
		ready, held, err := h.splitUnconfirmed(batch)
		if err != nil {
			return err
		}
		err = h.queueArrivals(ctx, ready, false, func(tx *store.Tx) error {
			for _, arrival := range held {
				tx.OnCommit(h.pageVisited.Notify) // its visit may have come meanwhile
				if err := heldArrivals.Put(tx, arrival.URL, arrival); err != nil {
					return err
				}
			}
			for _, arrival := range batch {
				if arrival.Number <= keptArrivals {
					continue
				}
				if err := tx.ForgetArrival(arrival.Number - keptArrivals); err != nil {
					return err
				}
			}
			return cursors.Put(tx, "news", batch[len(batch)-1].Number)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// announceHeld queues the held arrivals whose pages have been visited, and drops those that are older than outbox.MaxAge.
func (h *Hub) announceHeld(ctx context.Context) error {
	var all []store.Arrival
	err := h.store.View(func(tx *store.Tx) (err error) {
		all, err = heldArrivals.All(tx, "")
		return err
	})
	if err != nil {
		return err
	}
	slices.SortFunc(all, func(a, b store.Arrival) int { return cmp.Compare(a.Number, b.Number) })
	ready, held, err := h.splitUnconfirmed(all)
	stale := slices.DeleteFunc(held, func(arrival store.Arrival) bool { return time.Since(arrival.Searchable) < outbox.MaxAge })
	if err != nil || len(ready)+len(stale) == 0 {
		return err
	}
	return h.queueArrivals(ctx, ready, true, func(tx *store.Tx) error {
		for _, arrival := range slices.Concat(ready, stale) {
			if err := heldArrivals.Delete(tx, arrival.URL); err != nil {
				return err
			}
		}
		return noteLateItem(tx)
	})
}

func (h *Hub) splitUnconfirmed(all []store.Arrival) (ready, held []store.Arrival, err error) {
	for _, arrival := range all {
		switch unconfirmed, err := h.opts.Crawler.Feeds.Unconfirmed(arrival.URL); {
		case err != nil:
			return nil, nil, err
		case unconfirmed:
			held = append(held, arrival)
		default:
			ready = append(ready, arrival)
		}
	}
	return ready, held, nil
}

// queuePendingEntries queues each new page for the subscribers that have not been sent a duplicate of it. The function also runs in the
// same transaction.
func (h *Hub) queueArrivals(ctx context.Context, batch []store.Arrival, late bool, also func(*store.Tx) error) error {
	h.announcing.Lock()
	defer h.announcing.Unlock()
	urls := make([]string, len(batch))
	for i, arrival := range batch {
		urls[i] = arrival.URL
	}
	originals, err := h.originals(rights.AsOperator(ctx), urls, late)
	if err != nil {
		return fmt.Errorf("look for copies: %w", err)
	}
	p, hiddenFrom, strangers := outgoing{}, h.subscribersRights(ctx), h.strangersSight()
	for i := 0; i < len(batch) && !h.subs.empty(); i++ {
		recipients, err := h.recipients(batch[i], originals[batch[i].URL], hiddenFrom)
		if err != nil {
			return fmt.Errorf("read %s: %w", batch[i].URL, err)
		}
		p.add(recipients, batch[i].URL)
	}
	if slices.ContainsFunc(urls, func(url string) bool { return !strangers.Hides(url) }) {
		h.addPings(p, subject{Kind: allPages})
	}
	return h.store.Update(func(tx *store.Tx) error {
		for _, url := range urls {
			if err := noteOriginal(tx, url, originals[url], strangers.Hidden); err != nil {
				return err
			}
		}
		if err := h.queue(tx, p); err != nil {
			return err
		}
		return also(tx)
	})
}

// noteOriginal records whose duplicate a page is. The record holds for all who see the page, so only an original that they all see counts.
func noteOriginal(tx *store.Tx, url string, originals []store.Listing, fromStrangers *rights.Hidden) error {
	own, _, err := tx.Listing(url)
	if err != nil {
		return err
	}
	originals = slices.DeleteFunc(slices.Clone(originals), func(l store.Listing) bool {
		return fromStrangers.Has(l.URL, l.Source) && (l.Source != own.Source || !fromStrangers.Has(url, own.Source))
	})
	identity, err := identityOf(tx, nil, store.Listing{URL: url}, originals)
	if err != nil || identity.ID == url {
		return err
	}
	return tx.NoteCopy(url, identity.ID)
}

// recipients returns the subscriptions that get a new page: those that may see it. A duplicate goes only to the trackers that match
// none of the originals that they may see.
func (h *Hub) recipients(arrival store.Arrival, originals []store.Listing, hiddenFrom func(id string) *rights.Hidden) (ids []string, err error) {
	s, err := h.shown(nil, arrival.URL)
	if err != nil || s.page.URL == "" {
		return nil, err
	}
	told := map[string][]string{}
	for _, original := range originals {
		o, err := h.shown(nil, original.URL)
		if err != nil {
			return nil, err
		}
		if o.page.URL != "" {
			told[original.URL] = h.subs.matching(o.page, arrival.Searchable)
		}
	}
	trackers, ofAll := h.subs.matching(s.page, arrival.Searchable), h.subs.subscribersOf(subject{Kind: allPages}, arrival.Searchable)
	for _, id := range slices.Concat(trackers, ofAll) {
		hiddenFrom(id) // it reads the subscriptions, which must not be done in a transaction
	}
	err = h.store.View(func(tx *store.Tx) error {
		for i, id := range slices.Concat(trackers, ofAll) {
			hidden := hiddenFrom(id)
			seen := withoutHidden(originals, hidden)
			moved := s.identity.ID != arrival.URL && len(seen) == 0 && !hidesPage(tx, hidden, s.identity.ID)
			repeated := slices.ContainsFunc(seen, func(l store.Listing) bool { return i >= len(trackers) || slices.Contains(told[l.URL], id) })
			if !moved && !repeated && !hidden.Has(s.listing.URL, s.listing.Source) {
				ids = append(ids, id)
			}
		}
		return nil
	})
	return ids, err
}

func (h *Hub) unannounced() (batch []store.Arrival, err error) {
	err = h.store.View(func(tx *store.Tx) error {
		done, _, err := cursors.Get(tx, "news")
		for more := true; more && err == nil && len(batch) < arrivalBatch; {
			var arrival store.Arrival
			done++
			if arrival, more, err = tx.Arrival(done); more {
				batch = append(batch, arrival)
			}
		}
		return err
	})
	return batch, err
}

// announceChangedFeeds queues a delivery of each feed in Options.Documents whose content has changed since the last call.
func (h *Hub) announceChangedFeeds(ctx context.Context) error {
	for route, read := range h.opts.Documents {
		s := subject{document, route}
		followers := h.subs.subscribersOf(s, time.Now())
		if len(followers)+len(h.outsideHubs) == 0 {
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
		digest, p := xxhash.Sum64(body), outgoing{}
		if seen {
			p.add(followers, route)
			h.addPings(p, s)
		}
		if err == nil && digest != last {
			err = h.store.Update(func(tx *store.Tx) error {
				if err := h.queue(tx, p); err != nil {
					return err
				}
				return digests.Put(tx, route, digest)
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
