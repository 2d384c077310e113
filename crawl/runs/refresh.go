package runs

import (
	"context"
	"errors"
	"fmt"

	"freshet/crawl"
)

// Refreshed is what a refresh did.
type Refreshed struct {
	Source string `json:"source"`
	crawl.Refreshed
	// Searchable says that searches show all that was read. Version is set if that took a build.
	Searchable bool   `json:"searchable"`
	Version    string `json:"version,omitempty"`
}

// Refresh reads one source again, and returns once its changes are searchable.
// If some of its URLs cannot be read, the changes to the others still become searchable, and there is an error.
func (r *Runner) Refresh(ctx context.Context, typed string, opts crawl.RefreshOptions) (done Refreshed, err error) {
	if done.Source, err = r.opts.Crawler.Sources.Resolve(typed); errors.Is(err, crawl.ErrNoSource) {
		return done, fmt.Errorf("%w. Imported pages are renewed by `freshet import` and `freshet build`", err)
	} else if err != nil {
		return done, err
	}
	r.opts.Disk.FreeSpace(ctx)
	if done.Refreshed, err = r.opts.Crawler.Scheduler.Refresh(ctx, done.Source, opts); err != nil {
		return done, err
	}
	done.Version, err = r.opts.Publish(ctx, done.Source, opts.Progress)
	done.Searchable = err == nil
	return done, errors.Join(err, done.Err())
}
