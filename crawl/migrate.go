package crawl

import (
	"net/http"
	"reflect"
	"strings"
	"time"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/revisit"
	"freshet/crawl/visit"
	"freshet/internal/config"
	"freshet/internal/guard"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

func migrate(s *store.Store, db *crawldb.DB, cfg config.Config) error {
	if err := frontier.Migrate(s); err != nil {
		return err
	}
	return s.Migrate("crawl", func() error { return toFormat2(s, db, cfg) })
}

// toFormat2 works out which pages came from public addresses, and brings each URL's entry up to date. Entries are left without an
// extractor version, so each is fetched whole and parsed at its next visit.
func toFormat2(s *store.Store, db *crawldb.DB, cfg config.Config) error {
	intranet := len(cfg.Crawl.AllowNetworks) > 0
	err := s.MarkPublic(func(l store.Listing) bool { // in doubt, the next visit tells
		from, crawled := db.Sources.Get(l.Source)
		return crawled && !intranet && !from.Private() && !guard.Local(weburl.Hostname(l.URL)) && !db.Sources.Access(weburl.Origin(l.URL)).Private
	})
	if err != nil {
		return err
	}
	now := db.Now()
	return db.UpdateEach("", func(tx crawldb.Tx, e frontier.Entry) error {
		if next := entryToFormat2(e, now); !reflect.DeepEqual(next, e) {
			return tx.PutEntry(next)
		}
		return nil
	})
}

func entryToFormat2(e frontier.Entry, now time.Time) frontier.Entry {
	// Format 1 recorded these two flags only in the text of Problem.
	e.NoIndex = e.Problem.String() == page.NoIndex.Explain().String()
	e.Lasting = e.Status == 0 && (strings.Contains(e.Problem.String(), "private address") || strings.Contains(e.Problem.String(), "redirects"))

	latest := now.Add(revisit.MaxPage)
	if e.Kind != visit.Page {
		latest = timeutil.Later(now, e.Visited.Add(revisit.Week))
	}
	switch {
	case e.Depth > 0 && e.Due.Equal(time.Unix(int64(e.Depth), 0)): // it stood for "now"
		e.MakeDue(e.Class)
	case e.Due.After(latest), e.Kind == visit.Sitemap && e.Status == http.StatusGone: // it could be put off for years, or for ever
		e.Due = latest
	}
	return e
}
