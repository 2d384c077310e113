package quality

import (
	"math/bits"
	"unicode"
)

const (
	// In a text of fewer words than this, one changed word would spoil too many pairs.
	fewWords = 50

	fnvOffset, fnvPrime = 14695981039346656037, 1099511628211
)

// Similarity returns the share of word shingles that two texts have in common, from 0 to 1.
// A shingle is two words, or one if both texts are short. Case and punctuation do not count.
func Similarity(a, b string) float64 {
	inA, inB := hashWords(a), hashWords(b)
	if max(len(inA), len(inB)) >= fewWords {
		inA, inB = pairs(inA), pairs(inB)
	}
	onlyInA := make(map[uint64]bool, max(len(inA), len(inB))) // has every shingle
	for _, shingle := range inA {
		onlyInA[shingle] = true
	}
	common := 0
	for _, shingle := range inB {
		if onlyInA[shingle] {
			common++
		}
		onlyInA[shingle] = false
	}
	if len(onlyInA) == 0 {
		return 1
	}
	return float64(common) / float64(len(onlyInA))
}

// pairs replaces the hashes of words by those of each word with the next.
func pairs(words []uint64) []uint64 {
	for i := 1; i < len(words); i++ {
		words[i-1] = bits.RotateLeft64(words[i-1], 32)*fnvPrime ^ words[i]
	}
	return words[:max(0, len(words)-1)]
}

// hashWords hashes the words that simplify would leave. It takes each character for a word where a script has no spaces.
func hashWords(text string) []uint64 {
	words, inWord := make([]uint64, 0, len(text)/5), false
	for _, r := range text {
		switch {
		case r == '\'' || r == '’':
		case !isWordRune(r):
			inWord = false
		default:
			if !inWord || isUnspaced(r) {
				words, inWord = append(words, fnvOffset), true
			}
			words[len(words)-1] = (words[len(words)-1] ^ uint64(unicode.ToLower(r))) * fnvPrime
		}
	}
	return words
}
