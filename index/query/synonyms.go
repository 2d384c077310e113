package query

import (
	"slices"

	"freshet/index/analysis"
	"freshet/internal/page"
)

// maxSynonymWords bounds the words that synonyms add to one query.
const maxSynonymWords = 100

// PlainWords returns the words of a text that is not in the query language.
func PlainWords(text string) []Word {
	p := parser{text: text, forms: map[string]bool{}}
	return p.words(page.Span{End: len(text)}, false)
}

// Thesaurus knows groups of terms that mean the same. A term is a word, or several in a row. It is safe for concurrent use.
type Thesaurus struct {
	// byStart lists the terms under the form of their first word, and under each of its stems.
	byStart map[string][]*term
}

type term struct {
	words []Word
	stems [][]analysis.Stem // of each word
	group []*term           // with the term itself
}

// NewThesaurus ignores a term that has no words.
func NewThesaurus(groups [][]string) *Thesaurus {
	t := &Thesaurus{byStart: map[string][]*term{}}
	for _, texts := range groups {
		var group []*term
		for _, text := range texts {
			if words := PlainWords(text); len(words) > 0 {
				group = append(group, &term{words: words, stems: stemsOf(words, analysis.AllLanguages)})
			}
		}
		for _, member := range group {
			member.group = group
			for _, key := range startKeys(member.words[0], member.stems[0]) {
				t.byStart[key] = append(t.byStart[key], member)
			}
		}
	}
	return t
}

func stemsOf(words []Word, languages analysis.Languages) [][]analysis.Stem {
	stems := make([][]analysis.Stem, len(words))
	for i, w := range words {
		stems[i] = analysis.Stems(w.Spelling, languages)
	}
	return stems
}

func startKeys(w Word, stems []analysis.Stem) []string {
	keys := []string{w.Form}
	for _, stem := range stems {
		if !slices.Contains(keys, stem.Text) {
			keys = append(keys, stem.Text)
		}
	}
	return keys
}

// Expand returns the query with each term's synonyms as substitutes for the term's clauses, for pages in some languages.
// Words that are quoted, excluded or a prefix get none.
func (t *Thesaurus) Expand(q All, languages analysis.Languages) All {
	if len(t.byStart) == 0 {
		return q
	}
	e := expander{t, languages, maxSynonymWords}
	return e.all(q)
}

type expander struct {
	*Thesaurus
	languages analysis.Languages
	room      int // for more words
}

func (e *expander) all(q All) All {
	q = slices.Clone(q)
	for i, clause := range q {
		if clause.Occur == MustNot {
			continue
		}
		switch n := clause.Node.(type) {
		case All:
			q[i].Node = e.all(n)
		case Any:
			q[i].Node = e.any(n)
		default:
			e.expandFrom(q[i:])
		}
	}
	return q
}

// any makes a clause of each choice that has synonyms, since only a clause has substitutes.
func (e *expander) any(choices Any) Any {
	choices = slices.Clone(choices)
	for i, choice := range choices {
		room := e.room
		if expanded := e.all(All{{Node: choice, Occur: Must}}); e.room < room {
			choices[i] = expanded
		}
	}
	return choices
}

// expandFrom gives substitutes to the terms that begin with the first of some clauses.
func (e *expander) expandFrom(q All) {
	first := typedWords(q[0])
	if first == nil {
		return
	}
	var tried []*term
	for _, key := range startKeys(first[0], analysis.Stems(first[0].Spelling, e.languages)) {
		for _, t := range e.byStart[key] {
			if e.room <= 0 || slices.Contains(tried, t) {
				continue
			}
			tried = append(tried, t)
			if clauses, languages := e.match(t, q); languages != 0 {
				e.substitute(q[:clauses], t, languages)
			}
		}
	}
}

// typedWords returns a clause's words, if they may have synonyms.
func typedWords(c Clause) []Word {
	switch c.Node.(type) {
	case Word, Phrase:
		if words := Words(c.Node); c.Occur != MustNot && !words[0].Quoted && !words[0].Prefix {
			return words
		}
	}
	return nil
}

// match returns how many of the first clauses spell a term, and the languages in which their words are inflections of the term's.
func (e *expander) match(t *term, q All) (clauses int, languages analysis.Languages) {
	var typed []Word
	for ; clauses < len(q) && len(typed) < len(t.words); clauses++ {
		words := typedWords(q[clauses])
		if words == nil {
			return 0, 0
		}
		typed = append(typed, words...)
	}
	if len(typed) != len(t.words) {
		return 0, 0
	}
	languages = analysis.AllLanguages
	for i, w := range typed {
		if w.Form != t.words[i].Form {
			languages &= sharedStems(analysis.Stems(w.Spelling, e.languages), t.stems[i]) & e.languages
		}
	}
	return clauses, languages
}

func sharedStems(a, b []analysis.Stem) (languages analysis.Languages) {
	for _, ofA := range a {
		for _, ofB := range b {
			if ofA.Text == ofB.Text {
				languages |= ofA.Languages & ofB.Languages
			}
		}
	}
	return languages
}

// substitute lets each synonym of a term stand for each of the term's clauses. (a or s) and (b or s) is (a and b) or s,
// and in this form a partial match may still lack either word.
func (e *expander) substitute(clauses All, typed *term, languages analysis.Languages) {
	inTitle := Words(clauses[0].Node)[0].InTitle
	for _, synonym := range typed.group {
		cost := len(synonym.words) * len(clauses)
		if synonym == typed || cost > e.room {
			continue
		}
		e.room -= cost
		words := slices.Clone(synonym.words)
		for i := range words {
			words[i].Span, words[i].InTitle, words[i].Alternative, words[i].Synonym = spanOf(clauses), inTitle, true, true
		}
		for i := range clauses {
			clauses[i].Substitutes = append(slices.Clip(clauses[i].Substitutes), Substitute{phraseOf(words, false), languages})
		}
	}
}

// WithSubstitutes returns the clauses that have substitutes, however deep they stand.
func WithSubstitutes(node Node) (clauses []Clause) {
	switch n := node.(type) {
	case Any:
		for _, choice := range n {
			clauses = append(clauses, WithSubstitutes(choice)...)
		}
	case All:
		for _, clause := range n {
			if len(clause.Substitutes) > 0 {
				clauses = append(clauses, clause)
			}
			clauses = append(clauses, WithSubstitutes(clause.Node)...)
		}
	}
	return clauses
}
