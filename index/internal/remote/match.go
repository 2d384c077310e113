package remote

import (
	"encoding/json"
	"slices"
	"strings"

	"freshet/index/analysis"
	"freshet/index/query"
	"freshet/internal/weburl"
)

// termsOf returns the terms of wordsField that stand for a word that is no prefix: its form, and its stems in some languages.
func termsOf(w query.Word, languages []analysis.Language) []string {
	terms := []string{formTerm(w.Form)}
	if w.Exact {
		return terms
	}
	stems := analysis.Stems(w.Spelling, setOf(languages))
	for _, l := range languages {
		for _, stem := range stems {
			if stem.Languages.Has(l) {
				terms = append(terms, stemTerm(l, stem.Text))
			}
		}
	}
	return terms
}

func setOf(languages []analysis.Language) (set analysis.Languages) {
	for _, l := range languages {
		set |= l.Set()
	}
	return set
}

func inLanguages(set analysis.Languages) clause {
	var numbers []int
	for l := range set.All() {
		numbers = append(numbers, int(l))
	}
	return oneOf(grammarField, numbers...)
}

// matching returns the clause for the pages that meet a node.
func (v *View) matching(node query.Node) clause {
	switch n := node.(type) {
	case query.Phrase:
		return v.matchingPhrase(n)
	case query.Filter:
		return passing(n)
	case query.All:
		return v.matchingAll(n)
	case query.Any:
		return v.matchingAny(n)
	}
	if w := node.(query.Word); w.Prefix && w.InTitle {
		return startsWith(wordsField, titleTerm(formTerm(w.Form)))
	} else if w.Prefix {
		return startsWith(wordsField, formTerm(w.Form))
	}
	return v.matchingAny(query.Any{node})
}

func (v *View) matchingPhrase(p query.Phrase) clause {
	forms := formsInRow(p.Words)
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
	for _, reading := range v.readings(p.Words) {
		if ways = append(ways, phrase(titleStemsField, reading, 0, 1)); !p.InTitle {
			ways = append(ways, phrase(stemsField, reading, 0, 1))
		}
	}
	return anyOf(ways...)
}

// readings returns the first few ways in which stemsField may have some words in a row, by how common their languages are.
func (v *View) readings(words []query.Word) (readings []string) {
	const maxReadings = 3
	forms := formsInRow(words)
	stems, row := make([][]analysis.Stem, len(forms)), make([]string, len(forms))
	for i, form := range forms {
		stems[i] = analysis.Stems(form, v.spoken)
	}
	for _, l := range v.languages {
		for i, form := range forms {
			row[i] = rowStem(form, stems[i], l)
		}
		if reading := strings.Join(row, " "); len(readings) < maxReadings && !slices.Contains(readings, reading) {
			readings = append(readings, reading)
		}
	}
	return readings
}

func (v *View) matchingAll(all query.All) clause {
	var b boolean
	var excluded query.Any
	for _, c := range all {
		if c.Need == query.Excluded {
			excluded = append(excluded, c.Node)
		} else {
			b.filter = append(b.filter, v.matching(c.Node))
		}
	}
	if b.filter = distinct(b.filter); excluded != nil {
		b.mustNot = []clause{v.matchingAny(excluded)}
	}
	return b.clause()
}

// matchingAny makes a single clause of all the choices that are plain words.
func (v *View) matchingAny(choices query.Any) clause {
	var terms []string
	var clauses []clause
	for _, choice := range choices {
		w, ok := choice.(query.Word)
		if !ok || w.Prefix {
			clauses = append(clauses, v.matching(choice))
			continue
		}
		for _, term := range termsOf(w, v.languages) {
			if w.InTitle {
				term = titleTerm(term)
			}
			terms = append(terms, term)
		}
	}
	if terms != nil {
		clauses = append(clauses, oneOf(wordsField, terms...))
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

func passing(f query.Filter) clause {
	switch f.Operator {
	case query.Site:
		if f.Path == "" {
			return oneOf(hostsField, f.Value)
		}
		return allOf(oneOf(hostsField, f.Value), underPath(f.Path))
	case query.InURL:
		return phrase(readableField, f.Value, 0, 1)
	case query.Link:
		return oneOf(linksField, digest(f.Value+f.Path))
	case query.Lang:
		return oneOf(langField, f.Value)
	case query.FileType:
		return oneOf(typeField, f.Value)
	case query.After:
		return compared(publishedField, "gte", f.Time.Unix())
	}
	return compared(publishedField, "lt", f.Time.Unix())
}

// underPath matches the paths that weburl.Under takes to lie under one.
func underPath(path string) clause {
	if weburl.Under(path+"a", path) { // it ends in a separator
		return startsWith(pathField, path)
	}
	ways := []clause{oneOf(pathField, path)}
	for _, separator := range []string{"/", "?", ";", "&"} {
		if weburl.Under(path+separator, path) {
			ways = append(ways, startsWith(pathField, path+separator))
		}
	}
	return anyOf(ways...)
}
