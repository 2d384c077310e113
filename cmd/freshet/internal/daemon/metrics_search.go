package daemon

import (
	"context"

	"freshet/freshness/probe"
	"freshet/index"
	"freshet/web"
)

// countingSearcher counts visitors' searches: a bare total, which is all that is ever kept of them.
type countingSearcher struct {
	web.Searcher
	daemon *Daemon
}

func (c countingSearcher) Search(ctx context.Context, req index.Request) (index.Result, error) {
	if !probe.Asked(ctx) {
		c.daemon.service.queries.Add(1)
		c.daemon.reporter.CountQuery()
	}
	return c.daemon.withPublicNames(c.Searcher.Search(ctx, req))
}
