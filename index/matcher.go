package index

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"freshet/index/internal/analysis"
	"freshet/index/internal/duplicate"
	"freshet/index/internal/part"
	"freshet/index/internal/query"
	"freshet/index/internal/rank"
	"freshet/internal/page"
)

const (
	// everyPage is a key that all pages have.
	everyPage = ""
	// prefixKeyBytes is how much of a prefix its key holds.
	prefixKeyBytes = 4
	// matcherCacheBytes holds the lists of one page while its queries are tried.
	matcherCacheBytes = 1 << 20
)

// Matcher holds standing queries and says which of them a page matches. It is safe for concurrent use.
//
// Each query is filed under keys of which a matching page must have one. The few queries that a
// page's keys lead to are then run by the search itself, on an index of that page alone.
type Matcher struct {
	mu      sync.RWMutex
	queries map[string]standingQuery
	byKey   map[string]map[string]bool // ids
}

type standingQuery struct {
	query query.All
	keys  []string
}

// NewMatcher returns a Matcher without queries.
func NewMatcher() *Matcher {
	return &Matcher{queries: map[string]standingQuery{}, byKey: map[string]map[string]bool{}}
}

// Add files a query under an id, in place of any other. Past a limit it returns a *LimitError.
func (m *Matcher) Add(id, text string) error {
	q, err := query.Parse(text)
	if err != nil {
		return &LimitError{Reason: err.Error()}
	}
	standing := standingQuery{q, keysOf(q)}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.remove(id)
	m.queries[id] = standing
	for _, key := range standing.keys {
		if m.byKey[key] == nil {
			m.byKey[key] = map[string]bool{}
		}
		m.byKey[key][id] = true
	}
	return nil
}

// Remove forgets a query.
func (m *Matcher) Remove(id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.remove(id)
}

func (m *Matcher) remove(id string) {
	for _, key := range m.queries[id].keys {
		if delete(m.byKey[key], id); len(m.byKey[key]) == 0 {
			delete(m.byKey, key)
		}
	}
	delete(m.queries, id)
}

// Match returns, in order, the ids of the queries whose ByNews search would list a new page.
func (m *Matcher) Match(p page.Page) []string {
	piece, err := part.InMemory([]*part.Source{{Page: p}}, &duplicate.Groups{}, nil)
	if err != nil {
		return nil // Apply fails on the same page, so no search lists it
	}
	shelves := newView([]layer{wholeLayer(piece)}, part.NewCache(matcherCacheBytes), time.Now()).shelves
	candidates, err := m.candidates(piece)
	if err != nil {
		return nil
	}
	maps.DeleteFunc(candidates, func(_ string, q query.All) bool {
		plan, err := rank.NewPlan(context.Background(), shelves, q)
		return err != nil || !plan.Full().Has(rank.Ref{})
	})
	return slices.Sorted(maps.Keys(candidates))
}

func (m *Matcher) candidates(piece *part.Part) (map[string]query.All, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	candidates := map[string]query.All{}
	take := func(key []byte) {
		for id := range m.byKey[string(key)] {
			candidates[id] = m.queries[id].query
		}
	}
	take([]byte(everyPage))
	for host, more := siteKey(piece.Sites[0].Host), true; more; _, host, more = strings.Cut(host, ".") {
		take([]byte(host))
	}
	starred := make([]byte, 0, prefixKeyBytes+1)
	return candidates, piece.Keys(func(key []byte) {
		for n := range min(len(key), prefixKeyBytes) {
			take(append(append(starred, key[:n+1]...), '*'))
		}
		if len(key) > 0 {
			take(key)
		}
	})
}

// siteKey drops a host's port. It may equal a word's key, which costs only a needless try.
func siteKey(host string) string {
	name, _, _ := strings.Cut(host, ":")
	return name
}

// keysOf returns keys of which every page that matches a node has at least one.
func keysOf(node query.Node) (keys []string) {
	switch n := node.(type) {
	case query.Word:
		if n.Prefix {
			return []string{n.Form[:min(len(n.Form), prefixKeyBytes)] + "*"}
		}
		if keys = []string{n.Form}; !n.Exact {
			for _, stem := range analysis.Stems(n.Spelling, analysis.AllLanguages) {
				keys = append(keys, stem.Text)
			}
		}
	case query.Phrase:
		return keysOf(slices.MaxFunc(n.Words, func(a, b query.Word) int { return rarity(a) - rarity(b) }))
	case query.Filter:
		if n.Operator == query.Site {
			return []string{siteKey(n.Value)}
		}
		return []string{everyPage}
	case query.Any:
		for _, choice := range n {
			keys = append(keys, keysOf(choice)...)
		}
	case query.All:
		return keysOfClauses(n)
	}
	return keys
}

// keysOfClauses takes the keys of the rarest clause that no match can lack.
func keysOfClauses(all query.All) []string {
	var stopWords query.Any
	var rarest query.Node
	for _, clause := range all {
		word, isWord := clause.Node.(query.Word)
		switch {
		case clause.Need == query.Excluded:
		case isWord && clause.Need == query.Wanted && !word.Prefix && analysis.StopsIn(word.Form) != 0:
			stopWords = append(stopWords, word)
		case rarest == nil || rarity(clause.Node) > rarity(rarest):
			rarest = clause.Node
		}
	}
	switch {
	case len(stopWords) > 0 && len(stopWords) == len(query.Words(all)):
		return keysOf(stopWords) // whatever a page's language, it must hold one of them
	case rarest != nil:
		return keysOf(rarest)
	}
	return []string{everyPage}
}

// rarity guesses how few pages a node matches. Long words are rare, and any word is rarer than a filter.
func rarity(node query.Node) (longest int) {
	if f, ok := node.(query.Filter); ok && f.Operator == query.Site {
		return 1
	}
	for _, word := range query.Words(node) {
		longest = max(longest, 1+len(word.Form))
	}
	return longest
}
