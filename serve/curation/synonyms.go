package curation

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"freshet/index"
	"freshet/internal/store"
)

// maxTerms and maxTermWords keep one group within what a query may gain by synonyms.
const (
	maxTerms     = 20
	maxTermWords = 8
)

// Group is some terms that mean the same. A term is a word, or several in a row.
type Group struct {
	Terms []string `json:"terms"`
}

func (g Group) String() string { return strings.Join(g.Terms, " = ") }

var synonyms = store.NewLenientTable[Group]("curation.synonyms") // by Group.key

// key is the same for groups with the same terms, in any order.
func (g Group) key() string {
	return fmt.Sprintf("%016x", xxhash.Sum64String(strings.Join(slices.Sorted(slices.Values(g.termKeys())), "\n")))
}

func (g Group) termKeys() []string {
	keys := make([]string, len(g.Terms))
	for i, term := range g.Terms {
		keys[i] = index.WordsKey(term)
	}
	return keys
}

// newGroup tidies some terms, and drops those that a search could not tell from an earlier one.
func newGroup(terms []string) (g Group, err error) {
	seen := map[string]bool{}
	for _, term := range terms {
		term = tidy(term)
		key, err := keyOf(term)
		switch {
		case err != nil:
			return g, err
		case strings.Count(key, " ") >= maxTermWords:
			return g, fmt.Errorf("%q has more than %d words; give each term by itself", term, maxTermWords)
		case !seen[key]:
			seen[key], g.Terms = true, append(g.Terms, term)
		}
	}
	if len(g.Terms) > maxTerms {
		return g, fmt.Errorf("a group has at most %d terms, and this one has %d", maxTerms, len(g.Terms))
	}
	return g, nil
}

func tidy(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// AddSynonyms makes each of some terms find the others. known says that they were a group already.
func (m *Manager) AddSynonyms(terms []string) (g Group, known bool, err error) {
	if g, err = newGroup(terms); err != nil {
		return g, false, err
	}
	if len(g.Terms) < 2 {
		return g, false, errors.New("give at least two terms that differ in more than case, accents and punctuation")
	}
	err = m.change(func(tx *store.Tx) error {
		known = synonyms.Has(tx, g.key())
		return synonyms.Put(tx, g.key(), g)
	})
	return g, known, err
}

// RemoveSynonyms removes the group of just these terms or, failing that, the one group that has them all.
func (m *Manager) RemoveSynonyms(terms []string) (removed Group, err error) {
	asked, err := newGroup(terms)
	if err != nil {
		return removed, err
	}
	err = m.change(func(tx *store.Tx) (err error) {
		if removed, err = findGroup(tx, asked); err != nil {
			return err
		}
		return synonyms.Delete(tx, removed.key())
	})
	return removed, err
}

func findGroup(tx *store.Tx, asked Group) (Group, error) {
	if exact, ok := synonyms.Get(tx, asked.key()); ok {
		return exact, nil
	}
	var groups []Group
	wanted := asked.termKeys()
	for _, g := range synonyms.Records(tx, "", "") {
		if has := g.termKeys(); !slices.ContainsFunc(wanted, func(key string) bool { return !slices.Contains(has, key) }) {
			groups = append(groups, g)
		}
	}
	switch {
	case len(groups) == 0 || len(wanted) == 0:
		return Group{}, fmt.Errorf("no group of synonyms has %q; `freshet synonyms` lists them", asked)
	case len(groups) > 1:
		return Group{}, fmt.Errorf("%d groups have %q, such as %q and %q; give more terms of the one to remove", len(groups), asked, groups[0], groups[1])
	}
	return groups[0], nil
}

// Synonyms lists the groups in the order of their first terms.
func (m *Manager) Synonyms() []Group {
	groups := []Group{}
	for _, terms := range m.Current().Synonyms {
		groups = append(groups, Group{terms})
	}
	slices.SortFunc(groups, func(a, b Group) int { return strings.Compare(strings.ToLower(a.String()), strings.ToLower(b.String())) })
	return groups
}
