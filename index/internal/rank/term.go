package rank

import (
	"freshet/index/analysis"
	"freshet/index/internal/part"
	"freshet/index/query"
)

// term is a word of the query.
type term struct {
	query.Word
	postings []part.Postings // by shelf
	number   int             // among the scored terms
	idf      float32
	repeats  float32
	// stops holds the languages in which it is a stop word, and minor those in which it therefore counts for less.
	stops, minor analysis.Languages

	// What has been read of the term in the page at, the last that was asked about.
	at               Ref
	occurrences      part.Occurrences
	placed, counted  bool
	positions        []int32
	frequency, typed float32
}

// shareIn is the most that a word counts for in any of some languages, given those in which it is minor.
func shareIn(languages, minor analysis.Languages) float32 {
	if languages&^minor == 0 {
		return stopShare
	}
	return 1
}

func (t *term) share(language analysis.Language) float32 { return shareIn(language.Set(), t.minor) }

// weight is the most that the term's occurrences can add to a page in a language.
func (t *term) weight(language analysis.Language) float32 {
	return t.idf * t.repeats * t.share(language)
}

func (t *term) turn(ref Ref) {
	if t.at != ref {
		t.at, t.placed, t.counted = ref, false, false
		t.occurrences.Turn(&t.postings[ref.Shelf], ref.Doc)
	}
}

// frequenciesIn returns the term's frequency in a page, and that of the form that was typed.
func (t *term) frequenciesIn(ref Ref) (all, typed float32) {
	if t.turn(ref); !t.counted {
		t.counted = true
		t.frequency, t.typed = t.occurrences.Frequencies()
	}
	return t.frequency, t.typed
}

// positionsIn returns the term's positions in a page. They are good until it is asked about another.
func (t *term) positionsIn(ref Ref) []int32 {
	if t.turn(ref); !t.placed {
		t.placed, t.positions = true, t.occurrences.Positions(t.positions)
	}
	return t.positions
}
