package crawl

import (
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"freshet/internal/journal"
	"freshet/internal/page"
)

func (r *rig) tryRefresh(source string, quick bool) (Refreshed, error) {
	time.Sleep(time.Second) // no two real events share a moment
	return r.crawler.Scheduler.Refresh(r.t.Context(), source, RefreshOptions{Quick: quick, Progress: func(string) {}})
}

func (r *rig) refresh(source string) Refreshed { return must(r.tryRefresh(source, false)) }

func wantRefreshed(t *testing.T, got Refreshed, read, changed, removed int) {
	t.Helper()
	if got.Read != read || got.Changed != changed || got.Removed != removed || got.Err() != nil {
		t.Errorf("%+v; want %d read, %d changed, %d removed and no error", got, read, changed, removed)
	}
}

func TestRefreshReadsOneSourceWhollyAndPolitely(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		edited, deleted, forbidden := s.page("/docs/edited"), s.page("/docs/deleted"), s.page("/docs/forbidden")
		s.serve("/docs/edited", "text/html", document("", prose("edited")), "ETag", `"never changes"`)
		docs := s.page("/docs/", edited, deleted, forbidden, "/docs/broken-link")
		r.add(docs)
		r.run()

		r.add(s.page("/blog/"), r.site("b.test").page("/"))
		added := s.page("/docs/added", s.page("/docs/deeper"))
		s.serve("/docs/edited", "text/html", document("", prose("edited")+" Otters.", added), "ETag", `"never changes"`)
		s.answer("/docs/deleted", http.StatusNotFound)
		s.robots("User-agent: *", "Disallow: /docs/forbidden")
		wantRefreshed(t, r.refresh(docs), 4, 3, 2)
		r.wantStored(docs, edited, added, s.url+"/docs/deeper")
		r.wantRemoved(deleted, page.NotFound)
		r.wantCount(forbidden, 1)
		r.wantGaps(r.seen(""), time.Second, 3*time.Second)
		wantRefreshed(t, r.refresh(docs), 4, 0, 0)
	})
}

func TestRefreshOfAFeedFollowsItsEntriesToOtherHosts(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s, other := r.site("a.test"), r.site("b.test")
		old, deleted := s.post("/old"), s.post("/deleted")
		feed := s.feed("/feed", "", old, deleted)
		r.add(feed)
		r.run()

		fresh := other.post("/fresh")
		s.feed("/feed", "", old, fresh)
		s.answer("/deleted", http.StatusNotFound)
		wantRefreshed(t, must(r.tryRefresh(feed, true)), 1, 1, 0)
		r.wantCount(old.url, 1)
		wantRefreshed(t, r.refresh(feed), 2, 0, 1)
		r.wantStored(old.url, fresh.url)
	})
}

func TestRefreshNamesWhatItCouldNotRead(t *testing.T) {
	for name, c := range map[string]struct {
		breaks func(*site)
		want   string
	}{
		"a page fails":     {func(s *site) { s.answer("/p1", http.StatusInternalServerError) }, "/p1: it answers 500"},
		"a new page fails": {func(s *site) { s.page("/p1", s.answer("/new", http.StatusBadGateway)) }, "/new: it answers 502"},
		"a pause":          {func(s *site) { s.answer("/p1", http.StatusTooManyRequests, "Retry-After", "3600") }, "is paused until"},
		"robots.txt fails": {func(s *site) { s.answer("/robots.txt", http.StatusInternalServerError) }, "robots.txt"},
		"all is forbidden": {func(s *site) { s.robots("User-agent: *", "Disallow: /") }, "robots.txt forbids it"},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				s := r.site("a.test")
				front := s.pages(3)[0]
				r.add(front)
				r.run()
				c.breaks(s)
				if got := r.refresh(front); got.Err() == nil || !strings.Contains(strings.Join(got.Failed.Examples, "\n"), c.want) {
					t.Errorf("%+v; want a failure with %q", got, c.want)
				}
			})
		})
	}
}

func TestRefreshOutlastsASlipButNotAnAccident(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		urls := s.pages(10)
		r.add(urls[0])
		r.run()
		s.handle("/p0", func(w http.ResponseWriter, _ *http.Request) {
			s.page("/p0")
			w.WriteHeader(http.StatusBadGateway)
		})
		s.answer("/p1", http.StatusFound, "Location", "/p2")
		got := r.refresh(urls[0])
		if wantRefreshed(t, got, 10, 0, 0); got.Held.Count != 1 {
			t.Errorf("a temporary redirect is not mentioned: %+v", got)
		}

		for _, url := range urls[1:] {
			s.answer(strings.TrimPrefix(url, s.url), http.StatusNotFound)
		}
		if got := r.refresh(urls[0]); got.Kept.Count != 10 || got.Failed.Count != 0 || !strings.Contains(got.Err().Error(), "--accept") {
			t.Errorf("after most pages have vanished: %+v", got)
		}
		r.wantStored(urls...)
	})
}

func TestRefreshWorksBesideARunAndWaitsOnlyForItsOwnPages(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		urls := s.pages(5)
		r.add(urls[0])
		r.run()
		r.add(r.site("large.test").pages(100)[0])
		var run sync.WaitGroup
		var ended atomic.Bool
		run.Go(func() { r.run(); ended.Store(true) })
		if wantRefreshed(t, r.refresh(urls[0]), 6, 0, 0); ended.Load() {
			t.Error("it waited for the run")
		}
		run.Wait()
		for _, url := range urls {
			r.wantCount(url, 2)
		}
	})
}

func TestRefreshIsAuditedAndObeysAHalt(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		front := r.site("a.test").pages(2)[0]
		r.add(front)
		fetcher := must(r.crawler.fetcher.get())
		fetcher.Pacer = faultyPacer{real: fetcher.Pacer}
		_, first := r.tryRefresh(front, false)
		before := len(r.seen(""))
		if _, second := r.tryRefresh(front, false); !errors.Is(first, ErrHalted) || !errors.Is(second, ErrHalted) || len(r.seen("")) > before {
			t.Errorf("%v, and then %v after %d requests", first, second, len(r.seen(""))-before)
		}
		r.wantHalt(journal.HostPauseViolation)
	})
}
