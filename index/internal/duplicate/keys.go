package duplicate

import (
	"math/bits"
	"strings"
)

// PrintOf is NewPrint for a text that has not been split into words yet.
func PrintOf(title string, headings []string, text string) *Print {
	var words []uint64
	for line := range strings.Lines(text) {
		words = appendWords(words, line)
	}
	return new(NewPrint(title, headings, text, words))
}

// Keys returns the hashes under which Groups files a page, for a caller that keeps its pages elsewhere.
func (p *Print) Keys() []uint64 {
	if p.Words == 0 {
		return nil
	}
	exact := copyKey(Page{Print: p})
	keys := []uint64{exact[0] ^ bits.RotateLeft64(exact[1], 1)}
	for class := 0; class < filed && p.Words >= minWords; class++ {
		keys = append(keys, uint64(fileKey(Page{Print: p}, class)))
	}
	return keys
}
