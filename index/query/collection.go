package query

import "slices"

// AnyCollection is the value of a Collection filter that every page passes. The pages of no collection have the empty value.
const AnyCollection = "*"

// InCollections returns the clause that matches the pages of some collections.
func InCollections(names ...string) Clause {
	choices := make(Any, len(names))
	for i, name := range names {
		choices[i] = Filter{Operator: Collection, Value: name}
	}
	return Clause{Node: choices, Occur: Must}
}

// NamesCollection reports whether a node has a Collection filter anywhere.
func NamesCollection(node Node) bool {
	switch n := node.(type) {
	case Filter:
		return n.Operator == Collection
	case Any:
		return slices.ContainsFunc(n, NamesCollection)
	case All:
		return slices.ContainsFunc(n, func(c Clause) bool { return NamesCollection(c.Node) })
	}
	return false
}

// ChoosesCollections reports whether a clause is a filter on collections, with no words.
func (c Clause) ChoosesCollections() bool { return NamesCollection(c.Node) && len(Words(c.Node)) == 0 }
