package duplicate

import (
	"slices"
	"strings"

	"freshet/index/analysis"
	"freshet/index/internal/hashtable"
)

const (
	// Two pages with the same name are duplicates if one unbroken run of words makes up minRun of each,
	// so that they differ only in a date line or a footer. Below minWords, every word must agree.
	minWords = 80
	minRun   = 0.8
	// They are also duplicates if they share minShared of their shingles (three words in a row).
	// From minRetitledWords on, that holds even if their names differ.
	minShared        = 0.9
	minRetitledWords = 150
)

// tokenized is a page's text as the Hash of each word, less the line that repeats its title or first heading.
type tokenized struct {
	*Fingerprint
	words []uint64
}

func read(p *Fingerprint, text string) tokenized {
	const headLines = 5 // a date line or a byline may come first
	r, lines := tokenized{p, make([]uint64, 0, p.Words)}, 0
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

func same(a, b tokenized) bool {
	longer := float64(max(len(a.words), len(b.words)) - shingleWords + 1)
	alike, template := a.sameName(b.Fingerprint), a.hasOwnSubject(b) && b.hasOwnSubject(a)
	if longer < 1 || template && !alike {
		return false
	}
	shared, longestRun := overlap(a.words, b.words)
	return alike && float64(longestRun) >= minRun*longer || !template && float64(shared) >= minShared*longer
}

// hasOwnSubject reports whether the title or heading has a word that the other page's lacks, and that this
// page's text uses more often. That tells two pages made from one template from two copies of one page.
func (r tokenized) hasOwnSubject(other tokenized) bool {
	return slices.ContainsFunc(r.Subject, func(word uint32) bool {
		return !slices.Contains(other.Subject, word) && r.count(word) > other.count(word)
	})
}

func (r tokenized) count(word uint32) (n int) {
	for _, w := range r.words {
		if uint32(w) == word {
			n++
		}
	}
	return n
}

// overlap counts the shingles that two texts share, and the most of them in a row.
func overlap(a, b []uint64) (shared, longestRun int) {
	unmatched := hashtable.New[int32](len(b))
	for i := range len(b) - shingleWords + 1 {
		*unmatched.Add(shingle(b[i:]))++
	}
	run := 0
	for i := range len(a) - shingleWords + 1 {
		left := unmatched.Get(shingle(a[i:]))
		if left == nil || *left == 0 {
			run = 0
			continue
		}
		*left--
		shared, run = shared+1, run+1
		longestRun = max(longestRun, run)
	}
	return shared, longestRun
}
