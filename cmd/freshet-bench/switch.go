package main

import (
	"context"
	"errors"
	"log"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"freshet/cmd/freshet-bench/internal/process"
	"freshet/cmd/freshet-bench/internal/table"
	"freshet/internal/timeutil"
)

func (b *bench) duringSwitch(ctx context.Context) ([]table.Line, error) {
	lists, err := b.queryLists(ctx)
	if err != nil {
		return nil, err
	}
	// Later queries have rarer words, as the common ones are taken.
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(lists.load), func(i, j int) { lists.load[i], lists.load[j] = lists.load[j], lists.load[i] })
	line := table.Line{What: "95th percentile of search during a build and a switch, ms", Against: "at rest", Target: table.RatioAtMost(2)}
	for range b.longRounds {
		during, atRest, err := b.searchThroughSwitch(ctx, lists)
		if err != nil {
			return nil, err
		}
		log.Printf("%d searches at rest, median %.2f ms; %d during the build, median %.2f ms, slowest %.0f ms",
			len(atRest), table.Median(atRest), len(during), table.Median(during), table.Percentile(during, 100))
		line.Add(table.Percentile(during, 95), table.Percentile(atRest, 95))
	}
	return []table.Line{line}, nil
}

func (b *bench) searchThroughSwitch(ctx context.Context, lists queryLists) (during, atRest []float64, err error) {
	f, server, err := b.serveCopy(ctx, 1, noLimits)
	if err != nil {
		return nil, nil, err
	}
	defer server.Stop()
	if err := warmUp(ctx, server, lists); err != nil {
		return nil, nil, err
	}
	v := visitors{server: server, queries: lists.load, interval: 10 * time.Millisecond}
	if atRest, err = v.searchWhile(ctx, func() error { return timeutil.Sleep(ctx, 10*time.Second) }); err != nil {
		return nil, nil, err
	}
	during, err = v.searchWhile(ctx, func() error {
		if _, err := f.run(ctx, "build", "--full"); err != nil {
			return err
		}
		return timeutil.Sleep(ctx, time.Second) // the new version's first answers belong to the switch
	})
	return during, atRest, err
}

// visitors search at a steady rate, whether or not the earlier ones have their answers. So a stall shows in full.
type visitors struct {
	server   *process.Server
	queries  []string
	interval time.Duration
	sent     int
}

// searchWhile returns the milliseconds that each search took while event ran. One failed search is an error.
func (v *visitors) searchWhile(ctx context.Context, event func() error) (latencies []float64, err error) {
	var mu sync.Mutex
	var searches errgroup.Group
	ended := make(chan error)
	go func() { ended <- event() }()
	for tick := time.Tick(v.interval); ; v.sent++ {
		select {
		case err := <-ended:
			err = errors.Join(err, searches.Wait())
			return latencies, err
		case <-tick:
		}
		query := v.queries[v.sent%len(v.queries)]
		searches.Go(func() error {
			_, latency, err := search(ctx, v.server, query)
			mu.Lock()
			defer mu.Unlock()
			latencies = append(latencies, latency)
			return err
		})
	}
}
