package meaning

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"path/filepath"
	"unique"

	"freshet/index/internal/indexfile"
	"freshet/index/internal/wire"
	"freshet/internal/page"
)

// pagesFile lies in the folder of a version that names a model. For each page it has the fields of Page in order: the rank
// and each key in fixed size, and the rest as varints or behind their length. A section is stored plus one.
const pagesFile = "passages"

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
func PageOf(p *page.Page, rank float32) *Page {
	listed := &Page{URL: p.URL, Source: p.Source, Collection: p.Collection, Revision: p.Revision, Rank: rank}
	for _, passage := range Cut(p) {
		listed.Keys, listed.Sections = append(listed.Keys, passage.Key()), append(listed.Sections, int32(passage.Section))
	}
	return listed
}

// WritePages saves a version's pages into its folder.
func WritePages(dir string, pages iter.Seq2[*Page, error]) error {
	return indexfile.Write(filepath.Join(dir, pagesFile), func(w io.Writer) error {
		var b []byte
		for p, err := range pages {
			if err != nil {
				return err
			}
			b = wire.AppendBytes(wire.AppendBytes(wire.AppendBytes(b[:0], p.URL), p.Source), p.Collection)
			b = wire.AppendInt(little.AppendUint32(binary.AppendUvarint(b, p.Revision), math.Float32bits(p.Rank)), len(p.Keys))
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

// ReadPages reads what WritePages saved.
func ReadPages(dir string) (pages []*Page, err error) {
	var mappings indexfile.Mappings
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("the file %s is damaged", pagesFile)
		}
		err = errors.Join(err, mappings.Close())
	}()
	data, err := mappings.Map(filepath.Join(dir, pagesFile))
	shared := func(text []byte) string { return unique.Make(string(text)).Value() }
	for r := wire.Reader(data); len(r) > 0; {
		p := &Page{URL: string(r.Bytes()), Source: shared(r.Bytes()), Collection: shared(r.Bytes()), Revision: uint64(r.Int())}
		p.Rank, r = math.Float32frombits(little.Uint32(r)), r[4:]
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
