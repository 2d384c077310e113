package release

import (
	"context"
	"errors"
	"slices"

	"freshet/index"
)

// Search answers from the live version for ctx's visitor, also while no daemon serves. With no version, it finds nothing.
func (r *Releaser) Search(ctx context.Context, req index.Request) (result index.Result, err error) {
	if r.serving.Load() {
		result, err = r.server.Search(ctx, req)
	} else {
		result, err = r.searchOnce(ctx, req)
	}
	if errors.Is(err, index.ErrNoVersion) {
		return index.Result{Hits: []index.Hit{}}, nil
	}
	return result, err
}

// searchOnce opens the version in this process, which is quicker than starting a search process for one query.
func (r *Releaser) searchOnce(ctx context.Context, req index.Request) (index.Result, error) {
	version, id, err := OpenLive(ctx, r.opts.Dir, r.opts.Config, r.changes)
	if err != nil {
		return index.Result{}, err
	}
	defer version.Close()
	result, err := version.Search(ctx, r.server.Prepared(ctx, req))
	result.Version = id
	return result, err
}

// Duplicates returns the groups of pages that a search folds together with any of the given URLs.
func (r *Releaser) Duplicates(ctx context.Context, urls []string) (groups [][]string, err error) {
	for batch := range slices.Chunk(urls, index.MaxCopiesOf) {
		result, err := r.Search(ctx, index.Request{CopiesOf: batch})
		if err != nil {
			return groups, err
		}
		groups = append(groups, result.Copies...)
	}
	return groups, nil
}
