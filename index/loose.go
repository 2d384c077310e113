package index

import (
	"context"
	"slices"

	"freshet/index/internal/engine"
	"freshet/index/query"
)

// loosen returns a query with its loose matches. Of the ways to join and split its words it keeps those that some page has,
// so that the others neither add to scores nor are marked in snippets.
func (index reader) loosen(ctx context.Context, clauses query.All) (query.All, error) {
	loose := query.Loosen(clauses)
	var tried []engine.Query
	query.KeepRespellings(loose, func(node query.Node) bool {
		if slices.ContainsFunc(query.Words(node), func(w query.Word) bool { return w.Exact && !index.MayHold(w.Form) }) {
			return false
		}
		tried = append(tried, engine.Query{Clauses: query.All{{Node: node, Occur: query.Must}}, IgnoreAnchors: index.ignoreAnchors})
		return true
	})
	if len(tried) == 0 {
		return loose, nil
	}
	counts, err := index.CountAll(ctx, tried)
	if err != nil {
		return nil, err
	}
	query.KeepRespellings(loose, func(query.Node) (found bool) {
		found, counts = counts[0] > 0, counts[1:]
		return found
	})
	return loose, nil
}
