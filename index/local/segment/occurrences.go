package segment

import "slices"

// Occurrences reads a word in one page after another. It is for one goroutine.
type Occurrences struct {
	reader  *Reader
	doc     uint32
	records []record // one for each variant that the page holds
	exact   int      // which of them is of the form that was typed, or -1
}

// Seek goes to a page. It only finds the records and reads none, so that the processor can fetch those of several words at once.
func (o *Occurrences) Seek(p *Postings, doc uint32) {
	o.reader, o.doc, o.records, o.exact = p.reader, doc, o.records[:0], -1
	// If the page had another variant too, the summed impact would be higher than the exact form's.
	at, held := p.All.find(doc)
	if !held {
		return
	}
	if i, ok := p.Exact.find(doc); ok {
		o.records, o.exact = append(o.records, p.Exact.record(i)), 0
		if impact := p.Exact.impacts[i]; p.All == p.Exact || impact == p.All.impacts[at] && impact < maxImpact {
			return
		}
	}
	o.records = o.records[:0]
	for v := range p.VariantsIn(doc) {
		l := p.lists[v]
		if i, ok := l.find(doc); ok {
			if l == p.Exact {
				o.exact = len(o.records)
			}
			o.records = append(o.records, l.record(i))
		}
	}
}

// Frequencies returns the word's BM25F frequency, and that of the form that was typed.
func (o *Occurrences) Frequencies() (all, exact float32) {
	for i, r := range o.records {
		frequency := r.frequency(&o.reader.Averages, &o.reader.Lengths[o.doc])
		if all += frequency; i == o.exact {
			exact = frequency
		}
	}
	return all, exact
}

// HasPositions reports whether Positions would return any.
func (o *Occurrences) HasPositions() bool {
	return slices.ContainsFunc(o.records, func(r record) bool { return len(r.gaps()) > 0 })
}

// Positions returns the word's positions in order. It reuses the room of a slice.
func (o *Occurrences) Positions(room []int32) []int32 {
	const maxMerged = 8 // each merge may move all the positions so far
	positions := room[:0]
	for _, r := range o.records {
		before := len(positions)
		if positions = appendPositions(positions, r.gaps()); before > 0 && len(o.records) <= maxMerged {
			positions = mergeTail(positions, before)
		}
	}
	if len(o.records) > maxMerged {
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
