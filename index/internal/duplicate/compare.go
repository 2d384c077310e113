package duplicate

import (
	"math/bits"
	"slices"
	"strings"

	"freshet/index/analysis"
)

const (
	// Texts of minWords under one name are the same if one unbroken run of words makes up minRun
	// of each: they differ in a date line or a footer. In a shorter text every word counts.
	minWords = 80
	minRun   = 0.8
	// They may also differ here and there, if they share minShared of their shingles.
	// From minRetitledWords that holds whatever their names.
	minShared        = 0.9
	minRetitledWords = 150
)

// reading is a page's text as the Hash of each word, less the line that repeats its title or first heading.
type reading struct {
	*Print
	words []uint64
}

func read(p *Print, text string) reading {
	const headLines = 5 // a date line or a byline may come first
	r, lines := reading{p, make([]uint64, 0, p.Words)}, 0
	for line := range strings.Lines(text) {
		if lines++; lines <= headLines && slices.Contains([]uint64{p.Heading, p.Name, p.Title}, Hash(analysis.Key(line))) {
			continue
		}
		r.words = appendWords(r.words, line)
	}
	return r
}

func appendWords(words []uint64, line string) []uint64 {
	for token := range analysis.Tokens(line) {
		if token.Kind != analysis.Bigram {
			words = append(words, Hash(analysis.Fold(line[token.Start:token.End])))
		}
	}
	return words
}

func same(a, b reading) bool {
	longer := float64(max(len(a.words), len(b.words)) - shingleWords + 1)
	alike, template := a.namedAlike(b.Print), a.hasOwnSubject(b) && b.hasOwnSubject(a)
	if longer < 1 || template && !alike {
		return false
	}
	shared, longestRun := overlap(a.words, b.words)
	return alike && float64(longestRun) >= minRun*longer || !template && float64(shared) >= minShared*longer
}

// hasOwnSubject reports whether the text says a word more often than the other's does that only its own
// title or heading has. Pages from one template differ as little as edited copies, but in just such words.
func (r reading) hasOwnSubject(other reading) bool {
	return slices.ContainsFunc(r.Subject, func(word uint32) bool {
		return !slices.Contains(other.Subject, word) && r.count(word) > other.count(word)
	})
}

func (r reading) count(word uint32) (n int) {
	for _, w := range r.words {
		if uint32(w) == word {
			n++
		}
	}
	return n
}

// overlap counts the shingles that two texts share, and the most of them in a row.
func overlap(a, b []uint64) (shared, longestRun int) {
	unmatched := make(tally, 2<<bits.Len(uint(len(b))))
	for i := range len(b) - shingleWords + 1 {
		s := shingle(b[i:])
		slot := unmatched.find(s)
		*slot = counted{s, slot.count + 1, true}
	}
	run := 0
	for i := range len(a) - shingleWords + 1 {
		left := unmatched.find(shingle(a[i:]))
		if left.count == 0 {
			run = 0
			continue
		}
		left.count--
		shared, run = shared+1, run+1
		longestRun = max(longestRun, run)
	}
	return shared, longestRun
}

// tally counts shingles several times as fast as a map, since they are hashes already.
// Its length is a power of two, and under half of it is taken.
type tally []counted

type counted struct {
	shingle uint64
	count   int32
	taken   bool
}

// find returns the slot of a shingle, or the free one that it would take.
func (t tally) find(shingle uint64) *counted {
	for i := shingle >> 32; ; i++ {
		if slot := &t[i&uint64(len(t)-1)]; !slot.taken || slot.shingle == shingle {
			return slot
		}
	}
}
