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
	"slices"
	"strings"

	"github.com/klauspost/compress/s2"

	"freshet/index/internal/wire"
	"freshet/internal/page"
)

// spool keeps a build's pages in a temporary file, each as two compressed blocks: its links, and the rest.
type spool struct {
	file    *os.File
	entries []spoolEntry // in order of URL
}

type spoolEntry struct {
	url         string
	revision    uint64
	links, body extent
	unpacked    int
}

type extent struct{ offset, size int }

// spoolBuffers is the memory that one reader of a spool uses over again.
type spoolBuffers struct {
	packed, plain []byte
	headings      []string
	links         []page.Link
}

func newSpool(ctx context.Context, path string, pages iter.Seq2[page.Page, error]) (*spool, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	s := &spool{file: file}
	if err := s.fill(ctx, pages); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	slices.SortFunc(s.entries, func(a, b spoolEntry) int {
		return cmp.Or(strings.Compare(a.url, b.url), cmp.Compare(b.revision, a.revision), b.body.offset-a.body.offset)
	})
	s.entries = slices.CompactFunc(s.entries, func(a, b spoolEntry) bool { return a.url == b.url })
	return s, nil
}

func (s *spool) fill(ctx context.Context, pages iter.Seq2[page.Page, error]) error {
	// A page costs the build some memory even if it says nothing.
	const pageOverhead = 2048
	w := bufio.NewWriterSize(s.file, 1<<16)
	var b spoolBuffers
	offset := 0
	for p, err := range pages {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		e := spoolEntry{url: strings.Clone(p.URL), revision: p.Revision, unpacked: pageOverhead}
		put := func(at *extent) error {
			b.packed = s2.Encode(b.packed[:cap(b.packed)], b.plain)
			*at = extent{offset, len(b.packed)}
			offset, e.unpacked = offset+len(b.packed), e.unpacked+len(b.plain)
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
	return w.Flush()
}

func appendLinks(b []byte, links []page.Link) []byte {
	for _, link := range links {
		noRank := 0
		if link.NoRank {
			noRank = 1
		}
		b = wire.AppendInt(wire.AppendBytes(wire.AppendBytes(b, link.URL), link.Text), noRank)
	}
	return b
}

// appendBody leaves to JSON only the small fields, since it is slow on the large ones.
func appendBody(b []byte, p page.Page) ([]byte, error) {
	b = wire.AppendInt(wire.AppendBytes(b, p.Text), len(p.Headings))
	for _, heading := range p.Headings {
		b = wire.AppendBytes(b, heading)
	}
	p.URL, p.Text, p.Headings, p.Links = "", "", nil, nil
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

// page returns a page whose links have only their URLs. Its lists are good until the buffers' next use.
func (s *spool) page(i int, b *spoolBuffers) (p page.Page, err error) {
	r, err := s.read(s.entries[i].body, b)
	if err != nil {
		return p, err
	}
	text := string(r.Bytes())
	b.headings = b.headings[:0]
	for range r.Int() {
		b.headings = append(b.headings, string(r.Bytes()))
	}
	if err := json.Unmarshal(r, &p); err != nil {
		return p, err
	}
	b.links = b.links[:0]
	err = s.visitLinks(i, b, func(url, _ []byte, _ bool) { b.links = append(b.links, page.Link{URL: string(url)}) })
	p.URL, p.Text, p.Headings, p.Links = s.entries[i].url, text, b.headings, b.links
	return p, err
}
