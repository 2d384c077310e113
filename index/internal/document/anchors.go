package document

import (
	"slices"

	"freshet/index/analysis"
	"freshet/index/internal/links"
)

// readUncounted adds, of the anchors that only limited pages use, the words that the page lacks. Those who may see
// such a link find the page by them. For all others the words are withdrawn, and the page scores as it would without the link.
func (a *Analyzer) readUncounted(anchors []links.Anchor, language analysis.Language) {
	if !slices.ContainsFunc(anchors, func(anchor links.Anchor) bool { return anchor.Weight == 0 }) {
		return
	}
	stems := map[string]bool{}
	isNew := func(spelling string) (isNew bool) {
		keys := append(slices.Clip(analysis.Stems(spelling, language.Set())), analysis.Stem{Text: analysis.Fold(spelling)})
		isNew = !slices.ContainsFunc(keys, func(key analysis.Stem) bool { return stems[key.Text] })
		for _, key := range keys {
			stems[key.Text] = true
		}
		return isNew
	}
	for _, spelling := range a.seen {
		isNew(a.spellings[spelling].text)
	}
	length := a.lengths[Anchors]
	for _, anchor := range anchors {
		for t := range analysis.Tokens(anchor.Text) {
			if word := anchor.Text[t.Start:t.End]; anchor.Weight == 0 && isNew(analysis.Spelling(word)) {
				a.read(Anchors, word, false)
			}
		}
	}
	a.lengths[Anchors] = length
}
