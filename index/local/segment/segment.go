// Package segment writes and reads a fixed set of indexed pages: a part of a version on disk, or some
// fresh pages in memory. Both are made by the same code and answer the same questions.
//
// On disk a segment is these files:
//
//	postings.zap  a Bleve segment: the dictionaries, and the pages of each term. Its terms are unstemmed forms
//	positions     for each form: its impact, counts and positions in each page that Bleve lists for it
//	stems         the forms that have each stem, and in which languages; the spellings of accented words; the parts of words
//	pages         the format, and the record and fingerprint of each page
//	text          the document.Body of each page
//
// Counts and positions are kept out of Bleve's postings because there a position takes six bytes,
// and reaching those of one page means stepping over those of up to a thousand others.
package segment

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bits-and-blooms/bitset"
	segapi "github.com/blevesearch/scorch_segment_api/v2"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/indexfile"
	"freshet/index/internal/prefetch"
	"freshet/index/score"
	"freshet/internal/rights"
)

const (
	pagesFile     = "pages"
	textFile      = "text"
	positionsFile = "positions"
	zapFile       = "postings.zap"
	stemsFile     = "stems"
)

// Site is the pages of one host, which have consecutive numbers.
type Site struct {
	Host       string
	Start, End int
}

// Expiry is when a page becomes unavailable.
type Expiry struct {
	Doc int
	At  time.Time
}

// Segment is a set of pages, numbered from zero in order of URL. It is safe for concurrent use and never changes.
type Segment struct {
	Pages
	*Standings
	Sites []Site
	// KindRuns is in order of block.
	KindRuns []KindRun

	// These come from the standing of the pages. Boosts is by page.
	Boosts  []float32
	Blocks  []Block
	Mirrors []Mirror
	Columns

	// Languages holds those that the pages were analyzed in, and InLanguage the pages of each.
	Languages  analysis.Languages
	InLanguage [analysis.NumLanguages]*bitset.BitSet
	// Totals is over the live pages.
	Totals score.Totals
	// Expiring lists the pages that have an UnavailableAfter, the soonest first.
	Expiring []Expiry
	// Controls lists the control pages by their word.
	Controls map[string][]uint

	id              uint64 // tells segments apart in the cache
	zap             segapi.Segment
	text, positions []byte
	directory       directory
	stems           indexfile.Table
	parts           partTable
	mappings        indexfile.Mappings
	live            *permitted // nil unless some pages are deleted
	hostDifference  map[string]bool
	scratch         sync.Pool
	impactAverages  score.Averages // those with which the impacts were computed
	inMemory        bool

	mirrors, originals *bitset.BitSet
	// These are worked out when they are first needed.
	visitors         rights.Cache[*permitted]
	decodedURLs      func() joinedURLs
	followersByGroup func() []uint32
}

var lastID atomic.Uint64

// Open maps the segment that Write left in a folder, for a version that gives its pages some standings.
func Open(dir string, standings *Standings) (*Segment, error) {
	s := &Segment{Standings: standings}
	if err := s.open(dir); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// openPages is enough to read the pages, but not to search them.
func (s *Segment) openPages(dir string) error {
	pages, err := s.mappings.Map(filepath.Join(dir, pagesFile))
	if err != nil {
		return err
	}
	if s.Pages, err = loadPages(pages); err != nil {
		return err
	}
	s.text, err = s.mappings.Map(filepath.Join(dir, textFile))
	return err
}

func (s *Segment) open(dir string) (err error) {
	if err := s.openPages(dir); err != nil {
		return err
	}
	if len(s.Groups) != s.Len() {
		return fmt.Errorf("a segment has %d pages, and should have %d", s.Len(), len(s.Groups))
	}
	var stems []byte
	for name, data := range map[string]*[]byte{positionsFile: &s.positions, stemsFile: &stems} {
		if *data, err = s.mappings.Map(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	if s.zap, err = zapPlugin.Open(filepath.Join(dir, zapFile)); err != nil {
		return err
	}
	if n := int(s.zap.Count()); n != s.Len() {
		return fmt.Errorf("its postings are for %d pages, but it lists %d", n, s.Len())
	}
	s.impactAverages = averagesOf(&s.Pages, nil)
	return s.prepare(stems)
}

// averagesOf returns the averages over some pages and those of other segments.
func averagesOf(pages *Pages, others []*Segment) score.Averages {
	var totals score.Totals
	for _, lengths := range pages.Lengths {
		totals.AddPage(lengths)
	}
	for _, other := range others {
		totals.Add(other.Totals)
	}
	return totals.Averages()
}

// prepare derives what searches need from what is stored.
func (s *Segment) prepare(stems []byte) (err error) {
	s.id, s.Controls, s.KindRuns = lastID.Add(1), map[string][]uint{}, kindRuns(s.KindOf)
	s.preparePages()
	s.prepareStandings()
	if !s.Live.All() {
		s.live = s.permit(rights.Key{}, s.Live)
	}
	s.decodedURLs = sync.OnceValue(s.joinURLs)
	s.scratch.New = func() any { return s.newScratch() }
	if s.directory, err = loadDirectory(s.positions); err != nil {
		return err
	}
	if s.stems, err = indexfile.LoadTable(stems); err != nil {
		return err
	}
	return s.loadParts()
}

func (s *Segment) preparePages() {
	for _, kind := range s.Kinds {
		if !s.Languages.Has(kind.AnalyzedAs) {
			s.Languages, s.InLanguage[kind.AnalyzedAs] = s.Languages|kind.AnalyzedAs.Set(), s.NewSet()
		}
	}
	for doc, number := range s.KindOf {
		kind := &s.Kinds[number]
		s.InLanguage[kind.AnalyzedAs].Set(uint(doc))
		if s.Live.Test(uint(doc)) {
			s.Totals.AddPage(s.Lengths[doc])
		}
		if doc == 0 || kind.Host != s.Sites[len(s.Sites)-1].Host {
			s.Sites = append(s.Sites, Site{Host: kind.Host, Start: doc})
		}
		s.Sites[len(s.Sites)-1].End = doc + 1
		if kind.Control != "" {
			s.Controls[kind.Control] = append(s.Controls[kind.Control], uint(doc))
		}
		if kind.Expires && s.Live.Test(uint(doc)) {
			s.Expiring = append(s.Expiring, Expiry{doc, s.record(doc).UnavailableAfter})
		}
	}
	slices.SortFunc(s.Expiring, func(a, b Expiry) int { return a.At.Compare(b.At) })
}

// Close unmaps the files. Nothing may be using the segment.
func (s *Segment) Close() (err error) {
	if s.zap != nil {
		err = s.zap.Close()
	}
	return errors.Join(err, s.mappings.Close())
}

// PrefetchRecord prefetches what Record and Body read of a page.
func (s *Segment) PrefetchRecord(doc int) {
	const usualBytes = 192
	prefetch.Value(&s.pageRanks[doc])
	prefetch.Bytes(s.times[2*timeBytes*doc:], 2*timeBytes)
	prefetch.Value(&s.KindOf[doc])
	prefetch.Bytes(s.entry(doc), usualBytes)
}

// Record decodes a page's record.
func (s *Segment) Record(doc int) *document.Record {
	r, standing := s.record(doc), s.Standing(doc)
	standing.fill(r)
	return r
}

// Body returns a page's stored text, without a copy.
func (s *Segment) Body(doc int) document.Body {
	offset, _ := s.afterRecord(doc)
	return s.text[offset:]
}
