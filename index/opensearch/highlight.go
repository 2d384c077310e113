package opensearch

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/engine"
	"freshet/index/score"
	"freshet/index/snippet"
)

// text implements engine.Text.
type text struct {
	body       document.Body
	maxSnippet int
	positions  [][]int32 // by term
	terms      snippet.Terms
}

func (t *text) Body() document.Body        { return t.body }
func (t *text) MaxSnippet() int            { return t.maxSnippet }
func (t *text) Positions(term int) []int32 { return t.positions[term] }
func (t *text) Terms() snippet.Terms       { return t.terms }

// Weighed implements engine.Plan.
func (p *plan) Weighed() *score.Query { return p.weighed }

// Read implements engine.Plan. It fetches the pages' texts and looks for the query's words in them.
// A page that has left the index since it was found gets an empty one.
func (p *plan) Read(ctx context.Context, matches []engine.Match, visit func(int, engine.Text) error) error {
	const atOnce = 50 // a page's text may be large
	done := 0
	for some := range slices.Chunk(matches, atOnce) {
		if err := p.fetchTexts(ctx, some); err != nil {
			return err
		}
		for _, m := range some {
			if err := visit(done, p.texts[m.ID]); err != nil {
				return err
			}
			done++
		}
	}
	return nil
}

// fetchTexts replaces the plan's texts with those of some matches. Most hits were read just before, to rank their sections.
func (p *plan) fetchTexts(ctx context.Context, matches []engine.Match) error {
	texts, highlighters := map[uint64]*text{}, map[analysis.Language]*highlighter{}
	var urls []string
	for _, m := range matches {
		if texts[m.ID] = p.texts[m.ID]; texts[m.ID] == nil {
			urls = append(urls, m.URL)
		}
	}
	if p.texts = texts; len(urls) == 0 {
		return nil
	}
	stored, err := p.byURL(ctx, urls, everything, bodyField)
	for _, m := range matches {
		if texts[m.ID] != nil || err != nil {
			continue
		}
		if highlighters[m.AnalyzedAs] == nil {
			highlighters[m.AnalyzedAs] = newHighlighter(p.weighed, m.AnalyzedAs)
		}
		texts[m.ID], err = highlighters[m.AnalyzedAs].read(m.Title, stored[m.URL], len(p.weighed.Terms))
	}
	return err
}

// highlighter finds a query's words in the texts of one language.
type highlighter struct {
	language       analysis.Language
	byForm, byStem map[string]snippet.Term
	prefixes       []string
	// byInflection and byPart hold what loose words add.
	byInflection, byPart map[string]snippet.Term
	// starts holds the ASCII letters that begin a match. Most words fail there, before they are folded and stemmed.
	starts [utf8.RuneSelf]bool
	// forms caches matchingForm. terms holds each matching form that has been met.
	forms map[string]string
	terms snippet.Terms
}

func newHighlighter(q *score.Query, l analysis.Language) *highlighter {
	h := &highlighter{language: l, byForm: map[string]snippet.Term{}, byStem: map[string]snippet.Term{}, forms: map[string]string{}, terms: snippet.Terms{}}
	h.byInflection, h.byPart = map[string]snippet.Term{}, map[string]snippet.Term{}
	for id, w := range q.Terms {
		term := q.SnippetTerm(id, l)
		h.byForm[w.Form], h.starts[w.Form[0]%utf8.RuneSelf|0x20] = term, true
		h.addLoose(w.Loosely(l.Set()), term)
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

func (h *highlighter) addLoose(loose analysis.Loose, term snippet.Term) {
	for form := range loose.Inflections {
		h.byInflection[string(form)], h.starts[form[0]%utf8.RuneSelf|0x20] = term, true
	}
	for _, key := range loose.PartKeys() {
		h.byPart[key] = term
	}
}

func (h *highlighter) read(title string, p storedPage, terms int) (*text, error) {
	t := &text{body: p.body, maxSnippet: p.MaxSnippet, positions: make([][]int32, terms), terms: h.terms}
	if t.body == nil {
		t.body = document.EmptyBody
	}
	passages := t.body.AppendPassages(nil)
	if h.find(t.positions, title, 0); p.Untitled || len(passages) == 0 || passages[0].Position != len(analysis.Forms(title))+document.Gap {
		clear(t.positions) // the title that is shown is not the one that was indexed, but its forms are now among the terms
	}
	for _, passage := range passages {
		text, err := passage.Text()
		if err != nil {
			return nil, err
		}
		h.find(t.positions, text, passage.Position)
	}
	return t, nil
}

// find appends the matches in a text, whose first word has some position, to the positions of their terms.
func (h *highlighter) find(positions [][]int32, text string, position int) {
	for t := range analysis.Tokens(text) {
		if first := text[t.Start]; first < utf8.RuneSelf && !h.starts[first|0x20] && len(h.byPart) == 0 {
			continue
		}
		written := text[t.Start:t.End]
		form, ok := h.forms[written]
		if !ok {
			form = h.matchingForm(written)
			h.forms[written] = form
		}
		if form != "" {
			id := h.terms[form].ID
			positions[id] = append(positions[id], int32(position+t.Position))
		}
	}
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
		term, ok = h.byInflection[form]
	}
	if !ok && len(h.byPart) > 0 {
		for key := range analysis.PartKeys(form, analysis.Humps(written), h.language) {
			if term, ok = h.byPart[key]; ok {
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
