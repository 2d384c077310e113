// Package track tells people the moment a page appears: any query is a feed, and any of our feeds can be pushed,
// through a WebSub hub or to the operator's webhooks.
//
// Reading a feed stores nothing. A subscription stores its query and callback, and no log holds either.
package track

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"freshet/crawl"
	"freshet/freshness/internal/outbox"
	"freshet/internal/config"
	"freshet/internal/journal"
	"freshet/internal/notify"
	"freshet/internal/outbound"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// The routes that the hub's feeds and links name.
const (
	HubPath   = "/hub"
	FeedPath  = "/track"
	RelayPath = "/relay"
)

// Matcher holds the tracked queries, and says which of them match a page.
type Matcher interface {
	Add(id, query string) error
	Remove(id string)
	Match(p page.Page) (ids []string)
}

// Hit is a page that a search found.
type Hit struct {
	URL, Title, Snippet   string
	Published, Searchable time.Time
}

// Options are what a Hub needs.
type Options struct {
	Store     *store.Store
	Journal   *journal.Journal
	Crawler   *crawl.Crawler
	Config    config.Hub
	PublicURL string
	// Name is the search engine's, for the feeds' titles.
	Name    string
	Matcher Matcher
	// Search returns the pages that match in full, the most recently searchable first. It and Copies answer for ctx's visitor.
	Search func(ctx context.Context, query string, offset, limit int, snippets bool) ([]Hit, error)
	// Copies returns the groups of pages that a search folds together with any of some URLs, and Duplicates is its rule for that.
	Copies     func(ctx context.Context, urls []string) ([][]string, error)
	Duplicates store.Duplicates
	// Matches reports whether a search for a query would find a page.
	Matches func(query string, p page.Page) bool
	// Keys may be nil if there are none. Closed takes subscriptions only with a key.
	Keys   Keys
	Closed bool
	// Documents are our other Atom feeds, by route. Each is delivered whole when it has changed.
	Documents map[string]func(context.Context) ([]byte, error)
}

// Hub serves the feeds and pushes them. It is safe for concurrent use.
type Hub struct {
	opts  Options
	store *store.Store
	root  string // the public URL without a final slash
	// client calls what the operator has named. callbackClient calls subscribers, under a stricter address guard.
	client, callbackClient outbound.Client
	outbox                 *outbox.Outbox
	subs                   *subscriptionIndex
	limits                 *limits
	// outsideHubs are the hubs that we ping.
	outsideHubs []string
	// Each signal wakes one of Run's loops.
	requestStored, documentSubscribed, entriesArrived, pageVisited notify.Signal
	// announcing lets one batch of arrivals at a time be checked for duplicates.
	announcing sync.Mutex
}

// New returns a hub. It reads nothing and contacts nobody until it is used.
func New(o Options) *Hub {
	h := &Hub{
		opts: o, store: o.Store, root: strings.TrimRight(o.PublicURL, "/"), limits: newLimits(),
		client:        outbound.Client{Guard: o.Crawler.Guard, Journal: o.Journal, UserAgent: o.Crawler.UserAgent},
		requestStored: notify.New(), documentSubscribed: notify.New(), entriesArrived: notify.New(), pageVisited: notify.New(),
	}
	h.callbackClient = h.client
	h.callbackClient.Guard = h.client.Guard.Allowing(o.Config.Networks())
	for _, hub := range o.Config.Ping {
		if normal, err := weburl.Normalize(hub); err == nil { // the settings are checked when they are read
			h.outsideHubs = append(h.outsideHubs, normal)
		}
	}
	h.outbox = outbox.New(o.Store, h.send)
	h.subs = newSubscriptionIndex(o.Store, o.Matcher, h.outbox)
	return h
}

// Run verifies requests, and announces and delivers new pages, until ctx ends.
func (h *Hub) Run(ctx context.Context) error {
	if err := h.subs.load(); err != nil {
		return err
	}
	loops, ctx := errgroup.WithContext(ctx)
	loops.Go(func() error { return h.outbox.Run(ctx) })
	loops.Go(func() error { return h.verifyRequests(ctx) })
	loops.Go(func() error { return repeat(ctx, "announce new pages", h.store.Arrived(), h.announce) })
	loops.Go(func() error { return repeat(ctx, "announce confirmed pages", h.pageVisited, h.announceHeld) })
	loops.Go(func() error { return repeat(ctx, "relay new entries", h.entriesArrived, h.queuePendingEntries) })
	loops.Go(func() error { return repeat(ctx, "end lapsed subscriptions", nil, h.sweep) })
	loops.Go(func() error {
		return repeat(ctx, "announce changed feeds", h.documentSubscribed, h.announceChangedFeeds)
	})
	return loops.Wait()
}

// Visited is the crawler's Options.Visited. It wakes the loops that wait for a page's directives.
func (h *Hub) Visited() {
	h.entriesArrived.Notify()
	h.pageVisited.Notify()
}

// repeat runs a job now, at each signal, and once a minute, which also retries a job that failed.
func repeat(ctx context.Context, what string, wake <-chan struct{}, job func(context.Context) error) error {
	for tick := time.Tick(time.Minute); ; {
		if err := job(ctx); err != nil && ctx.Err() == nil {
			slog.Error("could not "+what, "error", err)
		}
		select {
		case <-wake:
		case <-tick:
		case <-ctx.Done():
			return nil
		}
	}
}
