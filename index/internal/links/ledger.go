package links

import (
	"bytes"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/analysis"
	"freshet/index/internal/wire"
	"freshet/index/query"
)

// ledger keeps track of the words that only removed pages had lent to each target.
type ledger struct {
	segments versionLinks

	mu      sync.RWMutex
	removed []*bitset.BitSet // by segment
	// withdrawn counts the removed pages that use a label.
	withdrawn map[labelRef]int32
	// targets holds those that have lost a word, and touched those that may have lost or regained one since the last settle.
	targets map[ref]*target
	touched map[ref]bool
	// byLostKey holds the targets that have lost a word with a key, and languages all of theirs.
	byLostKey map[key]map[*target]bool
	languages analysis.Languages
	// answers caches lost until a target changes. Stemming a word in many languages would add a tenth to a search.
	answers     sync.Map // of []string, by query.WordKey
	answersSize atomic.Int64
	// maxAnswersSize bounds the words and URLs in that cache.
	maxAnswersSize int64
}

type labelRef struct{ segment, label int }

// target is a page with anchors that no page uses any more.
type target struct {
	url string
	// lost has the keys of those anchors, less the kept ones, which it has from elsewhere.
	lost, kept []key
}

// key is a form, or a stem in one language. A word of a query matches a word of a page if they have a key in common.
type key struct {
	text     string
	language analysis.Languages // 0 for a form
}

func newLedger(segments versionLinks, maxAnswersSize int64) *ledger {
	r := &ledger{
		segments: segments, withdrawn: map[labelRef]int32{}, targets: map[ref]*target{}, touched: map[ref]bool{},
		byLostKey: map[key]map[*target]bool{}, maxAnswersSize: maxAnswersSize,
	}
	for range segments {
		r.removed = append(r.removed, &bitset.BitSet{})
	}
	return r
}

// toggle takes note that a page is removed, or is back. The caller holds mu until it has called settle.
func (r *ledger) toggle(at ref, removed bool) {
	r.removed[at.segment].SetTo(uint(at.doc), removed)
	r.touched[at] = true
	step := int32(-1)
	if removed {
		step = 1
	}
	for label := range r.segments[at.segment].page(int(at.doc)).labels {
		r.withdraw(labelRef{int(at.segment), label}, step)
	}
}

// withdraw takes some uses from a label, or gives them back. That matters to its target only if it is the last or the first.
func (r *ledger) withdraw(l labelRef, uses int32) {
	s, wasUsed := r.segments[l.segment], r.isUsed(l)
	if r.withdrawn[l] += uses; r.isUsed(l) != wasUsed {
		if to, ok := r.segments.find(s.urls.at(s.target(l.label))); ok {
			r.touched[to] = true
		}
	}
}

func (r *ledger) isUsed(l labelRef) bool {
	return r.segments[l.segment].uses()[l.label] > r.withdrawn[l]
}

// isLent reports whether some page still links to a URL with a text.
func (r *ledger) isLent(url, text []byte) bool {
	for i, s := range r.segments {
		if place, ok := s.find(url); ok {
			first, end := span(s.labelEnds, place)
			at, ok := sort.Find(end-first, func(n int) int { return bytes.Compare(text, s.text(first+n)) })
			if ok && r.isUsed(labelRef{i, first + at}) {
				return true
			}
		}
	}
	return false
}

func (r *ledger) settle() {
	if len(r.touched) == 0 {
		return
	}
	for at := range r.touched {
		r.refresh(at)
	}
	r.touched = map[ref]bool{}
	r.clearAnswers()
}

// refresh works out again which words a page has lost.
func (r *ledger) refresh(at ref) {
	if t := r.targets[at]; t != nil {
		for _, k := range t.lost {
			if delete(r.byLostKey[k], t); len(r.byLostKey[k]) == 0 {
				delete(r.byLostKey, k)
			}
		}
		delete(r.targets, at)
	}
	s := r.segments[at.segment]
	record := wire.Reader(s.targets.at(int(at.doc)))
	if len(record) == 0 || r.removed[at.segment].Test(uint(at.doc)) {
		return
	}
	url, language := s.urls.at(s.page(int(at.doc)).url), analysis.Language(record.Int()).Set()
	var lost []string
	kept := []string{string(record.Bytes())}
	for len(record) > 0 {
		if text := record.Bytes(); r.isLent(url, text) {
			kept = append(kept, string(text))
		} else {
			lost = append(lost, string(text))
		}
	}
	if lost == nil {
		return
	}
	t := &target{url: string(url), kept: keysOfTexts(kept, language)}
	t.lost = slices.DeleteFunc(keysOfTexts(lost, language), func(k key) bool { return slices.Contains(t.kept, k) })
	r.targets[at], r.languages = t, r.languages|language
	for _, k := range t.lost {
		if r.byLostKey[k] == nil {
			r.byLostKey[k] = map[*target]bool{}
		}
		r.byLostKey[k][t] = true
	}
}

func keysOfTexts(texts []string, language analysis.Languages) (keys []key) {
	for _, text := range texts {
		for spelling := range spellings(text) {
			keys = appendKeys(keys, spelling, language)
		}
	}
	return keys
}

func appendKeys(keys []key, spelling string, languages analysis.Languages) []key {
	keys = append(keys, key{text: analysis.Fold(spelling)})
	for _, stem := range analysis.Stems(spelling, languages) {
		for l := range stem.Languages.All() {
			keys = append(keys, key{stem.Text, l.Set()})
		}
	}
	return keys
}

// lost returns, in order, the URLs of the pages that had a word from the links of removed pages, and have it from no other link.
// The caller must not change the list.
func (r *ledger) lost(w query.Word) []string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if len(r.byLostKey) == 0 {
		return nil
	}
	if urls, ok := r.answers.Load(w.Key()); ok {
		return urls.([]string)
	}
	urls := r.findLost(w)
	if r.answersSize.Add(int64(1+len(urls))) > r.maxAnswersSize {
		r.clearAnswers()
	}
	w.Spelling = strings.Clone(w.Spelling) // it may be a slice of the whole query
	r.answers.Store(w.Key(), urls)
	return urls
}

func (r *ledger) clearAnswers() {
	r.answers.Clear()
	r.answersSize.Store(0)
}

func (r *ledger) findLost(w query.Word) (urls []string) {
	keys := []key{{text: w.Form}}
	matches := func(k key) bool { return slices.Contains(keys, k) }
	if w.Prefix {
		matches = func(k key) bool { return k.language == 0 && strings.HasPrefix(k.text, w.Form) }
		for k := range r.byLostKey {
			if matches(k) {
				keys = append(keys, k)
			}
		}
	} else if !w.Exact {
		keys = appendKeys(nil, w.Spelling, r.languages)
	}
	lost := slices.Clip(keys)
	// The keys do not say where a word has joints, so this may list too many. A listed page still matches by its own text.
	if loose := w.Loosely(r.languages); w.Loose {
		mayMatch := loose.MayMatch()
		for k := range r.byLostKey {
			if k.language == 0 && mayMatch(k.text) {
				lost = append(lost, k)
			}
		}
	}
	for _, k := range lost {
		for t := range r.byLostKey[k] {
			if !slices.ContainsFunc(t.kept, matches) {
				urls = append(urls, t.url)
			}
		}
	}
	slices.Sort(urls)
	return slices.Clone(slices.Compact(urls))
}
