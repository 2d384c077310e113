package links

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/maphash"
	"io"
	"math"
	"path/filepath"
	"slices"

	"freshet/index/internal/hashtable"
	"freshet/index/internal/indexfile"
	"freshet/index/internal/wire"
)

// Page is a page as a Writer takes it.
type Page struct {
	URL string
	// Source and Limited are as in page.Page.
	Source   string
	Limited  bool
	Revision uint64
}

// Writer collects the links from a segment's pages. Until Write, it numbers URLs and labels as they come.
type Writer struct {
	seed        maphash.Seed
	urls, texts dictionary
	labelIDs    hashtable.Table[uint32]
	labels      []label
	pages       []writtenPage
	links       []byte // the labels of one page after another, as varints
}

type label struct{ url, text uint32 }

type writtenPage struct {
	url, source uint32
	limited     bool
	revision    uint64
	linksEnd    int
}

// dictionary numbers strings as they come.
type dictionary struct {
	records
	ids hashtable.Table[uint32] // plus one
}

func (d *dictionary) id(hash uint64, text []byte) uint32 {
	id := d.ids.Add(hash)
	if *id == 0 {
		*id = uint32(1 + d.add(text))
	}
	return *id - 1
}

// NewWriter returns a writer without pages.
func NewWriter() *Writer {
	w := &Writer{seed: maphash.MakeSeed()}
	w.urls.ids, w.texts.ids, w.labelIDs = hashtable.New[uint32](0), hashtable.New[uint32](0), hashtable.New[uint32](0)
	return w
}

// AddPage begins the segment's next page.
func (w *Writer) AddPage(p Page) {
	url, source := w.urls.id(maphash.String(w.seed, p.URL), []byte(p.URL)), w.texts.id(maphash.String(w.seed, p.Source), []byte(p.Source))
	w.pages = append(w.pages, writtenPage{url, source, p.Limited, p.Revision, len(w.links)})
}

// AddLink gives the current page a link.
func (w *Writer) AddLink(url, text []byte) {
	if len(text) > maxAnchorBytes {
		text = nil
	}
	urlHash, textHash, from := maphash.Bytes(w.seed, url), maphash.Bytes(w.seed, text), &w.pages[len(w.pages)-1]
	id := w.labelIDs.Add(3*urlHash + textHash)
	if *id == 0 {
		w.labels = append(w.labels, label{w.urls.id(urlHash, url), w.texts.id(textHash, text)})
		*id = uint32(len(w.labels))
	}
	if w.labels[*id-1].url != from.url {
		w.links = wire.AppendInt(w.links, int(*id-1))
		from.linksEnd = len(w.links)
	}
}

// Write saves the table into a segment's folder. The writer is spent afterwards.
func (w *Writer) Write(dir string) error {
	w.urls.ids, w.texts.ids, w.labelIDs = hashtable.Table[uint32]{}, hashtable.Table[uint32]{}, hashtable.Table[uint32]{}
	t := Table{texts: w.texts.records}
	urls, urlPlaces := sorted(w.urls.len(), func(a, b uint32) int { return bytes.Compare(w.urls.at(int(a)), w.urls.at(int(b))) })
	labels, labelPlaces := sorted(len(w.labels), func(a, b uint32) int {
		if x, y := w.labels[a], w.labels[b]; x.url != y.url {
			return cmp.Compare(urlPlaces[x.url], urlPlaces[y.url])
		}
		return bytes.Compare(w.texts.at(int(w.labels[a].text)), w.texts.at(int(w.labels[b].text)))
	})
	for _, url := range urls {
		for ; len(labels) > 0 && w.labels[labels[0]].url == url; labels = labels[1:] {
			t.labels = appendNumber(t.labels, int(w.labels[labels[0]].text))
		}
		t.urls.add(w.urls.at(int(url)))
		t.labelEnds = appendNumber(t.labelEnds, len(t.labels)/4)
	}
	w.addPages(&t, urlPlaces, labelPlaces)
	return writeParts(filepath.Join(dir, linksFile), t.parts()...)
}

func (w *Writer) addPages(t *Table, urlPlaces, labelPlaces []uint32) {
	t.docs = make(column, 4*len(urlPlaces))
	var record []byte
	var labels []uint32
	start := 0
	for doc, p := range w.pages {
		binary.LittleEndian.PutUint32(t.docs[4*urlPlaces[p.url]:], uint32(doc+1))
		labels = labels[:0]
		for r := wire.Reader(w.links[start:p.linksEnd]); len(r) > 0; {
			labels = append(labels, labelPlaces[r.Int()])
		}
		slices.Sort(labels)
		record = binary.AppendUvarint(wire.AppendInt(record[:0], int(urlPlaces[p.url])), p.revision)
		record = wire.AppendBool(wire.AppendInt(record, int(p.source)), p.limited)
		var last uint32
		for _, label := range slices.Compact(labels) {
			record, last = wire.AppendInt(record, int(label-last)), label
		}
		t.pages.add(record)
		start = p.linksEnd
	}
}

// sorted returns the numbers below n in order, and the place of each in that order.
func sorted(n int, compare func(a, b uint32) int) (order, places []uint32) {
	order, places = make([]uint32, n), make([]uint32, n)
	for i := range order {
		order[i] = uint32(i)
	}
	slices.SortFunc(order, compare)
	for place, i := range order {
		places[i] = uint32(place)
	}
	return order, places
}

func writeParts(path string, parts ...*[]byte) error {
	return indexfile.Write(path, func(out io.Writer) error {
		for _, part := range parts {
			if len(*part) > math.MaxUint32 {
				return errors.New("the pages' links take more than 4 GiB, which is the most that one index can hold")
			}
			for _, data := range [...][]byte{wire.AppendInt(nil, len(*part)), *part} {
				if _, err := out.Write(data); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
