package links

import (
	"errors"
	"path/filepath"
	"sync"

	"github.com/blevesearch/vellum"

	"freshet/index/internal/indexfile"
	"freshet/index/query"
	"freshet/internal/page"
	"freshet/internal/rights"
)

// The caches of answers take some 30 MB at most for those who see everything, and as much for all other visitors together.
const (
	maxAnswers        = 200_000
	maxVisitorAnswers = 2_000
)

// Removals withdraws the link texts of removed pages, and of those that a visitor may not see.
//
// A page is indexed with the texts of the links to it, and neither engine can take a few words out of a page again.
// So this keeps track of the words that only such pages had lent to each target. A search then lets the target
// match such a word only by its own title or text. It is safe for concurrent use.
type Removals struct {
	mappings indexfile.Mappings
	table    indexfile.Table
	all      *ledger
	visitors rights.Cache[*visitorLedger]

	mu    sync.RWMutex
	pages map[string]pageState // of the table's pages that have had a change
	// toggles lists each removal and each return, for the visitors' ledgers to catch up with.
	toggles []toggle
}

type pageState struct {
	revision uint64
	removed  bool
}

type toggle struct {
	url     string
	page    pageRecord
	removed bool
}

// visitorLedger is a ledger in which the hidden pages are removed for good.
type visitorLedger struct {
	*ledger
	toggles int // how many it has seen
	err     error
}

// OpenRemovals maps the file that Graph.Write left in dir.
func OpenRemovals(dir string) (*Removals, error) {
	r := &Removals{pages: map[string]pageState{}}
	file, err := r.mappings.Map(filepath.Join(dir, fileName))
	if err != nil {
		return nil, err
	}
	if r.table, err = indexfile.LoadTable(file); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	r.all = newLedger(r.table.Records, maxAnswers)
	return r, nil
}

// Close unmaps the file.
func (r *Removals) Close() error { return r.mappings.Close() }

// Apply takes note of removed pages, and of pages that are back. Changes may come twice and in any order.
func (r *Removals) Apply(changes []page.Change) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.all.mu.Lock()
	defer r.all.mu.Unlock()
	defer r.all.settle()
	for _, change := range changes {
		offset, ok, err := r.table.Keys.Get([]byte(change.URL))
		if err != nil {
			return err
		}
		if !ok {
			continue
		}
		p, before, removed := readPageRecord(r.table.Records[offset:]), r.pages[change.URL], change.Page == nil
		if change.Revision <= max(before.revision, p.revision) {
			continue
		}
		if r.pages[change.URL] = (pageState{change.Revision, removed}); removed != before.removed {
			r.all.toggle(p, removed)
			r.toggles = append(r.toggles, toggle{change.URL, p, removed})
		}
	}
	return nil
}

// Lost returns a function that lists, in order, the URLs of the pages that have a word only from the links of removed or hidden pages.
// The caller must not change such a list.
func (r *Removals) Lost(hidden *rights.Hidden) (func(query.Word) []string, error) {
	if hidden == nil {
		return r.all.lost, nil
	}
	l := r.visitors.Get(hidden, func() *visitorLedger { return r.withdraw(hidden) })
	r.mu.RLock()
	defer r.mu.RUnlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	for ; l.toggles < len(r.toggles); l.toggles++ {
		if t := r.toggles[l.toggles]; !hidden.Has(t.url, string(t.page.source)) {
			l.toggle(t.page, t.removed)
		}
	}
	l.settle()
	return l.lost, l.err
}

// withdraw returns a ledger without the links of the hidden pages. Most of those lead to other hidden pages, and need no entry.
func (r *Removals) withdraw(hidden *rights.Hidden) *visitorLedger {
	l := &visitorLedger{ledger: newLedger(r.table.Records, maxVisitorAnswers)}
	var pages []pageRecord
	hiddenTargets := map[int]bool{}
	keys, err := r.table.Keys.Iterator(nil, nil)
	for ; err == nil; err = keys.Next() {
		url, offset := keys.Current()
		if p := readPageRecord(r.table.Records[offset:]); hidden.Has(string(url), string(p.source)) {
			pages, hiddenTargets[p.target] = append(pages, p), true
		}
	}
	if !errors.Is(err, vellum.ErrIteratorDone) {
		l.err = err
	}
	for _, p := range pages {
		for target, anchor := range p.uses {
			if !hiddenTargets[target] {
				l.touch(target).removedUses[anchor]++
			}
		}
	}
	return l
}
