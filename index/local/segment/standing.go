package segment

import (
	"context"
	"errors"
	"io"
	"math"
	"time"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/duplicate"
	"freshet/index/score"
)

// Standing is what a page owes to the other pages and to the time of the build, rather than to its own content.
type Standing struct {
	// Group is the same for duplicates. The other fields are as in document.Record.
	Group            uint32
	PageRank         float32
	Seen, Searchable time.Time
}

func (t *Standing) fill(r *document.Record) {
	r.PageRank, r.Seen, r.Searchable = t.PageRank, t.Seen, t.Searchable
}

// The standing file holds a row for each page, and then the mirrors, each as two numbers.
const (
	standingGroup      = 0
	standingPageRank   = standingGroup + 4
	standingSeen       = standingPageRank + 4
	standingSearchable = standingSeen + timeBytes
	standingBytes      = standingSearchable + timeBytes

	mirrorBytes = 2 * 4
)

// appendStandings appends the rows of some pages, which have no groups yet.
func appendStandings(b []byte, pages []analyzedPage) []byte {
	for i := range pages {
		p := &pages[i]
		b = appendTime(appendTime(little.AppendUint32(little.AppendUint32(b, 0), math.Float32bits(p.PageRank)), p.Seen), p.Searchable)
	}
	return b
}

// Standing returns that of a page.
func (s *Segment) Standing(doc int) Standing {
	row := s.standing[doc*standingBytes:]
	return Standing{little.Uint32(row[standingGroup:]), s.pageRank(doc), readTime(row[standingSeen:]), s.Searchable(doc)}
}

// Searchable is as in document.Record.
func (s *Segment) Searchable(doc int) time.Time {
	return readTime(s.standing[doc*standingBytes+standingSearchable:])
}

func (s *Segment) pageRank(doc int) float32 {
	return math.Float32frombits(little.Uint32(s.standing[doc*standingBytes+standingPageRank:]))
}

// Block sums up BlockPages neighbouring pages.
type Block struct {
	Languages analysis.Languages
	MaxBoost  float32
}

// loadStanding derives from a standing file what searches read of every match.
func (s *Segment) loadStanding(file []byte) error {
	n := s.Len()
	if len(file) < n*standingBytes || (len(file)-n*standingBytes)%mirrorBytes != 0 {
		return errors.New("the standing of its pages is damaged")
	}
	s.standing, s.Boosts, s.Groups, s.OwnGroup = file, make([]float32, n), make([]uint32, n), s.NewSet()
	s.Blocks = make([]Block, len(s.OwnGroup.Words()))
	var boosted document.Record // just the fields that score.Boost reads
	for doc := range n {
		boosted.PageRank, boosted.Linked = s.pageRank(doc), s.Linked(doc)
		s.Boosts[doc], s.Groups[doc] = score.Boost(&boosted), little.Uint32(file[doc*standingBytes+standingGroup:])
		s.OwnGroup.SetTo(uint(doc), s.Groups[doc] == uint32(doc))
		block := &s.Blocks[doc/BlockPages]
		block.Languages, block.MaxBoost = block.Languages|s.AnalyzedAs[doc].Set(), max(block.MaxBoost, s.Boosts[doc])
	}
	for rest := file[n*standingBytes:]; len(rest) > 0; rest = rest[mirrorBytes:] {
		s.Mirrors = append(s.Mirrors, Mirror{little.Uint32(rest), little.Uint32(rest[4:])})
	}
	s.hostDifference = s.hostDifferences()
	return nil
}

// writeStanding writes the rows, which have their groups, and the mirrors.
func (s *Segment) writeStanding(out io.Writer, rows []byte) error {
	if err := s.loadStanding(rows); err != nil {
		return err
	}
	for _, m := range s.findMirrors() {
		rows = little.AppendUint32(little.AppendUint32(rows, m.Doc), m.Original)
	}
	_, err := out.Write(rows)
	return err
}

// joinGroups writes into rows the groups of the pages from start up to end. The pages that they are compared with are in s or in one of the others.
func (s *Segment) joinGroups(ctx context.Context, rows []byte, start, end int, groups *duplicate.Groups, others []*Segment) error {
	holders := append([]*Segment{s}, others...)
	var held duplicate.Fingerprint
	text := func(wanted duplicate.Page) string {
		for _, holder := range holders {
			if doc, ok := holder.Find(wanted.URL); ok {
				if holder.ReadFingerprint(doc, &held); held.Text == wanted.Fingerprint.Text {
					return holder.Body(doc).Text()
				}
			}
		}
		return ""
	}
	for doc := start; doc < end && ctx.Err() == nil; doc++ {
		little.PutUint32(rows[doc*standingBytes+standingGroup:], groups.Join(s.duplicate(doc), text))
	}
	return ctx.Err()
}

// RestoreGroups returns the groups of a segment that Write made, for further pages to join.
func (s *Segment) RestoreGroups() *duplicate.Groups {
	var groups duplicate.Groups
	for doc, group := range s.Groups {
		groups.Restore(s.duplicate(doc), group)
	}
	return &groups
}

func (s *Segment) duplicate(doc int) duplicate.Page {
	kind, f := s.Kind(doc), &duplicate.Fingerprint{}
	s.ReadFingerprint(doc, f)
	return duplicate.Page{URL: s.URL(doc), Fingerprint: f, Source: kind.Source, Limited: kind.Limited}
}
