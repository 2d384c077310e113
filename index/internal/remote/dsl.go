package remote

import (
	"context"

	"freshet/index/internal/opensearch"
)

// clause is a query of the cluster's language.
type clause struct {
	kind string
	body object
	// leaves is what it counts for against the cluster's limit on clauses.
	leaves int
}

var (
	everything = clause{"match_all", object{}, 1}
	nothing    = clause{"match_none", object{}, 1}
)

func (c clause) json() object { return object{c.kind: c.body} }

func list(clauses []clause) (objects []object, leaves int) {
	for _, c := range clauses {
		objects, leaves = append(objects, c.json()), leaves+c.leaves
	}
	return objects, leaves
}

func oneOf[T any](field string, values ...T) clause {
	return clause{"terms", object{field: append([]T{}, values...)}, 1}
}

func withIDs(ids []string) clause { return clause{"ids", object{"values": ids}, 1} }

func startsWith(field, prefix string) clause { return clause{"prefix", object{field: prefix}, 1} }

// compared matches a number by "gte", "lt" or the like.
func compared(field, how string, value int64) clause {
	return clause{"range", object{field: object{how: value}}, 2} // by its points or its doc values
}

// scoredTerm scores by the similarity of wordsField.
func scoredTerm(term string, weight float32) clause {
	return clause{"term", object{wordsField: object{"value": term, "boost": weight}}, 1}
}

func phrase(field, text string, slop int, weight float32) clause {
	return clause{"match_phrase", object{field: object{"query": text, "slop": slop, "boost": weight}}, 1}
}

func constant(c clause, score float32) clause {
	return clause{"constant_score", object{"filter": c.json(), "boost": score}, c.leaves}
}

// best scores as the best of some clauses, and a share of the others.
func best(share float32, clauses ...clause) clause {
	queries, leaves := list(clauses)
	return clause{"dis_max", object{"queries": queries, "tie_breaker": share}, leaves}
}

// boolean matches what all of filter match and none of mustNot. Its score is the sum of should's,
// of which one must match only if there is no filter.
type boolean struct{ filter, mustNot, should []clause }

func (b boolean) clause() clause {
	c := clause{"bool", object{}, 0}
	if len(b.filter)+len(b.should) == 0 {
		b.filter = []clause{everything}
	}
	for occur, clauses := range map[string][]clause{"filter": b.filter, "must_not": b.mustNot, "should": b.should} {
		if objects, leaves := list(clauses); leaves > 0 {
			c.body[occur], c.leaves = objects, c.leaves+leaves
		}
	}
	return c
}

func allOf(clauses ...clause) clause { return boolean{filter: clauses}.clause() }

func anyOf(clauses ...clause) clause {
	if len(clauses) == 0 {
		return nothing
	}
	return boolean{should: clauses}.clause()
}

// named makes each hit say whether a clause matches it, and with what score.
func named(name string, c clause) clause {
	c = anyOf(c)
	c.body["_name"] = name
	return c
}

// shuffled scores the matches of a clause at random, the same each time.
func shuffled(c clause) clause {
	return clause{"function_score", object{"query": c.json(), "random_score": object{"seed": 1, "field": groupField}, "boost_mode": "replace"}, c.leaves}
}

// cardsOf is a search for the cards of the best matches, and for some of their stored fields.
func cardsOf(c clause, size int, stored ...string) object {
	search := object{"query": c.json(), "size": size, "track_total_hits": false, "docvalue_fields": []string{cardField}, "stored_fields": "_none_"}
	if len(stored) > 0 {
		search["stored_fields"] = stored
	}
	return search
}

func count(ctx context.Context, c *opensearch.Client, index string, clauses ...clause) ([]int, error) {
	searches := make([]object, len(clauses))
	for i, one := range clauses {
		searches[i] = object{"query": one.json(), "size": 0, "track_total_hits": true}
	}
	answers, err := c.SearchAll(ctx, index, searches)
	counts := make([]int, len(answers))
	for i, a := range answers {
		counts[i] = a.Hits.Total.Value
	}
	return counts, err
}

func entriesOf(a opensearch.Answer) ([]entry, error) {
	entries := make([]entry, len(a.Hits.Hits))
	for i, hit := range a.Hits.Hits {
		var err error
		if entries[i], err = readEntry(hit); err != nil {
			return nil, err
		}
	}
	return entries, nil
}
