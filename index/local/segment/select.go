package segment

import (
	"bytes"
	"math"
	"sort"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"freshet/index/internal/document"
	"freshet/index/internal/match"
	"freshet/index/query"
	"freshet/internal/weburl"
)

// KindRun is the pages of one kind in one block, as bits. Most blocks have just one or two.
type KindRun struct {
	Block, Kind uint32
	Pages       uint64
}

func kindRuns(kindOf []uint32) (runs []KindRun) {
	start := 0 // of the block's runs
	for doc, kind := range kindOf {
		if doc%BlockPages == 0 {
			start = len(runs)
		}
		i := start
		for i < len(runs) && runs[i].Kind != kind {
			i++
		}
		if i == len(runs) {
			runs = append(runs, KindRun{Block: uint32(doc / BlockPages), Kind: kind})
		}
		runs[i].Pages |= 1 << (doc % BlockPages)
	}
	return runs
}

// SelectKinds adds to a set the pages of some kinds.
func (s *Segment) SelectKinds(set *bitset.BitSet, wanted func(*Kind) bool) {
	words, last, passes := set.Words(), uint32(math.MaxUint32), false
	for _, run := range s.KindRuns {
		if run.Kind != last {
			last, passes = run.Kind, wanted(&s.Kinds[run.Kind])
		}
		if passes {
			words[run.Block] |= run.Pages
		}
	}
}

// Select fills an empty set with the pages that meet a filter. It is match.Passes for many pages at once.
func (s *Segment) Select(set *bitset.BitSet, f *query.Filter) error {
	switch f.Operator {
	case query.Link:
		return s.Visit(document.Links, f.Value+f.Path, func(doc uint32, _ int) { set.Set(uint(doc)) })
	case query.Address:
		if doc, ok := s.Find(f.Value); ok {
			set.Set(uint(doc))
		}
	case query.Site:
		for _, site := range s.Sites {
			if f.CoversHost(site.Host) {
				s.selectPath(set, site, f.Path)
			}
		}
	case query.InURL:
		s.decodedURLs().selectHolding(set, f.Value)
	case query.Before, query.After:
		s.selectDates(set, f)
	default:
		var r document.Record
		s.SelectKinds(set, func(kind *Kind) bool {
			kind.fill(&r)
			return match.Passes(&r, f)
		})
	}
	return nil
}

// selectDates reads only the blocks that have dates on both sides of the filter's, or undated pages beside dated ones.
func (s *Segment) selectDates(set *bitset.BitSet, f *query.Filter) {
	var r document.Record
	undated := r.Published.Unix()
	passes := func(doc int) bool {
		r.Published = s.Published(doc)
		return match.Passes(&r, f)
	}
	for block, dates := range s.ByPublished.Ranges() {
		start, end := block*BlockPages, min((block+1)*BlockPages, s.Len())
		switch {
		case dates == Range{undated, undated}:
		case dates.holds(f.Time.Unix()) || dates.holds(undated):
			for doc := start; doc < end; doc++ {
				set.SetTo(uint(doc), passes(doc))
			}
		case passes(start):
			set.FlipRange(uint(start), uint(end))
		}
	}
}

// selectPath adds to a set the pages of a site that are under a path. URLs that begin alike are neighbours.
func (s *Segment) selectPath(set *bitset.BitSet, site Site, path string) {
	for doc := site.Start; doc < site.End; {
		url := s.URL(doc)
		_, own := query.SplitURL(url)
		origin := url[:len(url)-len(own)]
		// Whether a URL is under the path is decided by the byte after that, so this one stands for all that begin as it does.
		end := doc + 1
		switch alike := len(origin) + len(path) + 1; {
		case path == "":
			end = site.End
		case own < path:
			end = s.firstFrom(end, site.End, origin+path)
		case !strings.HasPrefix(own, path):
			end = s.firstFrom(end, site.End, origin+"\xff")
		case len(url) >= alike:
			end = s.firstFrom(end, site.End, url[:alike]+"\xff")
		}
		if weburl.Under(own, path) {
			set.FlipRange(uint(doc), uint(end))
		}
		doc = end
	}
}

// firstFrom returns the first page from start up to end whose URL is not before a text.
func (s *Segment) firstFrom(start, end int, text string) int {
	return start + sort.Search(end-start, func(i int) bool { return string(s.URLBytes(start+i)) >= text })
}

// joinedURLs holds each page's URL as inurl: reads it, one after another.
type joinedURLs struct {
	text []byte
	ends []int
}

func (s *Segment) joinURLs() joinedURLs {
	urls := joinedURLs{ends: make([]int, s.Len())}
	for doc := range urls.ends {
		urls.text = append(urls.text, query.DecodeURL(s.URL(doc))...)
		urls.ends[doc] = len(urls.text)
	}
	return urls
}

func (u joinedURLs) selectHolding(set *bitset.BitSet, part string) {
	wanted := []byte(part)
	for from, doc := 0, 0; from < len(u.text); {
		i := bytes.Index(u.text[from:], wanted)
		if i < 0 {
			return
		}
		for u.ends[doc] <= from+i {
			doc++
		}
		if from+i+len(wanted) <= u.ends[doc] { // or else it runs into the next URL
			set.Set(uint(doc))
		}
		from = u.ends[doc]
	}
}
