package main

import (
	"context"
	"fmt"
	"log"
	"net/url"
	"time"

	"freshet/cmd/freshet-bench/internal/peer"
	"freshet/cmd/freshet-bench/internal/process"
	"freshet/cmd/freshet-bench/internal/table"
	"freshet/cmd/freshet-bench/internal/workload"
)

// typing sends what the widget would for each key of some queries. Each round has a daemon that has just started.
// The time is the client's, so beside the server's own it holds the loopback and the reading of the answer.
func (b *bench) typing(ctx context.Context) ([]table.Line, error) {
	const queries = 200
	pages, err := b.pages(ctx)
	if err != nil {
		return nil, err
	}
	stopWords, err := peer.StopWords()
	if err != nil {
		return nil, err
	}
	typed, err := workload.Typed(pages, queries, func(word string) bool { return stopWords[word] })
	if err != nil {
		return nil, err
	}
	median := table.Line{What: "ms for a keystroke through HTTP, median"}
	p95 := table.Line{What: "ms for a keystroke through HTTP, p95", Target: table.Under(10)}
	p99 := table.Line{What: "ms for a keystroke through HTTP, p99"}
	cpu := table.Line{What: "ms of the server's CPU time for a keystroke, p95", Target: table.Under(10)}
	for range b.longRounds {
		_, server, err := b.serveCopy(ctx, 1, noLimits)
		if err != nil {
			return nil, err
		}
		latencies, used, err := typeQueries(ctx, server, typed)
		if server.Stop(); err != nil {
			return nil, err
		}
		median.Add(table.Median(latencies), 0)
		p95.Add(table.Percentile(latencies, 95), 0)
		p99.Add(table.Percentile(latencies, 99), 0)
		cpu.Add(table.Percentile(used, 95), 0)
	}
	return []table.Line{median, p95, p99, cpu}, nil
}

// typeQueries returns the milliseconds that each keystroke took, by the clock and of the server's CPU time.
func typeQueries(ctx context.Context, server *process.Server, queries []string) (latencies, cpu []float64, err error) {
	empty, family := 0, process.ReadFamily(server.PID)
	for _, query := range queries {
		letters := []rune(query)
		for i := range letters {
			var answer peer.Answer
			usedBefore, start := family.CPUClock(), time.Now()
			err := getJSON(ctx, server.URL+"/api/v1/search?prefix=true&correct=true&spread=true&limit=8&q="+url.QueryEscape(string(letters[:i+1])), &answer)
			if err != nil {
				return nil, nil, err
			}
			latencies = append(latencies, time.Since(start).Seconds()*1000)
			if cpu = append(cpu, (family.CPUClock()-usedBefore).Seconds()*1000); len(answer.Hits) == 0 {
				empty++
			}
		}
	}
	log.Printf("typing: %d keystrokes, of which %d found nothing", len(latencies), empty)
	if empty > len(latencies)/10 {
		return nil, nil, fmt.Errorf("%d of %d keystrokes found nothing, so their times say little", empty, len(latencies))
	}
	return latencies, cpu, nil
}
