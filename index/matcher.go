package index

import (
	"slices"
	"strings"
	"sync"
	"time"

	"freshet/index/analysis"
	"freshet/index/internal/match"
	"freshet/index/query"
	"freshet/internal/page"
)

const (
	// everyPage is a key that all pages have.
	everyPage = ""
	// prefixKeyBytes is how much of a prefix its key holds.
	prefixKeyBytes = 4
)

// Matcher holds standing queries and says which of them a page matches. It is safe for concurrent use.
//
// Each query is filed under keys of which a matching page must have one. Only the queries that a
// page's words and site lead to are tried on it.
type Matcher struct {
	curation func() *Curation

	mu sync.RWMutex
	// filedBy is the curation under which the queries were read.
	filedBy *Curation
	queries map[string]*standingQuery // by id
	byKey   map[string][]*standingQuery
}

type standingQuery struct {
	id      string
	typed   query.All
	matches match.Predicate
	keys    []string
}

// NewMatcher returns a Matcher without queries, which reads them as a search would under the curation of the moment.
func NewMatcher(curation func() *Curation) *Matcher {
	return &Matcher{curation: curation, filedBy: curation(), queries: map[string]*standingQuery{}, byKey: map[string][]*standingQuery{}}
}

// Add files a query under an id, in place of any other. Past a limit it returns a *LimitError.
func (m *Matcher) Add(id, text string) error {
	q, err := query.Parse(text)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.remove(id)
	m.file(id, q)
	return nil
}

func (m *Matcher) file(id string, typed query.All) {
	q := typed
	if len(q) > 0 {
		q = query.Loosen(m.filedBy.withSynonyms(m.filedBy.scoped(q), analysis.AllLanguages))
	}
	standing := &standingQuery{id, typed, match.NewPredicate(q), slices.Compact(slices.Sorted(slices.Values(keysOf(q))))}
	m.queries[id] = standing
	for _, key := range standing.keys {
		m.byKey[key] = append(m.byKey[key], standing)
	}
}

// refile reads the queries again if the curation has changed.
func (m *Matcher) refile() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if now := m.curation(); now != m.filedBy {
		m.filedBy, m.byKey = now, map[string][]*standingQuery{}
		for id, q := range m.queries {
			m.file(id, q.typed)
		}
	}
}

// Remove forgets a query.
func (m *Matcher) Remove(id string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.remove(id)
}

func (m *Matcher) remove(id string) {
	standing := m.queries[id]
	if standing == nil {
		return
	}
	for _, key := range standing.keys {
		if m.byKey[key] = slices.DeleteFunc(m.byKey[key], func(q *standingQuery) bool { return q == standing }); len(m.byKey[key]) == 0 {
			delete(m.byKey, key)
		}
	}
	delete(m.queries, id)
}

// Match returns, in order, the ids of the queries whose ByNews search would list a new page.
func (m *Matcher) Match(p page.Page) (ids []string) {
	if p.Control || page.Expired(p.UnavailableAfter, time.Now()) {
		return nil
	}
	doc := match.NewSingleDoc(p)
	m.refile()
	m.mu.RLock()
	defer m.mu.RUnlock()
	tried := map[*standingQuery]bool{}
	try := func(key string) {
		for _, q := range m.byKey[key] {
			if !tried[q] && q.matches(doc) {
				ids = append(ids, q.id)
			}
			tried[q] = true
		}
	}
	try(everyPage)
	for host, more := siteKey(doc.Site()), true; more; _, host, more = strings.Cut(host, ".") {
		try(host)
	}
	for stem := range doc.Stems() {
		try(stem)
	}
	for part := range doc.Parts() {
		try(part)
	}
	for form := range doc.Forms {
		try(form)
		for n := range min(len(form), prefixKeyBytes) {
			try(prefixKey(form[:n+1]))
		}
	}
	slices.Sort(ids)
	return ids
}

// Matches reports whether the Matcher would match a page with a query that it need not hold.
func (m *Matcher) Matches(query string, p page.Page) bool {
	single := NewMatcher(m.curation)
	return single.Add(query, query) == nil && len(single.Match(p)) > 0
}

func prefixKey(prefix string) string { return prefix[:min(len(prefix), prefixKeyBytes)] + "*" }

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
			return []string{prefixKey(n.Form)}
		}
		keys = []string{n.Form}
		for _, stem := range n.Stems() {
			keys = append(keys, stem.Text)
		}
		loose := n.Loosely(analysis.AllLanguages)
		keys = append(keys, loose.PartKeys()...)
		for form := range loose.Inflections { // there are hundreds, most of which start alike
			if key := prefixKey(string(form)); key != keys[len(keys)-1] {
				keys = append(keys, key)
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
		// A page that has no substitute matches by the clauses' own nodes.
		keys = keysOfClauses(n)
		for _, clause := range n {
			for _, substitute := range clause.Substitutes {
				keys = append(keys, keysOf(substitute.Node)...)
			}
		}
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
		case clause.Occur == query.MustNot:
		case isWord && clause.Occur == query.Should && word.StopWordIn() != 0:
			stopWords = append(stopWords, word)
		case rarest == nil || rarity(clause.Node) > rarity(rarest):
			rarest = clause.Node
		}
	}
	switch {
	case len(stopWords) > 0 && len(stopWords) == len(query.MainWords(all)):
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
