package opensearch

import (
	"context"

	"freshet/index/opensearch/client"
)

// clause is a query of the cluster's language.
type clause struct {
	kind string
	body object
	// leaves is the number of leaf queries in it, which count against the cluster's limit on clauses.
	leaves int
	// words is set if it just matches any of these terms of wordsField, so that it can be merged with another such.
	words []string
}

func newClause(kind string, body object, leaves int) clause {
	return clause{kind: kind, body: body, leaves: leaves}
}

var (
	everything = newClause("match_all", object{}, 1)
	nothing    = newClause("match_none", object{}, 1)
)

func (c clause) json() object { return object{c.kind: c.body} }

func list(clauses []clause) (objects []object, leaves int) {
	for _, c := range clauses {
		objects, leaves = append(objects, c.json()), leaves+c.leaves
	}
	return objects, leaves
}

func oneOf[T any](field string, values ...T) clause {
	return newClause("terms", object{field: append([]T{}, values...)}, 1)
}

func withIDs(ids []string) clause { return newClause("ids", object{"values": ids}, 1) }

func startsWith(field, prefix string) clause { return newClause("prefix", object{field: prefix}, 1) }

// compared matches a number by "gte", "lt" or the like.
func compared(field, how string, value int64) clause {
	return newClause("range", object{field: object{how: value}}, 2) // the cluster turns it into two queries
}

// scoredTerm scores by the similarity of wordsField.
func scoredTerm(term string, weight float32) clause {
	return newClause("term", object{wordsField: object{"value": term, "boost": weight}}, 1)
}

func phrase(field, text string, slop int, weight float32) clause {
	return newClause("match_phrase", object{field: object{"query": text, "slop": slop, "boost": weight}}, 1)
}

func constant(c clause, score float32) clause {
	return newClause("constant_score", object{"filter": c.json(), "boost": score}, c.leaves)
}

// best is a dis_max: the best score of some clauses, plus a share of the others.
func best(share float32, clauses ...clause) clause {
	queries, leaves := list(clauses)
	return newClause("dis_max", object{"queries": queries, "tie_breaker": share}, leaves)
}

// boolQuery matches what all of filter match and none of mustNot. Its score is the sum of should's,
// of which one must match only if there is no filter.
type boolQuery struct{ filter, mustNot, should []clause }

func (b boolQuery) clause() clause {
	c := newClause("bool", object{}, 0)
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

func allOf(clauses ...clause) clause { return boolQuery{filter: clauses}.clause() }

func anyOf(clauses ...clause) clause {
	if len(clauses) == 0 {
		return nothing
	}
	return boolQuery{should: clauses}.clause()
}

// named makes each hit say whether a clause matches it, and with what score.
func named(name string, c clause) clause {
	c = anyOf(c)
	c.body["_name"] = name
	return c
}

// randomOrder scores the matches of a clause at random, the same each time.
func randomOrder(c clause) clause {
	return newClause("function_score", object{"query": c.json(), "random_score": object{"seed": 1, "field": groupField}, "boost_mode": "replace"}, c.leaves)
}

// searchFor returns a search for the records of a clause's best matches, and for some of their stored fields.
func searchFor(c clause, size int, stored ...string) object {
	search := object{"query": c.json(), "size": size, "track_total_hits": false, "docvalue_fields": []string{recordField}, "stored_fields": "_none_"}
	if len(stored) > 0 {
		search["stored_fields"] = stored
	}
	return search
}

func count(ctx context.Context, c *client.Client, index string, clauses ...clause) ([]int, error) {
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

func pagesOf(a client.Answer) ([]storedPage, error) {
	pages := make([]storedPage, len(a.Hits.Hits))
	for i, hit := range a.Hits.Hits {
		var err error
		if pages[i], err = readPage(hit); err != nil {
			return nil, err
		}
	}
	return pages, nil
}
