package crawl

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/pace"
	"freshet/crawl/internal/scope"
	"freshet/internal/store"
)

const (
	// ownVisits are under way at once on an own server: a few on the wire, the rest being read or waiting for a commit.
	ownVisits = 32
	// An origin that is down or keeps failing is left for the rest of all but a very long run.
	troubleRest = time.Hour
)

// lane works through the due URLs of one origin.
type lane struct {
	*run
	origin     string
	picks      int
	vocabulary scope.Vocabulary
	// An early lane takes only hurried URLs. Claimed says that it had to pass one over, because it was being visited.
	early, claimed bool

	sweepMu sync.Mutex
	swept   *uint64
}

// work returns when nothing is due, or with a time before which it is no use trying again.
func (l *lane) work(ctx context.Context) (resume time.Time, err error) {
	width := 1
	if l.sources.access(l.origin).Own {
		width = ownVisits
	}
	results := make(chan error)
	var obstacle error
	visits, succeeded := 0, false
	for {
		for visits < width && obstacle == nil {
			var entry frontier.Entry
			var ok bool
			if entry, ok, obstacle = l.next(ctx); !ok {
				break
			}
			visits++
			go func() {
				err := l.visit(ctx, entry)
				l.release(entry.URL)
				results <- err
			}()
		}
		if visits == 0 {
			return l.conclude(ctx, obstacle, succeeded)
		}
		result := <-results
		visits--
		obstacle, succeeded = cmp.Or(obstacle, result), succeeded || result == nil
	}
}

// conclude records why a lane has ended. Its error is one that ends the whole run.
func (l *lane) conclude(ctx context.Context, obstacle error, succeeded bool) (resume time.Time, err error) {
	resume = l.wall().Add(troubleRest)
	t := trouble{Since: l.wall(), Runs: 1, Partial: succeeded}
	paused, isPaused := errors.AsType[*pace.PausedError](obstacle)
	unreachable, isUnreachable := errors.AsType[*fetch.UnreachableError](obstacle)
	switch {
	case obstacle == nil:
		return time.Time{}, l.endTrouble(l.origin, succeeded)
	case errors.Is(obstacle, fetch.ErrLate) || (ctx.Err() != nil && errors.Is(obstacle, ctx.Err())):
		l.late.Store(true)
		return resume, l.endTrouble(l.origin, succeeded)
	case isPaused:
		resume, t.Until, t.Cause = paused.Until, paused.Until, paused.Why
	case isUnreachable:
		t.Until, t.Cause = unreachable.Paused, unreachable.Cause
	case errors.Is(obstacle, fetch.ErrNoContact):
		t.NoContact = true
	default:
		return resume, obstacle
	}
	return resume, l.noteTrouble(l.origin, t)
}

// next claims the most urgent URL. Every fourth pick starts from the other end, so that no class starves.
func (l *lane) next(ctx context.Context) (entry frontier.Entry, ok bool, err error) {
	if l.early {
		return l.nextHurried(ctx)
	}
	order := []frontier.Class{frontier.Urgent, frontier.News, frontier.Polls, frontier.Backlog, frontier.Revisits}
	switch l.picks++; l.picks % 8 {
	case 4:
		order = []frontier.Class{frontier.Urgent, frontier.Backlog, frontier.Revisits, frontier.Polls, frontier.News}
	case 0:
		order = []frontier.Class{frontier.Revisits, frontier.Backlog, frontier.Urgent, frontier.Polls, frontier.News}
	}
	cramped := l.cramped()
	if cramped { // the backlog is all new pages, and too long to pass over one by one
		order = []frontier.Class{frontier.Revisits, frontier.Polls, frontier.Urgent, frontier.News}
	}
	for {
		entry, vacant, err := l.claim(ctx, order, cramped)
		if vacant == nil {
			return entry, entry.URL != "", err
		}
		if err := l.write(func(tx *store.Tx) error { return l.restore(tx, *vacant) }); err != nil {
			return frontier.Entry{}, false, err
		}
	}
}

// claim returns the first due entry that nobody is visiting, or else a slot that has lost its entry, or else nothing.
func (l *lane) claim(ctx context.Context, order []frontier.Class, cramped bool) (entry frontier.Entry, vacant *frontier.Slot, err error) {
	// The store is read under the lock, or a URL whose visit has just ended would look both due and free.
	l.claimsMu.Lock()
	defer l.claimsMu.Unlock()
	err = l.store.View(func(tx *store.Tx) error {
		for _, class := range order {
			for slot := range frontier.Due(tx, l.origin, class, l.started) {
				if l.claims[slot.URL] || (cramped && needsRoom(tx, slot.URL)) {
					continue
				}
				e, ok, err := slot.Entry(tx)
				if entry = e; !ok {
					vacant = &slot
				}
				return err
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return frontier.Entry{}, nil, err
	case vacant != nil || entry.URL == "":
		return frontier.Entry{}, vacant, nil
	case !l.until.IsZero() && !time.Now().Before(l.until):
		return frontier.Entry{}, nil, fetch.ErrLate
	case ctx.Err() != nil:
		return frontier.Entry{}, nil, ctx.Err()
	}
	l.claims[entry.URL] = true
	return entry, nil, nil
}

// restore enters a URL afresh whose entry is damaged, from what its source or its page still says.
func (c *Crawler) restore(tx *store.Tx, slot frontier.Slot) error {
	if err := slot.Vacate(tx); err != nil || frontier.Has(tx, slot.URL) {
		return err
	}
	slog.Warn("the crawler's record of a URL was damaged, and is made anew", "url", slot.URL)
	if s, ok := c.sources.find(slot.URL); ok {
		return c.plant(tx, s)
	}
	listing, _, _ := tx.Listing(slot.URL) // without it, the scope tells
	s, ok := c.sources.get(listing.Source)
	if !ok {
		s, _ = c.sources.owner(slot.URL, "")
	}
	e := frontier.Entry{URL: slot.URL, Kind: frontier.Page, Source: s.URL, Route: listing.Route, Feed: listing.Feed, Backlog: true, Depth: 1}
	if _, err := c.admit(tx, e); err != nil {
		return err
	}
	// If it was a feed or a sitemap, the start page says so again.
	return c.amend(tx, s.Location, func(start *frontier.Entry) { start.Reread(frontier.Urgent) })
}

func (c *Crawler) release(url string) {
	c.claimsMu.Lock()
	defer c.claimsMu.Unlock()
	delete(c.claims, url)
}
