package rank

import (
	"context"
	"strconv"

	"freshet/index/local/segment"
	"freshet/index/query"
)

// maxCompletions is how many words the prefixes of one query may stand for.
const maxCompletions = 5000

// lookUp finds a word's postings in every segment, once for each plan.
func (p *Plan) lookUp(ctx context.Context, w query.Word) (*term, error) {
	if t := p.terms[w.Key()]; t != nil {
		return t, nil
	}
	t := p.pool.newTerm()
	postingsIn, err := p.expand(ctx, w, t)
	if err != nil {
		return nil, err
	}
	for s := range p.segments {
		postings, err := postingsIn(s, p.segments[s].Reader)
		if err != nil {
			return nil, err
		}
		t.postings = append(t.postings, postings)
	}
	p.terms[w.Key()] = t
	p.findLost(w, t)
	return t, ctx.Err()
}

// expand decides for all segments together what a word stands for, and returns how to find that in each.
func (p *Plan) expand(ctx context.Context, w query.Word, t *term) (func(int, *segment.Reader) (segment.Postings, error), error) {
	switch {
	case w.Prefix && w.Alternative: // it is being typed and may be one letter, so no limit holds for it
		prefix, err := Readers(p.segments).Prefix(ctx, w.Form)
		if err != nil {
			return nil, err
		}
		t.prefixed = prefix.Pages
		return func(_ int, r *segment.Reader) (segment.Postings, error) { return prefix.Scored(ctx, r) }, nil
	case w.Prefix:
		variants, n, err := Readers(p.segments).Completions(w.Form, maxCompletions+1)
		if p.completions += n; p.completions > maxCompletions {
			err = query.Limit("limit.prefixes", "limit", strconv.Itoa(maxCompletions))
		}
		return func(s int, r *segment.Reader) (segment.Postings, error) { return r.Postings(ctx, w.Form, variants[s]) }, err
	}
	word := &segment.Word{Word: w}
	return func(_ int, r *segment.Reader) (segment.Postings, error) { return r.Word(ctx, word) }, nil
}

// findLost notes the pages that have a word only from links that do not count.
func (p *Plan) findLost(w query.Word, t *term) {
	if p.query.IgnoreAnchors == nil {
		return
	}
	for _, url := range p.query.IgnoreAnchors(w) {
		for s, seg := range p.segments {
			doc, ok := seg.Find(url)
			if ref := (Ref{int32(s), uint32(doc)}); ok && seg.Visible.Test(uint(doc)) && !t.isWrittenIn(ref) {
				t.lose(ref)
			}
		}
	}
}
