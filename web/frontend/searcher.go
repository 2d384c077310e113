package frontend

import (
	"context"
	"errors"
	"sync/atomic"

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
type searcher struct {
	Copy
	current *atomic.Pointer[state]
}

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

// cameWhileOpen is the context's key that marks a request which was let in before sign-in was required.
type cameWhileOpen struct{}

// ask withholds the answer if the daemon has closed the search while the request waited for the copy to catch up.
// It may hold pages that came only after that.
func ask[T any](ctx context.Context, s *searcher, question func() (T, error)) (none T, err error) {
	answer, err := question()
	if ctx.Value(cameWhileOpen{}) != nil && s.current.Load().Settings.Required {
		return none, web.ErrCatchingUp
	}
	return answer, forVisitors(err)
}

func (s *searcher) Search(ctx context.Context, req index.Request) (index.Result, error) {
	return ask(ctx, s, func() (index.Result, error) { return s.Copy.Search(ctx, req) })
}

func (s *searcher) Suggest(ctx context.Context, typed, filter string, limit int) ([]string, error) {
	return ask(ctx, s, func() ([]string, error) { return s.Copy.Suggest(ctx, typed, filter, limit) })
}

func (s *searcher) Summary(ctx context.Context, most int) (index.Summary, error) {
	return ask(ctx, s, func() (index.Summary, error) { return s.Copy.Summary(ctx, most) })
}

func (s *searcher) Counts(ctx context.Context) (index.Counts, error) {
	return ask(ctx, s, func() (index.Counts, error) { return s.Copy.Counts(ctx) })
}

func (s *searcher) Text(ctx context.Context, url, link string) (*index.Text, error) {
	return ask(ctx, s, func() (*index.Text, error) { return s.Copy.Text(ctx, url, link) })
}

func (s *searcher) Healthy(ctx context.Context) error { return forVisitors(s.Copy.Healthy(ctx)) }
