package scope

import (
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

	maxSegments   = 24
	maxRepeats    = 3
	maxParameters = 12
	// Nearer the source than this, pages are not worth the cost of counting words.
	minCheckedDepth = 4
	maxWords        = 100_000
)

// Looping reports whether a URL looks like the product of a link that keeps adding to itself.
func Looping(url string) bool {
	p, query := path(url)
	if strings.Count(p, "/") > maxSegments || strings.Count(query, "&") >= maxParameters {
		return true
	}
	seen := map[string]int{}
	for segment := range strings.SplitSeq(p[1:], "/") {
		// Dates and numbered chapters repeat their parts in good faith.
		if seen[segment]++; seen[segment] > maxRepeats && (segment == "" || strings.Trim(segment, "0123456789") != "") {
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

// Vocabulary is the words met on a site's deeper pages. It is safe for concurrent use.
type Vocabulary struct {
	mu    sync.Mutex
	words map[uint64]struct{}
}

// Repetitive adds a page's words to the vocabulary, and returns the count of repetitive pages for its links to inherit: the page's
// own count, plus one if it has no new word, or halved if it has.
func (v *Vocabulary) Repetitive(text string, depth, repetitive int) int {
	if depth < minCheckedDepth {
		return 0
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	known := len(v.words)
	if known == 0 || known > maxWords {
		v.words, known = map[uint64]struct{}{}, 0
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if strings.ContainsFunc(word, unicode.IsLetter) {
			v.words[xxhash.Sum64String(word)] = struct{}{}
		}
	}
	switch {
	case len(v.words) == known:
		return repetitive + 1
	case known == 0: // there was nothing to compare with
		return repetitive
	}
	return repetitive / 2
}
