package quality

import "strings"

// In a text of fewer words than this, one changed word would spoil too many pairs.
const fewWords = 50

// Similarity returns the share of word shingles that two texts have in common, from 0 to 1.
// A shingle is two words, or one if both texts are short. Case and punctuation do not count.
func Similarity(a, b string) float64 {
	wordsA, wordsB := splitWords(a), splitWords(b)
	width := 2
	if max(len(wordsA), len(wordsB)) < fewWords {
		width = 1
	}
	inA, inB := shingles(wordsA, width), shingles(wordsB, width)
	if len(inA)+len(inB) == 0 {
		return 1
	}
	common := 0
	for shingle := range inA {
		if inB[shingle] {
			common++
		}
	}
	return float64(common) / float64(len(inA)+len(inB)-common)
}

func shingles(words []string, width int) map[[2]string]bool {
	set := make(map[[2]string]bool, len(words))
	for i := width - 1; i < len(words); i++ {
		set[[2]string{words[i-width+1], words[i]}] = true
	}
	return set
}

// splitWords takes each character for a word where a script has no spaces.
func splitWords(text string) []string {
	var words []string
	for word := range strings.FieldsSeq(simplify(text)) {
		start := 0
		for i, r := range word {
			if i > start && isUnspaced(r) {
				words, start = append(words, word[start:i]), i
			}
		}
		words = append(words, word[start:])
	}
	return words
}
