// Package rank finds the pages that match a query, and yields them best first.
//
// Matching is set arithmetic on postings. The levels of the words bound the scores in each block of
// pages, and then of each page in the blocks whose bound reaches the top. Only a page whose own bound
// does so has its counts and positions read, so the order is exactly that of scoring every page in full.
package rank

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"freshet/index/analysis"
	"freshet/index/internal/part"
	"freshet/index/query"
)

// MaxCompletions is how many words the prefixes of one query may stand for.
const MaxCompletions = 5000

// Plan is a query looked up in a set of shelves. It is for one goroutine.
type Plan struct {
	shelves []Shelf
	query   query.All
	spoken  analysis.Languages
	pages   int
	// filtered is set if the query has a filter anywhere.
	filtered bool

	terms map[termKey]*term
	// scored holds the terms that add to a score, in the query's order.
	scored []*term
	// allStops holds the languages in which the query has only stop words, which then count in full.
	allStops analysis.Languages
	pairs    []pair
	// quotation is a long query's words in a row.
	quotation []placed
	named     [][]naming // by shelf

	sets        *sets
	evidence    evidence
	completions int
	clauses     [][]condition // by shelf
}

type termKey struct {
	spelling      string
	exact, prefix bool
}

// naming is a page that has the whole query for a name, and how surely, from 0 up to 1.
type naming struct {
	doc      uint32
	strength float32
}

// placed is a term at its position in the query.
type placed struct {
	*term
	position int32
}

// NewPlan looks up a query's words. All shelves share one set of statistics.
func NewPlan(ctx context.Context, shelves []Shelf, q query.All) (*Plan, error) {
	p := &Plan{shelves: shelves, query: q, terms: map[termKey]*term{}, allStops: analysis.AllLanguages, sets: spareSets.Get().(*sets)}
	for _, shelf := range shelves {
		p.spoken |= shelf.Spoken
		p.pages += len(shelf.Docs)
	}
	for s := range shelves {
		clauses, err := p.conditions(ctx, s, q)
		if err != nil {
			return nil, err
		}
		p.clauses = append(p.clauses, clauses)
	}
	if err := p.findNamed(p.weigh()); err != nil {
		return nil, err
	}
	return p, nil
}

func keyOf(w query.Word) termKey { return termKey{w.Spelling, w.Exact, w.Prefix} }

func (p *Plan) lookUp(ctx context.Context, w query.Word) (*term, error) {
	if t := p.terms[keyOf(w)]; t != nil {
		return t, nil
	}
	t := &term{Word: w, at: Ref{Shelf: -1}, stops: stopsOf(w)}
	holders, widest := 0, 0
	for _, shelf := range p.shelves {
		postings, err := p.postingsOf(ctx, w, shelf)
		if err != nil {
			return nil, err
		}
		if w.Prefix {
			widest = max(widest, len(postings.Variants))
		}
		t.postings = append(t.postings, postings)
		holders += postings.All.Len()
	}
	t.idf = idf(p.pages, holders)
	p.completions += widest
	p.terms[keyOf(w)] = t
	return t, ctx.Err()
}

func stopsOf(w query.Word) analysis.Languages {
	if w.Prefix {
		return 0
	}
	return analysis.StopsIn(w.Form)
}

func (p *Plan) postingsOf(ctx context.Context, w query.Word, shelf Shelf) (_ part.Postings, err error) {
	var variants []part.Variant
	switch {
	case w.Prefix:
		if variants, err = shelf.Completions(w.Form, MaxCompletions+1); p.completions+len(variants) > MaxCompletions {
			err = query.LimitError(fmt.Sprintf("the query's prefixes stand for more than %d words; type more letters before the *", MaxCompletions))
		}
	case w.Exact:
		variants, err = shelf.Itself(w.Form)
	default:
		return shelf.Word(ctx, w.Spelling)
	}
	if err != nil {
		return part.Postings{}, err
	}
	return shelf.Postings(ctx, w.Form, variants)
}

// weigh settles what each word, each pair of words and the query as a whole count for.
// It returns the query as a term of part.Names, or "" if it offers a choice.
func (p *Plan) weigh() (name string) {
	words := query.Words(p.query)
	for _, w := range words {
		t := p.terms[keyOf(w)]
		if t.repeats++; t.repeats == 1 {
			t.number, p.scored = len(p.scored), append(p.scored, t)
			p.allStops &= t.stops
		}
	}
	for _, t := range p.scored {
		t.repeats *= (k3 + 1) / (k3 + t.repeats)
		t.minor = t.stops &^ p.allStops
	}
	row := p.findPairs(p.query)
	if len(row) != len(words) {
		return ""
	}
	if len(row) >= minQuotation {
		p.quotation = row
	}
	return nameOf(words)
}

func (p *Plan) findNamed(name string) (err error) {
	p.named = make([][]naming, len(p.shelves))
	for s := 0; s < len(p.shelves) && name != "" && err == nil; s++ {
		err = p.shelves[s].Visit(part.Names, name, func(doc uint32, count int) {
			p.named[s] = append(p.named[s], naming{doc, saturate(float32(count))})
		})
	}
	return err
}

// nameOf returns the words as analysis.Key would, which reads overlapping pairs as single characters.
func nameOf(words []query.Word) string {
	var forms []string
	for i, w := range words {
		own := analysis.Forms(w.Form)
		if i > 0 && w.Span.Start < words[i-1].Span.End && len(own) > 0 {
			own = own[1:]
		}
		forms = append(forms, own...)
	}
	return strings.Join(forms, " ")
}

// findPairs pairs each word with the one before it, and with the last before it that is no stop word.
// It returns the words that stand in a row in the node: all but those of choices and prefixes.
func (p *Plan) findPairs(node query.Node) []placed {
	row := p.row(node)
	content := -1
	for i, b := range row {
		isContent := b.stops&p.spoken&^p.allStops == 0
		if i > 0 {
			p.addPair(row[i-1], b)
		}
		if isContent && content >= 0 && content < i-1 {
			p.addPair(row[content], b)
		}
		if isContent {
			content = i
		}
	}
	return row
}

func (p *Plan) row(node query.Node) (row []placed) {
	switch n := node.(type) {
	case query.Any:
		for _, choice := range n {
			p.findPairs(choice)
		}
	case query.All:
		for _, clause := range n {
			if clause.Need != query.Excluded {
				row = append(row, p.row(clause.Node)...)
			}
		}
	default:
		for _, w := range query.Words(node) {
			if !w.Prefix {
				row = append(row, placed{p.terms[keyOf(w)], int32(w.Position)})
			}
		}
	}
	return row
}

func (p *Plan) addPair(a, b placed) {
	next := pair{a.term, b.term, b.position - a.position}
	if a.term != b.term && next.distance < window && !slices.Contains(p.pairs, next) {
		p.pairs = append(p.pairs, next)
	}
}
