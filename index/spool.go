package index

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unique"

	"github.com/klauspost/compress/s2"

	"freshet/index/internal/pagelist"
	"freshet/index/internal/wire"
	"freshet/internal/page"
)

// spool keeps a build's pages in a temporary file, each as two compressed blocks: its links, and the rest.
type spool struct {
	dir     string // which may also take a build's other temporary files
	file    *os.File
	size    int
	entries []spoolEntry // in order of URL
}

type spoolEntry struct {
	pagelist.Page
	// title is empty if it is too long to keep in memory for each page.
	title       string
	links, body extent
	unpacked    int
	limited     bool
	// number is its place among all of the version's pages.
	number uint32
}

type extent struct{ offset, size int }

// spoolBuffers is the memory that one reader of a spool uses over again.
type spoolBuffers struct {
	packed, plain []byte
	headings      []string
	links         []page.Link
}

func newSpool(parent string) (*spool, error) {
	dir, err := os.MkdirTemp(parent, "scratch-")
	if err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(dir, "spool"))
	if err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	return &spool{dir: dir, file: file}, nil
}

func (s *spool) remove() error { return errors.Join(s.file.Close(), os.RemoveAll(s.dir)) }

// fill adds some pages, and lists the one with the highest revision for each URL.
func (s *spool) fill(ctx context.Context, pages iter.Seq2[page.Page, error]) error {
	// pageOverhead is the memory that analyzing a page takes even if it is empty.
	const pageOverhead = 2048
	const maxTitleBytes = 300
	w := bufio.NewWriterSize(s.file, 1<<16)
	var b spoolBuffers
	for p, err := range pages {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		e := spoolEntry{unpacked: pageOverhead, limited: p.Limited, Page: pagelist.Page{
			URL: strings.Clone(p.URL), Source: unique.Make(p.Source).Value(), Revision: p.Revision, Stamp: p.Stamp,
			Seen: p.Seen.UTC(), Searchable: p.Searchable.UTC(), Until: p.UnavailableAfter.UTC(), Control: p.Control,
		}}
		if len(p.Title) <= maxTitleBytes {
			e.title = strings.Clone(p.Title)
		}
		put := func(at *extent) error {
			b.packed = s2.Encode(b.packed[:cap(b.packed)], b.plain)
			*at = extent{s.size, len(b.packed)}
			s.size, e.unpacked = s.size+len(b.packed), e.unpacked+len(b.plain)
			_, err := w.Write(b.packed)
			return err
		}
		if p.Control {
			p.Links = nil
		}
		b.plain = appendLinks(b.plain[:0], p.Links)
		if err := put(&e.links); err != nil {
			return err
		}
		if b.plain, err = appendBody(b.plain[:0], p); err != nil {
			return fmt.Errorf("page %s: %w", p.URL, err)
		}
		if err := put(&e.body); err != nil {
			return err
		}
		s.entries = append(s.entries, e)
	}
	slices.SortFunc(s.entries, func(a, b spoolEntry) int {
		return cmp.Or(strings.Compare(a.URL, b.URL), cmp.Compare(b.Revision, a.Revision), b.body.offset-a.body.offset)
	})
	s.entries = slices.CompactFunc(s.entries, func(a, b spoolEntry) bool { return a.URL == b.URL })
	return w.Flush()
}

func appendLinks(b []byte, links []page.Link) []byte {
	for _, link := range links {
		b = wire.AppendBool(wire.AppendBytes(wire.AppendBytes(b, link.URL), link.Text), link.NoRank)
	}
	return b
}

// appendBody writes the text, the outline and the headings itself, since JSON is slow on them, and the other fields as JSON.
func appendBody(b []byte, p page.Page) ([]byte, error) {
	b = wire.AppendBytes(wire.AppendBytes(b, p.Text), page.AppendOutline(nil, p.Outline))
	b = wire.AppendInt(b, len(p.Headings))
	for _, heading := range p.Headings {
		b = wire.AppendBytes(b, heading)
	}
	p.URL, p.Text, p.Outline, p.Headings, p.Links = "", "", page.Outline{}, nil, nil
	rest, err := json.Marshal(p)
	return append(b, rest...), err
}

func (s *spool) read(at extent, b *spoolBuffers) (_ wire.Reader, err error) {
	b.packed = slices.Grow(b.packed[:0], at.size)[:at.size]
	if _, err := s.file.ReadAt(b.packed, int64(at.offset)); err != nil {
		return nil, err
	}
	b.plain, err = s2.Decode(b.plain[:cap(b.plain)], b.packed)
	return b.plain, err
}

func (s *spool) visitLinks(i int, b *spoolBuffers, visit func(url, text []byte, noRank bool)) error {
	r, err := s.read(s.entries[i].links, b)
	for err == nil && len(r) > 0 {
		visit(r.Bytes(), r.Bytes(), r.Int() == 1)
	}
	return err
}

// page returns a page whose links have only their URLs. Its lists are valid until the buffers' next use.
func (s *spool) page(i int, b *spoolBuffers) (p page.Page, err error) {
	r, err := s.read(s.entries[i].body, b)
	if err != nil {
		return p, err
	}
	text := string(r.Bytes())
	if p.Outline, err = page.ReadOutline(string(r.Bytes())); err != nil {
		return p, err
	}
	b.headings = b.headings[:0]
	for range r.Int() {
		b.headings = append(b.headings, string(r.Bytes()))
	}
	if err := json.Unmarshal(r, &p); err != nil {
		return p, err
	}
	b.links = b.links[:0]
	err = s.visitLinks(i, b, func(url, _ []byte, _ bool) { b.links = append(b.links, page.Link{URL: string(url)}) })
	p.URL, p.Text, p.Headings, p.Links = s.entries[i].URL, text, b.headings, b.links
	return p, err
}

// textOf returns the text of the page with a URL.
func (s *spool) textOf(url string) (string, error) {
	i, _ := slices.BinarySearchFunc(s.entries, url, func(e spoolEntry, url string) int { return strings.Compare(e.URL, url) })
	p, err := s.page(i, new(spoolBuffers))
	return p.Text, err
}
