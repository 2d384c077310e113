package crawl

import (
	"net/http"
	"testing"
	"time"

	"freshet/crawl/source"
	"freshet/internal/page"
	"freshet/internal/store"
)

func TestPagesThatWereDeletedLongAgoAreForgotten(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s, other := r.site("a.test"), r.site("b.test")
		front := s.page("/", "/gone", "/relayed", "/ordered", "/hidden")
		gone, relayed, ordered, hidden := s.page("/gone"), s.page("/relayed"), s.page("/ordered"), s.page("/hidden")
		dropped := other.page("/")
		r.addWith(source.Config{URL: front, Budget: 5}, source.Config{URL: dropped})
		r.run()
		must(r.opts.Store.AddOrder(store.RemovalOrder{URL: ordered, Reason: page.Legal}))
		must(r.crawler.Sources.Drop(dropped))
		for _, path := range []string{"/gone", "/relayed", "/ordered"} {
			s.answer(path, http.StatusGone)
		}
		s.pageWith("/hidden", `<meta name="robots" content="noindex">`)
		s.page("/")
		began := time.Now()
		r.runAll()
		want := func(known map[string]bool) {
			t.Helper()
			for url, want := range known {
				if listed, followed := r.listing(url).URL != "", r.entry(url).URL != ""; listed != want || (followed && !want) {
					t.Errorf("%s: listed %t and followed %t, want %t", url, listed, followed, want)
				}
			}
		}

		must(0, r.crawler.Sources.ForgetRemoved(began, nil))
		want(map[string]bool{gone: true, dropped: true})
		time.Sleep(time.Hour)
		must(0, r.crawler.Sources.ForgetRemoved(time.Now(), map[string]bool{relayed: true}))
		want(map[string]bool{gone: false, dropped: false, front: true, relayed: true, ordered: true, hidden: true})

		s.page("/", "/new")
		added := s.page("/new")
		r.runAll()
		r.wantStored(front, added) // in the place that the deleted page had in the budget
	})
}
