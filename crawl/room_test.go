package crawl

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"freshet/crawl/extract"
	"freshet/internal/page"
	"freshet/internal/store"
)

func TestWithoutRoomNewPagesWaitAndRemovalsGoOn(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		var cramped atomic.Bool
		r.crawler.HoldNewPagesWhile(cramped.Load)
		s := r.site("a.test")
		front, doomed := s.page("/", "/doomed"), s.page("/doomed")
		r.add(front)
		r.run()

		cramped.Store(true)
		s.page("/", "/linked")
		s.answer("/doomed", http.StatusGone)
		r.addWith(Addition{URL: front, Options: extract.Options{Omit: "aside"}}) // has every known page read again
		linked, announced := s.page("/linked"), s.page("/announced")
		time.Sleep(40 * 24 * time.Hour)
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go r.crawler.RunPriorityQueue(ctx)
		must(r.crawler.Prioritize([]string{announced}, true))
		r.run()
		r.wantStored(front)
		r.wantRemoved(doomed, page.Gone)
		r.wantCount(linked, 0)
		r.wantCount(announced, 0)

		cramped.Store(false)
		time.Sleep(2 * attendEvery)
		r.wantCount(announced, 1)
		r.run()
		r.wantStored(front, announced, linked)
	})
}

func TestADroppedSourceLeavesNoTopic(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		front := r.site("a.test").pageWith("/", `<link rel="hub" href="https://hub.test/">`)
		count := func() (n int) {
			r.view(func(tx *store.Tx) error {
				all, err := topics.All(tx, "")
				n = len(all)
				return err
			})
			return n
		}
		r.add(front)
		r.run()
		before := count()
		must(r.crawler.Drop(front))
		if after := count(); before != 1 || after != 0 {
			t.Errorf("%d topics before and %d after", before, after)
		}
	})
}
