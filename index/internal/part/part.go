// Package part writes and reads a fixed set of indexed pages: a whole version on disk, or a piece
// of the overlay in memory. Both are made by the same code and answer the same questions.
//
// On disk a part is a Bleve index of one segment, whose terms are unstemmed forms, and beside it:
//
//	pages      gob: the format and the number of pages, then a Doc for each, in order of URL
//	text       a record for each page: its anchors, and its text in passages compressed one by one
//	positions  for each form: the gaps between its positions in each page that holds it, their size, and an entry for each page
//	lexicon    FST from a form to the offset of that size
//	stems      FST from "stem 0 form" to the languages in which that holds; also "0 form 0 spelling" for accented words
//
// Positions are kept beside Bleve's postings because there each takes six bytes, and reaching
// those of one page means stepping over those of up to a thousand others. An entry repeats
// Bleve's counts, since its iterator takes several times as long to decode them.
package part

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bits-and-blooms/bitset"
	"github.com/blevesearch/mmap-go"
	segment "github.com/blevesearch/scorch_segment_api/v2"
	"github.com/blevesearch/vellum"
	zapx "github.com/blevesearch/zapx/v17"

	"freshet/index/internal/analysis"
	"freshet/index/internal/duplicate"
	"freshet/index/internal/query"
	"freshet/internal/page"
)

// Format numbers the layout of the files and the analysis that made their words.
const Format = 1

const (
	pagesFile     = "pages"
	textFile      = "text"
	positionsFile = "positions"
	lexiconFile   = "lexicon"
	stemsFile     = "stems"
)

type header struct{ Format, Pages int }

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
}

// Site is a run of pages on one host.
type Site struct {
	Host       string
	Start, End int
}

// Part is a set of pages, numbered from zero in order of URL. It is safe for concurrent use and never changes.
type Part struct {
	Docs  []Doc
	Sites []Site
	// Copies of what a search reads of every match, packed for the processor's cache.
	Languages []analysis.Language
	Ranks     []float32
	Groups    []uint32
	lengths   []Lengths

	// Leaders holds the pages whose group has their own number, as most of a version's do.
	Leaders *bitset.BitSet
	// Spoken holds the pages' languages, and InLanguage the pages of each.
	Spoken     analysis.Languages
	InLanguage [analysis.NumLanguages]*bitset.BitSet
	Totals     Totals
	// Expiring lists the pages that have an UnavailableAfter.
	Expiring []int
	// Controls lists the control pages by their word.
	Controls map[string][]uint
	// Readable returns each page's URL as inurl: reads it.
	Readable func() []string

	id              uint64 // tells parts apart in the cache
	segment         segment.Segment
	text, positions []byte
	lexicon, stems  *vellum.FST
	mapped          []mmap.MMap
	sums            sync.Pool
}

var lastID atomic.Uint64

// Open maps the part that Write left in a folder.
func Open(dir string) (*Part, error) {
	p := &Part{}
	if err := p.open(dir); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *Part) open(dir string) (err error) {
	if p.Docs, err = readDocs(filepath.Join(dir, pagesFile)); err != nil {
		return err
	}
	var lexicon, stems []byte
	for name, data := range map[string]*[]byte{textFile: &p.text, positionsFile: &p.positions, lexiconFile: &lexicon, stemsFile: &stems} {
		if *data, err = p.mapFile(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	if p.segment, err = (&zapx.ZapPlugin{}).Open(filepath.Join(dir, segmentFile)); err != nil {
		return err
	}
	if n := int(p.segment.Count()); n != len(p.Docs) {
		return fmt.Errorf("its postings are for %d pages, but it lists %d", n, len(p.Docs))
	}
	return p.prepare(lexicon, stems)
}

func readDocs(path string) ([]Doc, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	dec := gob.NewDecoder(bufio.NewReader(f))
	var h header
	if err := dec.Decode(&h); err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	if h.Format != Format {
		return nil, fmt.Errorf("it has format %d and this program reads format %d; "+
			"use the Freshet that built it, or build a new version", h.Format, Format)
	}
	docs := make([]Doc, 0, min(uint(h.Pages), 1<<20))
	for range h.Pages {
		var doc Doc
		if err := dec.Decode(&doc); err != nil {
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
		docs = append(docs, doc)
	}
	return docs, nil
}

func (p *Part) mapFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || info.Size() == 0 {
		return nil, err
	}
	data, err := mmap.Map(f, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("map %s: %w", path, err)
	}
	p.mapped = append(p.mapped, data)
	return data, nil
}

// prepare derives what searches need from what is stored.
func (p *Part) prepare(lexicon, stems []byte) (err error) {
	n := len(p.Docs)
	p.id, p.Controls, p.Leaders = lastID.Add(1), map[string][]uint{}, p.NewSet()
	p.Languages, p.Ranks, p.Groups, p.lengths = make([]analysis.Language, n), make([]float32, n), make([]uint32, n), make([]Lengths, n)
	for i := range p.Docs {
		doc := &p.Docs[i]
		language := doc.Grammar
		p.Languages[i], p.Ranks[i], p.Groups[i], p.lengths[i] = language, doc.Rank, doc.Group, doc.Lengths
		if !p.Spoken.Has(language) {
			p.Spoken, p.InLanguage[language] = p.Spoken|language.Set(), p.NewSet()
		}
		p.InLanguage[language].Set(uint(i))
		p.Leaders.SetTo(uint(i), doc.Group == uint32(i))
		p.Totals.count(doc.Lengths)
		if host, _ := query.SplitAddress(doc.URL); i == 0 || host != p.Sites[len(p.Sites)-1].Host {
			p.Sites = append(p.Sites, Site{Host: host, Start: i})
		}
		p.Sites[len(p.Sites)-1].End = i + 1
		if doc.Control != "" {
			p.Controls[doc.Control] = append(p.Controls[doc.Control], uint(i))
		}
		if !doc.UnavailableAfter.IsZero() {
			p.Expiring = append(p.Expiring, i)
		}
	}
	p.Readable = sync.OnceValue(func() []string {
		urls := make([]string, n)
		for i := range urls {
			urls[i] = query.Readable(p.Docs[i].URL)
		}
		return urls
	})
	p.sums.New = func() any { return &sum{p.NewSet(), make([]float32, n)} }
	if p.lexicon, err = vellum.Load(lexicon); err == nil {
		p.stems, err = vellum.Load(stems)
	}
	return err
}

// Close unmaps the files. Nothing may be using the part.
func (p *Part) Close() (err error) {
	if p.segment != nil {
		err = p.segment.Close()
	}
	for _, data := range slices.Backward(p.mapped) {
		err = errors.Join(err, data.Unmap())
	}
	return err
}

// NewSet returns an empty set of the part's pages.
func (p *Part) NewSet() *bitset.BitSet { return bitset.New(uint(len(p.Docs))) }

// Find returns the number of the page with a URL.
func (p *Part) Find(url string) (doc int, ok bool) {
	return sort.Find(len(p.Docs), func(i int) int { return strings.Compare(url, p.Docs[i].URL) })
}
