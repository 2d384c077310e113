package index

import (
	"context"
	"slices"
	"strings"

	"freshet/index/analysis"
	"freshet/index/internal/engine"
	"freshet/index/query"
)

// WordsKey is equal for texts that have the same words in the same order, whatever their case, accents and punctuation.
// It is empty for a text without words.
func WordsKey(text string) string { return keyOfWords(query.PlainWords(text)) }

func keyOfWords(words []query.Word) string {
	forms := make([]string, len(words))
	for i, w := range words {
		forms[i] = w.Form
	}
	return strings.Join(forms, " ")
}

// PinKey is WordsKey, but keeps a minus that may exclude, so that a pin for "otter -sea" is none for "otter sea".
func PinKey(text string) string {
	words, exclusions := query.PlainWords(text), query.Exclusions(text)
	for i, w := range words {
		if slices.ContainsFunc(exclusions, func(e query.Exclusion) bool { return e.Span.Start+1 == w.Span.Start }) {
			words[i].Form = "-" + w.Form
		}
	}
	return keyOfWords(words)
}

// IsPlain reports whether a text, read as a query, has only words. Those after the first may have a minus, as options do.
func IsPlain(text string) bool {
	for _, e := range query.Exclusions(text) {
		if e.Bare && WordsKey(text[:e.Span.Start]) != "" {
			text = e.AsWord(text)
		}
	}
	q, err := query.Parse(text)
	return err == nil && len(q) > 0 && pinKey(q) == WordsKey(text) && !slices.ContainsFunc(q, func(c query.Clause) bool { return c.Occur != query.Should })
}

// pinKey returns the WordsKey of the words that a query asks for, or "" if it has an OR of words or a prefix.
func pinKey(q query.All) string {
	for _, clause := range q {
		_, isChoice := clause.Node.(query.Any)
		if clause.Occur != query.MustNot && slices.ContainsFunc(query.Words(clause.Node), func(w query.Word) bool { return isChoice || w.Prefix }) {
			return ""
		}
	}
	return keyOfWords(query.Words(q))
}

func (c *Curation) pinsFor(q query.All) []string {
	if c == nil || len(c.Pins) == 0 {
		return nil
	}
	return c.Pins[pinKey(q)]
}

func pagesAt(urls []string) query.Any {
	pages := make(query.Any, len(urls))
	for i, url := range urls {
		pages[i] = query.Filter{Operator: query.Address, Value: url}
	}
	return pages
}

// withPins lets pinned pages stand for a query's plain words. They are then full matches like any other:
// the filters and the removals apply to them, and totals and counts include them once.
func withPins(q query.All, pins []string) query.All {
	if len(pins) == 0 {
		return q
	}
	q = slices.Clone(q)
	for i, clause := range q {
		if clause.Occur == query.Should {
			q[i].Substitutes = append(slices.Clip(clause.Substitutes), query.Substitute{Node: pagesAt(pins), In: analysis.AllLanguages})
		}
	}
	return q
}

// hitsOf returns the hits that a request asks for: first the pinned pages, then those of top that are neither these nor their duplicates.
func (index reader) hitsOf(ctx context.Context, top []candidate, q reading, r Request) ([]Hit, error) {
	if len(q.pins) == 0 {
		return buildHits(ctx, window(top, 0, r), r)
	}
	pinPlan, err := index.Plan(ctx, engine.Query{
		Clauses:       append(slices.Clip(q.clauses), query.Clause{Node: pagesAt(q.pins), Occur: query.Must}),
		IgnoreAnchors: index.ignoreAnchors, Depth: len(q.pins), Explain: r.Explain,
	})
	if err != nil {
		return nil, err
	}
	defer pinPlan.Close()
	pinned, err := findPinned(ctx, pinPlan, q.pins)
	if err != nil {
		return nil, err
	}
	hits, err := buildHits(ctx, window(pinned, 0, r), r)
	if err != nil {
		return nil, err
	}
	for i := range hits {
		hits[i].pin(top)
	}
	top = slices.DeleteFunc(top, func(c candidate) bool {
		return slices.ContainsFunc(pinned, func(p candidate) bool { return p.Group == c.Group })
	})
	others, err := buildHits(ctx, window(top, len(pinned), r), r)
	return append(hits, others...), err
}

// findPinned returns a plan's full matches in the order of their pins.
func findPinned(ctx context.Context, plan engine.Plan, pins []string) (pinned []candidate, err error) {
	matches, err := firstMatches(ctx, plan.Full, len(pins))
	if err != nil {
		return nil, err
	}
	for _, m := range matches {
		pinned = append(pinned, candidate{Match: m, plan: plan, discount: 1})
	}
	slices.SortFunc(pinned, func(a, b candidate) int { return slices.Index(pins, a.URL) - slices.Index(pins, b.URL) })
	return pinned, nil
}

// window returns those of some candidates that a request asks for, if so many hits come before the first of them.
func window(candidates []candidate, before int, r Request) []candidate {
	at := func(place int) int { return min(max(place-before, 0), len(candidates)) }
	return candidates[at(r.Offset):at(r.Offset+r.Limit)]
}

// pin marks a hit as pinned. Its score is raised to the best of the ranked ones, so that sorting by score does not move it down.
func (h *Hit) pin(ranked []candidate) {
	own := h.Score
	for _, c := range ranked {
		h.Score = max(h.Score, float64(c.Score))
	}
	if h.Pinned = true; h.Explanation != nil {
		h.Explanation = append(h.Explanation, Factor{Name: "pinned", Value: h.Score - own, Detail: "the operator has put it first for this query"})
	}
}
