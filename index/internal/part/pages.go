package part

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"time"

	"freshet/index/analysis"
	"freshet/index/internal/duplicate"
	"freshet/index/internal/wire"
	"freshet/internal/page"
)

// Doc is what is kept in memory of a page.
type Doc struct {
	URL, Title string
	// Untitled marks a Title that we made up.
	Untitled bool
	Revision uint64
	Type     page.Type
	// Lang is the language that the page is filed under, and Grammar the one it was analysed in.
	Lang                                          string
	Grammar                                       analysis.Language
	Published, Seen, Searchable, UnavailableAfter time.Time
	// Control is the form of the one word that finds a control page. Other pages have none.
	Control    string
	MaxSnippet int

	Lengths Lengths
	Rank    float32
	Print   duplicate.Print
	Group   uint32
	// Record is the offset of the page's record in the text file.
	Record int

	likeness uint64 // only while a part is written
}

// The pages file holds the format, the number of pages, the strings of them all, the rest of each, and
// then the mirrors. Every process that searches reads it whole, so it is laid out to need next to no allocation.

func (d *Doc) strings() [5]*string {
	return [...]*string{&d.URL, &d.Title, (*string)(&d.Type), &d.Lang, &d.Control}
}

func (d *Doc) times() [4]*time.Time {
	return [...]*time.Time{&d.Published, &d.Seen, &d.Searchable, &d.UnavailableAfter}
}

func (d *Doc) wideNumbers() [5]*uint64 {
	return [...]*uint64{&d.Revision, &d.Print.Name, &d.Print.Title, &d.Print.Heading, &d.Print.Text}
}

var little = binary.LittleEndian

func encodeDocs(w io.Writer, docs []Doc, mirrors []Mirror) error {
	var text []byte
	for i := range docs {
		for _, s := range docs[i].strings() {
			text = append(text, *s...)
		}
	}
	b := wire.AppendBytes(wire.AppendInt(wire.AppendInt(nil, Format), len(docs)), text)
	_, err := w.Write(b)
	for i := 0; i < len(docs) && err == nil; i++ {
		b = b[:0]
		for _, s := range docs[i].strings() {
			b = wire.AppendInt(b, len(*s))
		}
		b = docs[i].appendNumbers(b)
		_, err = w.Write(b)
	}
	b = b[:0]
	for _, m := range mirrors {
		b = wire.AppendInt(wire.AppendInt(b, int(m.Doc)), int(m.Original))
	}
	_, unwritten := w.Write(b)
	return cmp.Or(err, unwritten)
}

func (d *Doc) appendNumbers(b []byte) []byte {
	untitled := 0
	if d.Untitled {
		untitled = 1
	}
	for _, n := range [...]int{untitled, int(d.Grammar), d.MaxSnippet, int(d.Group), d.Record, d.Print.Words, len(d.Print.Subject)} {
		b = wire.AppendInt(b, n)
	}
	for _, t := range d.times() {
		b = wire.AppendInt(wire.AppendInt(b, int(t.Unix()-yearOne)), t.Nanosecond())
	}
	for _, n := range d.wideNumbers() {
		b = little.AppendUint64(b, *n)
	}
	for _, numbers := range [...][]uint32{{math.Float32bits(d.Rank)}, d.Lengths[:], d.Print.Least[:], d.Print.Subject} {
		for _, n := range numbers {
			b = little.AppendUint32(b, n)
		}
	}
	return b
}

// yearOne makes a missing time a zero.
var yearOne = time.Time{}.Unix()

// decodeDocs keeps no reference to the data.
func decodeDocs(data []byte) (docs []Doc, mirrors []Mirror, err error) {
	r := wire.Reader(data)
	if format := r.Int(); format != Format {
		return nil, nil, fmt.Errorf("it has format %d and this program reads format %d; "+
			"use the Freshet that built it, or build a new version", format, Format)
	}
	docs = make([]Doc, min(r.Int(), len(data)))
	text := string(r.Bytes())
	var spare []uint32
	for i := range docs {
		for _, s := range docs[i].strings() {
			n := r.Int()
			*s, text = text[:n], text[n:]
		}
		spare = docs[i].readNumbers(&r, spare)
	}
	for len(r) > 0 {
		mirrors = append(mirrors, Mirror{uint32(r.Int()), uint32(r.Int())})
	}
	return docs, mirrors, nil
}

// readNumbers cuts the page's subject from spare room, and returns what is left of that.
func (d *Doc) readNumbers(r *wire.Reader, spare []uint32) []uint32 {
	const spareNumbers = 1 << 14
	d.Untitled, d.Grammar, d.MaxSnippet = r.Int() == 1, analysis.Language(r.Int()), r.Int()
	d.Group, d.Record, d.Print.Words = uint32(r.Int()), r.Int(), r.Int()
	subject := r.Int()
	if subject > len(spare) {
		spare = make([]uint32, spareNumbers)
	}
	d.Print.Subject = spare[:subject:subject]
	for _, t := range d.times() {
		*t = time.Unix(int64(r.Int())+yearOne, int64(r.Int())).UTC()
	}
	rest := *r
	for _, n := range d.wideNumbers() {
		*n, rest = little.Uint64(rest), rest[8:]
	}
	d.Rank, rest = math.Float32frombits(little.Uint32(rest)), rest[4:]
	for _, numbers := range [...][]uint32{d.Lengths[:], d.Print.Least[:], d.Print.Subject} {
		for i := range numbers {
			numbers[i], rest = little.Uint32(rest), rest[4:]
		}
	}
	*r = rest
	return spare[subject:]
}
