package transparency

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"freshet/internal/journal"
	"freshet/internal/page"
)

func TestSummariesFollowTheJournalAndGiveTheFiguresOfAllItsLines(t *testing.T) {
	simulate(t, "Australia/Adelaide", func(in *installation) {
		ctx, stop := context.WithCancel(in.t.Context())
		defer stop()
		go in.KeepSummaries(ctx)
		random := rand.New(rand.NewPCG(1, 2))
		for range 4 {
			time.Sleep(7 * time.Hour)
			synctest.Wait()
			var events []journal.Event
			for i := range summarizeEvery / 4 {
				now, url, own := time.Now(), fmt.Sprintf("https://h%d.example/%d", random.IntN(500), random.IntN(9)), i%3 == 0
				events = append(events,
					journal.Request{At: now, URL: url, Own: own, Kind: []journal.RequestKind{journal.Sent, journal.Done}[i%2], Status: 429, Pause: time.Duration(random.IntN(1e12))},
					journal.Forbidden{At: now, URL: url, Own: own},
					journal.Step{At: now, Step: journal.Searchable, URL: url, Route: page.ByFeed, Indexed: now.Add(-time.Duration(random.IntN(1e12)))},
					journal.Removal{At: now, URL: url, Kind: []journal.RemovalKind{journal.Removed, journal.Ordered}[i%1000/999], Reason: []page.Reason{page.Legal, page.Gone, page.Dropped}[i%3]})
			}
			in.write(events...)
		}
		synctest.Wait()
		if saved := must(filepath.Glob(in.path("journal/summaries/*-2000-01-11-*"))); len(saved) != 5 || in.unsummarized.Load() > 0 {
			t.Errorf("the summaries are %q, and %d lines wait", saved, in.unsummarized.Load())
		}
		if got, want := in.report("2000-01"), must(in.compute(ctx, "2000-01", in.opts.Zone, journal.Afresh)); !reflect.DeepEqual(got, want) {
			t.Errorf("they differ in %q", differences(figureTexts(got), figureTexts(want)))
		}
		got, want := must(in.RemovalLog(ctx)), must(in.removalLog(ctx, Sight{}, journal.Afresh))
		if !reflect.DeepEqual(got.Requests, want.Requests) || !reflect.DeepEqual(got.PageChanges, want.PageChanges) || len(got.Requests) != 8 {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}
