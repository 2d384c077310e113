package serve

import (
	"context"
	"errors"
	"fmt"
	"time"

	"freshet/index"
	"freshet/internal/nullable"
)

const (
	// maxTries lets a request outlive live and standby dying together, and bounds one that kills whatever answers it.
	maxTries = 3
	// maxOutage is how long a request waits for a process to start.
	maxOutage = 10 * time.Second
)

var errAllUnfit = fmt.Errorf("%w that can be served; the status page says why", index.ErrNoVersion)

// Search answers from the live version, or from the standby while the live one is down.
func (s *Server) Search(ctx context.Context, request index.Request) (index.Result, error) {
	return visit(ctx, s, func(p *Process) (index.Result, error) { return p.Search(ctx, request) })
}

// Suggest completes what a visitor has typed.
func (s *Server) Suggest(ctx context.Context, typed, filter string, limit int) ([]string, error) {
	return visit(ctx, s, func(p *Process) ([]string, error) {
		r, err := p.call(ctx, &call{Op: opSuggest, Request: index.Request{Query: typed, Filter: filter, Limit: limit}})
		return nullable.EmptyIfNil(r.Texts), err
	})
}

// Summary says what a search can find now, with at most so many of the commonest sites, languages and types.
func (s *Server) Summary(ctx context.Context, most int) (index.Summary, error) {
	return visit(ctx, s, func(p *Process) (index.Summary, error) {
		r, err := p.call(ctx, &call{Op: opSummary, N: most})
		if err != nil {
			return index.Summary{}, err
		}
		r.Summary.Counts = filledCounts(r.Summary.Counts)
		return *r.Summary, nil
	})
}

// Counts gives, for each value of a filter, the total of a search for that value alone.
func (s *Server) Counts(ctx context.Context) (index.Counts, error) {
	return visit(ctx, s, func(p *Process) (index.Counts, error) {
		r, err := p.call(ctx, &call{Op: opCounts})
		return filledCounts(r.Counts), err
	})
}

// Holds returns the revision of the page at url, if a search can find it now.
func (s *Server) Holds(ctx context.Context, url string) (revision uint64, ok bool, err error) {
	r, err := visit(ctx, s, func(p *Process) (*reply, error) { return p.call(ctx, &call{Op: opHolds, Text: url}) })
	if err != nil {
		return 0, false, err
	}
	return r.Revision, r.Held, nil
}

// Healthy reports whether a process is there to answer. It goes by the heartbeat, so it never queues behind searches.
func (s *Server) Healthy(ctx context.Context) error {
	p, err := s.admit(ctx)
	if err != nil {
		return err
	}
	p.visitors.Done()
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := s.find(p.Manifest.ID); at != nil {
		return at.outage
	}
	return nil
}

// NeedsWay reports whether the making of another version should give way to visitors. A small one
// is ready before they could notice, and on a busy machine a low priority would only hold it up.
func (s *Server) NeedsWay() bool {
	const small = 1000 // pages, or about half a second of work
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.answering().up()
	return p != nil && p.Manifest.Pages > small
}

func visit[T any](ctx context.Context, s *Server, ask func(*Process) (T, error)) (answer T, err error) {
	for range maxTries {
		var p *Process
		if p, err = s.admit(ctx); err != nil {
			break
		}
		answer, err = ask(p)
		p.visitors.Done()
		// A request may meet an outage or a deleted index before the next check does.
		if errors.Is(err, index.ErrUnavailable) || errors.Is(err, index.ErrDamaged) {
			if p = s.deputy(p); p != nil {
				answer, err = ask(p)
				p.visitors.Done()
			}
		}
		if !hasEnded(err) {
			break
		}
	}
	return answer, err
}

// admit returns the process that answers now, with one more visitor counted. It waits while one is starting.
func (s *Server) admit(ctx context.Context) (p *Process, err error) {
	settled := func() (bool, error) {
		switch p = s.answering().up(); {
		case p != nil:
			p.visitors.Add(1)
			return true, nil
		case s.live == nil:
			return true, index.ErrNoVersion
		case s.live.hopeless() && s.standby.hopeless():
			return true, errAllUnfit
		case s.live.hopeless() && s.standby.stranded():
			return true, s.standby.outage
		case s.live.stranded() && s.standby.stranded():
			return true, s.live.outage
		}
		return false, nil
	}
	s.mu.Lock()
	done, err := settled()
	s.mu.Unlock()
	if done {
		return p, err
	}
	brief, cancel := context.WithTimeout(ctx, maxOutage)
	defer cancel()
	if err = s.await(brief, settled); errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = errors.New("no search process is running; one is being started")
	}
	return p, err
}
