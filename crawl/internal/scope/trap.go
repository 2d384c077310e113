package scope

import (
	"encoding/binary"
	"strings"
	"sync"
	"unicode"

	"freshet/crawl/extract"
	"freshet/internal/weburl"

	"github.com/cespare/xxhash/v2"
)

// The limits that end a trap: a part of a site that makes up new URLs for ever.
const (
	// MaxDepth is how many links are followed from a source, feed or sitemap.
	MaxDepth = 500
	// MaxRepetitive is how many pages with no new word are followed in a row, as through the months of an empty calendar.
	MaxRepetitive = 12
	// MinCheckedDepth is the depth from which pages are worth the cost of counting words.
	MinCheckedDepth = 4

	maxSegments   = 24
	maxRepeats    = 3
	maxParameters = 12
	maxWords      = 100_000
)

// Looping reports whether a URL looks like the product of a link that keeps adding to itself.
func Looping(url string) bool {
	p, query := path(url)
	if strings.Count(p, "/") > maxSegments || strings.Count(query, "&") >= maxParameters {
		return true
	}
	seen := make([]string, 0, maxSegments)
	for segment := range strings.SplitSeq(p[1:], "/") {
		repeats := 1
		for _, earlier := range seen {
			if earlier == segment {
				repeats++
			}
		}
		// Dates and numbered chapters repeat their parts in good faith.
		if seen = append(seen, segment); repeats > maxRepeats && (segment == "" || strings.Trim(segment, "0123456789") != "") {
			return true
		}
	}
	return false
}

// Unreadable reports whether a URL names, by its ending, a picture, an archive or the like.
// Nor is robots.txt a page, though many a site links to it, nor the copy of each page's text that Sphinx keeps in _sources.
func Unreadable(url string) bool {
	p, _ := path(weburl.WithoutRoute(url))
	name := p[strings.LastIndexByte(p, '/')+1:]
	// A wiki's File:Otter.png is a page about a picture.
	return p == "/robots.txt" || strings.Contains(p, "/_sources/") ||
		strings.LastIndexByte(name, '.') > 0 && !strings.Contains(name, ":") && extract.UnreadableName(name)
}

// Words has a hash of eight bytes for each distinct word of a text.
type Words []byte

// WordsOf leaves out numbers, which a trap makes up without end.
func WordsOf(text string) (words Words) {
	seen := map[uint64]struct{}{}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		hash := xxhash.Sum64String(word)
		if _, known := seen[hash]; !known && strings.ContainsFunc(word, unicode.IsLetter) {
			seen[hash], words = struct{}{}, binary.LittleEndian.AppendUint64(words, hash)
		}
	}
	return words
}

// Vocabulary is the words met on a site's deeper pages. It is safe for concurrent use.
type Vocabulary struct {
	mu    sync.Mutex
	words map[uint64]struct{}
}

// Repetitive adds a page's words to the vocabulary, and returns the count of repetitive pages for its links to inherit: the page's
// own count, plus one if it has no new word, or halved if it has.
func (v *Vocabulary) Repetitive(words Words, depth, repetitive int) int {
	if depth < MinCheckedDepth {
		return 0
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	known := len(v.words)
	if known == 0 || known > maxWords {
		v.words, known = map[uint64]struct{}{}, 0
	}
	for ; len(words) >= 8; words = words[8:] {
		v.words[binary.LittleEndian.Uint64(words)] = struct{}{}
	}
	switch {
	case len(v.words) == known:
		return repetitive + 1
	case known == 0: // there was nothing to compare with
		return repetitive
	}
	return repetitive / 2
}
