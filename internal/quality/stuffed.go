package quality

import (
	"slices"
	"strings"
	"unicode"
)

const (
	// A paragraph has at least this many words. Table rows, index entries and lines of code are shorter, and repeat words with good
	// reason.
	minParagraph = 30
	minStuffing  = 80
	// Shorter words are mostly articles and prepositions.
	minKeyword = 4
)

// isStuffed reports text of which most is paragraphs that keep repeating a few keywords.
func isStuffed(text string) bool {
	all, stuffing := 0, 0
	repeats := map[string]int{}
	for line := range strings.Lines(text) {
		words := strings.Count(line, " ") + 1
		all += words
		switch {
		case words >= minParagraph:
			if isStuffing(line) {
				stuffing += words
			}
		case words >= 3 && isSlogan(line):
			if repeats[line]++; repeats[line] > minParagraph/3 {
				stuffing += words
			}
		}
	}
	return stuffing >= minStuffing && 2*stuffing > all
}

// isSlogan reports a line of bare words, which is neither code nor a sentence.
func isSlogan(line string) bool {
	return !strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsSpace(r) })
}

func isStuffing(paragraph string) bool {
	keywords := make([]uint64, 0, 256) // as hashes, since every stored page comes this way
	words, sentences, afterKeyword := 0, 0, false
	for word := range strings.FieldsSeq(paragraph) {
		words++
		if strings.HasSuffix(word, ".") {
			sentences++
		}
		if afterKeyword && unicode.IsDigit(rune(word[0])) { // "Chapter 1, Chapter 2" is a list of contents
			keywords = keywords[:len(keywords)-1]
		}
		var hash uint64
		if hash, afterKeyword = keywordHash(word); afterKeyword {
			keywords = append(keywords, hash)
		}
	}
	plain := len(keywords)
	if 2*plain < words {
		return false
	}
	distinct, top := countRepeats(keywords)
	// In prose, the commonest long word makes up about a twentieth of the words, and seldom a tenth.
	return top >= 8 && (6*top > words || 40*sentences < words && 5*distinct < plain && 16*top > words)
}

// countRepeats returns how many different values there are, and how often the commonest occurs. It sorts them.
func countRepeats(values []uint64) (distinct, top int) {
	slices.Sort(values)
	run := 0
	for i, value := range values {
		if i == 0 || value != values[i-1] {
			distinct, run = distinct+1, 0
		}
		run++
		top = max(top, run)
	}
	return distinct, top
}

// keywordHash hashes an ordinary word, in lower case and without the marks that end it.
// It is not ok for a short word, a number, an identifier or an abbreviation in capitals and digits.
func keywordHash(word string) (hash uint64, ok bool) {
	lower, letters, bytes := false, 0, len(word)
	for i, r := range word {
		if 'a' <= r && r <= 'z' {
			lower = true
		} else if unicode.IsLetter(r) || unicode.IsMark(r) {
			if lower && unicode.IsUpper(r) {
				return 0, false
			}
			lower, r = unicode.IsLower(r), unicode.ToLower(r)
		} else if strings.Trim(word[i:], ".,!?;|") == "" {
			bytes = i
			break
		} else {
			return 0, false
		}
		hash, letters = (hash^uint64(r))*fnvPrime, letters+1
	}
	return hash, letters >= minKeyword || bytes >= 6
}
