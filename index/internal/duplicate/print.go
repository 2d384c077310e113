// Package duplicate groups the pages that a person would call the same page.
//
// Fingerprints only propose a pair. Unless the words are the same, the texts themselves decide.
package duplicate

import (
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"freshet/index/internal/analysis"
)

// Print is a page's fingerprint.
type Print struct {
	// Name hashes the title's first part, Title all of it, and Heading the first heading, if there is one.
	Name, Title, Heading uint64
	// Text hashes the text, and Words counts its words.
	Text  uint64
	Words int
	// Least holds the least shingle hash of each of eight classes. Similar texts share most of them.
	Least [8]uint32
}

// Hash returns the hash of a form that NewPrint takes.
func Hash(form string) uint64 { return xxhash.Sum64String(form) }

// NewPrint takes the fingerprint of a page, given the Hash of each word of its text.
func NewPrint(title string, headings []string, text string, words []uint64) Print {
	p := Print{
		Name: Hash(analysis.Key(analysis.TitleParts(title)[0])), Title: Hash(analysis.Key(title)),
		Text: Hash(text), Words: len(words),
	}
	if len(headings) > 0 {
		p.Heading = Hash(analysis.Key(headings[0]))
	}
	for i := range p.Least {
		p.Least[i] = math.MaxUint32
	}
	for i := range len(words) - shingleWords + 1 {
		h := shingle(words[i:])
		class := h >> 61
		p.Least[class] = min(p.Least[class], uint32(h>>16))
	}
	return p
}

const shingleWords = 3

func shingle(words []uint64) uint64 {
	return (words[0] ^ bits.RotateLeft64(words[1], 21) ^ bits.RotateLeft64(words[2], 42)) * 0x9e3779b97f4a7c15
}

// resembles reports whether two pages with one Name are worth comparing.
func (p *Print) resembles(q *Print) bool {
	if p.Heading != q.Heading && p.Heading != 0 && q.Heading != 0 ||
		float64(min(p.Words, q.Words)) < minRun*float64(max(p.Words, q.Words)) {
		return false
	}
	shared := 0
	for i := range p.Least {
		if p.Least[i] == q.Least[i] {
			shared++
		}
	}
	return shared >= 3
}
