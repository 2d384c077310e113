package query

import "slices"

// Unfinished is the end of a query that is still being typed: its last word, and the phrase that this ends, if any.
type Unfinished struct {
	Word
	// Before holds the earlier words of a name such as os.path.jo.
	Before []Word
	// Rest holds the query's other clauses.
	Rest All
	// HasSynonyms says that the word means something as it stands.
	HasSynonyms bool
	// replace returns the query with another node in place of the word or the phrase.
	replace func(Node) All
}

// FindUnfinished returns the end of a query that was parsed from a text. There is none if the text does not stop
// inside a word, or if that word is excluded, a filter's value or a prefix already.
func FindUnfinished(q All, text string) (u Unfinished, ok bool) {
	for i, clause := range q {
		last, replace := lastLeaf(clause.Node)
		words := Words(last)
		if clause.Occur == MustNot || len(words) == 0 || words[len(words)-1].Span.End != len(text) {
			continue
		}
		return Unfinished{
			Word: words[len(words)-1], Before: slices.Clip(words[:len(words)-1]), Rest: slices.Concat(q[:i], q[i+1:]),
			HasSynonyms: slices.ContainsFunc(Words(q[i:i+1]), func(w Word) bool { return w.Synonym }),
			replace: func(node Node) All {
				changed := slices.Clone(q)
				changed[i].Node = replace(node)
				return changed
			},
		}, true
	}
	return Unfinished{}, false
}

// lastLeaf returns the word, phrase or filter that a node ends with, and a function that copies the node with another there.
func lastLeaf(node Node) (leaf Node, replace func(Node) Node) {
	switch n := node.(type) {
	case Any:
		leaf, inner := lastLeaf(n[len(n)-1])
		return leaf, func(other Node) Node { return append(slices.Clone(n[:len(n)-1]), inner(other)) }
	case All:
		last := len(n) - 1
		if n[last].Occur == MustNot {
			return nil, nil
		}
		leaf, inner := lastLeaf(n[last].Node)
		return leaf, func(other Node) Node {
			changed := slices.Clone(n)
			changed[last].Node = inner(other)
			return changed
		}
	}
	return node, func(other Node) Node { return other }
}

// Previous returns the plain word that stands just before the unfinished one, if there is one.
func (u Unfinished) Previous() (Word, bool) {
	for _, clause := range u.Rest {
		if w, ok := clause.Node.(Word); ok && clause.Occur != MustNot && !w.Prefix && w.Position == u.Position-1 {
			return w, true
		}
	}
	return Word{}, false
}

// Ending returns the word or phrase with another last word.
func (u Unfinished) Ending(last Word) Node {
	if len(u.Before) == 0 {
		return last
	}
	return Phrase{Words: append(u.Before, last), InTitle: last.InTitle}
}

// Read returns the query with its likeliest ending, and with other endings by which a page may match too.
func (u Unfinished) Read(likeliest Node, others ...Node) All {
	if len(others) == 0 {
		return u.replace(likeliest)
	}
	choices := Any{likeliest}
	for _, other := range others {
		choices = append(choices, asAlternative(other))
	}
	return u.replace(choices)
}

func asAlternative(node Node) Node {
	switch n := node.(type) {
	case Word:
		n.Alternative = true
		return n
	case Phrase:
		n.Words = slices.Clone(n.Words)
		for i := range n.Words {
			n.Words[i].Alternative = true
		}
		return n
	}
	all := slices.Clone(node.(All))
	for i := range all {
		all[i].Node = asAlternative(all[i].Node)
	}
	return all
}

// Likeliest returns the likeliest ending of a node that Unfinished.Read made, and any other node as it is.
func Likeliest(node Node) Node {
	if choices, ok := node.(Any); ok && len(choices) > 1 {
		if words := Words(choices[1]); len(words) > 0 && words[0].Alternative && !words[0].Synonym {
			return choices[0]
		}
	}
	return node
}

// AsTyped undoes Unfinished.Read where that has given a plain word other endings.
func AsTyped(node Node) Node {
	if choices, ok := node.(Any); ok {
		if w, ok := choices[len(choices)-1].(Word); ok && w.Alternative && !w.Prefix {
			w.Alternative = false
			return w
		}
	}
	return Likeliest(node)
}

// MainWords is Words without the alternatives.
func MainWords(node Node) []Word {
	return slices.DeleteFunc(appendWords(nil, node), func(w Word) bool { return w.Alternative })
}
