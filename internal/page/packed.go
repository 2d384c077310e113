package page

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unsafe"

	fastjson "github.com/go-json-experiment/json"
	"github.com/klauspost/compress/zstd"
)

// Packed is a page as the store keeps it and as a build receives it.
//
// Data is one zstd frame, with its checksum, of length-prefixed strings: the page as JSON without
// its text, outline and links, with a newline and the outline after it if it has one; then the text; then each link's URL, text and "!" if it passes no rank.
// Text and links are nearly all of a page, and JSON would spend most of a build's reading on them. A label may stand before the frame:
// see Labelled.
type Packed struct {
	Data []byte
	// These change without a rewrite, so they travel beside the data.
	Revision         uint64
	Seen, Searchable time.Time
	Source           string
	Limited          bool
	FromFolder       bool
	Collection       string
	Stamp            uint64
	// Template is that of the page's site. Unpack leaves it out of the text.
	Template Template
}

// maxUnpacked is far above any page that the crawler accepts; the library's default is 64 GiB.
const maxUnpacked = 256 << 20

var (
	encoder = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20))
	})
	decoder = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxUnpacked))
	})
)

// Pack compresses a page.
func Pack(p Page) (Packed, error) {
	packed := Packed{Revision: p.Revision, Seen: p.Seen, Searchable: p.Searchable, Source: p.Source, Limited: p.Limited, Collection: p.Collection}
	p.Collection = ""
	text, outline, links := p.Text, p.Outline, p.Links
	p.Outline = Outline{}
	p.Text, p.Links, p.Revision, p.Seen, p.Searchable = "", nil, 0, time.Time{}, time.Time{}
	head, err := json.Marshal(p)
	if err != nil {
		return Packed{}, fmt.Errorf("pack %s: %w", p.URL, err)
	}
	if len(outline.Sections) > 0 || len(outline.Code) > 0 || outline.Linked != 0 {
		head = AppendOutline(append(head, '\n'), outline)
	}
	s := scratches.Get().(*scratch)
	defer s.release()
	raw := appendString(appendString(s.raw, string(head)), text)
	for _, link := range links {
		flag := ""
		if link.NoRank {
			flag = "!"
		}
		raw = appendString(appendString(appendString(raw, link.URL), link.Text), flag)
	}
	if s.raw = raw; len(raw) > maxUnpacked {
		return Packed{}, fmt.Errorf("pack %s: the page is larger than %d MiB", p.URL, maxUnpacked>>20)
	}
	enc, err := encoder()
	if err != nil {
		return Packed{}, err
	}
	packed.Data = enc.EncodeAll(raw, make([]byte, 0, len(raw)/3))
	return packed, nil
}

// Unpack restores the page.
func (packed Packed) Unpack() (Page, error) {
	s := scratches.Get().(*scratch)
	defer s.release()
	p, links, err := s.read(packed.Data, func(raw []byte) string { return string(raw) })
	if err != nil {
		return Page{}, fmt.Errorf("unpack a page: %w", err)
	}
	p.Revision, p.Seen, p.Searchable = packed.Revision, packed.Seen, packed.Searchable
	p.Source, p.Limited, p.Collection, p.Stamp = cmp.Or(packed.Source, p.Source), packed.Limited, packed.Collection, packed.Stamp
	p.FromFolder, p.Content = packed.FromFolder, packed.Template.Strip(p.Content)
	p.Links = slices.Grow(p.Links, len(links)/3)
	for ; len(links) > 0; links = links[3:] {
		p.Links = append(p.Links, Link{URL: links[0], Text: links[1], NoRank: links[2] != ""})
	}
	return p, nil
}

// CheckPacked refuses a Packed.Data that cannot be unpacked, or whose spans do not fit its text.
func CheckPacked(data []byte) error {
	s := scratches.Get().(*scratch)
	defer s.release()
	p, _, err := s.read(data, func(raw []byte) string { return unsafe.String(unsafe.SliceData(raw), len(raw)) }) // p is not kept
	switch {
	case err != nil:
		return fmt.Errorf("unpack a page: %w", err)
	case !Fit(p.Unquotable, p.Text):
		return errors.New(`"unquotable" does not fit "text"`)
	}
	return p.Check(p.Text)
}

// read returns a page without its links, and their three strings each. The text and the links are slices of what asString returns.
func (s *scratch) read(data []byte, asString func([]byte) string) (p Page, links []string, err error) {
	dec, err := decoder()
	if err != nil {
		return p, nil, err
	}
	label, frame, err := cutLabel(data)
	if err == nil {
		s.raw, err = dec.DecodeAll(frame, s.raw)
	}
	if err != nil {
		return p, nil, err
	}
	fields, ok := s.split(asString(s.raw))
	if !ok || len(fields)%3 != 2 {
		return p, nil, errors.New("it is cut short")
	}
	head, outline, hasOutline := strings.Cut(fields[0], "\n")
	if err = fastjson.Unmarshal([]byte(head), &p); err == nil && hasOutline {
		p.Outline, err = ReadOutline(outline)
	}
	if p.Text = fields[1]; label != nil {
		label.Content = p.Content
		p = *label
	}
	return p, fields[2:], err
}

func appendString(to []byte, s string) []byte {
	return append(binary.AppendUvarint(to, uint64(len(s))), s...)
}

// scratch is the memory that packing or unpacking a page needs for a moment.
type scratch struct {
	raw    []byte
	fields []string
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (s *scratch) release() {
	clear(s.fields)
	s.raw, s.fields = s.raw[:0], s.fields[:0]
	scratches.Put(s)
}

// split returns the strings in all, which has the bytes of raw. They share one allocation: clone any that must outlive its page.
func (s *scratch) split(all string) (fields []string, ok bool) {
	for at := 0; at < len(all); {
		size, width := binary.Uvarint(s.raw[at:])
		if width <= 0 || size > uint64(len(all)-at-width) {
			return nil, false
		}
		at += width + int(size)
		s.fields = append(s.fields, all[at-int(size):at])
	}
	return s.fields, true
}
