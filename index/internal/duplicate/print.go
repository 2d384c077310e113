// Package duplicate groups the pages that a person would call the same page.
//
// Fingerprints only propose a pair. Unless the words are the same, the texts themselves decide.
package duplicate

import (
	"math"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"

	"freshet/index/analysis"
)

const (
	classBits  = 4
	classes    = 1 << classBits
	maxSubject = 32 // words
)

// Print is a page's fingerprint.
type Print struct {
	// Name hashes the title's first part, Title all of it, and Heading the first heading, if there is one.
	Name, Title, Heading uint64
	// Text hashes the text, and Words counts its words.
	Text  uint64
	Words int
	// Least holds the least shingle hash of each class. Similar texts share most of them.
	Least [classes]uint32
	// Subject holds the words of the title and the first heading, each as the low half of its Hash.
	Subject []uint32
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
		title += " " + headings[0]
	}
	for _, form := range analysis.Forms(title) {
		if word := uint32(Hash(form)); len(p.Subject) < maxSubject && !slices.Contains(p.Subject, word) {
			p.Subject = append(p.Subject, word)
		}
	}
	for i := range p.Least {
		p.Least[i] = math.MaxUint32
	}
	for i := range len(words) - shingleWords + 1 {
		h := shingle(words[i:])
		class := h >> (64 - classBits)
		p.Least[class] = min(p.Least[class], uint32(h>>16))
	}
	return p
}

const shingleWords = 3

func shingle(words []uint64) uint64 {
	return (words[0] ^ bits.RotateLeft64(words[1], 21) ^ bits.RotateLeft64(words[2], 42)) * 0x9e3779b97f4a7c15
}

// namedAlike reports whether two pages have the same first part of the title, and first headings that do not differ.
func (p *Print) namedAlike(q *Print) bool {
	return p.Name == q.Name && (p.Heading == q.Heading || p.Heading == 0 || q.Heading == 0)
}

// resemblance counts the classes in which two pages agree. It is 0 if they are not worth comparing.
func (p *Print) resemblance(q *Print) (agreed int) {
	// Texts that are just alike enough to fold reach these counts 98 times in 100.
	const enoughUnderOneName, enough = 7, 10
	for i := range p.Least {
		if p.Least[i] == q.Least[i] {
			agreed++
		}
	}
	shorter, longer := min(p.Words, q.Words), max(p.Words, q.Words)
	ratio := float64(shorter) / float64(longer)
	if agreed >= enoughUnderOneName && ratio >= minRun && p.namedAlike(q) ||
		agreed >= enough && ratio >= minShared && shorter >= minRetitledWords && !p.inSeriesWith(q) {
		return agreed
	}
	return 0
}

// inSeriesWith reports whether two pages' subjects are the same but for a word or so of each,
// as "Prices in May" and "Prices in June" are.
func (p *Print) inSeriesWith(q *Print) bool {
	shared := 0
	for _, word := range p.Subject {
		if slices.Contains(q.Subject, word) {
			shared++
		}
	}
	a, b := len(p.Subject)-shared, len(q.Subject)-shared
	return shared > 0 && min(a, b) > 0 && max(a, b) <= max(1, shared/4)
}
