package part

import (
	"cmp"
	"strings"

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

// Source is a page with what the links to it say.
type Source struct {
	page.Page
	Anchors []links.Anchor
	Rank    float32
}

// maxSpellings bounds the words that one batch passes on to the next.
const maxSpellings = 1 << 17

// batch analyses pages into all that a part is made of. Reading a word only notes it; invert sorts the notes at the end.
type batch struct {
	words
	pages uint32 // analysed, in this batch and in those before it

	docs    []Doc
	records []byte
	notes   []note
	ends    []int                // of each page's notes
	whole   map[string]*postings // the terms of Names and Links, by their keys in a run

	// Of the page at hand.
	seen     []uint32 // spellings
	lengths  Lengths
	position int
	hashes   []uint64

	raw, packed, key []byte
	inverted         inversion
}

func newBatch() *batch { return &batch{words: newWords(), whole: map[string]*postings{}} }

// reset makes way for other pages. It keeps its memory, and the words, most of which will come again.
func (b *batch) reset() {
	b.docs, b.records, b.notes, b.ends = nil, b.records[:0], b.notes[:0], b.ends[:0]
	if clear(b.whole); len(b.spellings) > maxSpellings {
		b.words = newWords()
	}
}

// add analyses the next page. Pages must come in order of URL.
func (b *batch) add(s *Source) {
	doc := b.analyse(s)
	if !s.Control {
		for name, count := range names(s) {
			b.addWhole(Names, name, count)
		}
		for target := range linkTerms(s) {
			b.addWhole(Links, target, 1)
		}
	}
	b.docs = append(b.docs, doc)
}

// addWhole gives the page at hand a term, unless it has it already.
func (b *batch) addWhole(f Field, term string, count int) {
	b.key = appendRunKey(b.key[:0], f, term)
	p := b.whole[string(b.key)]
	if p == nil {
		p = &postings{}
		b.whole[string(b.key)] = p
	} else if p.lastDoc == len(b.docs) {
		return
	}
	p.add(len(b.docs), entry{counts: Lengths{Text: uint32(count)}})
}

// analyse notes the words of a page and writes its record.
func (b *batch) analyse(s *Source) Doc {
	doc := Doc{
		URL: s.URL, Revision: s.Revision, Type: s.Type, MaxSnippet: s.MaxSnippet, Rank: s.Rank, Record: len(b.records),
		Published: s.Published.UTC(), Seen: s.Seen.UTC(), Searchable: s.Searchable.UTC(), UnavailableAfter: s.UnavailableAfter.UTC(),
	}
	if doc.Type == "" {
		doc.Type = page.HTML
	}
	doc.Title, doc.Untitled = shownTitle(s)
	doc.Title = strings.Clone(doc.Title) // it may be a slice of the whole text
	if s.Control {
		// Only its word is indexed. No query has a word with a space, so nothing finds a page with none or two.
		doc.Control = cmp.Or(analysis.Key(s.Text), " ")
		s = &Source{Page: page.Page{URL: s.URL, Control: true, Content: page.Content{Text: s.Text, Lang: s.Lang}}}
	}

	b.pages, b.seen, b.lengths, b.position = b.pages+1, b.seen[:0], Lengths{}, 0
	b.read(Title, s.Title)
	b.position += Gap
	b.readText(s)
	doc.Grammar, doc.Lang = b.evidence().Decide(s.Lang)

	for _, heading := range s.Headings {
		b.read(Headings, heading)
	}
	for _, a := range s.Anchors {
		for range anchorCount(a.Pages) {
			b.read(Anchors, a.Text)
		}
	}
	if !s.Control { // which, without a fingerprint, never folds
		b.read(Address, hostWords(s.URL)+pathWords(s.URL))
		doc.Print = duplicate.NewPrint(s.Title, s.Headings, s.Text, b.hashes)
		doc.likeness = likeness(s)
	}

	for _, spelling := range b.seen {
		b.spellings[spelling].languages |= doc.Grammar.Set()
	}
	doc.Lengths, b.ends = b.lengths, append(b.ends, len(b.notes))
	return doc
}

// evidence returns what the words read so far say of the page's language.
func (b *batch) evidence() *analysis.Evidence {
	var e analysis.Evidence
	for _, spelling := range b.seen {
		s := &b.spellings[spelling]
		if t := &b.terms[s.term]; t.seenIn != b.pages {
			t.seenIn = b.pages
			e.Add(t.clue)
		}
		if s.accented != "" {
			e.AddAccented(s.accented)
		}
	}
	return &e
}

// readText reads the text and the description while it writes the page's record.
func (b *batch) readText(s *Source) {
	b.records = appendAnchors(b.records, s.Anchors)
	b.hashes = b.hashes[:0]
	for text, flags := range passages(&s.Content) {
		hashed := len(b.hashes)
		if flags&isDescription != 0 {
			b.position += Gap
		}
		b.raw = append(b.raw[:0], text...)
		b.packed = s2.Encode(b.packed[:cap(b.packed)], b.raw)
		b.records = wire.AppendBytes(wire.AppendInt(wire.AppendInt(b.records, flags), b.position), b.packed)
		if b.read(Text, text); flags&isDescription != 0 {
			b.hashes = b.hashes[:hashed]
		}
	}
	b.records = wire.AppendInt(b.records, 0)
}

func (b *batch) read(field Field, text string) {
	words := 0
	for token := range analysis.Tokens(text) {
		w := b.find(text[token.Start:token.End])
		if w.seenIn != b.pages {
			w.seenIn, b.seen = b.pages, append(b.seen, w.spelling)
		}
		b.notes = append(b.notes, note{w.term, spotAt(field, b.position+token.Position)})
		if field == Text && token.Kind != analysis.Bigram {
			b.hashes = append(b.hashes, w.formHash)
		}
		words = token.Position + 1
	}
	b.position += words
	b.lengths[field] += uint32(words)
}
