// Package part writes and reads a fixed set of indexed pages: a whole version on disk, or a piece
// of the overlay in memory. Both are made by the same code and answer the same questions.
//
// On disk a part is a Bleve index of one segment, whose terms are unstemmed forms, and beside it:
//
//	pages      the format, and a Doc for each page, in order of URL; and the mirrors among them
//	text       a record for each page: its anchors, and its text in passages compressed one by one
//	positions  for each form: its level, counts and positions in each page that Bleve lists for it
//	lexicon    FST from a form to its place in that file
//	stems      the forms that have each stem, and in which languages; also the spellings of accented words
//
// Positions are kept beside Bleve's postings because there each takes six bytes, and reaching
// those of one page means stepping over those of up to a thousand others. The counts repeat
// Bleve's for the same reason.
package part

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bits-and-blooms/bitset"
	"github.com/blevesearch/mmap-go"
	segment "github.com/blevesearch/scorch_segment_api/v2"
	"github.com/blevesearch/vellum"
	zapx "github.com/blevesearch/zapx/v17"

	"freshet/index/analysis"
	"freshet/index/query"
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

// Site is a run of pages on one host.
type Site struct {
	Host       string
	Start, End int
}

// Block sums up the pages of a block.
type Block struct {
	Languages analysis.Languages
	Rank      float32 // the highest
}

// Part is a set of pages, numbered from zero in order of URL. It is safe for concurrent use and never changes.
type Part struct {
	Docs  []Doc
	Sites []Site
	// Copies of what a search reads of every match, packed for the processor's cache.
	Languages []analysis.Language
	Ranks     []float32
	Groups    []uint32
	Lengths   []Lengths
	Blocks    []Block

	// Leaders holds the pages whose group has their own number, as most of a version's do.
	Leaders *bitset.BitSet
	// Spoken holds the pages' languages, and InLanguage the pages of each.
	Spoken     analysis.Languages
	InLanguage [analysis.NumLanguages]*bitset.BitSet
	Totals     Totals
	Mirrors    []Mirror
	// Expiring lists the pages that have an UnavailableAfter.
	Expiring []int
	// Controls lists the control pages by their word.
	Controls map[string][]uint
	// Readable returns each page's URL as inurl: reads it.
	Readable func() []string

	id                        uint64 // tells parts apart in the cache
	segment                   segment.Segment
	text, positions, families []byte
	lexicon, stems            *vellum.FST
	mapped                    []mmap.MMap
	telling                   map[string]bool // see tellingForms
	scratch                   sync.Pool
	levelled                  Averages // those under which the levels were worked out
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
	if p.Docs, p.Mirrors, err = readDocs(filepath.Join(dir, pagesFile)); err != nil {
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
	p.levelled = averagesOf(p.Docs, nil)
	return p.prepare(lexicon, stems)
}

func readDocs(path string) (docs []Doc, mirrors []Mirror, err error) {
	var holder Part
	defer func() { err = errors.Join(err, holder.Close()) }()
	data, err := holder.mapFile(path)
	if err != nil {
		return nil, nil, err
	}
	return decodeDocs(data)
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
	p.Languages, p.Ranks, p.Groups, p.Lengths = make([]analysis.Language, n), make([]float32, n), make([]uint32, n), make([]Lengths, n)
	p.Blocks = make([]Block, len(p.Leaders.Words()))
	for i := range p.Docs {
		doc := &p.Docs[i]
		language := doc.Grammar
		p.Languages[i], p.Ranks[i], p.Groups[i], p.Lengths[i] = language, doc.Rank, doc.Group, doc.Lengths
		if !p.Spoken.Has(language) {
			p.Spoken, p.InLanguage[language] = p.Spoken|language.Set(), p.NewSet()
		}
		p.InLanguage[language].Set(uint(i))
		block := &p.Blocks[i/BlockPages]
		block.Languages, block.Rank = block.Languages|language.Set(), max(block.Rank, doc.Rank)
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
	p.telling = p.tellingForms()
	p.Readable = sync.OnceValue(func() []string {
		urls := make([]string, n)
		for i := range urls {
			urls[i] = query.Readable(p.Docs[i].URL)
		}
		return urls
	})
	p.scratch.New = func() any { return p.newScratch() }
	if p.lexicon, err = vellum.Load(lexicon); err == nil {
		p.families, p.stems, err = loadStems(stems)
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

// Find returns the number of the page with a URL.
func (p *Part) Find(url string) (doc int, ok bool) {
	return sort.Find(len(p.Docs), func(i int) int { return strings.Compare(url, p.Docs[i].URL) })
}
