package serve

import (
	"context"
	"errors"
	"time"

	"freshet/index"
	"freshet/internal/nullable"
	"freshet/internal/rights"
)

const (
	// maxTries lets a request survive live and standby dying together, and stops a request that crashes each process that it
	// reaches.
	maxTries = 3
	// maxOutage is how long a request waits for a process to start.
	maxOutage = 10 * time.Second
)

// ErrAllUnfit is the answer while neither live nor standby can be served. It is no index.ErrNoVersion, which callers take for an empty index.
var ErrAllUnfit = errors.New("no version can be served; the status page says why")

// Search answers from the live version, or from the standby while the live one is down.
func (s *Server) Search(ctx context.Context, request index.Request) (index.Result, error) {
	return withProcess(ctx, s, func(p *Process) (index.Result, error) { return p.Search(ctx, s.Prepared(ctx, request)) })
}

// Prepared returns a request with the rights of ctx's visitor and, unless it declines that, the operator's curation.
func (s *Server) Prepared(ctx context.Context, request index.Request) index.Request {
	request.Hidden = s.Hidden(ctx)
	if s.opts.Curation != nil && !request.Uncurated {
		request.Curation = s.opts.Curation()
	}
	return request
}

// Hidden returns what ctx's visitor may not see. Every method that takes a context leaves that out.
func (s *Server) Hidden(ctx context.Context) *rights.Hidden {
	if s.opts.Rights == nil {
		return nil
	}
	return s.opts.Rights().For(rights.VisitorOf(ctx))
}

// Suggest completes what a visitor has typed.
func (s *Server) Suggest(ctx context.Context, typed, filter string, limit int) ([]string, error) {
	return withProcess(ctx, s, func(p *Process) ([]string, error) {
		r, err := p.call(ctx, &call{Op: opSuggest, Request: s.Prepared(ctx, index.Request{Query: typed, Filter: filter, Limit: limit})})
		return nullable.EmptyIfNil(r.Texts), err
	})
}

// Summary says what a search can find now, with at most so many of the commonest values of each filter.
func (s *Server) Summary(ctx context.Context, most int) (index.Summary, error) {
	return withProcess(ctx, s, func(p *Process) (index.Summary, error) {
		r, err := p.call(ctx, &call{Op: opSummary, N: most, Request: index.Request{Hidden: s.Hidden(ctx)}})
		if err != nil {
			return index.Summary{}, err
		}
		r.Summary.Counts = r.Summary.Counts.WithEmptyLists()
		return *r.Summary, nil
	})
}

// Counts gives, for each value of a filter, the total of a search for that value alone.
func (s *Server) Counts(ctx context.Context) (index.Counts, error) {
	return withProcess(ctx, s, func(p *Process) (index.Counts, error) {
		r, err := p.call(ctx, &call{Op: opCounts, Request: s.Prepared(ctx, index.Request{})})
		return r.Counts.WithEmptyLists(), err
	})
}

// Holds returns the revision of the page at url, if a search can find it now.
func (s *Server) Holds(ctx context.Context, url string) (revision uint64, ok bool, err error) {
	r, err := withProcess(ctx, s, func(p *Process) (*reply, error) {
		return p.call(ctx, &call{Op: opHolds, Text: url, Request: index.Request{Hidden: s.Hidden(ctx)}})
	})
	if err != nil {
		return 0, false, err
	}
	return r.Revision, r.Held, nil
}

// Text is as in index.Version.
func (s *Server) Text(ctx context.Context, url, link string) (*index.Text, error) {
	return withProcess(ctx, s, func(p *Process) (*index.Text, error) {
		r, err := p.call(ctx, &call{Op: opText, Text: url, Link: link, Request: index.Request{Hidden: s.Hidden(ctx)}})
		return r.Text, err
	})
}

// Healthy reports whether a process is there to answer. It goes by the heartbeat, so it never queues behind searches.
func (s *Server) Healthy(ctx context.Context) error {
	p, err := s.acquire(ctx)
	if err != nil {
		return err
	}
	p.requests.Done()
	s.mu.Lock()
	defer s.mu.Unlock()
	if sl := s.find(p.Manifest.ID); sl != nil {
		return sl.outage
	}
	return nil
}

// WantsLowPriority reports whether a build should run at a low priority, to spare the visitors. A small version
// is built before they could notice, and on a busy machine a low priority would only delay it.
func (s *Server) WantsLowPriority() bool {
	const small = 1000 // pages, or about half a second of work
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.answering().running()
	return p != nil && p.Manifest.Pages > small
}

func withProcess[T any](ctx context.Context, s *Server, ask func(*Process) (T, error)) (answer T, err error) {
	for range maxTries {
		var p *Process
		if p, err = s.acquire(ctx); err != nil {
			break
		}
		answer, err = ask(p)
		p.requests.Done()
		// A request may meet an outage or a deleted index before the next check does.
		if errors.Is(err, index.ErrUnavailable) || errors.Is(err, index.ErrDamaged) {
			if p = s.acquireOther(p); p != nil {
				answer, err = ask(p)
				p.requests.Done()
			}
		}
		if !isEnded(err) {
			break
		}
	}
	return answer, err
}

// acquire returns the process that answers now, and waits if one is starting. The caller must call its requests.Done.
func (s *Server) acquire(ctx context.Context) (p *Process, err error) {
	decided := func() (bool, error) {
		switch p = s.answering().running(); {
		case p != nil:
			p.requests.Add(1)
			return true, nil
		case s.live == nil:
			return true, s.opts.NoVersion
		case s.live.givenUp() && s.standby.givenUp():
			return true, ErrAllUnfit
		case s.live.givenUp() && s.standby.notWorthWaiting():
			return true, s.standby.outage
		case s.live.notWorthWaiting() && s.standby.notWorthWaiting():
			return true, s.live.outage
		}
		return false, nil
	}
	s.mu.Lock()
	done, err := decided()
	s.mu.Unlock()
	if done {
		return p, err
	}
	brief, cancel := context.WithTimeout(ctx, maxOutage)
	defer cancel()
	if err = s.await(brief, decided); errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = errors.New("no search process is running; one is being started")
	}
	return p, err
}
