package rank

import (
	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/match"
	"freshet/index/local/segment"
	"freshet/index/score"
)

// term is a word of the query, with a cursor that reads it in one page after another.
type term struct {
	postings []segment.Postings // by segment
	// prefixed holds, by segment, all the pages of an unfinished word whose postings have only its commonest forms.
	prefixed map[int]*bitset.BitSet
	// lost holds the pages that have the word only from links that do not count, and lostListed is how many of them postings has.
	lost       map[Ref]bool
	lostListed int

	// The rest is what has been read of the word in the page at.
	at                         Ref
	occurrences                segment.Occurrences
	hasFrequency, hasPositions bool
	all, exact                 float32
	positions                  []int32
}

func (t *term) stats(segments []SegmentView) (stats score.Stats) {
	stats.DocFreq = -t.lostListed
	for s, postings := range t.postings {
		stats.DocFreq += segments[s].DocFreq(postings.All)
		stats.Inflected = stats.Inflected || postings.All != postings.Exact
	}
	return stats
}

func (t *term) lose(ref Ref) {
	if frequency, _ := t.frequencyIn(ref); frequency > 0 {
		t.lostListed++
	}
	if t.lost == nil {
		t.lost = map[Ref]bool{}
	}
	t.lost[ref], t.all, t.exact = true, 0, 0
}

// lessLost returns some pages of a segment without those that have lost the word.
func (t *term) lessLost(pages *bitset.BitSet, segment int, pool *setPool) *bitset.BitSet {
	if t.lost == nil {
		return pages
	}
	pages = pool.copyOf(pages)
	for ref := range t.lost {
		if int(ref.Segment) == segment {
			pages.Clear(uint(ref.Doc))
		}
	}
	return pages
}

func (t *term) seek(ref Ref) {
	if t.at != ref {
		t.at, t.hasFrequency, t.hasPositions = ref, false, false
		t.occurrences.Seek(&t.postings[ref.Segment], ref.Doc)
	}
}

// frequencyIn returns the word's frequency in a page, and that of the form that was typed.
func (t *term) frequencyIn(ref Ref) (all, exact float32) {
	if t.seek(ref); !t.hasFrequency {
		if t.hasFrequency, t.all, t.exact = true, 0, 0; t.lost == nil || !t.lost[ref] {
			t.all, t.exact = t.occurrences.Frequencies()
		}
	}
	return t.all, t.exact
}

// positionsIn returns the word's positions in a page. They are valid until it is asked about another.
func (t *term) positionsIn(ref Ref) []int32 {
	if t.seek(ref); !t.hasPositions {
		t.hasPositions, t.positions = true, t.occurrences.Positions(t.positions)
	}
	return t.positions
}

// isWrittenIn reports whether a page has the word in its own title or text.
func (t *term) isWrittenIn(ref Ref) bool {
	t.seek(ref)
	return t.occurrences.HasPositions()
}

// placed is a term at its position in the query.
type placed struct {
	*term
	position int32
}

// hasPhrase reports whether words stand in a page as they do in the query, starting before end.
func hasPhrase(words []placed, ref Ref, end int32) bool {
	for _, word := range words {
		word.seek(ref)
	}
	var room [8]match.PhraseWord
	phrase := room[:0]
	for _, word := range words {
		phrase = append(phrase, match.PhraseWord{Positions: word.positionsIn(ref), Offset: word.position - words[0].position})
	}
	return match.HasPhrase(phrase, end)
}
