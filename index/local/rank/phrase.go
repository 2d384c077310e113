package rank

import "slices"

// phrase holds the words of one, the rarest first. Most pages fail at the second, so the common words seldom have to be read.
type phrase []placed

// placed is a term, and how far it stands from the first word of its phrase.
type placed struct {
	*term
	offset int32
}

func (words phrase) sort() {
	pages := func(t *term) (n int) {
		for s := range t.postings {
			n += t.postings[s].All.Len()
		}
		return n
	}
	slices.SortFunc(words, func(a, b placed) int { return pages(a.term) - pages(b.term) })
}

// hasPhrase reports whether words stand in a page as they do in the query, starting before end.
func (p *Plan) hasPhrase(words phrase, ref Ref, end int32) bool {
	first := words[0]
	places, lastPlace := first.scatteredIn(ref)
	for i := 1; i < len(words) && len(places) > 0; i++ {
		// Each word is moved by the other's offset, so that the two meet and neither comes before zero.
		positions, last := words[i].scatteredIn(ref)
		p.pool.marks.set(positions, first.offset, max(last+first.offset, lastPlace+words[i].offset))
		p.pool.places = p.pool.marks.keep(p.pool.places, places, words[i].offset)
		places = p.pool.places
	}
	return slices.ContainsFunc(places, func(place int32) bool { return place >= first.offset && place-first.offset < end })
}
