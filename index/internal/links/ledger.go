package links

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"freshet/index/analysis"
	"freshet/index/internal/wire"
	"freshet/index/query"
)

// ledger keeps track of the words that only removed pages had lent to each target.
type ledger struct {
	records []byte

	mu      sync.RWMutex
	targets map[int]*target // by the offset of their record
	// touched holds the targets that have changed since the last settle.
	touched map[int]bool
	// byLostKey holds the targets that have lost a word with a key, and languages all of theirs.
	byLostKey map[key]map[*target]bool
	languages analysis.Languages
	// answers caches lost until a target changes. Stemming a word in many languages would add a tenth to a search.
	answers     sync.Map // of []string, by query.WordKey
	answersSize atomic.Int64
	// maxAnswersSize bounds the words and URLs in that cache.
	maxAnswersSize int64
}

// target is a page with anchors, which is removed or has had a link from a page that is.
type target struct {
	url     string
	removed bool
	// removedUses counts, for each anchor, the removed pages that used it.
	removedUses [maxAnchors]int32
	// lost has the keys of the anchors that no page uses any more, less those of kept. kept is only filled beside lost.
	lost, kept []key
}

// key is a form, or a stem in one language. A word of a query matches a word of a page if they have a key in common.
type key struct {
	text     string
	language analysis.Languages // 0 for a form
}

func newLedger(records []byte, maxAnswersSize int64) *ledger {
	return &ledger{records: records, targets: map[int]*target{}, touched: map[int]bool{}, byLostKey: map[key]map[*target]bool{}, maxAnswersSize: maxAnswersSize}
}

// toggle takes note that a page is removed, or is back. The caller holds mu until it has called settle.
func (r *ledger) toggle(p pageRecord, removed bool) {
	if p.target >= 0 {
		r.touch(p.target).removed = removed
	}
	step := int32(-1)
	if removed {
		step = 1
	}
	for target, anchor := range p.uses {
		r.touch(target).removedUses[anchor] += step
	}
}

func (r *ledger) touch(offset int) *target {
	if r.touched[offset] = true; r.targets[offset] == nil {
		r.targets[offset] = &target{}
	}
	return r.targets[offset]
}

func (r *ledger) settle() {
	if len(r.touched) == 0 {
		return
	}
	for offset := range r.touched {
		r.refresh(offset)
	}
	r.touched = map[int]bool{}
	r.clearAnswers()
}

// refresh works out again which words a target has lost.
func (r *ledger) refresh(offset int) {
	t := r.targets[offset]
	for _, k := range t.lost {
		if delete(r.byLostKey[k], t); len(r.byLostKey[k]) == 0 {
			delete(r.byLostKey, k)
		}
	}
	t.lost, t.kept = nil, nil
	record := wire.Reader(r.records[offset:])
	url, language := record.Bytes(), analysis.Language(record.Int()).Set()
	var lost []string
	kept := []string{string(record.Bytes())}
	for i := range record.Int() {
		if text, pages := string(record.Bytes()), record.Int(); int(t.removedUses[i]) < pages {
			kept = append(kept, text)
		} else {
			lost = append(lost, text)
		}
	}
	if t.removed || lost == nil {
		return
	}
	t.url, t.kept, r.languages = string(url), keysOfTexts(kept, language), r.languages|language
	t.lost = slices.DeleteFunc(keysOfTexts(lost, language), func(k key) bool { return slices.Contains(t.kept, k) })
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
