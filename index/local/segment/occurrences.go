package segment

import (
	"slices"

	"freshet/index/internal/prefetch"
)

// Occurrence is one form in one page.
type Occurrence struct {
	list   *List
	at     int
	record record // once it is fetched
}

// Occurrences is a word in one page: each of its variants that the page holds.
//
// Reading them takes three steps, each of which prefetches what the next one needs: Postings.Find, Fetch, and any other method.
// So it is quickest to take each step for many pages before the next.
type Occurrences []Occurrence

// Find appends the word's occurrences in a page.
func (p *Postings) Find(found Occurrences, doc uint32) Occurrences {
	at, held := p.All.find(doc)
	if !held {
		return found
	}
	if p.All == p.Exact {
		return p.All.appendOccurrence(found, at)
	}
	// A variant that has all of the summed impact is the only one.
	sum := p.All.impacts[at]
	if i, ok := p.Exact.find(doc); ok && p.Exact.impacts[i] == sum && sum < maxImpact {
		return p.Exact.appendOccurrence(found, i)
	}
	for v := range p.VariantsIn(doc) {
		l := p.lists[v]
		if i, ok := l.find(doc); ok {
			if found = l.appendOccurrence(found, i); l.impacts[i] == sum && sum < maxImpact {
				break
			}
		}
	}
	return found
}

func (l *List) appendOccurrence(found Occurrences, at int) Occurrences {
	l.prefetchEnd(at)
	return append(found, Occurrence{list: l, at: at})
}

// Fetch finds the records.
func (o Occurrences) Fetch() {
	const mostBytes = 512 // by then the processor has noticed that a record is read in order
	for i := range o {
		o[i].record = o[i].list.record(o[i].at)
		prefetch.Bytes(o[i].record, mostBytes)
	}
}

// Frequencies returns the word's BM25F frequency in a page, and that of the form that was typed.
func (p *Postings) Frequencies(o Occurrences, doc uint32) (all, exact float32) {
	for i := range o {
		frequency := o[i].record.frequency(&p.reader.Averages, &p.reader.Lengths[doc])
		if all += frequency; o[i].list == p.Exact {
			exact = frequency
		}
	}
	return all, exact
}

// HasPositions reports whether Positions would return any.
func (o Occurrences) HasPositions() bool {
	return slices.ContainsFunc(o, func(o Occurrence) bool { return len(o.record.gaps()) > 0 })
}

// Scattered returns the word's positions in any order, and a position that none is beyond. It reuses the room of a slice.
func (o Occurrences) Scattered(room []int32) (positions []int32, last int32) {
	positions = room[:0]
	for i := range o {
		if positions = appendPositions(positions, o[i].record.gaps()); len(positions) > 0 {
			last = max(last, positions[len(positions)-1])
		}
	}
	return positions, last
}

// Positions returns the word's positions in order. It reuses the room of a slice.
func (o Occurrences) Positions(room []int32) []int32 {
	const maxMerged = 8 // each merge may move all the positions so far
	positions := room[:0]
	for i := range o {
		before := len(positions)
		if positions = appendPositions(positions, o[i].record.gaps()); before > 0 && len(o) <= maxMerged {
			positions = mergeTail(positions, before)
		}
	}
	if len(o) > maxMerged {
		slices.Sort(positions)
	}
	return positions
}

// mergeTail puts positions in order, given that they are so before middle and from there on.
func mergeTail(positions []int32, middle int) []int32 {
	end := len(positions)
	positions = append(positions, positions[middle:]...)
	for tail, to := positions[end:], end-1; len(tail) > 0; to-- {
		if last := len(tail) - 1; middle > 0 && positions[middle-1] > tail[last] {
			middle--
			positions[to] = positions[middle]
		} else {
			positions[to], tail = tail[last], tail[:last]
		}
	}
	return positions[:end]
}
