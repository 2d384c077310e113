package segment

import (
	"sync"
	"time"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/score"
)

// Standing is what a page owes to the other pages and to the time of the build, rather than to its own content.
// It differs between the versions that share a segment, so the segment's files do not hold it.
type Standing struct {
	// Group is the same for duplicates. The other fields are as in document.Record.
	Group            uint32
	PageRank         float32
	Seen, Searchable time.Time
}

// Standings holds the standing of each page of a segment in one version.
type Standings struct {
	// First is the number of the segment's first page, when the pages of all segments are counted through. A group has the number of its first page.
	First uint32
	// Live holds the pages that the version was built with. The others are deleted, and count in no statistic.
	Live *bitset.BitSet
	// Groups is by page.
	Groups []uint32

	pageRanks []float32
	times     []byte // Seen and Searchable
}

// NewStandings returns those of a segment whose pages are all deleted.
func NewStandings(first uint32, pages int) *Standings {
	t := &Standings{first, bitset.New(uint(pages)), make([]uint32, pages), make([]float32, pages), make([]byte, 2*timeBytes*pages)}
	for doc := range t.Groups {
		t.Groups[doc] = first + uint32(doc)
	}
	return t
}

// Set makes a page live.
func (t *Standings) Set(doc int, s Standing) {
	t.Live.Set(uint(doc))
	t.Groups[doc], t.pageRanks[doc] = s.Group, s.PageRank
	appendTime(appendTime(t.times[:2*timeBytes*doc], s.Seen), s.Searchable)
}

// Standing returns that of a page.
func (t *Standings) Standing(doc int) Standing {
	return Standing{t.Groups[doc], t.pageRanks[doc], readTime(t.times[2*timeBytes*doc:]), t.Searchable(doc)}
}

// Searchable is as in document.Record.
func (t *Standings) Searchable(doc int) time.Time {
	return readTime(t.times[2*timeBytes*doc+timeBytes:])
}

func (s *Standing) fill(r *document.Record) {
	r.PageRank, r.Seen, r.Searchable = s.PageRank, s.Seen, s.Searchable
}

// Block sums up BlockPages neighbouring pages.
type Block struct {
	Languages analysis.Languages
	MaxBoost  float32
}

// prepareStandings derives what searches read of every match.
func (s *Segment) prepareStandings() {
	s.Boosts, s.Blocks = make([]float32, s.Len()), make([]Block, len(s.Live.Words()))
	var boosted document.Record // just the fields that score.Boost reads
	for doc := range s.Len() {
		boosted.PageRank, boosted.Linked = s.pageRanks[doc], s.Linked(doc)
		s.Boosts[doc] = score.Boost(&boosted)
		block := &s.Blocks[doc/BlockPages]
		block.Languages, block.MaxBoost = block.Languages|s.AnalyzedAs[doc].Set(), max(block.MaxBoost, s.Boosts[doc])
	}
	s.followersByGroup = sync.OnceValue(s.sortFollowers)
	s.prepareMirrors()
	s.prepareColumns()
}
