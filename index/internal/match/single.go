package match

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/query"
	"freshet/internal/page"
)

// SingleDoc is one page, analyzed but in no index. It is for one goroutine.
type SingleDoc struct {
	document.Doc
	vocabulary *document.Vocabulary
	inverted   *document.Inverted
	byStem     map[string][]uint32 // terms
	byPart     map[string][]uint32 // terms, by analysis.PartKeys
	// Few queries need these two.
	sortedForms func() []string
	links       func() []string // sorted
}

// NewSingleDoc analyzes a page that is no control page.
func NewSingleDoc(p page.Page) *SingleDoc {
	a, source := document.NewAnalyzer(), &document.Source{Page: p}
	d := &SingleDoc{Doc: a.Add(source), vocabulary: &a.Vocabulary, inverted: a.Invert(), byStem: make(map[string][]uint32, a.NumTerms())}
	d.sortedForms = sync.OnceValue(func() []string { return slices.Sorted(d.Forms) })
	d.links = sync.OnceValue(func() []string { return slices.Sorted(source.LinkTerms()) })
	d.byPart = map[string][]uint32{}
	for term := range a.NumTerms() {
		for key := range analysis.PartKeys(a.Form(term), a.Humps(term), d.AnalyzedAs) {
			d.byPart[key] = append(d.byPart[key], term)
		}
		for spelling := range a.Spellings(term) {
			for _, stem := range analysis.Stems(spelling, d.AnalyzedAs.Set()) {
				if terms := d.byStem[stem.Text]; !slices.Contains(terms, term) {
					d.byStem[stem.Text] = append(terms, term)
				}
			}
		}
	}
	return d
}

// Forms yields each of the page's forms once.
func (d *SingleDoc) Forms(yield func(string) bool) {
	for term := range d.vocabulary.NumTerms() {
		if !yield(d.vocabulary.Form(term)) {
			return
		}
	}
}

// Stems yields each of the page's stems once.
func (d *SingleDoc) Stems() iter.Seq[string] { return maps.Keys(d.byStem) }

// Parts yields each of the keys of the parts of the page's words once.
func (d *SingleDoc) Parts() iter.Seq[string] { return maps.Keys(d.byPart) }

// holdsLoosely reports whether the page has one of a word's loose inflections, or one of some parts.
func (d *SingleDoc) holdsLoosely(w *query.Word, loose *analysis.Loose, parts []string) bool {
	accept := func(term uint32) bool { return d.isInPlace(w, term) }
	if slices.ContainsFunc(parts, func(key string) bool { return slices.ContainsFunc(d.byPart[key], accept) }) {
		return true
	}
	for form, languages := range loose.Inflections {
		if term, ok := d.vocabulary.Term(string(form)); ok && languages.Has(d.AnalyzedAs) && accept(term) {
			return true
		}
	}
	return false
}

// isInPlace reports whether a term is where a word asks for it. The title is read first, so a term that is in it has its first occurrence there.
func (d *SingleDoc) isInPlace(w *query.Word, term uint32) bool {
	return !w.InTitle || d.inverted.Of(term)[0].Field() == document.Title
}

// holds reports whether the page has a word, given the word's stems.
func (d *SingleDoc) holds(w *query.Word, stems []analysis.Stem) bool {
	return d.anyVariant(w, stems, func(term uint32) bool { return d.isInPlace(w, term) })
}

// positions returns, in order, the positions of a word in the page's title and text.
func (d *SingleDoc) positions(w *query.Word, stems []analysis.Stem) (positions []int32) {
	d.anyVariant(w, stems, func(term uint32) bool {
		for _, o := range d.inverted.Of(term) {
			if o.HasPosition() {
				positions = append(positions, int32(o.Position()))
			}
		}
		return false
	})
	slices.Sort(positions)
	return positions
}

// anyVariant reports whether accept is true of any term that stands for a word. It may ask about a term twice.
func (d *SingleDoc) anyVariant(w *query.Word, stems []analysis.Stem, accept func(term uint32) bool) bool {
	if w.Prefix {
		forms := d.sortedForms()
		for i, _ := slices.BinarySearch(forms, w.Form); i < len(forms) && strings.HasPrefix(forms[i], w.Form); i++ {
			if term, _ := d.vocabulary.Term(forms[i]); accept(term) {
				return true
			}
		}
		return false
	}
	if term, ok := d.vocabulary.Term(w.Form); ok && accept(term) {
		return true
	}
	return slices.ContainsFunc(stems, func(stem analysis.Stem) bool {
		return stem.Languages.Has(d.AnalyzedAs) && slices.ContainsFunc(d.byStem[stem.Text], accept)
	})
}

// Predicate is a set of pages as a test of one page. It is safe for concurrent use.
type Predicate func(*SingleDoc) bool

// NewPredicate returns the test for the full matches of a query.
func NewPredicate(q query.All) Predicate {
	var sets predicates
	return Full(sets, sets.And(), Clauses[Predicate](sets, q, analysis.AllLanguages))
}

// predicates implements Sets.
type predicates struct{}

func (predicates) Word(w query.Word) Predicate {
	stems, loose := w.Stems(), w.Loosely(analysis.AllLanguages)
	parts := loose.PartKeys()
	return func(d *SingleDoc) bool { return d.holds(&w, stems) || d.holdsLoosely(&w, &loose, parts) }
}

func (predicates) Phrase(phrase query.Phrase) Predicate {
	words, stems := phrase.Words, make([][]analysis.Stem, len(phrase.Words))
	for i, w := range words {
		stems[i] = w.Stems()
	}
	return func(d *SingleDoc) bool {
		for i := range words {
			if !d.holds(&words[i], stems[i]) {
				return false
			}
		}
		placed := make([]PhraseWord, len(words))
		for i := range words {
			placed[i] = PhraseWord{d.positions(&words[i], stems[i]), int32(words[i].Position - words[0].Position)}
		}
		return HasPhrase(placed, PhraseEnd(phrase, &d.Lengths))
	}
}

func (predicates) Filter(f query.Filter) Predicate {
	if f.Operator != query.Link {
		return func(d *SingleDoc) bool { return Passes(&d.Record, &f) }
	}
	return func(d *SingleDoc) bool {
		_, found := slices.BinarySearch(d.links(), f.Value+f.Path)
		return found
	}
}

func (predicates) InLanguages(languages analysis.Languages) Predicate {
	return func(d *SingleDoc) bool { return languages.Has(d.AnalyzedAs) }
}

func (predicates) And(all ...Predicate) Predicate {
	return func(d *SingleDoc) bool { return !slices.ContainsFunc(all, func(p Predicate) bool { return !p(d) }) }
}

func (predicates) Or(choices ...Predicate) Predicate {
	return func(d *SingleDoc) bool { return slices.ContainsFunc(choices, func(p Predicate) bool { return p(d) }) }
}

func (predicates) Not(p Predicate) Predicate { return func(d *SingleDoc) bool { return !p(d) } }
