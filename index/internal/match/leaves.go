package match

import (
	"math"
	"strings"

	"freshet/index/internal/document"
	"freshet/index/query"
	"freshet/internal/weburl"
)

// Passes reports whether a page meets a filter other than link:, for which its record does not suffice.
func Passes(r *document.Record, f *query.Filter) bool {
	switch f.Operator {
	case query.Site:
		host, path := query.SplitURL(r.URL)
		return f.CoversHost(host) && weburl.Under(path, f.Path)
	case query.InURL:
		return strings.Contains(query.DecodeURL(r.URL), f.Value)
	case query.Lang:
		return r.Lang == f.Value
	case query.FileType:
		return string(r.Type) == f.Value
	case query.Collection:
		return f.Value == query.AnyCollection || r.Collection == f.Value
	case query.Address:
		return r.URL == f.Value
	}
	return !r.Published.IsZero() && r.Published.Before(f.Time) == (f.Operator == query.Before)
}

// PhraseWord is a word's positions in a page, and how far it stands from the first word of its phrase.
type PhraseWord struct {
	Positions []int32
	Offset    int32
}

// Anywhere is the end that lets HasPhrase look at a whole page.
const Anywhere = math.MaxInt32

// PhraseEnd returns the position before which a phrase must start, in a page with some lengths.
func PhraseEnd(phrase query.Phrase, lengths *document.FieldCounts) int32 {
	if phrase.InTitle {
		return int32(lengths[document.Title])
	}
	return Anywhere
}

// HasPhrase reports whether, from some start before end, each word stands at its offset. It uses up the positions.
func HasPhrase(words []PhraseWord, end int32) bool {
	// Each word in turn either agrees with start or pushes it on.
	for start, agreed, i := int32(0), 0, 0; start < end; i++ {
		if i == len(words) {
			i = 0
		}
		offset, positions := words[i].Offset, words[i].Positions
		for len(positions) > 0 && positions[0] < start+offset {
			positions = positions[1:]
		}
		if words[i].Positions = positions; len(positions) == 0 {
			return false
		}
		if positions[0] > start+offset {
			start, agreed = positions[0]-offset, 0
		}
		if agreed++; agreed == len(words) {
			return start < end
		}
	}
	return false
}
