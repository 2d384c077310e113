package rank

import (
	"slices"

	"freshet/index/score"
)

// phrase holds the words of one, the rarest first. Most pages fail at the second, so the common words seldom have to be read.
type phrase []placed

// placed is a term, and how far it stands from the first word of its phrase.
type placed struct {
	*term
	offset int32
}

func (t *term) pages() (n int) {
	for s := range t.postings {
		n += t.postings[s].All.Len()
	}
	return n
}

func (words phrase) sort() {
	slices.SortFunc(words, func(a, b placed) int { return a.pages() - b.pages() })
}

// appendPhrase fills an empty phrase with some of the scored terms.
func (p *Plan) appendPhrase(room phrase, words []score.Placed) phrase {
	for _, w := range words {
		room = append(room, placed{p.scored[w.Term], w.Position - words[0].Position})
	}
	room.sort()
	return room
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
