// Package snippet cuts from a text the part that best shows why it matched, and marks the matches.
package snippet

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"freshet/index/analysis"
	"freshet/internal/page"
)

// Length is the usual limit of a snippet, in characters.
const Length = 240

const (
	windowWords = 24 // about what fits in Length beside some context
	ellipsis    = "…"
)

// Term is a word of the query.
type Term struct {
	ID     int // tells it from the query's other terms; neighbours in the query have neighbouring IDs
	Weight float32
	// StopWord marks a stop word, which is shown as a match only beside another match.
	StopWord bool
}

// Terms gives the term that each matching form stands for.
type Terms map[string]Term

// Match is an occurrence of a term.
type Match struct {
	Term
	Position int
	Span     page.Span
}

// Densest returns the window of matches that covers most of the query, and the weight of what it covers.
// The matches must be in order.
func Densest(matches []Match) (best []Match, weight float32) {
	// earlier holds, for each match so far, the last one before it of the same term, as far as a window can have both.
	earlier := make([]int32, 0, 256)
	for i, first := range matches {
		var sum float32
		end := i
		for ; end < len(matches) && matches[end].Position < first.Position+windowWords; end++ {
			m := &matches[end]
			if end == len(earlier) {
				same := end - 1
				for same >= i && matches[same].ID != m.ID {
					same--
				}
				earlier = append(earlier, int32(same))
			}
			if int(earlier[end]) < i {
				sum += m.Weight
				if end > i && m.ID-matches[end-1].ID == m.Position-matches[end-1].Position {
					sum += m.Weight / 2 // a bonus for two words that stand as in the query
				}
			}
		}
		if sum > weight {
			best, weight = matches[i:end], sum
		}
	}
	return best, weight
}

// Mark returns the spans of a text that match, in order and without overlaps.
func (t Terms) Mark(text string) []page.Span { return marks(t.find(text)) }

// Cut returns a snippet of at most limit characters on one line, and the spans in it that match. An ellipsis stands
// where a sentence was cut. matches needs only positions, and position is that of the text's first word.
func (t Terms) Cut(text string, matches []Match, position, limit int) (string, []page.Span) {
	start := 0
	if best, _ := Densest(matches); len(best) > 0 && utf8.RuneCountInString(analysis.Clip(text, utf8.UTFMax*(limit+1))) > limit {
		span := t.locate(text, best[0].Position-position, best[len(best)-1].Position-position)
		start = startBefore(text, span.Start, span.End, limit)
	}
	var prefix string
	if !startsSentence(text, start) {
		prefix = ellipsis
	}
	cut := Shorten(prefix+oneLine(text[start:], limit), limit)
	return cut, t.Mark(cut)
}

// locate returns the span of a text from the match at one position to that at another.
func (t Terms) locate(text string, first, last int) (span page.Span) {
	offset, skipped := analysis.Skip(text, first)
	text, first, last = text[offset:], first-skipped, last-skipped
	for token := range analysis.Tokens(text) {
		if token.Position > last {
			break
		}
		if token.Position == first {
			span.Start = offset + token.Start
		}
		if span.End = max(span.End, span.Start); token.Position == last {
			if _, ok := t[analysis.Fold(text[token.Start:token.End])]; ok {
				span.End = offset + token.End
			}
		}
	}
	return span
}

// Shorten returns at most limit characters of a text, ending at a space if one is near.
func Shorten(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	end := 0
	for range limit - 1 {
		_, size := utf8.DecodeRuneInString(text[end:])
		end += size
	}
	if space := strings.LastIndexByte(text[:end+1], ' '); space > end*3/4 {
		end = space
	}
	if startsSentence(text, end+1) {
		return text[:end]
	}
	return strings.TrimRight(text[:end], " ,;:·") + ellipsis
}

// oneLine joins a text's lines until it has more than limit characters.
// A dot keeps headings and list items from reading as one sentence.
func oneLine(text string, limit int) string {
	var joined strings.Builder
	joined.Grow(2 * limit)
	var last rune
	for line := range strings.Lines(text) {
		gap := " "
		first, _ := utf8.DecodeRuneInString(strings.TrimSpace(line))
		if wrapped := unicode.IsLetter(last) && unicode.IsLower(first); !wrapped && !strings.ContainsRune(".,;:!?。，！？", last) {
			gap = " · "
		}
		for word := range strings.FieldsSeq(line) {
			if joined.Len() > 0 {
				joined.WriteString(gap)
				limit--
			}
			joined.WriteString(word)
			if limit -= utf8.RuneCountInString(word); limit < 0 {
				return joined.String()
			}
			last, _ = utf8.DecodeLastRuneInString(word)
			gap = " "
		}
	}
	return joined.String()
}

// startBefore picks where to start so that the matches from first up to end fit: at their sentence, or else a few words early.
func startBefore(text string, first, end, limit int) int {
	room := min(limit/2, limit-utf8.RuneCountInString(text[first:end])-limit/8)
	start := first
	for i, back := first, 0; back <= room; back++ {
		if startsSentence(text, i) {
			return i
		}
		r, size := utf8.DecodeLastRuneInString(text[:i])
		if back <= room/2 && (unicode.IsSpace(r) || unicode.Is(unicode.Ideographic, r)) {
			start = i
		}
		i -= size
	}
	return start
}

func startsSentence(text string, i int) bool {
	switch last, _ := utf8.DecodeLastRuneInString(text[:i]); last {
	case '\n', '。', '！', '？':
		return true
	case ' ':
		return i > 1 && strings.IndexByte(".!?", text[i-2]) >= 0
	}
	return i == 0
}

func (t Terms) find(text string) []Match {
	var starts [utf8.RuneSelf]bool // folding is the costly part, and most words fail at their first letter
	for form := range t {
		starts[form[0]%utf8.RuneSelf|0x20] = true
	}
	var matches []Match
	for token := range analysis.Tokens(text) {
		if first := text[token.Start]; first < utf8.RuneSelf && !starts[first|0x20] {
			continue
		}
		if term, ok := t[analysis.Fold(text[token.Start:token.End])]; ok {
			matches = append(matches, Match{term, token.Position, page.Span{Start: token.Start, End: token.End}})
		}
	}
	return matches
}

func marks(matches []Match) []page.Span {
	var spans []page.Span
	for i, m := range matches {
		beside := i > 0 && matches[i-1].Position+1 == m.Position || i+1 < len(matches) && matches[i+1].Position == m.Position+1
		switch last := len(spans) - 1; {
		case m.StopWord && !beside:
		case last >= 0 && m.Span.Start <= spans[last].End:
			spans[last].End = max(spans[last].End, m.Span.End)
		default:
			spans = append(spans, m.Span)
		}
	}
	return spans
}
