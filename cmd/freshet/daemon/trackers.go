package daemon

import (
	"cmp"
	"context"
	"log/slog"

	"freshet/crawl"
	"freshet/freshness/track"
	"freshet/index"
	"freshet/internal/store"
	"freshet/transparency"
	"freshet/web"
)

// The operations on trackers and their deliveries.
var (
	AddWebhook = operation("add webhook", func(d *Daemon, ctx context.Context, w track.Webhook, _ Progress) (track.Added, error) {
		return d.hub.AddWebhook(ctx, w)
	})
	RemoveTracker = operation("remove tracker", func(d *Daemon, ctx context.Context, id string, _ Progress) (None, error) {
		return None{}, d.hub.Remove(ctx, id)
	})
	Trackers = operation("trackers", func(d *Daemon, _ context.Context, _ None, _ Progress) ([]track.Subscriber, error) {
		return d.hub.Subscribers()
	})
	PreviewTracker = operation("preview tracker", func(d *Daemon, ctx context.Context, query string, _ Progress) (track.Notice, error) {
		return d.hub.Preview(ctx, query)
	})
	Deliveries = operation("deliveries", func(d *Daemon, _ context.Context, part LogPart, _ Progress) ([]track.Attempt, error) {
		return d.hub.Log(part.ID, part.Limit)
	})
)

// LogPart asks for the latest attempts at delivery: to one tracker, or to all if ID is empty.
type LogPart struct {
	ID    string
	Limit int
}

func (d *Daemon) newHub() *track.Hub {
	public := cmp.Or(d.config.PublicURL, "http://"+DefaultListen)
	return track.New(track.Options{
		Store: d.store, Journal: d.journal, Crawler: d.crawler, Config: d.config.Hub, PublicURL: public,
		Matcher: index.NewMatcher(), Search: d.searchNews, Copies: d.duplicates, Duplicates: index.Duplicates{}, Matches: index.Matches,
		Documents: map[string]func(context.Context) ([]byte, error){
			web.ReportFeedPath: func(ctx context.Context) ([]byte, error) {
				return web.ReportFeed(ctx, transparency.NewPublic(d.reporter), public, d.config.Hub)
			},
		},
	})
}

func (d *Daemon) relay(tx *store.Tx, document crawl.FeedDocument) error {
	return d.hub.Relay(tx, document)
}

// runHub leaves the search running if the hub cannot.
func (d *Daemon) runHub(ctx context.Context) {
	if err := d.hub.Run(ctx); err != nil {
		slog.Error("the hub has stopped, and nothing is pushed; see `freshet doctor`", "error", err)
	}
}

func (d *Daemon) searchNews(ctx context.Context, query string, offset, limit int, snippets bool) (hits []track.Hit, err error) {
	result, err := d.search(ctx, index.Request{Query: query, Offset: offset, Limit: limit, Sort: index.ByNews, NoSnippets: !snippets}, nil)
	for _, hit := range result.Hits {
		hits = append(hits, track.Hit{URL: hit.URL, Title: hit.Title, Snippet: hit.Snippet, Published: hit.Published, Searchable: hit.Searchable})
	}
	return hits, err
}
