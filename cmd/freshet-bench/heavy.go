package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"freshet/cmd/freshet-bench/internal/table"
	"freshet/cmd/freshet-bench/internal/workload"
)

// commonPhrase has words that most pages have, in an order that hardly any has.
const commonPhrase = `"the of a to and in"`

// heavy times the kinds of request that have to look at most pages, one request after another.
func (b *bench) heavy(ctx context.Context) (lines []table.Line, err error) {
	const requests, pastedWords, api = 11, 100, "/api/v1/search"
	pages, err := b.pages(ctx)
	if err != nil {
		return nil, err
	}
	pasted := workload.PastedQueries(pages, requests, pastedWords)
	if len(pasted) == 0 {
		return nil, errors.New("no English page is long enough to paste from")
	}
	_, server, err := b.serveCopy(ctx, costlyCopies, noLimits)
	if err != nil {
		return nil, err
	}
	defer server.Stop()
	repeated := func(query string) []string { return slices.Repeat([]string{query}, requests) }
	for _, kind := range []struct {
		what, route string
		queries     []string
		limit       float64
	}{
		{"a phrase of six common words", api, repeated(commonPhrase), 119},
		{"100 pasted words", api, pasted, 74},
		{"the feed `/track?q=the`", "/track", repeated("the"), 44},
		{"a filter alone", api, repeated("lang:en"), 21},
	} {
		line := table.Line{What: kind.what + ", at 15 times the corpus, median ms", Target: table.Under(kind.limit)}
		for range b.longRounds {
			var latencies []float64
			for _, query := range kind.queries {
				start := time.Now()
				status, err := statusOf(ctx, http.DefaultClient, server.URL+kind.route+"?q="+url.QueryEscape(query))
				if err == nil && status != http.StatusOK {
					err = fmt.Errorf("%s was answered with status %d", kind.what, status)
				}
				if err != nil {
					return nil, err
				}
				latencies = append(latencies, time.Since(start).Seconds()*1000)
			}
			line.Ours = append(line.Ours, table.Median(latencies))
		}
		lines = append(lines, line)
	}
	return lines, nil
}
