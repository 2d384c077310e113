package opensearch

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"freshet/index/analysis"
	"freshet/index/internal/engine"
	"freshet/index/score"
	"freshet/index/snippet"
)

// Highlight implements engine.Plan. It fetches the pages' texts and looks for the query's words in them.
// A page that has left the index since it was found gets no passages.
func (p *plan) Highlight(ctx context.Context, matches []engine.Match, visit func(int, engine.Highlights) error) error {
	const atOnce = 50 // a page's text may be large
	highlighters, done := map[analysis.Language]*highlighter{}, 0
	for some := range slices.Chunk(matches, atOnce) {
		urls := make([]string, len(some))
		for i, m := range some {
			urls[i] = m.URL
		}
		stored, err := p.byURL(ctx, urls, everything, bodyField)
		if err != nil {
			return err
		}
		for _, m := range some {
			if highlighters[m.AnalyzedAs] == nil {
				highlighters[m.AnalyzedAs] = newHighlighter(p.weighed, m.AnalyzedAs)
			}
			highlights, err := highlighters[m.AnalyzedAs].read(m.Title, stored[m.URL])
			if err != nil {
				return err
			}
			if err := visit(done, highlights); err != nil {
				return err
			}
			done++
		}
	}
	return nil
}

// highlighter finds a query's words in the texts of one language.
type highlighter struct {
	language       analysis.Language
	byForm, byStem map[string]snippet.Term
	prefixes       []string
	// starts holds the ASCII letters that begin a match. Most words fail there, before they are folded and stemmed.
	starts [utf8.RuneSelf]bool
	// forms caches matchingForm. terms holds each matching form that has been met.
	forms map[string]string
	terms snippet.Terms
}

func newHighlighter(q *score.Query, l analysis.Language) *highlighter {
	h := &highlighter{language: l, byForm: map[string]snippet.Term{}, byStem: map[string]snippet.Term{}, forms: map[string]string{}, terms: snippet.Terms{}}
	for id, w := range q.Terms {
		term := q.SnippetTerm(id, l)
		h.byForm[w.Form], h.starts[w.Form[0]%utf8.RuneSelf|0x20] = term, true
		if w.Prefix {
			h.prefixes = append(h.prefixes, w.Form)
		} else if !w.Exact {
			for _, stem := range analysis.Stems(w.Spelling, l.Set()) {
				if stem.Text != "" {
					h.byStem[stem.Text], h.starts[stem.Text[0]%utf8.RuneSelf|0x20] = term, true
				}
			}
		}
	}
	return h
}

func (h *highlighter) read(title string, p storedPage) (engine.Highlights, error) {
	found := engine.Highlights{Terms: h.terms, MaxSnippet: p.MaxSnippet}
	h.appendMatches(nil, title, 0) // only to add the title's matching forms to the terms
	if p.body != nil {
		found.Passages = p.body.AppendPassages(nil)
	}
	for _, passage := range found.Passages {
		text, err := passage.Text()
		if err != nil {
			return found, err
		}
		found.Matches = h.appendMatches(found.Matches, text, passage.Position)
	}
	return found, nil
}

func (h *highlighter) appendMatches(matches []snippet.Match, text string, position int) []snippet.Match {
	for t := range analysis.Tokens(text) {
		if first := text[t.Start]; first < utf8.RuneSelf && !h.starts[first|0x20] {
			continue
		}
		written := text[t.Start:t.End]
		form, ok := h.forms[written]
		if !ok {
			form = h.matchingForm(written)
			h.forms[written] = form
		}
		if form != "" {
			matches = append(matches, snippet.Match{Term: h.terms[form], Position: position + t.Position})
		}
	}
	return matches
}

func (h *highlighter) matchingForm(written string) string {
	form := analysis.Fold(written)
	term, ok := h.byForm[form]
	if i := slices.IndexFunc(h.prefixes, func(prefix string) bool { return strings.HasPrefix(form, prefix) }); !ok && i >= 0 {
		term, ok = h.byForm[h.prefixes[i]]
	}
	if !ok && len(h.byStem) > 0 {
		for _, stem := range analysis.Stems(analysis.Spelling(written), h.language.Set()) {
			if term, ok = h.byStem[stem.Text]; ok {
				break
			}
		}
	}
	if !ok {
		return ""
	}
	h.terms[form] = term
	return form
}
