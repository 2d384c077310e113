// Package section finds the sections of a page that match a query best.
//
// A section is scored by the same signals as a page, as if it were a short page of its own. The words of the page's
// title and of the headings above it count as its context. On top of that comes its name, if the query has it.
package section

import (
	"iter"
	"math"
	"slices"
	"strings"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/match"
	"freshet/index/score"
)

// These were chosen with the general index of Python's manual; docs/ranking.md has the method.
const (
	// What a word counts for in a section's title and in its context. In a text of usualWords it counts for 1.
	titleWeight, contextWeight = 6, 3
	usualWords                 = 800

	// A name counts for less if the query has another inflection of it, or other capitals or underscores.
	// Typing all in lower case says little, though.
	otherSpellingShare, lowerCaseShare = 0.5, 0.9
	// A stop word weighs next to nothing, yet it tells "with statement" from "statement".
	lackingStopWordShare = 0.8
	// besideNameShare is what a word of the title or the context adds to a name, of what a word in the name does.
	besideNameShare = 0.9
	// namedShare is how much of the query makes a match Named.
	namedShare = 0.7
)

// nameWeights holds what a name adds if it is the whole query, as a share of what the query's words weigh.
var nameWeights = [...]float32{document.Top: 0.9, document.Heading: 0.6, document.Member: 0.7, document.Term: 0.8, document.Primary: 1.1}

// Match is a part of a page with its score, which compares with a page's before its boost.
type Match struct {
	document.Part
	// End is the position after the part's last.
	End   int32
	Score float32
	// OfName is the part of the score that its name adds.
	OfName float32
	// Named says that its name and context hold most of the query.
	Named bool
}

// Finder scores the sections of one page after another. It is for one goroutine.
type Finder struct {
	query *score.Query
	words []word // parallel to the query's terms
	// written holds document.WrittenHash of each word as it was typed.
	written [math.MaxUint8 + 1]bool

	// The rest is about the current page.
	weighedIn analysis.Languages // its language
	weight    float32            // of all the words
	// together is the most that words gain by standing together.
	together float32
	part     document.Part
	// inTitle counts the positions of words in the part's title.
	inTitle int
	// textNorm discounts an occurrence in the part's text by the text's length.
	textNorm float32
	matches  []Match
	phrase   []match.PhraseWord
}

// word is a term of the query.
type word struct {
	weight   float32
	stopWord bool
	hash     uint8
	// all holds its positions in the current part, title those of them in the title, and rest those after the part.
	all, title, rest []int32
	// contextEnd is where the last section ends that has the word in its title.
	contextEnd int32
}

// NewFinder takes a query as it was weighed, and as it was typed.
func NewFinder(q *score.Query, typed string) *Finder {
	f := &Finder{query: q, words: make([]word, len(q.Terms))}
	for i := range q.Terms {
		f.words[i].hash = document.ShortHash(q.Terms[i].Form)
	}
	for field := range strings.FieldsFuncSeq(typed, func(r rune) bool { return strings.ContainsRune(" .:(", r) }) {
		written, _ := document.WrittenHashes(field)
		f.written[written] = true
	}
	return f
}

// Matches returns the parts of a page that hold a word of the query other than a stop word, in the page's order.
// positions gives those of each of the query's terms. The result is valid until the next call.
func (f *Finder) Matches(outline document.Outline, language analysis.Language, positions func(term int) []int32) []Match {
	f.matches = f.matches[:0]
	for end := range f.parts(outline, language, positions) {
		ofName, named := f.nameScore()
		f.matches = append(f.matches, Match{f.part, end, f.query.Score(f, language) + ofName, ofName, named})
	}
	return f.matches
}

// Best returns the highest Score of Matches if that is above a floor, and otherwise the floor. named says that one of them is Named.
func (f *Finder) Best(outline document.Outline, language analysis.Language, positions func(term int) []int32, floor float32) (best float32, named bool) {
	best = floor
	for range f.parts(outline, language, positions) {
		ofName, isNamed := f.nameScore()
		if named = named || isNamed; f.bound()+ofName > best {
			best = max(best, f.query.Score(f, language)+ofName)
		}
	}
	return best, named
}

// parts enters each part that has a match, and yields its end.
func (f *Finder) parts(outline document.Outline, language analysis.Language, positions func(term int) []int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		if outline.Len() == 0 {
			return
		}
		f.setLanguage(language)
		for i := range f.words {
			f.words[i].rest, f.words[i].contextEnd = positions(i), 0
		}
		for i := outline.PartAt(f.next(), 0); i < outline.Len(); i = outline.PartAt(f.next(), i+1) {
			end := outline.Start(i + 1)
			if f.enter(outline.Part(i), end); !yield(end) {
				return
			}
			for i := 0; i < len(f.words) && f.inTitle > 0; i++ {
				if w := &f.words[i]; len(w.title) > 0 {
					w.contextEnd = max(w.contextEnd, f.part.SectionEnd)
				}
			}
		}
	}
}

func (f *Finder) setLanguage(language analysis.Language) {
	if f.weighedIn == language.Set() {
		return
	}
	f.weighedIn, f.weight, f.together = language.Set(), 0, 0
	for i := range f.words {
		w, t := &f.words[i], &f.query.Terms[i]
		w.weight, w.stopWord = t.Weight*score.Share(language.Set(), t.StopWordIn), t.StopWordIn.Has(language)
		if !t.Alternative {
			f.weight += w.weight
		}
	}
	for part := range f.query.Parts {
		switch part.Feature {
		case score.Pair:
			f.together += f.query.MaxWeight(part, f.weighedIn) * score.PairStrength(1, 1)
		case score.Phrase:
			f.together += f.query.MaxWeight(part, f.weighedIn)
		case score.Word, score.Name, score.Always:
		}
	}
}

// bound is no less than the current part's score without its name, and quicker to find.
func (f *Finder) bound() (sum float32) {
	const rounding = 1.0001
	present := 0
	for i := range f.words {
		frequency, _ := f.Frequency(i)
		strength := score.Saturate(frequency)
		sum += f.words[i].weight * score.WordStrength(strength, strength)
		present += len(f.words[i].all)
	}
	if present > 1 {
		sum += f.together
	}
	return sum * rounding
}

// next returns the first position that is left of the words other than stop words.
func (f *Finder) next() int32 {
	first := int32(math.MaxInt32)
	for i := range f.words {
		if w := &f.words[i]; len(w.rest) > 0 && !w.stopWord {
			first = min(first, w.rest[0])
		}
	}
	return first
}

// enter moves on to the part that ends at a position.
func (f *Finder) enter(part document.Part, end int32) {
	titleEnd, b := part.Start+int32(part.TitleEnd), score.FieldWeights[document.Text].B
	f.part, f.inTitle, f.textNorm = part, 0, 1/(1-b+b*float32(end-titleEnd)/usualWords)
	for i := range f.words {
		w := &f.words[i]
		w.rest = w.rest[countBefore(w.rest, part.Start):]
		n := countBefore(w.rest, end)
		w.all, w.title, w.rest = w.rest[:n], w.rest[:countBefore(w.rest, titleEnd)], w.rest[n:]
		f.inTitle += len(w.title)
	}
}

func countBefore(positions []int32, end int32) (n int) {
	for n < len(positions) && positions[n] < end {
		n++
	}
	return n
}

// Frequency implements score.Page. Positions do not tell the inflections apart.
func (f *Finder) Frequency(term int) (all, exact float32) {
	w := &f.words[term]
	all = f.frequency(min(len(w.title), 1), len(w.all)-len(w.title))
	if f.part.Start < w.contextEnd {
		all += contextWeight
	}
	return all, all
}

func (f *Finder) frequency(inTitle, inText int) float32 {
	return titleWeight*float32(inTitle) + f.textNorm*float32(inText)
}

// PairFrequency implements score.Page.
func (f *Finder) PairFrequency(first, second score.Placed) (ordered, near float32) {
	a, b := &f.words[first.Term], &f.words[second.Term]
	if len(a.all) == 0 || len(b.all) == 0 {
		return 0, 0
	}
	titleOrdered, titleNear := score.CountPairs(a.title, b.all, second.Position-first.Position)
	textOrdered, textNear := score.CountPairs(a.all[len(a.title):], b.all, second.Position-first.Position)
	return f.frequency(titleOrdered, textOrdered), f.frequency(titleNear, textNear)
}

// HasPhrase implements score.Page.
func (f *Finder) HasPhrase(words []score.Placed) bool {
	f.phrase = f.phrase[:0]
	for _, w := range words {
		if len(f.words[w.Term].all) == 0 {
			return false
		}
		f.phrase = append(f.phrase, match.PhraseWord{Positions: f.words[w.Term].all, Offset: w.Position - words[0].Position})
	}
	return match.HasPhrase(f.phrase, match.Anywhere)
}

// NameCount implements score.Page. A section's name has a score of its own, since it need not be the whole query.
func (f *Finder) NameCount() int { return 0 }

// nameScore is what the part gets if the query has every word of its name. The query's other words add to it as far as
// the title or the context has them, as in "split string" for the method split of the class String.
func (f *Finder) nameScore() (_ float32, named bool) {
	p := &f.part
	if f.inTitle < max(1, int(p.NameEnd)-int(p.Name)) {
		return 0, false
	}
	forms, ok := f.covers(p.Name, p.NameEnd)
	if !ok {
		return 0, false
	}
	var weight float32
	lacksStopWord := false
	for i := range f.words {
		switch w := &f.words[i]; {
		case f.query.Terms[i].Alternative && !f.query.Terms[i].Synonym:
		case countBefore(w.title, p.Start+int32(p.NameEnd)) > countBefore(w.title, p.Start+int32(p.Qualifier)):
			weight += w.weight
		case len(w.title) > 0 || p.Start < w.contextEnd:
			weight += besideNameShare * w.weight
		case w.stopWord:
			lacksStopWord = true
		}
	}
	weight = min(weight, f.weight) // a name may hold a word and its synonym too
	share := nameWeights[p.Kind]
	if _, ok := f.covers(p.Qualifier, p.Name); ok {
		share = nameWeights[document.Term]
	}
	if lacksStopWord {
		share *= lackingStopWordShare
	}
	switch {
	case forms != p.Forms:
		share *= otherSpellingShare
	case f.written[p.Written]:
	case f.written[p.Lowered]:
		share *= lowerCaseShare
	default:
		share *= otherSpellingShare
	}
	return share * weight * weight / f.weight, weight > namedShare*f.weight
}

// covers reports whether the query has the title's words from one up to another, and returns the sum of their hashes.
func (f *Finder) covers(from, to uint8) (forms uint8, ok bool) {
	for position := f.part.Start + int32(from); position < f.part.Start+int32(to); position++ {
		i := 0
		for i < len(f.words) && !slices.Contains(f.words[i].title, position) {
			i++
		}
		if i == len(f.words) {
			return 0, false
		}
		forms += f.words[i].hash
	}
	return forms, from < to
}
