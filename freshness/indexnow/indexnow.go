// Package indexnow takes IndexNow submissions. A valid key has its pages fetched early and put on the fast path.
// No submission widens what is crawled, or causes a request to a host that is not crawled, until the operator approves it.
package indexnow

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"

	"freshet/crawl"
	"freshet/freshness/internal/allowance"
	"freshet/internal/store"
	"freshet/internal/textfmt"
)

// keyCheckWait is how long a request waits for its key to be checked, before it is answered 202.
const keyCheckWait = 10 * time.Second

// Endpoint answers /indexnow. It is safe for concurrent use.
type Endpoint struct {
	store   *store.Store
	crawler *crawl.Crawler
	// open lets sites that are not crawled propose themselves to the operator.
	open bool
	// keyFetches limits the key files that are fetched from a site, whoever asks. submissions are counted
	// for each key, so that a stranger's guesses cannot spend the owner's allowance.
	submissions, keyFetches allowance.Limiter
	// visitorFetches lets each visitor cause a few fetches beyond keyFetches, so that a stranger's guesses lock no owner out.
	visitorFetches allowance.Limiter
	// proposing is one allowance for all the sites that are not crawled, since a stranger can name any number.
	proposing allowance.Limiter
	// queue passes new checks to Run.
	queue chan *keyCheck

	mu     sync.Mutex
	checks map[keyFile]*keyCheck

	// pendingMu guards pending, which mirrors pendingSubmissions without the URLs.
	pendingMu sync.Mutex
	pending   map[string]pendingEntry
}

// New returns an endpoint. Its keys are checked only while Run runs.
func New(s *store.Store, crawler *crawl.Crawler, open bool) (*Endpoint, error) {
	e := &Endpoint{
		store: s, crawler: crawler, open: open,
		submissions:    allowance.Limiter{Every: 100 * time.Millisecond, Burst: 100},
		keyFetches:     allowance.Limiter{Every: time.Minute, Burst: 6},
		visitorFetches: allowance.Limiter{Every: 5 * time.Minute, Burst: 2},
		proposing:      allowance.Limiter{Every: time.Second, Burst: 30},
		queue:          make(chan *keyCheck, 64), checks: map[keyFile]*keyCheck{}, pending: map[string]pendingEntry{},
	}
	return e, s.View(func(tx *store.Tx) error {
		return pendingSubmissions.Scan(tx, "", func(id string, s submission) bool {
			e.pending[id] = s.entry()
			return true
		})
	})
}

// Run checks keys, and takes or drops the submissions that wait for one, until ctx ends.
func (e *Endpoint) Run(ctx context.Context) {
	var checks sync.WaitGroup
	defer checks.Wait()
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case c := <-e.queue:
			checks.Go(func() { e.runCheck(ctx, c) })
		case <-ticks:
			if err := e.processPending(); err != nil {
				slog.Warn("a waiting IndexNow submission cannot be taken", "error", err)
			}
			e.forgetChecks()
		}
	}
}

// Serve answers a submission that came from a visitor's address.
func (e *Endpoint) Serve(w http.ResponseWriter, r *http.Request, visitor netip.Addr) {
	var s submission
	m, answer := readRequest(w, r)
	if answer == nil {
		s, answer = m.parse()
	}
	if answer == nil {
		var err error
		if answer, err = e.submit(r.Context(), s, allowance.Visitor(visitor)); errors.Is(err, crawl.ErrBusy) {
			answer = replyf(http.StatusTooManyRequests, "%v; send these later", err)
		} else if err != nil {
			slog.Warn("an IndexNow submission was not stored", "error", err)
			answer = replyf(http.StatusServiceUnavailable, "that could not be stored; try again")
		}
	}
	if answer.status >= http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "60")
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(answer.status)
	fmt.Fprintln(w, answer.text)
}

// submit answers 200 or 202 only for what is on the disk.
func (e *Endpoint) submit(ctx context.Context, s submission, visitor string) (*reply, error) {
	waited, stop := context.WithTimeout(ctx, keyCheckWait)
	defer stop()
	for i, url := range s.URLs {
		var err error
		if s.URLs[i], err = e.crawler.Sources.PageURL(url); err != nil {
			return nil, err
		}
	}
	s.URLs = slices.Compact(slices.Sorted(slices.Values(s.URLs)))
	sight := e.crawler.Sources.Sight(ctx)
	reached := slices.DeleteFunc(slices.Clone(s.URLs), func(url string) bool { return !sight.Reaches(url) })
	if known, err := e.crawler.Priority.AwaitScope(waited, reached); !known {
		return replyf(http.StatusTooManyRequests, "the site has been added, but not yet read; try again in a minute"), err
	}
	wanted, err := e.crawler.Priority.Wants(reached)
	if err != nil {
		return nil, err
	}
	outside := s
	outside.URLs = slices.DeleteFunc(slices.Clone(s.URLs), func(url string) bool {
		_, found := slices.BinarySearch(wanted, url)
		return found
	})
	switch s.URLs = wanted; {
	case len(wanted) == 0 && !e.open:
		return replyf(http.StatusUnprocessableEntity, "that is outside what this search engine crawls, and it takes no new sites"), nil
	case len(wanted) == 0:
		return e.propose(outside)
	}
	c := e.startCheck(s.keyFile, visitor)
	if c == nil {
		return replyf(http.StatusTooManyRequests, "too many keys have been tried for this host; try again in a minute"), nil
	}
	if !e.submissions.Take(s.File + " " + s.Key) {
		return replyf(http.StatusTooManyRequests, "too many submissions with this key; put many URLs in one POST"), nil
	}
	select {
	case <-c.done:
	case <-time.After(keyCheckWait):
	case <-ctx.Done():
	}

	rest, verdict := "", c.verdict()
	if len(outside.URLs) > 0 && verdict != wrong {
		rest = "; " + textfmt.Count(len(outside.URLs), "URL") + " outside what this search engine crawls will not be fetched"
		if e.open {
			proposed, err := e.propose(outside)
			if err != nil {
				return nil, err
			}
			rest = "; for the rest, " + proposed.text
		}
	}
	switch verdict {
	case wrong:
		return replyf(http.StatusForbidden, "the key is not valid: %s: %s", s.File, c.why), nil
	case valid:
		taken, err := e.crawler.Priority.Add(s.URLs, true)
		if forbidden := len(slices.DeleteFunc(s.URLs, func(url string) bool { return e.crawler.Origins.Forbids(url) == "" })); forbidden > 0 {
			taken, rest = max(0, taken-forbidden), "; "+textfmt.Count(forbidden, "URL")+" that robots.txt forbids will not be fetched"+rest
		}
		return replyf(http.StatusOK, "%s taken%s", textfmt.Count(taken, "URL"), rest), err
	}
	return replyf(http.StatusAccepted, "received; the key is still to be checked%s", rest), e.addPending(s)
}
