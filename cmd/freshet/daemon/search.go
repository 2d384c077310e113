package daemon

import (
	"context"
	"errors"

	"freshet/index"
	"freshet/internal/config"
	"freshet/internal/page"
	"freshet/serve/release"
)

// Search is the search API for the operator, whose queries are not counted as visitors'.
var Search = operation("search", (*Daemon).search)

var readChanges = operation("changes", func(d *Daemon, _ context.Context, after uint64, _ Progress) ([]page.Change, error) {
	return d.changes(after)
})

func (d *Daemon) changes(after uint64) ([]page.Change, error) { return d.store.Changes(after, 256) }

func (d *Daemon) search(ctx context.Context, req index.Request, _ Progress) (result index.Result, err error) {
	if d.service != nil {
		result, err = d.releaser.Searcher().Search(ctx, req)
	} else {
		result, err = d.searchOnce(ctx, req)
	}
	if errors.Is(err, index.ErrNoVersion) {
		return index.Result{Hits: []index.Hit{}}, nil
	}
	return d.withPublicNames(result, err)
}

// searchOnce spares a single search the start of a search process.
func (d *Daemon) searchOnce(ctx context.Context, req index.Request) (index.Result, error) {
	searcher, version, err := release.OpenLive(ctx, d.dir, d.config, d.changes)
	if err != nil {
		return index.Result{}, err
	}
	defer searcher.Close()
	result, err := searcher.Search(ctx, req)
	result.Version = version
	return result, err
}

// OpenLive opens the live version in this process, as the change log now stands. Close it.
func (c *Client) OpenLive(ctx context.Context) (index.Version, error) {
	cfg, err := config.Load(c.dir)
	if err != nil {
		return nil, err
	}
	searcher, _, err := release.OpenLive(ctx, c.dir, cfg, func(after uint64) ([]page.Change, error) {
		return readChanges.Call(ctx, c, after)
	})
	return searcher, err
}
