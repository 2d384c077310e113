// Package duplicate groups the pages that a person would call the same page.
//
// Fingerprints find the candidates. Unless two texts are identical, comparing their words then decides.
package duplicate

import (
	"math"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"

	"freshet/index/analysis"
)

const (
	binBits    = 4
	bins       = 1 << binBits
	maxSubject = 32 // words
)

// Fingerprint sums up a page, so that its likely duplicates can be found without reading their texts.
type Fingerprint struct {
	// Name hashes the title's first part, Title all of it, and Heading the first heading, if there is one.
	Name, Title, Heading uint64
	// Text hashes the text, and Words counts its words.
	Text  uint64
	Words int
	// MinHashes holds the smallest shingle hash in each bin. Similar texts share most of them.
	MinHashes [bins]uint32
	// Subject holds the words of the title and the first heading, each as the low half of its Hash.
	Subject []uint32
}

// Hash returns the hash of a form that NewFingerprint takes.
func Hash(form string) uint64 { return xxhash.Sum64String(form) }

// NewFingerprint takes the fingerprint of a page, given the Hash of each word of its text.
func NewFingerprint(title string, headings []string, text string, words []uint64) Fingerprint {
	p := Fingerprint{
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
	for i := range p.MinHashes {
		p.MinHashes[i] = math.MaxUint32
	}
	for i := range len(words) - shingleWords + 1 {
		h := shingle(words[i:])
		bin := h >> (64 - binBits)
		p.MinHashes[bin] = min(p.MinHashes[bin], uint32(h>>16))
	}
	return p
}

const shingleWords = 3

func shingle(words []uint64) uint64 {
	return (words[0] ^ bits.RotateLeft64(words[1], 21) ^ bits.RotateLeft64(words[2], 42)) * 0x9e3779b97f4a7c15
}

// sameName reports whether two pages have the same first part of the title, and first headings that do not differ.
func (p *Fingerprint) sameName(q *Fingerprint) bool {
	return p.Name == q.Name && (p.Heading == q.Heading || p.Heading == 0 || q.Heading == 0)
}

// Texts that are just alike enough to fold agree in so many MinHashes 98 times in 100.
const enoughUnderOneName, enough = 7, 10

// resemblance counts the MinHashes in which two pages agree. It is 0 if they are not worth comparing.
func (p *Fingerprint) resemblance(q *Fingerprint) (agreed int) {
	for i := range p.MinHashes {
		if p.MinHashes[i] == q.MinHashes[i] {
			agreed++
		}
	}
	shorter, longer := min(p.Words, q.Words), max(p.Words, q.Words)
	ratio := float64(shorter) / float64(longer)
	if agreed >= enoughUnderOneName && ratio >= minRun && p.sameName(q) ||
		agreed >= enough && ratio >= minShared && shorter >= minRetitledWords && !p.inSeriesWith(q) {
		return agreed
	}
	return 0
}

// inSeriesWith reports whether two pages' subjects are the same but for a word or so of each,
// as "Prices in May" and "Prices in June" are.
func (p *Fingerprint) inSeriesWith(q *Fingerprint) bool {
	shared := 0
	for _, word := range p.Subject {
		if slices.Contains(q.Subject, word) {
			shared++
		}
	}
	a, b := len(p.Subject)-shared, len(q.Subject)-shared
	return shared > 0 && min(a, b) > 0 && max(a, b) <= max(1, shared/4)
}
