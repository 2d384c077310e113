package part

// Occurrences reads a word in one page after another. It is for one goroutine.
type Occurrences struct {
	reader  *Reader
	doc     uint32
	records []record // one for each variant that the page holds
	typed   int      // which of them is of the form that was typed, or -1
}

// Turn goes to a page. It only finds the records, so that the processor can fetch those of several words at once.
func (o *Occurrences) Turn(p *Postings, doc uint32) {
	o.reader, o.doc, o.records, o.typed = p.reader, doc, o.records[:0], -1
	// A sum is above each of its parts, so a page whose levels agree has the typed form alone.
	at, held := p.All.find(doc)
	if !held {
		return
	}
	if i, ok := p.Typed.find(doc); ok {
		o.records, o.typed = append(o.records, p.Typed.record(i)), 0
		if level := p.Typed.levels[i]; p.All == p.Typed || level == p.All.levels[at] && level < topLevel {
			return
		}
	}
	o.records = o.records[:0]
	language := p.reader.Languages[doc]
	for v, l := range p.lists {
		if !p.Variants[v].Languages.Has(language) {
			continue
		}
		if i, ok := l.find(doc); ok {
			if l == p.Typed {
				o.typed = len(o.records)
			}
			o.records = append(o.records, l.record(i))
		}
	}
}

// Frequencies returns the word's BM25F frequency, and that of the form that was typed.
func (o *Occurrences) Frequencies() (all, typed float32) {
	for i, r := range o.records {
		frequency := r.frequency(o.doc, &o.reader.norms)
		if all += frequency; i == o.typed {
			typed = frequency
		}
	}
	return all, typed
}

// Positions returns the word's positions in order. It reuses the room of a slice.
func (o *Occurrences) Positions(room []int32) []int32 {
	positions := room[:0]
	for _, r := range o.records {
		before := len(positions)
		if positions = appendPositions(positions, r.gaps()); before > 0 {
			positions = mergeTail(positions, before)
		}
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
