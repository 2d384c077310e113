package segment

import "freshet/index/internal/document"

// batch analyzes as many pages as one worker holds in memory.
type batch struct {
	*document.Analyzer
	docs []analyzedPage
	// keywords holds the postings of the fields Names and Links, by their keys in a run.
	keywords map[string]*postings
	key      []byte
}

func newBatch() *batch {
	return &batch{Analyzer: document.NewAnalyzer(), keywords: map[string]*postings{}}
}

func (b *batch) reset() {
	b.Reset()
	b.docs = b.docs[:0]
	clear(b.keywords)
}

// add analyzes the next page. Pages must come in order of URL.
func (b *batch) add(s *document.Source) {
	doc := analyzedPage{body: len(b.Bodies)}
	if doc.Doc = b.Add(s); !s.Control {
		doc.scoredHash = s.ScoredHash()
	}
	for name, count := range b.Names(s) {
		b.addKeyword(document.Names, name, count)
	}
	for target := range s.LinkTerms() {
		b.addKeyword(document.Links, target, 1)
	}
	b.docs = append(b.docs, doc)
}

// addKeyword gives the current page a term, unless it has it already.
func (b *batch) addKeyword(f document.Field, term string, count int) {
	b.key = appendRunKey(b.key[:0], f, term)
	p := b.keywords[string(b.key)]
	if p == nil {
		p = &postings{}
		b.keywords[string(b.key)] = p
	} else if p.lastDoc == len(b.docs) {
		return
	}
	p.add(len(b.docs), entry{counts: document.FieldCounts{document.Text: uint32(count)}})
}
