// Package segment writes and reads a fixed set of indexed pages: a whole version on disk, or some
// fresh pages in memory. Both are made by the same code and answer the same questions.
//
// On disk a segment is a Bleve index whose terms are unstemmed forms, and these files beside it:
//
//	pages      the format, and a Doc for each page, in order of URL; and the mirrors among them
//	text       the document.Body of each page
//	positions  for each form: its impact, counts and positions in each page that Bleve lists for it
//	lexicon    an FST from a form to its place in that file
//	stems      the forms that have each stem, and in which languages; the spellings of accented words; the parts of words
//
// Positions are kept beside Bleve's postings because there each takes six bytes, and reaching
// those of one page means stepping over those of up to a thousand others. The counts repeat
// Bleve's for the same reason.
package segment

import (
	"errors"
	"fmt"
	"path/filepath"
	"sort"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bits-and-blooms/bitset"
	segapi "github.com/blevesearch/scorch_segment_api/v2"
	"github.com/blevesearch/vellum"
	zapx "github.com/blevesearch/zapx/v17"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/indexfile"
	"freshet/index/query"
	"freshet/index/score"
)

const (
	pagesFile     = "pages"
	textFile      = "text"
	positionsFile = "positions"
	lexiconFile   = "lexicon"
	stemsFile     = "stems"
)

// Site is the pages of one host, which have consecutive numbers.
type Site struct {
	Host       string
	Start, End int
}

// Block sums up BlockPages neighbouring pages.
type Block struct {
	Languages analysis.Languages
	MaxBoost  float32
}

// Segment is a set of pages, numbered from zero in order of URL. It is safe for concurrent use and never changes.
type Segment struct {
	Docs  []Doc
	Sites []Site
	// These hold, by page, what a search reads of every match. They are packed for the processor's cache.
	AnalyzedAs []analysis.Language
	Boosts     []float32
	Groups     []uint32
	Lengths    []document.FieldCounts

	Blocks []Block
	// OwnGroup holds the pages whose group has the same number as the page, which most pages of a version do.
	OwnGroup *bitset.BitSet
	// Languages holds those that the pages were analyzed in, and InLanguage the pages of each.
	Languages  analysis.Languages
	InLanguage [analysis.NumLanguages]*bitset.BitSet
	Totals     score.Totals
	Mirrors    []Mirror
	// InCollection holds the pages of each collection, and under "" those of none.
	InCollection map[string]*bitset.BitSet
	// Expiring lists the pages that have an UnavailableAfter.
	Expiring []int
	// Controls lists the control pages by their word.
	Controls map[string][]uint
	// DecodedURLs returns each page's URL as inurl: reads it.
	DecodedURLs func() []string

	id              uint64 // tells segments apart in the cache
	zap             segapi.Segment
	text, positions []byte
	lexicon         *vellum.FST
	stems           indexfile.Table
	parts           partTable
	mappings        indexfile.Mappings
	hostDifference  map[string]bool
	scratch         sync.Pool
	impactAverages  score.Averages // those with which the impacts were computed
}

var lastID atomic.Uint64

// Open maps the segment that Write left in a folder.
func Open(dir string) (*Segment, error) {
	s := &Segment{}
	if err := s.open(dir); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Segment) open(dir string) (err error) {
	if s.Docs, s.Mirrors, err = readDocs(filepath.Join(dir, pagesFile)); err != nil {
		return err
	}
	var lexicon, stems []byte
	for name, data := range map[string]*[]byte{textFile: &s.text, positionsFile: &s.positions, lexiconFile: &lexicon, stemsFile: &stems} {
		if *data, err = s.mappings.Map(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	if s.zap, err = (&zapx.ZapPlugin{}).Open(filepath.Join(dir, zapFile)); err != nil {
		return err
	}
	if n := int(s.zap.Count()); n != len(s.Docs) {
		return fmt.Errorf("its postings are for %d pages, but it lists %d", n, len(s.Docs))
	}
	s.impactAverages = averagesOf(s.Docs, nil)
	return s.prepare(lexicon, stems)
}

// averagesOf returns the averages over some pages and those of other segments.
func averagesOf(docs []Doc, others []*Segment) score.Averages {
	var totals score.Totals
	for i := range docs {
		totals.AddPage(docs[i].Lengths)
	}
	for _, other := range others {
		totals.Add(other.Totals)
	}
	return totals.Averages()
}

// prepare derives what searches need from what is stored.
func (s *Segment) prepare(lexicon, stems []byte) (err error) {
	n := len(s.Docs)
	s.id, s.Controls, s.OwnGroup = lastID.Add(1), map[string][]uint{}, s.NewSet()
	s.AnalyzedAs, s.Boosts, s.Groups, s.Lengths = make([]analysis.Language, n), make([]float32, n), make([]uint32, n), lengthsOf(s.Docs)
	s.InCollection = map[string]*bitset.BitSet{}
	s.Blocks = make([]Block, len(s.OwnGroup.Words()))
	for i := range s.Docs {
		s.preparePage(i)
	}
	s.hostDifference = s.hostDifferences()
	s.DecodedURLs = sync.OnceValue(func() []string {
		urls := make([]string, n)
		for i := range urls {
			urls[i] = query.DecodeURL(s.Docs[i].URL)
		}
		return urls
	})
	s.scratch.New = func() any { return s.newScratch() }
	if s.lexicon, err = vellum.Load(lexicon); err != nil {
		return err
	}
	if s.stems, err = indexfile.LoadTable(stems); err != nil {
		return err
	}
	return s.loadParts()
}

func (s *Segment) preparePage(i int) {
	doc := &s.Docs[i]
	language := doc.AnalyzedAs
	s.AnalyzedAs[i], s.Boosts[i], s.Groups[i] = language, score.Boost(&doc.Record), doc.Group
	if !s.Languages.Has(language) {
		s.Languages, s.InLanguage[language] = s.Languages|language.Set(), s.NewSet()
	}
	s.InLanguage[language].Set(uint(i))
	if s.InCollection[doc.Collection] == nil {
		s.InCollection[doc.Collection] = s.NewSet()
	}
	s.InCollection[doc.Collection].Set(uint(i))
	block := &s.Blocks[i/BlockPages]
	block.Languages, block.MaxBoost = block.Languages|language.Set(), max(block.MaxBoost, s.Boosts[i])
	s.OwnGroup.SetTo(uint(i), doc.Group == uint32(i))
	s.Totals.AddPage(doc.Lengths)
	if host := doc.Site(); i == 0 || host != s.Sites[len(s.Sites)-1].Host {
		s.Sites = append(s.Sites, Site{Host: host, Start: i})
	}
	s.Sites[len(s.Sites)-1].End = i + 1
	if doc.Control != "" {
		s.Controls[doc.Control] = append(s.Controls[doc.Control], uint(i))
	}
	if !doc.UnavailableAfter.IsZero() {
		s.Expiring = append(s.Expiring, i)
	}
}

// Close unmaps the files. Nothing may be using the segment.
func (s *Segment) Close() (err error) {
	if s.zap != nil {
		err = s.zap.Close()
	}
	return errors.Join(err, s.mappings.Close())
}

// Find returns the number of the page with a URL.
func (s *Segment) Find(url string) (doc int, ok bool) {
	return sort.Find(len(s.Docs), func(i int) int { return strings.Compare(url, s.Docs[i].URL) })
}

// Body returns a page's stored text.
func (s *Segment) Body(doc int) document.Body { return s.text[s.Docs[doc].body:] }
