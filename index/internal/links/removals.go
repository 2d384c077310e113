package links

import (
	"errors"
	"sync"

	"github.com/bits-and-blooms/bitset"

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
	segments versionLinks
	all      *ledger
	visitors rights.Cache[*visitorLedger]

	mu    sync.RWMutex
	pages map[ref]pageState // of the version's pages that have had a change
	// toggles lists each removal and each return, for the visitors' ledgers to catch up with.
	toggles []toggle
}

type pageState struct {
	revision uint64
	removed  bool
}

type toggle struct {
	page    ref
	removed bool
}

// visitorLedger is a ledger in which the hidden pages are removed for good.
type visitorLedger struct {
	*ledger
	toggles int // how many it has seen
}

// versionLinks is the links of all of a version's segments.
type versionLinks []openSegment

type openSegment struct {
	Segment
	targets records
	// uses counts, by label, the live pages that use it. Nothing needs that until a page is removed or hidden.
	uses func() []int32
}

// OpenRemovals maps the links in the folders of a version's segments. live has the pages that the version uses of each.
func OpenRemovals(dirs []string, live []*bitset.BitSet) (*Removals, error) {
	r := &Removals{pages: map[ref]pageState{}}
	for i, dir := range dirs {
		targets, err := mapTargets(dir, &r.mappings)
		if err != nil {
			return nil, errors.Join(err, r.Close())
		}
		table, err := OpenTable(dir)
		if err != nil {
			return nil, errors.Join(err, r.Close())
		}
		s := Segment{table, live[i]}
		r.segments = append(r.segments, openSegment{s, targets, sync.OnceValue(s.countUses)})
	}
	r.all = newLedger(r.segments, maxAnswers)
	return r, nil
}

func (s Segment) countUses() []int32 {
	uses := make([]int32, len(s.labels)/4)
	for doc := range s.Live.EachSet() {
		for label := range s.page(int(doc)).labels {
			uses[label]++
		}
	}
	return uses
}

// find returns the version's page with a URL.
func (v versionLinks) find(url []byte) (ref, bool) {
	for i, s := range v {
		if place, ok := s.find(url); ok {
			if doc, ok := s.liveDoc(place); ok {
				return ref{uint32(i), uint32(doc)}, true
			}
		}
	}
	return ref{}, false
}

func (v versionLinks) isHidden(at ref, hidden *rights.Hidden) bool {
	p := v[at.segment].page(int(at.doc))
	return hidden.Has(string(v[at.segment].urls.at(p.url)), string(p.source))
}

// Close unmaps the files.
func (r *Removals) Close() error {
	err := r.mappings.Close()
	for _, s := range r.segments {
		err = errors.Join(err, s.Close())
	}
	return err
}

// Apply takes note of removed pages, and of pages that are back. Changes may come twice and in any order.
func (r *Removals) Apply(changes []page.Change) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.all.mu.Lock()
	defer r.all.mu.Unlock()
	defer r.all.settle()
	for _, change := range changes {
		at, ok := r.segments.find([]byte(change.URL))
		before, removed := r.pages[at], change.Page == nil
		if !ok || change.Revision <= max(before.revision, r.segments[at.segment].page(int(at.doc)).revision) {
			continue
		}
		if r.pages[at] = (pageState{change.Revision, removed}); removed != before.removed {
			r.all.toggle(at, removed)
			r.toggles = append(r.toggles, toggle{at, removed})
		}
	}
}

// Lost returns a function that lists, in order, the URLs of the pages that have a word only from the links of removed or hidden pages.
// The caller must not change such a list.
func (r *Removals) Lost(hidden *rights.Hidden) func(query.Word) []string {
	if hidden == nil {
		return r.all.lost
	}
	l := r.visitors.Get(hidden, func() *visitorLedger { return r.withdraw(hidden) })
	r.mu.RLock()
	defer r.mu.RUnlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	for ; l.toggles < len(r.toggles); l.toggles++ {
		if t := r.toggles[l.toggles]; !r.segments.isHidden(t.page, hidden) {
			l.toggle(t.page, t.removed)
		}
	}
	l.settle()
	return l.lost
}

// withdraw returns a ledger without the links of the hidden pages. Most of those lead to other hidden pages, and need no entry.
func (r *Removals) withdraw(hidden *rights.Hidden) *visitorLedger {
	l := &visitorLedger{ledger: newLedger(r.segments, maxVisitorAnswers)}
	for i, s := range r.segments {
		for doc := range s.Live.EachSet() {
			if r.segments.isHidden(ref{uint32(i), uint32(doc)}, hidden) {
				l.removed[i].Set(doc)
			}
		}
	}
	for i, s := range r.segments {
		if l.removed[i].None() {
			continue
		}
		uses := Segment{s.Table, l.removed[i]}.countUses()
		for url := range s.urls.len() {
			if doc, ok := s.liveDoc(url); ok && l.removed[i].Test(uint(doc)) {
				continue
			}
			for label, end := span(s.labelEnds, url); label < end; label++ {
				if uses[label] > 0 {
					l.withdraw(labelRef{i, label}, uses[label])
				}
			}
		}
	}
	return l
}
