package crawl

import (
	"context"
	"maps"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"freshet/crawl/extract"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/source"
	"freshet/internal/page"
)

func TestWithoutRoomNewPagesWaitAndRemovalsGoOn(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		var diskLow atomic.Bool
		r.opts.DiskLow = diskLow.Load
		r.restart()
		s := r.site("a.test")
		front, doomed := s.page("/", "/doomed"), s.page("/doomed")
		r.add(front)
		r.run()

		diskLow.Store(true)
		s.page("/", "/linked")
		s.answer("/doomed", http.StatusGone)
		r.addWith(source.Config{URL: front, Options: extract.Options{Omit: "aside"}}) // has every known page read again
		linked, announced := s.page("/linked"), s.page("/announced")
		time.Sleep(40 * 24 * time.Hour)
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go r.crawler.Scheduler.RunPriorityQueue(ctx)
		must(r.crawler.Priority.Add([]string{announced}, true))
		r.run()
		r.wantStored(front)
		r.wantRemoved(doomed, page.Gone)
		r.wantCount(linked, 0)
		r.wantCount(announced, 0)

		diskLow.Store(false)
		time.Sleep(2 * priorityTick)
		r.wantCount(announced, 1)
		r.run()
		r.wantStored(front, announced, linked)
	})
}

func TestADroppedSourceLeavesNoTopic(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		front := r.site("a.test").pageWith("/", `<link rel="hub" href="https://hub.test/">`)
		count := func() int {
			return len(must(crawldb.Read(r.db(), func(tx crawldb.Tx) map[string]Topic { return maps.Collect(tx.Topics()) })))
		}
		r.add(front)
		r.run()
		before := count()
		must(r.crawler.Sources.Drop(front))
		if after := count(); before != 1 || after != 0 {
			t.Errorf("%d topics before and %d after", before, after)
		}
	})
}
