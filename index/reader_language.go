package index

import (
	"iter"
	"slices"

	"freshet/index/analysis"
)

const (
	// languageBoost is small, so that it only decides between pages that match about as well, such as translations.
	languageBoost = 1.1
	// languageDepth is how many of the best pages get it. It depends on no limit or offset, so that paging neither repeats nor skips a hit.
	languageDepth = 50
)

// preferredLanguage returns the reader's language if it can change the order, and otherwise "".
func (index reader) preferredLanguage(r Request) string {
	l := analysis.LanguageOf(r.ReaderLanguage)
	if all := index.Languages(); r.ReaderLanguage == "" || r.Sort != ByRelevance || !all.Has(l) || l != analysis.Unknown && all == l.Set() {
		return ""
	}
	return analysis.BaseCode(r.ReaderLanguage)
}

// preferLanguage raises the pages in a language among some that come best first. It reads ahead only while a later page could still overtake.
func preferLanguage(best iter.Seq2[candidate, error], language string) iter.Seq2[candidate, error] {
	if language == "" {
		return best
	}
	return func(yield func(candidate, error) bool) {
		var waiting []candidate // best first
		seen := 0
		for c, err := range best {
			if err != nil {
				yield(c, err)
				return
			}
			bestToCome := c.Score
			if seen++; seen <= languageDepth {
				bestToCome *= languageBoost
				if c.Lang == language {
					c.byLanguage, c.Score = bestToCome-c.Score, bestToCome
				}
			}
			at := len(waiting)
			for at > 0 && waiting[at-1].Score < c.Score {
				at--
			}
			for waiting = slices.Insert(waiting, at, c); len(waiting) > 0 && waiting[0].Score >= bestToCome; waiting = waiting[1:] {
				if !yield(waiting[0], nil) {
					return
				}
			}
		}
		for _, c := range waiting {
			if !yield(c, nil) {
				return
			}
		}
	}
}
