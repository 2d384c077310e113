package meaning

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"unique"

	"freshet/index/internal/indexfile"
	"freshet/index/internal/pagelist"
	"freshet/index/internal/wire"
	"freshet/internal/page"
)

// PagesFile lies in the folder of each segment of a version that names a model. For each page it has the fields of Page in order, but for the rank:
// each key in fixed size, and the rest as varints or behind their length. A section is stored plus one.
const PagesFile = "passages"

var little = binary.LittleEndian

// Page lists the passages of a page. It never changes.
type Page struct {
	URL, Source, Collection string
	Revision                uint64
	// Rank is the page's link rank, from 0 to 1.
	Rank float32
	// Keys and Sections have an entry for each passage.
	Keys     []Key
	Sections []int32
}

// PageOf cuts a page into passages.
func PageOf(p *page.Page) *Page {
	listed := &Page{URL: p.URL, Source: p.Source, Collection: p.Collection, Revision: p.Revision}
	for _, passage := range Cut(p) {
		listed.Keys, listed.Sections = append(listed.Keys, passage.Key()), append(listed.Sections, int32(passage.Section))
	}
	return listed
}

// WritePages saves a segment's pages into its folder.
func WritePages(dir string, pages iter.Seq2[*Page, error]) error {
	return indexfile.Write(filepath.Join(dir, PagesFile), func(w io.Writer) error {
		var b []byte
		for p, err := range pages {
			if err != nil {
				return err
			}
			b = wire.AppendBytes(wire.AppendBytes(wire.AppendBytes(b[:0], p.URL), p.Source), p.Collection)
			b = wire.AppendInt(binary.AppendUvarint(b, p.Revision), len(p.Keys))
			for i, key := range p.Keys {
				b = wire.AppendInt(little.AppendUint64(b, uint64(key)), int(p.Sections[i])+1)
			}
			if _, err := w.Write(b); err != nil {
				return err
			}
		}
		return nil
	})
}

// ReadPages reads the pages of the version in dir.
func ReadPages(dir string) (pages []*Page, err error) {
	list, err := pagelist.Read(dir)
	if err != nil {
		return nil, err
	}
	segments := make([][]*Page, len(list.Segments))
	for i, dir := range pagelist.Dirs(dir, list.Segments) {
		if segments[i], err = readSegment(dir); err != nil {
			return nil, err
		}
		if len(segments[i]) != list.Segments[i].Pages {
			return nil, errDamaged
		}
	}
	for listed := list.Reader(); listed.Next(); {
		p := segments[listed.Segment][listed.Doc]
		p.Rank, pages = listed.PageRank, append(pages, p)
	}
	return pages, nil
}

var errDamaged = fmt.Errorf("the file %s is damaged", PagesFile)

func readSegment(dir string) (pages []*Page, err error) {
	var mappings indexfile.Mappings
	defer func() {
		if recover() != nil {
			err = errDamaged
		}
		err = errors.Join(err, mappings.Close())
	}()
	data, err := mappings.Map(filepath.Join(dir, PagesFile))
	shared := func(text []byte) string { return unique.Make(string(text)).Value() }
	for r := wire.Reader(data); len(r) > 0; {
		p := &Page{URL: string(r.Bytes()), Source: shared(r.Bytes()), Collection: shared(r.Bytes()), Revision: uint64(r.Int())}
		n := min(r.Int(), maxPassages)
		p.Keys, p.Sections = make([]Key, n), make([]int32, n)
		for i := range n {
			p.Keys[i], r = Key(little.Uint64(r)), r[8:]
			p.Sections[i] = int32(r.Int() - 1)
		}
		pages = append(pages, p)
	}
	return pages, err
}
