package quality

import (
	"strings"
	"unicode"
	"unicode/utf8"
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
	counts := map[string]int{}
	words, plain, sentences, top := 0, 0, 0, 0
	fields := strings.Fields(paragraph)
	for i, word := range fields {
		words++
		if strings.HasSuffix(word, ".") {
			sentences++
		}
		// "Chapter 1, Chapter 2" is a list of contents.
		numbered := i+1 < len(fields) && unicode.IsDigit(rune(fields[i+1][0]))
		if word = strings.TrimRight(word, ".,!?;|"); isKeyword(word) && !numbered {
			word = strings.ToLower(word)
			counts[word]++
			plain++
			top = max(top, counts[word])
		}
	}
	if 2*plain < words || top < 8 {
		return false
	}
	// In prose, the commonest long word makes up about a twentieth of the words, and seldom a tenth.
	return 6*top > words || 40*sentences < words && 5*len(counts) < plain && 16*top > words
}

// isKeyword reports an ordinary word: no number, identifier or abbreviation in capitals and digits.
func isKeyword(word string) bool {
	lower := false
	for _, r := range word {
		if !unicode.IsLetter(r) && !unicode.IsMark(r) || lower && unicode.IsUpper(r) {
			return false
		}
		lower = unicode.IsLower(r)
	}
	return utf8.RuneCountInString(word) >= minKeyword || len(word) >= 6
}
