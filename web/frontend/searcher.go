package frontend

import (
	"context"
	"errors"

	"freshet/index"
	"freshet/internal/rights"
	"freshet/serve/replica"
	"freshet/web"
	"freshet/web/admin/describe"
)

// Copy is the replica's copy of the index.
type Copy interface {
	web.Searcher
	// Ready says why it must not be searched now, or is nil.
	Ready() error
	Rights() *rights.Rules
}

// searcher gives a Copy's errors the words for visitors. The pages would take index.ErrNoVersion for an empty index.
type searcher struct{ Copy }

func forVisitors(err error) error {
	switch {
	case errors.Is(err, index.ErrNoVersion), errors.Is(err, replica.ErrNoCopy):
		return web.ErrNoCopy
	case errors.Is(err, replica.ErrCatchingUp):
		return web.ErrCatchingUp
	case errors.Is(err, replica.ErrSilent):
		return web.ErrCutOff
	}
	if other, ok := errors.AsType[*replica.Unavailable](err); ok {
		return web.NotReady(describe.Sentence(other.Error()))
	}
	return err
}

func told[T any](answer T, err error) (T, error) { return answer, forVisitors(err) }

func (s *searcher) Search(ctx context.Context, req index.Request) (index.Result, error) {
	return told(s.Copy.Search(ctx, req))
}

func (s *searcher) Suggest(ctx context.Context, typed, filter string, limit int) ([]string, error) {
	return told(s.Copy.Suggest(ctx, typed, filter, limit))
}

func (s *searcher) Summary(ctx context.Context, most int) (index.Summary, error) {
	return told(s.Copy.Summary(ctx, most))
}

func (s *searcher) Counts(ctx context.Context) (index.Counts, error) { return told(s.Copy.Counts(ctx)) }

func (s *searcher) Text(ctx context.Context, url, link string) (*index.Text, error) {
	return told(s.Copy.Text(ctx, url, link))
}

func (s *searcher) Healthy(ctx context.Context) error { return forVisitors(s.Copy.Healthy(ctx)) }
