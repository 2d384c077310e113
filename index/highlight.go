package index

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/engine"
	"freshet/index/internal/section"
	"freshet/index/score"
	"freshet/index/snippet"
	"freshet/internal/page"
	"freshet/internal/weburl"
)

const (
	// A hit lists up to maxMoreSections after its best, if they score moreSectionShare of that.
	maxMoreSections  = 2
	moreSectionShare = 0.6
	// Within these shares of the best score, something else chooses the section to show first.
	tiedShare, nearlyBestShare = 0.98, 0.85
	maxSectionTitle            = 120 // characters
	// codeShare is what a match in preformatted text counts for in the choice of a snippet.
	codeShare = 0.5
)

// highlighter gives one hit after another its marks, its sections and its snippet.
type highlighter struct {
	query   *score.Query
	finder  *section.Finder
	command *command // nil for a query without options

	// The rest is about the current page.
	text     engine.Text
	language analysis.Language
	outline  document.Outline
	passages document.Passages
	matches  []snippet.Match
	places   []uint64 // a position above a term's ID, which sorts far faster than a snippet.Match
}

func newHighlighter(q *score.Query, r Request) *highlighter {
	return &highlighter{query: q, finder: section.NewFinder(q, r.Query), command: r.command}
}

// highlight marks the hit's title, and gives it sections and a snippet as far as its page may be quoted.
func (h *highlighter) highlight(hit *Hit, c *candidate, text engine.Text) error {
	h.text, h.language, h.outline, h.passages = text, c.AnalyzedAs, text.Body().Outline(), text.Body().AppendPassages(h.passages[:0])
	hit.TitleMarks = text.Terms().Mark(hit.Title)
	limit, titleLimit, shown := snippet.Length, maxSectionTitle, 1+maxMoreSections
	allowed := text.MaxSnippet()
	if allowed > 0 { // a section's title is quoted too, so it shares the owner's limit with the snippet
		limit, titleLimit, shown = min(limit, allowed), min(titleLimit, allowed/2), 1
	}
	best := h.bestSections()
	if c.byMeaning > c.Score/2 && (len(best) == 0 || !best[0].Named) { // whichever gave more of the score chooses the section
		best = h.leadWith(best, c.near.Section)
	}
	if h.command != nil {
		best = h.command.leadSections(best, text.Body())
	}
	for i, m := range best[:min(len(best), shown)] {
		s, ok, err := h.link(hit.URL, m, titleLimit)
		switch {
		case err != nil:
			return err
		case ok && i == 0:
			hit.Section = &s
		case ok:
			hit.MoreSections = append(hit.MoreSections, s)
		}
	}
	if hit.Section != nil && allowed > 0 {
		limit = min(limit, allowed-utf8.RuneCountInString(hit.Section.Title))
	}
	var quote excerpt
	var err error
	if len(best) > 0 && best[0].Section != 0 {
		quote, err = h.sectionExcerpt(best[0])
	}
	if quote.text == "" && err == nil {
		quote, err = h.pageExcerpt(hit.Title, best)
	}
	if quote.text != "" {
		hit.Snippet, hit.SnippetMarks = text.Terms().Cut(quote.text, quote.matches, quote.position, limit)
	}
	return err
}

// bestSections returns the best part of each of the best sections, the best first.
func (h *highlighter) bestSections() (best []section.Match) {
	matches := h.finder.Matches(h.outline, h.language, h.text.Positions)
	for len(best) <= maxMoreSections && len(matches) > 0 {
		m := slices.MaxFunc(matches, func(a, b section.Match) int { return cmp.Compare(a.Score, b.Score) })
		// At its full weight, the best one's name would keep out even the headings that have the whole query.
		if len(best) > 0 && m.Score < moreSectionShare*(best[0].Score-best[0].OfName/2) {
			break
		}
		matches = slices.DeleteFunc(matches, func(other section.Match) bool { return other.Section == m.Section })
		if s := h.outline.Section(m.Part); !s.Unquotable && (len(best) == 0 || s.Anchor != "") {
			best = append(best, m)
		}
	}
	switch {
	case len(best) < 2:
	case best[0].Named: // of definitions with one name, a page gives the main one first
		namesakes := best[:1]
		for len(namesakes) < len(best) && best[len(namesakes)].OfName == best[0].OfName {
			namesakes = best[:len(namesakes)+1]
		}
		prefer(namesakes, tiedShare, func(m section.Match) float32 { return -float32(m.Start) })
	case len(h.query.Terms) > 1: // a long section can have all the words, far apart, where a short one has the sentence that was asked for
		prefer(best, nearlyBestShare, func(m section.Match) float32 {
			_, weight := snippet.Densest(h.matchesIn(int(m.Start), int(m.End)))
			return weight
		})
	}
	return best
}

// leadWith puts first the section that starts at a place in the text, if it may be shown.
func (h *highlighter) leadWith(best []section.Match, start int) []section.Match {
	for i := 1; i < h.outline.Len(); i++ {
		part := h.outline.Part(i)
		if s := h.outline.Section(part); part.Section != 0 && s.Start == start && !s.Unquotable {
			best = slices.DeleteFunc(best, func(m section.Match) bool { return m.Section == part.Section })
			return slices.Insert(best, 0, section.Match{Part: part, End: h.outline.Start(i + 1)})
		}
	}
	return best
}

// prefer moves to the front the section with the most merit, of those that score some share of the first.
func prefer(sections []section.Match, share float32, merit func(section.Match) float32) {
	first, most := 0, float32(math.Inf(-1))
	for i := 0; i < len(sections) && sections[i].Score >= share*sections[0].Score; i++ {
		if m := merit(sections[i]); m > most {
			first, most = i, m
		}
	}
	preferred := sections[first]
	copy(sections[1:], sections[:first])
	sections[0] = preferred
}

// numberedParts names the sections that may have no title, by their anchors, such as page=3.
var numberedParts = map[string]string{"page": "Page", "slide": "Slide"}

// link returns a section as a hit shows it, with a title of at most limit characters, unless no link can lead to it.
func (h *highlighter) link(pageURL string, m section.Match, limit int) (_ Section, ok bool, err error) {
	s := h.outline.Section(m.Part)
	if s.Anchor == "" || limit == 0 {
		return Section{}, false, nil
	}
	title, err := h.passages.Quote(page.Span{Start: s.Start, End: s.TitleEnd}, utf8.UTFMax*(limit+1))
	if kind, number, _ := strings.Cut(s.Anchor, "="); numberedParts[kind] != "" && s.Start == s.TitleEnd {
		title = numberedParts[kind] + " " + number
	}
	if title = snippet.Shorten(strings.Join(strings.Fields(title), " "), limit); title == "" {
		return Section{}, false, err
	}
	return Section{Title: title, TitleMarks: h.text.Terms().Mark(title), URL: weburl.WithAnchor(pageURL, s.Anchor)}, true, err
}

// excerpt is the text that a snippet is cut from, with the position of its first word and its matches.
type excerpt struct {
	text     string
	position int
	matches  []snippet.Match
}

// sectionExcerpt is from the start of a section if its title shows as much of the query as its text does,
// since a definition begins with what matters most. It is empty if the section has no text to quote.
func (h *highlighter) sectionExcerpt(m section.Match) (excerpt, error) {
	s := h.outline.Section(m.Part)
	matches := h.matchesIn(int(m.Start), int(m.End))
	inText := matchesFrom(matches, s.Position)
	_, ofTitle := snippet.Densest(matches[:len(matches)-len(inText)])
	if _, ofText := snippet.Densest(inText); m.Named || ofTitle >= ofText {
		inText = nil
	}
	passage, inText, ok := bestPassage(h.passages.Within(page.Span{Start: s.TitleEnd + 1, End: s.End}), inText)
	if !ok {
		return excerpt{}, nil
	}
	start, position := passage.Offset, passage.Position
	if start < s.TitleEnd {
		start, position = s.TitleEnd, s.Position
	}
	text, err := h.passages.Quote(page.Span{Start: start, End: s.End}, passage.Offset+passage.Size-start+snippet.Length)
	if len(inText) == 0 {
		text, position = h.skipCode(text, position)
	}
	return excerpt{strings.TrimSpace(text), position, inText}, err
}

// skipCode drops the lines of code that a text begins with, if other lines follow them.
func (h *highlighter) skipCode(text string, position int) (string, int) {
	for rest, at := text, position; rest != ""; {
		if !h.outline.CodeAt(at) {
			return rest, at
		}
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		at += len(analysis.Forms(line))
	}
	return text, position
}

// pageExcerpt is from the top of the page or its description if the top is the best section, and otherwise from anywhere.
func (h *highlighter) pageExcerpt(title string, best []section.Match) (excerpt, error) {
	matches := h.matchesIn(0, math.MaxInt32)
	if len(best) > 0 && best[0].Section == 0 && h.outline.Len() > 1 {
		start, end, textEnd := int(best[0].Start), int(best[0].End), int(h.outline.Start(h.outline.Len()))
		matches = slices.DeleteFunc(matches, func(m snippet.Match) bool { return m.Position < start || m.Position >= end && m.Position < textEnd })
	}
	passage, matches, ok := bestPassage(h.passages, matches)
	if !ok {
		return excerpt{}, nil
	}
	text, err := passage.Text()
	position := passage.Position
	// Skip a first line that only repeats the title, which may have the site's name after it.
	if line, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(title, line) && strings.TrimSpace(rest) != "" {
		text, position = rest, position+len(analysis.Forms(line))
		matches = matchesFrom(matches, position)
	}
	return excerpt{text, position, matches}, err
}

// matchesIn returns, in order, the matches from one position up to another. They are valid until the next call.
func (h *highlighter) matchesIn(start, end int) []snippet.Match {
	h.places, h.matches = h.places[:0], h.matches[:0]
	for id := range h.query.Terms {
		for _, position := range h.text.Positions(id) {
			if start <= int(position) && int(position) < end {
				h.places = append(h.places, uint64(position)<<32|uint64(id))
			}
		}
	}
	slices.Sort(h.places)
	for _, place := range h.places {
		m := snippet.Match{Term: h.query.SnippetTerm(int(uint32(place)), h.language), Position: int(place >> 32)}
		if h.outline.CodeAt(m.Position) {
			m.Weight *= codeShare
		}
		h.matches = append(h.matches, m)
	}
	return h.matches
}

// bestPassage returns the quotable passage that shows most of the query, with its matches.
// The description wins a tie, and then the earliest.
func bestPassage(passages []document.Passage, matches []snippet.Match) (best document.Passage, inBest []snippet.Match, ok bool) {
	var most float32
	for i, passage := range passages {
		matches = matchesFrom(matches, passage.Position)
		inside := matches
		if i+1 < len(passages) {
			inside = matches[:len(matches)-len(matchesFrom(matches, passages[i+1].Position))]
		}
		if _, weight := snippet.Densest(inside); !passage.Unquotable && (!ok || weight > most || weight == most && passage.Description) {
			best, inBest, most, ok = passage, inside, weight, true
		}
	}
	return best, inBest, ok
}

func matchesFrom(matches []snippet.Match, position int) []snippet.Match {
	return matches[sort.Search(len(matches), func(i int) bool { return matches[i].Position >= position }):]
}
