package links

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"freshet/index/analysis"
	"freshet/index/internal/indexfile"
	"freshet/index/internal/wire"
	"freshet/index/query"
	"freshet/internal/page"
)

// Removals withdraws the link texts of removed pages.
//
// A page is indexed with the texts of the links to it, and neither engine can take a few words out of a page again.
// So this keeps track of the words that only removed pages had lent to each target. A search then lets the target
// match such a word only by its own title or text. It is safe for concurrent use.
type Removals struct {
	mappings indexfile.Mappings
	table    indexfile.Table

	mu      sync.RWMutex
	pages   map[string]pageState // of the table's pages that have had a change
	targets map[int]*target      // by the offset of their record
	// byLostKey holds the targets that have lost a word with a key, and languages all of theirs.
	byLostKey map[key]map[*target]bool
	languages analysis.Languages
	// answers caches Lost until a target changes. Stemming a word in many languages would add a tenth to a search.
	answers     sync.Map // of []string, by query.WordKey
	answersSize atomic.Int64
}

// maxAnswersSize bounds the words and URLs in the cache, which then take some 30 MB at most.
const maxAnswersSize = 200_000

type pageState struct {
	revision uint64
	removed  bool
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

// OpenRemovals maps the file that Graph.Write left in dir.
func OpenRemovals(dir string) (*Removals, error) {
	r := &Removals{pages: map[string]pageState{}, targets: map[int]*target{}, byLostKey: map[key]map[*target]bool{}}
	file, err := r.mappings.Map(filepath.Join(dir, fileName))
	if err != nil {
		return nil, err
	}
	if r.table, err = indexfile.LoadTable(file); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// Close unmaps the file.
func (r *Removals) Close() error { return r.mappings.Close() }

// Apply takes note of removed pages, and of pages that are back. Changes may come twice and in any order.
func (r *Removals) Apply(changes []page.Change) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	touched := map[int]bool{}
	defer func() {
		for offset := range touched {
			r.refresh(offset)
		}
		if len(touched) > 0 {
			r.clearAnswers()
		}
	}()
	for _, change := range changes {
		offset, ok, err := r.table.Keys.Get([]byte(change.URL))
		if err != nil {
			return err
		}
		if ok {
			r.apply(change, r.table.Records[offset:], touched)
		}
	}
	return nil
}

func (r *Removals) apply(change page.Change, record wire.Reader, touched map[int]bool) {
	before, removed := r.pages[change.URL], change.Page == nil
	if change.Revision <= max(before.revision, uint64(record.Int())) {
		return
	}
	if r.pages[change.URL] = (pageState{change.Revision, removed}); removed == before.removed {
		return
	}
	touch := func(offset int) *target {
		if touched[offset] = true; r.targets[offset] == nil {
			r.targets[offset] = &target{}
		}
		return r.targets[offset]
	}
	if own := record.Int(); own > 0 {
		touch(own - 1).removed = removed
	}
	step, offset := int32(-1), 0
	if removed {
		step = 1
	}
	for range record.Int() {
		offset += record.Int()
		touch(offset).removedUses[record.Int()] += step
	}
}

// refresh works out again which words a target has lost.
func (r *Removals) refresh(offset int) {
	t := r.targets[offset]
	for _, k := range t.lost {
		if delete(r.byLostKey[k], t); len(r.byLostKey[k]) == 0 {
			delete(r.byLostKey, k)
		}
	}
	t.lost, t.kept = nil, nil
	record := wire.Reader(r.table.Records[offset:])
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

// Lost returns, in order, the URLs of the pages that had a word from the links of removed pages, and have it from no other link.
// The caller must not change the list.
func (r *Removals) Lost(w query.Word) []string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if len(r.byLostKey) == 0 {
		return nil
	}
	if urls, ok := r.answers.Load(w.Key()); ok {
		return urls.([]string)
	}
	urls := r.findLost(w)
	if r.answersSize.Add(int64(1+len(urls))) > maxAnswersSize {
		r.clearAnswers()
	}
	w.Spelling = strings.Clone(w.Spelling) // it may be a slice of the whole query
	r.answers.Store(w.Key(), urls)
	return urls
}

func (r *Removals) clearAnswers() {
	r.answers.Clear()
	r.answersSize.Store(0)
}

func (r *Removals) findLost(w query.Word) (urls []string) {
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
