package remote

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"freshet/index/analysis"
	"freshet/index/internal/part"
	"freshet/index/internal/rank"
	"freshet/index/snippet"
)

// Evidence is a page's text, and where the query matches it.
type Evidence struct {
	Passages   []part.Passage
	MaxSnippet int
	Terms      snippet.Terms
	Matches    []snippet.Match
}

// Evidence fetches the texts of some pages. It is empty for one that has left the index since it was found.
func (p *Plan) Evidence(ctx context.Context, hits []Hit) ([]Evidence, error) {
	urls := make([]string, len(hits))
	for i, hit := range hits {
		urls[i] = hit.URL
	}
	// Each request is kept small, since a page's text may be large.
	const atOnce = 50
	all := make([]Evidence, 0, len(hits))
	finders := map[analysis.Language]*finder{}
	for some := range slices.Chunk(urls, atOnce) {
		entries, err := p.byURL(ctx, some, everything, recordField)
		if err != nil {
			return nil, err
		}
		for _, url := range some {
			e := entries[url]
			if finders[e.Grammar] == nil {
				finders[e.Grammar] = newFinder(p.outline.Words, e.Grammar)
			}
			evidence, err := finders[e.Grammar].read(e, hits[len(all)].Title)
			if err != nil {
				return nil, err
			}
			all = append(all, evidence)
		}
	}
	return all, nil
}

// finder finds a query's words in the texts of one language.
type finder struct {
	language       analysis.Language
	byForm, byStem map[string]snippet.Term
	prefixes       []string
	// starts holds the ASCII letters that begin a match. Most words fail there, before they are folded and stemmed.
	starts [utf8.RuneSelf]bool
	// met holds the form of each word as it is written, if it is one of terms.
	met   map[string]string
	terms snippet.Terms
}

func newFinder(words []rank.Weighed, l analysis.Language) *finder {
	f := &finder{language: l, byForm: map[string]snippet.Term{}, byStem: map[string]snippet.Term{}, met: map[string]string{}, terms: snippet.Terms{}}
	for id, w := range words {
		term := snippet.Term{ID: id, Weight: w.IDF, Minor: w.Minor.Has(l)}
		if term.Minor {
			term.Weight *= rank.StopShare
		}
		f.byForm[w.Form], f.starts[w.Form[0]%utf8.RuneSelf|0x20] = term, true
		if w.Prefix {
			f.prefixes = append(f.prefixes, w.Form)
		} else if !w.Exact {
			for _, stem := range analysis.Stems(w.Spelling, l.Set()) {
				if stem.Text != "" {
					f.byStem[stem.Text], f.starts[stem.Text[0]%utf8.RuneSelf|0x20] = term, true
				}
			}
		}
	}
	return f
}

func (f *finder) read(e entry, title string) (Evidence, error) {
	evidence := Evidence{MaxSnippet: e.MaxSnippet, Terms: f.terms}
	if f.appendMatches(nil, title, 0); e.record == nil {
		return evidence, nil
	}
	evidence.Passages = e.record.Passages()
	for _, passage := range evidence.Passages {
		text, err := passage.Text()
		if err != nil {
			return evidence, err
		}
		evidence.Matches = f.appendMatches(evidence.Matches, text, passage.Position)
	}
	return evidence, nil
}

func (f *finder) appendMatches(matches []snippet.Match, text string, position int) []snippet.Match {
	for t := range analysis.Tokens(text) {
		if first := text[t.Start]; first < utf8.RuneSelf && !f.starts[first|0x20] {
			continue
		}
		written := text[t.Start:t.End]
		form, ok := f.met[written]
		if !ok {
			form = f.meet(written)
			f.met[written] = form
		}
		if form != "" {
			matches = append(matches, snippet.Match{Term: f.terms[form], Position: position + t.Position})
		}
	}
	return matches
}

func (f *finder) meet(written string) string {
	form := analysis.Fold(written)
	term, ok := f.byForm[form]
	if i := slices.IndexFunc(f.prefixes, func(prefix string) bool { return strings.HasPrefix(form, prefix) }); !ok && i >= 0 {
		term, ok = f.byForm[f.prefixes[i]]
	}
	if !ok && len(f.byStem) > 0 {
		for _, stem := range analysis.Stems(analysis.Spelling(written), f.language.Set()) {
			if term, ok = f.byStem[stem.Text]; ok {
				break
			}
		}
	}
	if !ok {
		return ""
	}
	f.terms[form] = term
	return form
}
