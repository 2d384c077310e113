package workload

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"path"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"freshet/internal/page"
)

const (
	generatedHosts = 40
	sectionsInPage = 3
	sectionWords   = 100 // on average
	linksInPage    = 10
	// A page takes most of its phrases from one stretch of the prose, which is its topic.
	topicWords = 2000
	// One phrase in coinEvery is followed by a made-up word, one of coinedWords.
	coinEvery, coinedWords = 8, 20_000_000
)

// Web is any number of distinct pages, each made on demand and the same in every run.
//
// Their text is phrases of three to eight words from real prose, so words and phrases are as common as they are there.
// Made-up words, drawn by Zipf's law, give the vocabulary the long tail that a small corpus lacks.
type Web struct {
	pages  int
	prose  string
	starts []int32 // of each word of the prose, and its end
}

// NewWeb takes its prose from the English paragraphs of a corpus, each once.
func NewWeb(corpus []Page, pages int) (*Web, error) {
	const minParagraphWords = 12
	w, seen := &Web{pages: pages}, map[uint64]bool{}
	var prose strings.Builder
	for _, p := range corpus {
		if p.Lang != "en" {
			continue
		}
		for line := range strings.Lines(p.Text) {
			words, hash := strings.Fields(line), xxhash.Sum64String(line)
			if len(words) < minParagraphWords || seen[hash] {
				continue
			}
			seen[hash] = true
			for _, word := range words {
				w.starts = append(w.starts, int32(prose.Len()))
				prose.WriteString(word + " ")
			}
		}
	}
	if len(w.starts) < 2*topicWords {
		return nil, errors.New("the corpus has too little English prose to generate pages from")
	}
	w.prose = prose.String()
	return w, nil
}

// Every yields each page whose number is a multiple of step, in order of URL.
func (w *Web) Every(step int) iter.Seq[Page] {
	return func(yield func(Page) bool) {
		for n := 0; n < w.pages && yield(w.page(n)); n += step {
		}
	}
}

func (w *Web) url(n int) string {
	return fmt.Sprintf("http://site%02d.test/%05d/%d.html", n*generatedHosts/w.pages, n/1000, 100_000_000+n)
}

// NumberOf returns the word of a generated page's URL that no other page has.
func NumberOf(url string) string { return strings.TrimSuffix(path.Base(url), ".html") }

// author draws the words of one page.
type author struct {
	*Web
	*rand.Rand
	topic int // its first word
}

// begin returns a page's title, which the pages that link to it need too, and the author of the rest.
func (w *Web) begin(n int) (title string, a author) {
	a = author{Web: w, Rand: rand.New(rand.NewPCG(uint64(n), 1))}
	a.topic = a.IntN(len(w.starts) - topicWords - 10)
	return a.phrase(a.topic, topicWords) + a.coin(), a
}

// phrase starts among some words of the prose. It ends in a space.
func (a author) phrase(first, words int) string {
	start := first + a.IntN(words)
	return a.prose[a.starts[start]:a.starts[start+3+a.IntN(6)]]
}

// zipf returns a rank from 1 up to n, the chance of each being in inverse proportion to it.
func (a author) zipf(n int) int { return int(math.Pow(float64(n), a.Float64())) }

func (a author) coin() string {
	const consonants, vowels = "bdfgklmnprstvz", "aeiou"
	var word []byte
	for rank := 5000 + a.zipf(coinedWords); rank > 0; rank /= len(consonants) * len(vowels) {
		word = append(word, consonants[rank%len(consonants)], vowels[rank/len(consonants)%len(vowels)])
	}
	return string(word)
}

func (w *Web) page(n int) Page {
	title, a := w.begin(n)
	p := Page{w.url(n), page.Content{Type: page.HTML, Lang: "en", Title: title}}
	p.Published = time.Date(2010, 1, 1+a.IntN(15*365), 0, 0, 0, 0, time.UTC)
	text := make([]byte, 0, 4096)
	for i := range sectionsInPage {
		heading := strings.TrimSpace(a.phrase(a.topic, topicWords))
		section := page.Section{Anchor: fmt.Sprint("part-", i+1), Start: len(text), TitleEnd: len(text) + len(heading)}
		text = a.appendParagraph(append(append(text, heading...), '\n'))
		section.End = len(text)
		p.Headings, p.Sections = append(p.Headings, heading), append(p.Sections, section)
	}
	p.Text = string(text)
	for range linksInPage {
		target := a.linkTarget(n)
		linkText, _ := w.begin(target)
		p.Links = append(p.Links, page.Link{URL: w.url(target), Text: linkText})
	}
	return p
}

func (a author) appendParagraph(text []byte) []byte {
	for words := sectionWords/2 + a.IntN(sectionWords) - 8; words > 0; { // the heading and the last phrase make up the rest
		first, among := a.topic, topicWords
		if a.IntN(3) == 0 {
			first, among = 0, len(a.starts)-10
		}
		phrase := a.phrase(first, among)
		if a.IntN(coinEvery) == 0 {
			phrase += a.coin() + " "
		}
		text, words = append(text, phrase...), words-strings.Count(phrase, " ")
	}
	text[len(text)-1] = '\n'
	return text
}

// linkTarget is mostly a page nearby, and otherwise any page, a few of which are very popular.
func (a author) linkTarget(from int) int {
	const nearby, scatter = 500, 2654435761 // a prime, so that the popular pages are on all hosts
	if a.IntN(10) < 7 {
		return (from + 1 + a.IntN(nearby)) % a.pages
	}
	return a.zipf(a.pages) * scatter % a.pages
}
