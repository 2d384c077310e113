package segment

import (
	"bytes"
	"cmp"
	"io"
	"iter"
	"maps"
	"slices"

	"freshet/index/analysis"
	"freshet/index/internal/indexfile"
	"freshet/index/internal/wire"
)

// writtenForm is a form with the number and the languages of its pages, and those among them that give it humps or accents.
type writtenForm struct {
	form      string
	pages     int
	languages analysis.Languages
	writings  []writtenIn
}

// pagesBy returns, for each value that some writing has, the pages with such a writing, in order. It returns nil for those that all pages have.
func pagesBy[K comparable](f *writtenForm, values func(writtenIn) []K) map[K][]uint32 {
	if len(f.writings) == 0 {
		return nil
	}
	pages := map[K][]uint32{}
	for _, w := range f.writings {
		for _, value := range values(w) {
			pages[value] = append(pages[value], w.docs...)
		}
	}
	for value, docs := range pages {
		if len(docs) == f.pages {
			pages[value] = nil
		} else {
			slices.Sort(docs)
		}
	}
	return pages
}

// stemsWriter collects the words of the stems file.
type stemsWriter struct {
	pages     *Pages
	languages analysis.Languages
	// words holds keys, each followed by one word. refs has where they start.
	words []byte
	refs  []wordRef
	word  []byte
}

type wordRef struct {
	head   uint64 // the key's sortKey
	offset int
	// implied is set for a form under itself, if Reader.ownStem would find it.
	implied bool
}

// writeStems stems each of a segment's words once in each language, however many pages hold it.
func writeStems(out io.Writer, pages *Pages, forms <-chan []writtenForm) error {
	w := stemsWriter{pages: pages}
	for _, kind := range pages.Kinds {
		w.languages |= kind.AnalyzedAs.Set()
	}
	var parts partWriter
	for some := range forms {
		for i := range some {
			parts.add(&some[i])
			w.addForm(&some[i])
		}
	}
	table := indexfile.NewTableWriter(out)
	w.putAll(table)
	table.Put(partsKey, parts.entry())
	return table.Close()
}

func (w *stemsWriter) add(key string, word listedWord, implied bool) {
	w.refs, w.word = append(w.refs, wordRef{sortKey(key), len(w.words), implied}), word.append(w.word[:0], key)
	w.words = wire.AppendBytes(wire.AppendBytes(w.words, key), w.word)
}

// addForm gives every page of a form the stems of that form, and those of the spellings that the page itself has.
func (w *stemsWriter) addForm(f *writtenForm) {
	plain := analysis.Stems(f.form, f.languages)
	for _, stem := range plain {
		w.add(stem.Text, listedWord{text: f.form, languages: stem.Languages}, stem.Text == f.form)
	}
	w.addKnownStems(f, f.form)
	if !slices.ContainsFunc(f.writings, func(w writtenIn) bool { return w.Accented != "" }) {
		return
	}
	for spelling, pages := range sortedByKey(pagesBy(f, writtenIn.Spellings)) {
		w.addKnownStems(f, spelling)
		for _, stem := range analysis.Stems(spelling, f.languages) {
			if i := slices.IndexFunc(plain, func(s analysis.Stem) bool { return s.Text == stem.Text }); i >= 0 {
				stem.Languages &^= plain[i].Languages
			}
			word := listedWord{text: f.form, languages: stem.Languages}
			if pages != nil {
				word.languages, word.pages = 0, slices.DeleteFunc(slices.Clone(pages), func(doc uint32) bool { return !stem.Languages.Has(w.pages.AnalyzedAs[doc]) })
			}
			if word.languages != 0 || len(word.pages) > 0 {
				w.add(stem.Text, word, false)
			}
		}
	}
	for spelling, pages := range sortedByKey(pagesBy(f, shownSpelling)) {
		w.add(spellingsKey(f.form), listedWord{text: spelling, pages: pages}, false)
	}
}

// shownSpelling returns the first spelling of a page that always writes a form with accents.
func shownSpelling(w writtenIn) []string {
	if w.Plain || w.Accented == "" {
		return nil
	}
	return w.Spellings()[:1]
}

func (w *stemsWriter) addKnownStems(f *writtenForm, spelling string) {
	if common := 16 + w.pages.Len()/2048; f.pages >= common {
		for _, stem := range analysis.Stems(spelling, w.languages) {
			w.add(stemsKey(spelling), listedWord{text: stem.Text, languages: stem.Languages}, false)
		}
	}
}

func (w *stemsWriter) read(ref wordRef) (key, word []byte) {
	r := wire.Reader(w.words[ref.offset:])
	return r.Bytes(), r.Bytes()
}

func (w *stemsWriter) putAll(table *indexfile.TableWriter) {
	compareKeys := func(a, b wordRef) int {
		if a.head != b.head {
			return cmp.Compare(a.head, b.head)
		}
		x, _ := w.read(a)
		y, _ := w.read(b)
		return bytes.Compare(x, y)
	}
	slices.SortFunc(w.refs, func(a, b wordRef) int { return cmp.Or(compareKeys(a, b), a.offset-b.offset) })
	var entry, key []byte
	for rest := w.refs; len(rest) > 0; {
		n := 1
		for n < len(rest) && compareKeys(rest[0], rest[n]) == 0 {
			n++
		}
		refs := rest[:n]
		if rest = rest[n:]; n == 1 && refs[0].implied {
			continue
		}
		entry = wire.AppendInt(entry[:0], n)
		for _, ref := range refs {
			var word []byte
			key, word = w.read(ref)
			entry = append(entry, word...)
		}
		table.Put(string(key), entry)
	}
}

// sortedByKey yields a map's entries in order, so that the same pages always make the same file.
func sortedByKey[K cmp.Ordered, V any](m map[K]V) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}
