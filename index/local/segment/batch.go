package segment

import (
	"freshet/index/internal/document"
)

// batch analyzes as many pages as one worker holds in memory.
type batch struct {
	*document.Analyzer
	docs []analyzedPage
	// keywords holds the postings of the fields Names and Links.
	keywords []keywordPosting
	// writings lists, by term, the pages that write it with humps or accents.
	writings [][]writtenIn

	// The rest is room for making a run.
	run, titles []byte
	form        formPostings
}

type keywordPosting struct {
	keyword keyword
	doc     uint32
}

func newBatch() *batch { return &batch{Analyzer: document.NewAnalyzer()} }

func (b *batch) reset() {
	b.Reset()
	clear(b.writings)
	b.docs, b.keywords = b.docs[:0], b.keywords[:0]
}

// add analyzes the next page. Pages must come in order of URL.
func (b *batch) add(s *document.Source) {
	doc, number := analyzedPage{body: len(b.Bodies)}, uint32(len(b.docs))
	if doc.Doc = b.Add(s); !s.Control {
		doc.scoredHash = s.ScoredHash()
	}
	for name, count := range b.Names(s) {
		b.keywords = append(b.keywords, keywordPosting{nameKeyword(name, count), number})
	}
	for target := range s.LinkTerms() {
		b.keywords = append(b.keywords, keywordPosting{linkKeyword(target), number})
	}
	for len(b.writings) < int(b.NumTerms()) {
		b.writings = append(b.writings, nil)
	}
	for term, writing := range b.Writings() {
		b.writings[term] = addWriting(b.writings[term], writing, number)
	}
	b.docs = append(b.docs, doc)
}

// writtenIn lists the pages that write a form in one way.
type writtenIn struct {
	document.Writing
	docs []uint32
}

// addWriting adds a page to those of a writing. A form may be written in countless ways,
// so only the latest few are searched, and a writing may be listed more than once.
func addWriting(all []writtenIn, w document.Writing, doc uint32) []writtenIn {
	const searched = 8
	for i := max(0, len(all)-searched); i < len(all); i++ {
		if all[i].Writing == w {
			all[i].docs = append(all[i].docs, doc)
			return all
		}
	}
	return append(all, writtenIn{w, []uint32{doc}})
}
