package part

import (
	"cmp"
	"strings"

	"github.com/klauspost/compress/s2"

	"freshet/index/internal/analysis"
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

// batch analyses pages, a lookup for each word, into all that a part is made of.
type batch struct {
	docs    []Doc
	records []byte

	spellings map[string]*spelling // by the word as it is written
	terms     map[string]*term     // by form
	whole     map[string]*postings // the terms of Names and Links, by runKey

	// Of the page at hand.
	seen        []*spelling
	held        []*term
	lengths     Lengths
	position    int
	hashes      []uint64
	raw, packed []byte
}

type term struct {
	form      string
	hash      uint64
	stops     analysis.Languages
	spellings []*spelling
	postings
	positions []byte // for each page, the gaps between them

	// In the page at hand.
	counts Lengths
	start  int // of its gaps in positions
	last   int
}

func compareTerms(a, b *term) int { return strings.Compare(a.form, b.form) }

// gaps returns those between the term's positions in the page at hand.
func (t *term) gaps() []byte { return t.positions[t.start:] }

type spelling struct {
	*term
	written   string
	languages analysis.Languages
	seen      bool // in the page at hand
}

func newBatch() *batch {
	return &batch{spellings: map[string]*spelling{}, terms: map[string]*term{}, whole: map[string]*postings{}}
}

// add analyses the next page. Pages must come in order of URL.
func (b *batch) add(s *Source) {
	doc := b.analyse(s)
	if !s.Control {
		b.addWhole(Names, names(s))
		b.addWhole(Links, linkTerms(s))
	}
	b.finishPage(doc.Grammar)
	b.docs = append(b.docs, doc)
}

func (b *batch) addWhole(f Field, counts map[string]int) {
	for text, count := range counts {
		p := b.whole[runKey(f, text)]
		if p == nil {
			p = &postings{}
			b.whole[runKey(f, text)] = p
		}
		p.add(len(b.docs), entry{counts: Lengths{Text: uint32(count)}})
	}
}

// analyse makes a page the one at hand.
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

	b.read(Title, s.Title)
	b.position += Gap
	b.readText(s)
	var evidence analysis.Evidence
	for _, t := range b.held {
		evidence.Add(t.form, t.stops)
	}
	for _, spelling := range b.seen {
		evidence.AddSpelling(spelling.written)
	}
	doc.Grammar, doc.Lang = evidence.Decide(s.Lang)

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
	}

	doc.Lengths = b.lengths
	return doc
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
		s := b.spellings[text[token.Start:token.End]]
		if s == nil {
			s = b.learn(text[token.Start:token.End])
		}
		t := s.term
		if !s.seen {
			s.seen, b.seen = true, append(b.seen, s)
			if t.counts == (Lengths{}) {
				b.held = append(b.held, t)
			}
		}
		t.counts[field]++
		if field == Title || field == Text {
			position := b.position + token.Position
			t.positions, t.last = wire.AppendInt(t.positions, position-t.last), position
		}
		if field == Text && token.Kind != analysis.Bigram {
			b.hashes = append(b.hashes, t.hash)
		}
		words = token.Position + 1
	}
	b.position += words
	b.lengths[field] += uint32(words)
}

func (b *batch) learn(written string) *spelling {
	written = strings.Clone(written)
	form := analysis.Fold(written)
	t := b.terms[form]
	if t == nil {
		t = &term{form: form, hash: duplicate.Hash(form), stops: analysis.StopsIn(form)}
		b.terms[form] = t
	}
	s := &spelling{term: t, written: written}
	t.spellings, b.spellings[written] = append(t.spellings, s), s
	return s
}

func (b *batch) finishPage(language analysis.Language) {
	for _, s := range b.seen {
		s.languages, s.seen = s.languages|language.Set(), false
	}
	for _, t := range b.held {
		t.add(len(b.docs), entry{t.counts, len(t.gaps())})
		t.counts, t.start, t.last = Lengths{}, len(t.positions), 0
	}
	b.seen, b.held, b.lengths, b.position = b.seen[:0], b.held[:0], Lengths{}, 0
}
