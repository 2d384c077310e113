// Package document turns a page into what an index keeps of it: a record for its hits, its words with
// their positions, its names and links, and its text for snippets. Both engines and the trackers use it.
package document

import (
	"iter"

	"github.com/klauspost/compress/s2"

	"freshet/index/analysis"
	"freshet/index/internal/duplicate"
	"freshet/index/internal/links"
	"freshet/index/internal/wire"
	"freshet/internal/page"
)

// Gap is left in the positions after the title and before the description, so that
// no phrase and no pair of close words spans two of them.
const Gap = 32

// outsideText is the offset of words that are indexed like the text, but are no part of it.
const outsideText = -1

// maxSpellings bounds the vocabulary that an Analyzer keeps across a Reset.
const maxSpellings = 1 << 17

// Source is a page to be indexed, with what the links to it say.
type Source struct {
	page.Page
	Anchors  []links.Anchor
	PageRank float32
}

// Batch yields pages in order of URL: as many as one worker of a build should hold in memory.
type Batch = iter.Seq2[*Source, error]

// Doc is a page's record, with what scoring and the search for duplicates need to know of it.
type Doc struct {
	Record
	Lengths     FieldCounts
	Fingerprint duplicate.Fingerprint
}

// Duplicate returns the page as package duplicate knows it.
func (d *Doc) Duplicate() duplicate.Page {
	return duplicate.Page{Fingerprint: d.Fingerprint, Source: d.Source, Limited: d.Limited}
}

// Analyzer reads one page after another, and collects their words and bodies until Reset. It is for one goroutine.
type Analyzer struct {
	Vocabulary
	// Bodies holds the Body of each page, one after another.
	Bodies []byte

	tokens   []token
	ends     []int // of each page's tokens
	inverted Inverted
	pages    uint32 // ever analyzed

	// The rest is about the current page.
	seen                  []uint32 // its spellings, each once
	writings              []termWriting
	lengths               FieldCounts
	position              int
	offset                int      // in its text, of the passage that is being read
	hashes                []uint64 // of the words of its text
	outliner              outliner
	raw, packed, passages []byte
}

// NewAnalyzer returns an analyzer, which gets faster as it meets words again.
func NewAnalyzer() *Analyzer { return &Analyzer{Vocabulary: newVocabulary()} }

// Reset forgets the pages. It keeps the memory, and the vocabulary, most of which will come again.
func (a *Analyzer) Reset() {
	a.Bodies, a.tokens, a.ends = a.Bodies[:0], a.tokens[:0], a.ends[:0]
	if len(a.spellings) > maxSpellings {
		a.Vocabulary = newVocabulary()
	}
}

// Add analyzes the next page.
func (a *Analyzer) Add(s *Source) Doc {
	doc := Doc{Record: newRecord(s)}
	if s.Control { // only its word is indexed
		s = &Source{Page: page.Page{URL: s.URL, Control: true, Content: page.Content{Text: s.Text, Lang: s.Lang}}}
	}
	a.pages, a.seen, a.lengths, a.position = a.pages+1, a.seen[:0], FieldCounts{}, 0
	a.read(Title, s.Title, true)
	a.position += Gap
	a.readText(s)
	doc.HasSections = a.outliner.Len() > 1
	doc.AnalyzedAs, doc.Lang = a.detectLanguage(s.Lang)
	for _, heading := range s.Headings {
		a.read(Headings, heading, false)
	}
	for _, term := range a.outliner.terms {
		a.read(Headings, term, false)
	}
	for _, anchor := range s.Anchors {
		for range anchor.Weight {
			a.read(Anchors, anchor.Text, false)
		}
	}
	if !s.Control { // without a fingerprint, a control page is never taken for a duplicate
		a.read(Address, AddressWords(s.URL), false)
		doc.Fingerprint = duplicate.NewFingerprint(s.Title, s.Headings, s.Text, a.hashes)
	}
	a.readUncounted(s.Anchors, doc.AnalyzedAs)
	doc.Lengths, a.ends = a.lengths, append(a.ends, len(a.tokens))
	return doc
}

// detectLanguage goes by the words that have been read of the current page.
func (a *Analyzer) detectLanguage(claimed string) (analysis.Language, string) {
	var d analysis.Detector
	for _, spelling := range a.seen {
		s := &a.spellings[spelling]
		if t := &a.terms[s.term]; t.lastPage != a.pages {
			t.lastPage = a.pages
			d.Add(t.hint)
		}
		if s.accented != "" {
			d.AddAccented(s.accented)
		}
	}
	return d.Detect(claimed)
}

// readText reads the text, the description and the sections' full names, and appends the page's Body.
func (a *Analyzer) readText(s *Source) {
	a.outliner.reset(a.position)
	a.hashes, a.passages, a.offset = a.hashes[:0], a.passages[:0], 0
	for text, flags := range splitPassages(&s.Content) {
		if flags&isDescription != 0 {
			a.position, a.offset = a.position+Gap, outsideText
		}
		a.addPassage(text, flags)
		a.read(Text, text, flags&isUnquotable == 0)
		a.offset += len(text)
	}
	a.outliner.write(&s.Content)
	// A query for String.split needs those words in a row. The empty passage keeps them out of any snippet.
	if a.offset = outsideText; len(a.outliner.fullNames) > 0 {
		a.addPassage("", isPassage|isUnquotable)
	}
	for _, name := range a.outliner.fullNames {
		a.position += Gap
		a.read(Text, name, !s.NoSnippet && len(s.Unquotable) == 0)
	}
	a.Bodies = wire.AppendInt(append(appendAnchors(a.outliner.append(a.Bodies), s.Anchors), a.passages...), 0)
}

func (a *Analyzer) addPassage(text string, flags int) {
	a.raw = append(a.raw[:0], text...)
	a.packed = s2.Encode(a.packed[:cap(a.packed)], a.raw)
	a.passages = wire.AppendBytes(wire.AppendInt(wire.AppendInt(a.passages, flags), a.position), a.packed)
}

// read adds the words of a text. Suggestions and corrections may show them only if it is quotable.
func (a *Analyzer) read(field Field, text string, quotable bool) {
	const atOnce = 64 // words, whose entries the processor fetches meanwhile
	var tokens [atOnce]analysis.Token
	var hashes [atOnce]uint64
	n, words := 0, 0
	for t := range analysis.Tokens(text) {
		tokens[n], hashes[n], words = t, a.hash(text[t.Start:t.End]), t.Position+1
		a.byHash.Prefetch(hashes[n])
		if n++; n == atOnce {
			a.addWords(field, text, quotable, tokens[:], hashes[:])
			n = 0
		}
	}
	a.addWords(field, text, quotable, tokens[:n], hashes[:n])
	a.position += words
	a.lengths[field] += uint32(words)
}

func (a *Analyzer) addWords(field Field, text string, quotable bool, tokens []analysis.Token, hashes []uint64) {
	for i, t := range tokens {
		w := a.find(hashes[i], text[t.Start:t.End])
		if w.lastPage != a.pages {
			w.lastPage, a.seen = a.pages, append(a.seen, w.spelling)
		}
		a.tokens = append(a.tokens, token{w.term, placeAt(field, a.position+t.Position, quotable)})
		if field == Text && t.Kind != analysis.Bigram && a.offset != outsideText {
			a.hashes, a.outliner.offsets = append(a.hashes, w.formHash), append(a.outliner.offsets, int32(a.offset+t.Start))
		}
	}
}
