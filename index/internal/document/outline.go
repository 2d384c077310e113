package document

import (
	"encoding/binary"
	"sort"
	"strings"

	"github.com/cespare/xxhash/v2"

	"freshet/index/internal/prefetch"
	"freshet/index/internal/wire"
	"freshet/internal/page"
)

// Outline is the stored structure of a page. It cuts the page's positions into parts, so that each has one section:
// the top of the page with its title, then each section up to the next, and what is left of one after those inside it.
//
// Every search reads the outlines of its best pages, so nothing has to be decoded to find a position's part:
//
//	parts     partBytes for each, and one more that only marks the end of the text
//	code      the first position of each run of code and that after its last, in four bytes each
//	sections  varints and the anchor for each, which only a hit reads
type Outline struct{ parts, code, sections []byte }

const partBytes = 20

var little = binary.LittleEndian

// Kind is what a section is.
type Kind uint8

// The kinds.
const (
	Top     Kind = iota // the page up to its first section
	Heading             // a heading with its text
	Member              // the definition of a name that has a qualifier, such as its class
	Term                // the definition of a name that stands alone
	Primary             // a Term whose anchor is its bare name, which a manual keeps for what the name usually means
)

// Part is a run of positions in one section.
type Part struct {
	// Start is its first position. SectionEnd is where its section ends, with the sections inside it.
	Start, SectionEnd int32
	// Section is the same for the parts of one section, and 0 for the top of the page.
	Section uint32
	// The rest is zero unless the part begins with a title. These count words from Start.
	// The name's qualifier runs from Qualifier up to Name, and the name from there up to NameEnd.
	Qualifier, Name, NameEnd, TitleEnd uint8
	// Forms is the sum of ShortHash over the name's forms, and the other two are WrittenHashes of its last word.
	Forms, Written, Lowered uint8
	Kind                    Kind
}

// ShortHash is enough to tell apart the few names that have the same stems.
func ShortHash(text string) uint8 { return uint8(xxhash.Sum64String(text)) }

// WrittenHashes hashes a word with the underscores and dashes around it, as it is and in lower case.
func WrittenHashes(word string) (written, lowered uint8) {
	word = strings.TrimFunc(word, func(r rune) bool { return r != '_' && r != '-' && !isWordRune(r) })
	return ShortHash(word), ShortHash(strings.ToLower(word))
}

func (p Part) append(b []byte) []byte {
	b = little.AppendUint32(little.AppendUint32(little.AppendUint32(b, uint32(p.Start)), uint32(p.SectionEnd)), p.Section)
	return append(b, p.Qualifier, p.Name, p.NameEnd, p.TitleEnd, p.Forms, p.Written, p.Lowered, byte(p.Kind))
}

// Outline returns the page's outline.
func (b Body) Outline() Outline {
	o, _ := b.splitOutline()
	return o
}

// splitOutline also returns the rest of the body. The three lengths come first, where one read from memory has them all.
func (b Body) splitOutline() (Outline, wire.Reader) {
	r := wire.Reader(b)
	parts, code, sections := r.Int(), r.Int(), r.Int()
	return Outline{r[:parts], r[parts:][:code], r[parts+code:][:sections]}, r[parts+code+sections:]
}

func (o Outline) append(b []byte) []byte {
	b = wire.AppendInt(wire.AppendInt(wire.AppendInt(b, len(o.parts)), len(o.code)), len(o.sections))
	return append(append(append(b, o.parts...), o.code...), o.sections...)
}

// Prefetch prefetches the parts, unless they are so many that a search would read few of them.
func (o Outline) Prefetch() {
	const mostBytes = 4096
	prefetch.Bytes(o.parts, mostBytes)
}

// Len returns the number of parts.
func (o Outline) Len() int { return max(0, len(o.parts)/partBytes-1) }

// Start returns the first position of a part or, for Len, the end of the text.
func (o Outline) Start(i int) int32 { return int32(little.Uint32(o.parts[i*partBytes:])) }

// Part returns a part.
func (o Outline) Part(i int) Part {
	b := o.parts[i*partBytes:][:partBytes]
	return Part{int32(little.Uint32(b)), int32(little.Uint32(b[4:])), little.Uint32(b[8:]), b[12], b[13], b[14], b[15], b[16], b[17], b[18], Kind(b[19])}
}

// PartAt returns the part that holds a position, or Len after the text. It looks only at those from one on.
func (o Outline) PartAt(position int32, from int) int {
	low, high := from, from
	for step := 1; high < o.Len() && o.Start(high+1) <= position; step *= 2 { // it is mostly one of the next few
		low, high = high+1, min(high+step, o.Len())
	}
	for low < high {
		if middle := (low + high) / 2; o.Start(middle+1) <= position {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// CodeAt reports whether a position lies in preformatted text.
func (o Outline) CodeAt(position int) bool {
	return sort.Search(len(o.code)/4, func(i int) bool { return int(little.Uint32(o.code[4*i:])) > position })%2 == 1
}

// Section is where a section lies in its page's text.
type Section struct {
	page.Section
	// Position is that of the first word after the title.
	Position int
	// Unquotable is set if the page forbids showing the title.
	Unquotable bool
}

func (s Section) append(b []byte) []byte {
	for _, n := range [...]int{s.Start, s.TitleEnd - s.Start, s.End - s.TitleEnd, s.Position} {
		b = wire.AppendInt(b, n)
	}
	return wire.AppendBytes(wire.AppendBool(wire.AppendBool(b, s.Term), s.Unquotable), s.Anchor)
}

// Section returns the section of a part.
func (o Outline) Section(p Part) (s Section) {
	r := wire.Reader(o.sections[p.Section:])
	s.Start = r.Int()
	s.TitleEnd = s.Start + r.Int()
	s.End, s.Position = s.TitleEnd+r.Int(), r.Int()
	s.Term, s.Unquotable, s.Anchor = r.Int() == 1, r.Int() == 1, string(r.Bytes())
	return s
}
