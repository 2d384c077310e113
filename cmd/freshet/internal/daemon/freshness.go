package daemon

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"

	"freshet/freshness/indexnow"
	"freshet/freshness/owners"
	"freshet/freshness/probe"
	"freshet/freshness/track"
	"freshet/freshness/websub"
	"freshet/index"
	"freshet/internal/i18n"
	"freshet/internal/store"
	"freshet/transparency"
	"freshet/web"
)

func (s *stages) openFreshness() (err error) {
	public := cmp.Or(s.config.PublicURL, "http://"+DefaultListen)
	matcher := index.NewMatcher(s.curation.Current)
	s.hub = track.New(track.Options{
		Store: s.store, Journal: s.journal, Crawler: s.crawler, Config: s.config.Hub, PublicURL: public, Name: s.config.Brand.Name,
		Matcher: matcher, Search: s.searchNews, Copies: s.releaser.Duplicates, Duplicates: index.Duplicates{}, Matches: matcher.Matches,
		Keys: s.keys, Closed: s.config.Auth.Required,
		Documents: map[string]func(context.Context) ([]byte, error){
			web.ReportFeedPath: func(ctx context.Context) ([]byte, error) {
				return web.ReportFeed(ctx, transparency.NewPublic(s.reporter), public, s.config, i18n.English)
			},
		},
	})
	s.owners = owners.New(owners.Options{
		Store: s.store, Crawler: s.crawler, JournalDir: s.journal.Dir(), CatchUp: s.releaser.CatchUp, Remove: s.removals.RemoveForOwner,
	})
	s.subscriber, err = websub.New(websub.Options{Store: s.store, Journal: s.journal, Crawler: s.crawler, PublicURL: s.config.PublicURL})
	if err != nil {
		return err
	}
	s.indexNow, err = indexnow.New(s.store, s.crawler, s.config.IndexNow.Open)
	return err
}

func (s *stages) searchNews(ctx context.Context, query string, offset, limit int, snippets bool) (hits []track.Hit, err error) {
	result, err := s.releaser.Search(ctx, index.Request{Query: query, Offset: offset, Limit: limit, Sort: index.ByNews, NoSnippets: !snippets})
	for _, hit := range result.Hits {
		hits = append(hits, track.Hit{URL: s.publicURL.Shown(hit.URL), Title: hit.Title, Snippet: hit.Snippet, Published: hit.Published, Searchable: hit.Searchable})
	}
	return hits, err
}

// openProbe points the crawler and the probe at the public pages.
func (s *stages) openProbe(dialSelf func(context.Context) (net.Conn, error)) (err error) {
	// On a full disk the search still starts, and /fresh shows that its words are not found.
	saveErr := s.store.Update(func(tx *store.Tx) error { return lastAddress.Put(tx, "public", s.config.PublicURL) })
	if err := errors.Join(saveErr, s.crawler.Scheduler.FollowSelf(dialSelf)); err != nil {
		slog.Error("add the control pages to the crawl", "error", err)
	}
	s.probe, err = probe.Open(probe.Options{
		Store: s.store, Journal: s.journal, Config: s.config, Dial: dialSelf, Conditions: s.probeConditions, NewDay: s.crawler.Scheduler.NewControlDay,
		ReplicasFind: s.replicasFind,
	})
	return err
}

// probeConditions ignores errors: the probe reads the same store, and reports them.
func (s *stages) probeConditions() probe.Conditions {
	versions := s.releaser.State()
	crawler, _ := s.crawler.Status.State()
	full, _ := s.builds.OverlayFull()
	return probe.Conditions{
		Version: versions.Live, Built: versions.Built, Held: versions.Held, Building: versions.Building,
		Halted: !crawler.Halt.IsZero(), OverlayFull: full,
	}
}

// wakeProbe keeps /fresh current after a run or a release, however seldom the probe's own schedule ticks.
func (s *stages) wakeProbe() {
	if s.probe != nil {
		s.probe.Wake()
	}
}
