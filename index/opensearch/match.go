package opensearch

import (
	"encoding/json"
	"slices"
	"strings"

	"freshet/index/analysis"
	"freshet/index/internal/match"
	"freshet/index/query"
	"freshet/internal/weburl"
)

// clauseSets implements match.Sets with the cluster's queries.
type clauseSets struct {
	*View
	ignoreAnchors func(query.Word) []string // as in engine.Query
}

// meeting returns the clause for the pages that meet all of some clauses of a query.
func (v *View) meeting(q query.All) clause { return match.Node[clause](clauseSets{View: v}, q) }

// termsOf returns the terms of wordsField that stand for a word that is no prefix: its form, and its stems in some languages.
func termsOf(w query.Word, languages []analysis.Language) []string {
	terms := []string{formTerm(w.Form)}
	if w.Exact {
		return terms
	}
	var set analysis.Languages
	for _, l := range languages {
		set |= l.Set()
	}
	stems := analysis.Stems(w.Spelling, set)
	for _, l := range languages {
		for _, stem := range stems {
			if stem.Languages.Has(l) {
				terms = append(terms, stemTerm(l, stem.Text))
			}
		}
	}
	return terms
}

func anyWord(terms []string) clause {
	c := oneOf(wordsField, terms...)
	c.words = terms
	return c
}

func (s clauseSets) Word(w query.Word) clause {
	if w.InTitle {
		return s.holding(w)
	}
	return s.lessLost(s.holding(w), w)
}

// lessLost takes out of a clause the pages that have any of some words only from links that do not count. It keeps the clause's score.
func (s clauseSets) lessLost(c clause, words ...query.Word) clause {
	if s.ignoreAnchors == nil {
		return c
	}
	var lost []clause
	for _, w := range words {
		urls := s.ignoreAnchors(w)
		if w.InTitle = false; len(urls) == 0 {
			continue
		}
		// The fields for phrases have just the title and the text.
		written := startsWith(formsField, token(w.Form))
		if !w.Prefix {
			written = s.Phrase(query.Phrase{Words: []query.Word{w}})
		}
		lost = append(lost, allOf(withIDs(idsOf(urls)), s.Not(written)))
	}
	if lost == nil {
		return c
	}
	return boolQuery{should: []clause{c}, mustNot: lost}.clause()
}

// holding matches the pages that have a word in any field, or in the title if the word asks for that.
func (s clauseSets) holding(w query.Word) clause {
	terms := []string{formTerm(w.Form)}
	if !w.Prefix {
		terms = termsOf(w, s.languages)
	}
	for i := 0; w.InTitle && i < len(terms); i++ {
		terms[i] = titleTerm(terms[i])
	}
	if w.Prefix {
		return startsWith(wordsField, terms[0])
	}
	if w.Loose {
		return s.Or(anyWord(terms), s.holdingLoosely(w))
	}
	return anyWord(terms)
}

// holdingLoosely matches the pages that have what analysis.Loose adds to a word.
// To spare clauses, an inflection counts in every language in which the word has any.
func (s clauseSets) holdingLoosely(w query.Word) clause {
	placed := func(term string) string {
		if w.InTitle {
			return titleTerm(term)
		}
		return term
	}
	var parts, forms []string
	var languages analysis.Languages
	loose := w.Loosely(s.languageSet)
	for _, key := range loose.PartKeys() {
		parts = append(parts, placed(token(key)))
	}
	for form, in := range loose.Inflections {
		forms, languages = append(forms, placed(formTerm(string(form)))), languages|in
	}
	slices.Sort(forms)
	var ways []clause
	if parts != nil {
		ways = append(ways, anyWord(parts))
	}
	if forms = slices.Compact(forms); languages == s.languageSet && forms != nil {
		ways = append(ways, anyWord(forms))
	} else if forms != nil {
		ways = append(ways, allOf(anyWord(forms), s.InLanguages(languages)))
	}
	return s.Or(ways...)
}

func (s clauseSets) Phrase(p query.Phrase) clause {
	forms := formSequence(p.Words)
	for i := range forms {
		forms[i] = token(forms[i])
	}
	field := formsField
	if p.InTitle {
		field = titleFormsField
	}
	ways := []clause{phrase(field, strings.Join(forms, " "), 0, 1)}
	if p.Words[0].Exact {
		return ways[0]
	}
	for _, stemmed := range s.stemSequences(p.Words) {
		if ways = append(ways, phrase(titleStemsField, stemmed, 0, 1)); !p.InTitle {
			ways = append(ways, phrase(stemsField, stemmed, 0, 1))
		}
	}
	return anyOf(ways...)
}

// stemSequences returns how some words in a row read in stemsField. That depends on the language, so there
// may be several. They are those of the index's commonest languages.
func (v *View) stemSequences(words []query.Word) (sequences []string) {
	const maxReadings = 3
	forms := formSequence(words)
	stems, sequence := make([][]analysis.Stem, len(forms)), make([]string, len(forms))
	for i, form := range forms {
		stems[i] = analysis.Stems(form, v.languageSet)
	}
	for _, l := range v.languages {
		for i, form := range forms {
			sequence[i] = sequenceStem(form, stems[i], l)
		}
		if stemmed := strings.Join(sequence, " "); len(sequences) < maxReadings && !slices.Contains(sequences, stemmed) {
			sequences = append(sequences, stemmed)
		}
	}
	return sequences
}

func (clauseSets) InLanguages(set analysis.Languages) clause {
	var numbers []int
	for l := range set.All() {
		numbers = append(numbers, int(l))
	}
	return oneOf(analyzedAsField, numbers...)
}

func (clauseSets) And(clauses ...clause) clause { return allOf(distinct(clauses)...) }

func (clauseSets) Not(c clause) clause { return boolQuery{mustNot: []clause{c}}.clause() }

// Or makes a single clause of all the plain words, since a cluster limits the number of clauses.
func (clauseSets) Or(choices ...clause) clause {
	var terms []string
	var clauses []clause
	for _, c := range choices {
		if terms = append(terms, c.words...); c.words == nil {
			clauses = append(clauses, c)
		}
	}
	if terms != nil {
		clauses = append(clauses, anyWord(terms))
	}
	if clauses = distinct(clauses); len(clauses) == 1 {
		return clauses[0]
	}
	return anyOf(clauses...)
}

// key is the same for clauses that say the same.
func (c clause) key() string {
	text, _ := json.Marshal(c.json()) // it holds only strings and finite numbers
	return string(text)
}

func distinct(clauses []clause) []clause {
	if len(clauses) < 2 {
		return clauses
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(clauses, func(c clause) bool {
		key := c.key()
		defer func() { seen[key] = true }()
		return seen[key]
	})
}

func (s clauseSets) Filter(f query.Filter) clause {
	switch f.Operator {
	case query.Site:
		if f.Path == "" {
			return oneOf(hostsField, f.Value)
		}
		return allOf(oneOf(hostsField, f.Value), underPath(f.Path))
	case query.InURL:
		return phrase(decodedURLField, f.Value, 0, 1)
	case query.Link:
		return oneOf(linksField, digest(f.Value+f.Path))
	case query.Lang:
		return oneOf(langField, f.Value)
	case query.FileType:
		return oneOf(typeField, f.Value)
	case query.Collection:
		return s.inCollection(f.Value)
	case query.Address:
		return withIDs([]string{idOf(f.Value)})
	case query.After:
		return compared(publishedField, "gte", f.Time.Unix())
	}
	return compared(publishedField, "lt", f.Time.Unix())
}

func (s clauseSets) inCollection(name string) clause {
	switch name {
	case query.AnyCollection:
		return everything
	case "":
		return s.Not(newClause("exists", object{"field": collectionField}, 1))
	}
	return oneOf(collectionField, name)
}

// underPath matches the paths that weburl.Under takes to lie under one.
func underPath(path string) clause {
	if weburl.Under(path+"a", path) { // it ends in a separator
		return startsWith(pathField, path)
	}
	ways := []clause{oneOf(pathField, path)}
	for _, separator := range []string{"/", "?", ";", "&", "#"} {
		if weburl.Under(path+separator, path) {
			ways = append(ways, startsWith(pathField, path+separator))
		}
	}
	return anyOf(ways...)
}
