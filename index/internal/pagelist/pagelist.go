// Package pagelist writes and reads the list of a version's pages.
//
// The list is what makes a version of some segments. It says which page of which segment stands for each URL, so a page
// that it does not name is deleted. It also holds all that can change while a page does not, such as its PageRank.
//
// The file has the format, the segments, and then the pages in order of URL.
package pagelist

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"time"
	"unique"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/engine"
	"freshet/index/internal/indexfile"
	"freshet/index/internal/wire"
)

// FileName is the list's name in a version's folder.
const FileName = "pages"

// Segment is one of a version's segments.
type Segment struct {
	ID int `json:"id"`
	// Pages counts those that it was written with. Deleted says how many of them the version does not use.
	Pages   int `json:"pages"`
	Deleted int `json:"deleted"`
}

// Live returns how many of its pages the version uses.
func (s Segment) Live() int { return s.Pages - s.Deleted }

// Path returns the segment's folder within a version's.
func (s Segment) Path() string { return fmt.Sprintf("segments/%06d", s.ID) }

// Page is a page of the list.
type Page struct {
	URL, Source string
	Revision    uint64
	// Stamp is as in page.Entry, and Anchors a hash of the link texts that the page was indexed with.
	Stamp, Anchors          uint64
	Seen, Searchable, Until time.Time
	// Segment is a place among the version's segments, and Doc the page's number there.
	Segment, Doc uint32
	// Group is the same for duplicates. It is the number of the first of them, when the pages of all segments are counted through.
	Group    uint32
	PageRank float32
	Control  bool
}

// Starts returns, for each segment, how many pages those before it have, and at the end how many all have.
func Starts(segments []Segment) []uint32 {
	starts := make([]uint32, len(segments)+1)
	for i, s := range segments {
		starts[i+1] = starts[i] + uint32(s.Pages)
	}
	return starts
}

// A page begins with these flags. A field is stored only if it differs from the page before, or from what most pages have.
const (
	isControl = 1 << iota
	isDuplicate
	hasAnchors
	newSource
	newSeen
	newSearchable
	newUntil
)

var little = binary.LittleEndian

// Write saves a list into a version's folder.
func Write(dir string, segments []Segment, pages []*Page) error {
	b := wire.AppendInt(wire.AppendInt(nil, engine.Format), len(segments))
	for _, s := range segments {
		b = wire.AppendInt(wire.AppendInt(wire.AppendInt(b, s.ID), s.Pages), s.Deleted)
	}
	return indexfile.Write(filepath.Join(dir, FileName), func(out io.Writer) error {
		e := encoder{starts: Starts(segments), docs: make([]uint32, len(segments))}
		for _, p := range pages {
			if _, err := out.Write(b); err != nil {
				return err
			}
			b = e.append(b[:0], p)
		}
		_, err := out.Write(b)
		return err
	})
}

// encoder holds what a page is stored relative to.
type encoder struct {
	last   Page
	starts []uint32
	docs   []uint32 // the last page of each segment
}

func (e *encoder) append(b []byte, p *Page) []byte {
	flags, shared := 0, 0
	for bit, set := range [...]bool{
		p.Control, p.Group != e.starts[p.Segment]+p.Doc, p.Anchors != 0, p.Source != e.last.Source,
		!p.Seen.Equal(e.last.Seen), !p.Searchable.Equal(e.last.Searchable), !p.Until.Equal(e.last.Until),
	} {
		if set {
			flags |= 1 << bit
		}
	}
	for shared < min(len(p.URL), len(e.last.URL)) && p.URL[shared] == e.last.URL[shared] {
		shared++
	}
	b = wire.AppendBytes(wire.AppendInt(wire.AppendInt(b, flags), shared), p.URL[shared:])
	b = wire.AppendInt(wire.AppendInt(b, int(p.Segment)), int(p.Doc-e.docs[p.Segment]))
	b = little.AppendUint32(little.AppendUint64(binary.AppendUvarint(b, p.Revision), p.Stamp), math.Float32bits(p.PageRank))
	if flags&isDuplicate != 0 {
		b = wire.AppendInt(b, int(p.Group))
	}
	if flags&hasAnchors != 0 {
		b = little.AppendUint64(b, p.Anchors)
	}
	if flags&newSource != 0 {
		b = wire.AppendBytes(b, p.Source)
	}
	for i, t := range p.times() {
		if flags&(newSeen<<i) != 0 {
			b = wire.AppendInt(binary.AppendVarint(b, t.Unix()-e.last.times()[i].Unix()), t.Nanosecond())
		}
	}
	e.last, e.docs[p.Segment] = *p, p.Doc
	return b
}

func (p *Page) times() [3]*time.Time { return [...]*time.Time{&p.Seen, &p.Searchable, &p.Until} }

// List is a list as it is read.
type List struct {
	Segments []Segment
	pages    wire.Reader
}

// Read reads the list in a version's folder. Like all files of an index, it must have been verified: a damaged one may cause a panic.
func Read(dir string) (*List, error) {
	data, err := os.ReadFile(filepath.Join(dir, FileName))
	if err != nil {
		return nil, err
	}
	l := &List{pages: data}
	if err := engine.CheckFormat(l.pages.Int()); err != nil {
		return nil, err
	}
	for range l.pages.Int() {
		l.Segments = append(l.Segments, Segment{l.pages.Int(), l.pages.Int(), l.pages.Int()})
	}
	return l, nil
}

// Dirs returns the folders of some segments of the version in dir.
func Dirs(dir string, segments []Segment) (dirs []string) {
	for _, s := range segments {
		dirs = append(dirs, filepath.Join(dir, s.Path()))
	}
	return dirs
}

// Live returns the pages that the list names, by segment.
func (l *List) Live() []*bitset.BitSet {
	sets := make([]*bitset.BitSet, len(l.Segments))
	for i, s := range l.Segments {
		sets[i] = bitset.New(uint(s.Pages))
	}
	for p := l.Reader(); p.Next(); {
		sets[p.Segment].Set(uint(p.Doc))
	}
	return sets
}

// Reader returns a reader at the first page.
func (l *List) Reader() *Reader {
	return &Reader{rest: l.pages, starts: Starts(l.Segments), docs: make([]uint32, len(l.Segments))}
}

// Reader reads the pages in order.
type Reader struct {
	// Page is the current one, but for its URL, which few callers need as a string.
	Page
	// Key is that URL, until the next call.
	Key []byte

	rest         wire.Reader
	starts, docs []uint32
}

// Next moves on to the next page, and reports whether there is one.
func (r *Reader) Next() bool {
	if len(r.rest) == 0 {
		return false
	}
	flags, shared := r.rest.Int(), r.rest.Int()
	r.Key = append(r.Key[:shared], r.rest.Bytes()...)
	r.Segment = uint32(r.rest.Int())
	r.docs[r.Segment] += uint32(r.rest.Int())
	r.Doc, r.Revision, r.Control = r.docs[r.Segment], uint64(r.rest.Int()), flags&isControl != 0
	r.Stamp, r.PageRank, r.rest = little.Uint64(r.rest), math.Float32frombits(little.Uint32(r.rest[8:])), r.rest[12:]
	if r.Group, r.Anchors = r.starts[r.Segment]+r.Doc, 0; flags&isDuplicate != 0 {
		r.Group = uint32(r.rest.Int())
	}
	if flags&hasAnchors != 0 {
		r.Anchors, r.rest = little.Uint64(r.rest), r.rest[8:]
	}
	if flags&newSource != 0 {
		r.Source = unique.Make(string(r.rest.Bytes())).Value()
	}
	for i, t := range r.times() {
		if flags&(newSeen<<i) != 0 {
			seconds, size := binary.Varint(r.rest)
			r.rest = r.rest[size:]
			*t = time.Unix(t.Unix()+seconds, int64(r.rest.Int())).UTC()
		}
	}
	return true
}
