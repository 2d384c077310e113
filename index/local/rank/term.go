package rank

import (
	"github.com/bits-and-blooms/bitset"

	"freshet/index/local/segment"
	"freshet/index/score"
)

// term is a word of the query, with a cursor that reads it in one page after another.
type term struct {
	postings []segment.Postings // by segment
	// prefixed holds, by segment, all the pages of an unfinished word whose postings have only its commonest forms.
	prefixed []*bitset.BitSet
	// lost holds the pages that have the word only from links that do not count, and lostListed is how many of them postings has.
	lost       map[Ref]bool
	lostListed int

	// The rest is what has been read of the word in the page at.
	at           Ref
	occurrences  segment.Occurrences
	hasFrequency bool
	all, exact   float32
	decoded      decoding
	positions    []int32
	last         int32
	// found is room for the occurrences in a page that was not read ahead.
	found segment.Occurrences
}

// decoding is how far a term's positions have been read.
type decoding uint8

const (
	undecoded decoding = iota
	scattered
	inOrder
)

var nowhere = Ref{Segment: -1}

func (t *term) stats(segments []SegmentView) (stats score.Stats) {
	stats.DocFreq = -t.lostListed
	for s, postings := range t.postings {
		stats.DocFreq += segments[s].DocFreq(postings.All)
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
func (t *term) lessLost(pages *bitset.BitSet, segment int, pool *workspace) *bitset.BitSet {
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
		t.found = t.postings[ref.Segment].Find(t.found[:0], ref.Doc)
		t.found.Fetch()
		t.turnTo(ref, t.found)
	}
}

func (t *term) turnTo(ref Ref, occurrences segment.Occurrences) {
	t.at, t.occurrences, t.hasFrequency, t.decoded = ref, occurrences, false, undecoded
}

// frequencyIn returns the word's frequency in a page, and that of the form that was typed.
func (t *term) frequencyIn(ref Ref) (all, exact float32) {
	if t.seek(ref); !t.hasFrequency {
		if t.hasFrequency, t.all, t.exact = true, 0, 0; t.lost == nil || !t.lost[ref] {
			t.all, t.exact = t.postings[ref.Segment].Frequencies(t.occurrences, ref.Doc)
		}
	}
	return t.all, t.exact
}

// positionsIn returns the word's positions in a page, in order. They are valid until it is asked about another.
func (t *term) positionsIn(ref Ref) []int32 {
	if t.seek(ref); t.decoded != inOrder {
		t.decoded, t.positions, t.last = inOrder, t.occurrences.Positions(t.positions), 0
		if len(t.positions) > 0 {
			t.last = t.positions[len(t.positions)-1]
		}
	}
	return t.positions
}

// scatteredIn is positionsIn for a caller that needs no order. It also returns the greatest.
func (t *term) scatteredIn(ref Ref) (positions []int32, last int32) {
	if t.seek(ref); t.decoded == undecoded {
		t.decoded = scattered
		t.positions, t.last = t.occurrences.Scattered(t.positions)
	}
	return t.positions, t.last
}

// isWrittenIn reports whether a page has the word in its own title or text.
func (t *term) isWrittenIn(ref Ref) bool {
	t.seek(ref)
	return t.occurrences.HasPositions()
}
