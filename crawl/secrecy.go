package crawl

import (
	"context"
	"slices"
	"sync"
	"time"

	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/scope"
	"freshet/internal/guard"
	"freshet/internal/rights"
	"freshet/internal/weburl"
)

// intranetMemory is how long it is remembered whether a name leads into crawl.allow_networks.
const intranetMemory = 10 * time.Minute

// Secrecy decides what only a trusted worker may see. It is safe for concurrent use.
type Secrecy struct {
	db    *crawldb.DB
	guard *guard.Guard
	// intranet says that crawl.allow_networks is set.
	intranet bool

	mu sync.Mutex
	// hidden is what rules keep from a stranger.
	rules  *rights.Rules
	hidden *rights.Hidden
	// private says for each name, since a time, whether it may be private.
	private map[string]bool
	since   time.Time
}

// Confidential reports whether a page has, or comes from a source that has, credentials, a private address, a limited audience or
// a token in its URL. A page without a source may have any of them. It opens a transaction, and may look up a name.
func (s *Secrecy) Confidential(ctx context.Context, url, source string) bool {
	from, followed := s.db.Sources.Get(source)
	switch {
	case !followed, from.IsFolder(), from.SignIn != "", from.HadCredentials, s.db.Sources.AccessFrom(from) != nil:
		return true
	case s.fromStrangers().Has(url, source), scope.HasToken(source) && !s.published(source):
		return true
	}
	return s.intranet && s.mayBePrivate(ctx, weburl.Hostname(url))
}

func (s *Secrecy) published(url string) bool { return (&Redactor{s.db}).published(url) }

func (s *Secrecy) fromStrangers() *rights.Hidden {
	rules := s.db.Sources.Rights()
	s.mu.Lock()
	defer s.mu.Unlock()
	if rules != s.rules {
		s.rules, s.hidden = rules, rules.For(rights.Visitor{})
	}
	return s.hidden
}

func (s *Secrecy) mayBePrivate(ctx context.Context, hostname string) bool {
	s.mu.Lock()
	if time.Since(s.since) > intranetMemory {
		s.private, s.since = map[string]bool{}, time.Now()
	}
	private, known := s.private[hostname]
	s.mu.Unlock()
	if known {
		return private
	}
	addresses, err := s.guard.Resolve(ctx, hostname, true)
	if err != nil {
		return true
	}
	private = slices.ContainsFunc(addresses, guard.Private)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.private[hostname] = private
	return private
}
