package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"freshet/cmd/freshet-bench/internal/site"
	"freshet/cmd/freshet-bench/internal/table"
)

const (
	politeSites, politePages = 300, 30
	politePause              = time.Second // Freshet's default
)

func (b *bench) politeCrawl(ctx context.Context) ([]table.Line, error) {
	rate := table.Line{What: "polite crawl of 300 addresses, requests a second", Against: "what the pauses allow", Target: table.RatioAtLeast(0.9)}
	audited := table.Line{What: "its violations, by Freshet's audit", Target: table.None()}
	seen := table.Line{What: "its violations, by the servers' clocks and robots.txt", Target: table.None()}
	for range b.longRounds {
		run, err := b.crawlStrictSites(ctx)
		if err != nil {
			return nil, err
		}
		// No pause comes before a site's first request.
		least := (run.requests/politeSites - 1) * politePause.Seconds()
		rate.Add(run.requests/run.seconds, run.requests/least)
		audited.Ours, seen.Ours = append(audited.Ours, run.audited), append(seen.Ours, run.seen)
	}
	return []table.Line{rate, audited, seen}, nil
}

type politeRun struct{ seconds, requests, audited, seen float64 }

var auditSummary = regexp.MustCompile(`checked, ([\d,]+) violation`)

// serveStrictSites starts the small sites. Call closeAll even after an error.
func serveStrictSites() (sites []*site.Strict, urls []string, closeAll func(), err error) {
	var servers []*site.Server
	closeAll = func() {
		for _, server := range servers {
			server.Close()
		}
	}
	for i := range politeSites {
		strict := &site.Strict{Pages: politePages, Pause: politePause}
		server, err := site.Serve(i, strict)
		if err != nil {
			return nil, nil, closeAll, err
		}
		sites, urls, servers = append(sites, strict), append(urls, server.URL), append(servers, server)
	}
	return sites, urls, closeAll, nil
}

func (b *bench) crawlStrictSites(ctx context.Context) (run politeRun, err error) {
	sites, urls, closeAll, err := serveStrictSites()
	defer closeAll()
	if err != nil {
		return run, err
	}
	f := freshet{b.binary, b.blank("data")}
	if _, err := f.run(ctx, append([]string{"add"}, urls...)...); err != nil {
		return run, err
	}
	// A violation fails both commands, and is a result.
	crawl, crawlErr := f.crawl(ctx)
	audit, auditErr := f.run(ctx, "audit")
	audited, err := sumOf(auditSummary, audit.Output)
	if audited == 0 {
		err = errors.Join(crawlErr, auditErr, err)
	}
	if err == nil && audited == 0 && crawl.written < politeSites*politePages {
		err = fmt.Errorf("only %d of %d pages were stored", crawl.written, politeSites*politePages)
	}
	run.seconds, run.audited = crawl.seconds, float64(audited)
	for _, s := range sites {
		requests, violations := s.Tally()
		run.requests, run.seen = run.requests+float64(requests), run.seen+float64(violations)
	}
	return run, err
}
