package daemon

import (
	"context"
	"errors"
	"time"

	"freshet/freshness/probe"
	"freshet/index"
	"freshet/web"
)

// countingSearcher counts and times visitors' searches, which is all that is ever kept of them.
type countingSearcher struct {
	web.Searcher
	daemon *Daemon
}

func (c countingSearcher) Search(ctx context.Context, req index.Request) (index.Result, error) {
	began := time.Now()
	result, err := c.Searcher.Search(ctx, req)
	if !probe.Asked(ctx) {
		c.daemon.reporter.CountQuery()
		c.daemon.service.counters.Searched(time.Since(began), ourFault(err))
	}
	return c.daemon.withPublicNames(result, err)
}

// ourFault passes over a visitor who has left or asked for too much, and an installation that has nothing to search yet.
func ourFault(err error) bool {
	if err == nil {
		return false
	}
	_, tooMuch := errors.AsType[*index.LimitError](err)
	return !tooMuch && !errors.Is(err, context.Canceled) && !errors.Is(err, index.ErrNoVersion)
}
