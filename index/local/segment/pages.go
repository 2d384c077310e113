package segment

import (
	"encoding/binary"
	"errors"
	"sort"
	"time"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/duplicate"
	"freshet/index/internal/engine"
	"freshet/index/internal/wire"
	"freshet/internal/page"
)

// The pages file holds:
//
//	the format
//	an entry for each page, in any order: its URL, the rest of its record, the offset of its body, and its fingerprint
//	the kinds, each as a record whose URL is just the host
//	a row of fixed size for each page, in order of URL
//	the offsets of the kinds and of the rows, in eight bytes each
//
// Opening it reads only the kinds and the rows. The entries stay on disk until a page is asked for.

// The places of a row's columns.
const (
	rowEntry     = 0
	rowKind      = rowEntry + 8
	rowLengths   = rowKind + 4
	rowPublished = rowLengths + 4*int(document.NumScored)
	rowURLLength = rowPublished + timeBytes
	rowLinked    = rowURLLength + 4
	rowBytes     = rowLinked + 1

	timeBytes    = 8 + 4
	trailerBytes = 2 * 8
)

var little = binary.LittleEndian

// Kind is what many pages have in common. Its fields are as in document.Record.
type Kind struct {
	Host, Lang, Collection, Source, Control string
	Type                                    page.Type
	AnalyzedAs                              analysis.Language
	Limited                                 bool
	// Expires says that the pages have an UnavailableAfter.
	Expires bool
}

func kindOf(r *document.Record) Kind {
	return Kind{r.Site(), r.Lang, r.Collection, r.Source, r.Control, r.Type, r.AnalyzedAs, r.Limited, !r.UnavailableAfter.IsZero()}
}

func (k *Kind) fill(r *document.Record) {
	r.Lang, r.Collection, r.Source, r.Control, r.Type, r.AnalyzedAs, r.Limited = k.Lang, k.Collection, k.Source, k.Control, k.Type, k.AnalyzedAs, k.Limited
}

// Pages reads a pages file. Only URLBytes returns memory of the file; all else is a copy, and may be kept after Close.
type Pages struct {
	// Kinds lists those that the pages have.
	Kinds []Kind
	// These hold, by page, what a search reads of every match. They are packed for the processor's cache.
	KindOf     []uint32 // places in Kinds
	AnalyzedAs []analysis.Language
	Lengths    []document.FieldCounts

	entries, rows []byte
}

var errDamagedPages = errors.New("its list of pages is damaged")

func loadPages(file []byte) (p Pages, err error) {
	format, _ := binary.Uvarint(file)
	if err := engine.CheckFormat(int(format)); err != nil {
		return p, err
	}
	if len(file) < trailerBytes {
		return p, errDamagedPages
	}
	end := uint64(len(file) - trailerBytes)
	kinds, rows := little.Uint64(file[end:]), little.Uint64(file[end+8:])
	if kinds > rows || rows > end || (end-rows)%uint64(rowBytes) != 0 {
		return p, errDamagedPages
	}
	p.entries, p.rows = file[:kinds], file[rows:end]
	for rest := wire.Reader(file[kinds:rows]); len(rest) > 0; {
		var r document.Record
		if err := r.Decode(string(rest.Bytes())); err != nil {
			return p, err
		}
		p.Kinds = append(p.Kinds, kindOf(&r))
	}
	return p, p.unpackRows()
}

func (p *Pages) unpackRows() error {
	n := len(p.rows) / rowBytes
	p.KindOf, p.AnalyzedAs, p.Lengths = make([]uint32, n), make([]analysis.Language, n), make([]document.FieldCounts, n)
	for doc := range n {
		row := p.row(doc)
		kind := little.Uint32(row[rowKind:])
		if int(kind) >= len(p.Kinds) {
			return errDamagedPages
		}
		p.KindOf[doc], p.AnalyzedAs[doc] = kind, p.Kinds[kind].AnalyzedAs
		for f := range p.Lengths[doc] {
			p.Lengths[doc][f] = little.Uint32(row[rowLengths+4*f:])
		}
	}
	return nil
}

// Len returns the number of pages.
func (p *Pages) Len() int { return len(p.KindOf) }

func (p *Pages) row(doc int) *[rowBytes]byte { return (*[rowBytes]byte)(p.rows[doc*rowBytes:]) }

func (p *Pages) entry(doc int) wire.Reader { return p.entries[little.Uint64(p.row(doc)[rowEntry:]):] }

// Kind returns the kind of a page. The caller must not change it.
func (p *Pages) Kind(doc int) *Kind { return &p.Kinds[p.KindOf[doc]] }

// Published is as in document.Record.
func (p *Pages) Published(doc int) time.Time { return readTime(p.row(doc)[rowPublished:]) }

// Linked is as in document.Record.
func (p *Pages) Linked(doc int) int { return int(p.row(doc)[rowLinked]) }

// URLBytes returns a page's URL without a copy. The caller must neither change nor keep it.
func (p *Pages) URLBytes(doc int) []byte {
	entry := p.entry(doc)
	return entry.Bytes()
}

// URL returns a page's URL.
func (p *Pages) URL(doc int) string { return string(p.URLBytes(doc)) }

// Find returns the number of the page with a URL.
func (p *Pages) Find(url string) (doc int, ok bool) {
	doc = sort.Search(p.Len(), func(i int) bool { return string(p.URLBytes(i)) >= url })
	return doc, doc < p.Len() && string(p.URLBytes(doc)) == url
}

// record decodes a page's record, but for its Standing.
func (p *Pages) record(doc int) *document.Record {
	entry, r := p.entry(doc), &document.Record{}
	url, rest := entry.Bytes(), entry.Bytes()
	both := string(url) + string(rest) // one allocation
	if err := r.Decode(both[len(url):]); err != nil {
		panic(err) // as wire.Reader does
	}
	r.URL, r.Published, r.Linked = both[:len(url)], p.Published(doc), p.Linked(doc)
	p.Kind(doc).fill(r)
	return r
}

// afterRecord returns the offset of a page's body in the text file, and the stored form of its fingerprint.
func (p *Pages) afterRecord(doc int) (body int, fingerprint wire.Reader) {
	entry := p.entry(doc)
	entry.Bytes()
	entry.Bytes()
	body = entry.Int()
	return body, entry
}

// ScoredHash is that of the page's document.Source, or zero for a control page.
func (p *Pages) ScoredHash(doc int) uint64 {
	_, stored := p.afterRecord(doc)
	return little.Uint64(stored)
}

// TitleHash is the Title of a page's fingerprint.
func (p *Pages) TitleHash(doc int) uint64 {
	const afterScoredAndName = 2 * 8
	_, stored := p.afterRecord(doc)
	return little.Uint64(stored[afterScoredAndName:])
}

// ReadFingerprint reads a page's fingerprint into f. It uses the memory of f.Subject again.
func (p *Pages) ReadFingerprint(doc int, f *duplicate.Fingerprint) {
	_, stored := p.afterRecord(doc)
	for _, hash := range hashesOf(f) {
		stored = stored[8:] // the first is the scored hash
		*hash = little.Uint64(stored)
	}
	stored = stored[8:]
	for i := range f.MinHashes {
		f.MinHashes[i], stored = little.Uint32(stored), stored[4:]
	}
	f.Words, f.Subject = stored.Int(), f.Subject[:0]
	for range stored.Int() {
		f.Subject, stored = append(f.Subject, little.Uint32(stored)), stored[4:]
	}
}

func hashesOf(f *duplicate.Fingerprint) [4]*uint64 {
	return [...]*uint64{&f.Name, &f.Title, &f.Heading, &f.Text}
}

func appendTime(b []byte, t time.Time) []byte {
	return little.AppendUint32(little.AppendUint64(b, uint64(t.Unix())), uint32(t.Nanosecond()))
}

func readTime(b []byte) time.Time {
	return time.Unix(int64(little.Uint64(b)), int64(little.Uint32(b[8:]))).UTC()
}
