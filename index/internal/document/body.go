package document

import (
	"fmt"
	"iter"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/klauspost/compress/s2"

	"freshet/index/analysis"
	"freshet/index/internal/links"
	"freshet/index/internal/wire"
	"freshet/internal/page"
)

// passageBytes is about how much text a snippet has to decode and read.
const passageBytes = 2048

// Passage is a stretch of a page's text, or its description.
type Passage struct {
	// Position is that of its first word.
	Position int
	// Offset and Size give its bytes in the page's text.
	Offset, Size            int
	Description, Unquotable bool
	packed                  []byte
}

// Text decodes the passage.
func (p Passage) Text() (string, error) {
	var room [passageBytes * 3 / 2]byte
	text, err := s2.Decode(room[:], p.packed)
	if err != nil {
		return "", fmt.Errorf("read a page's text: %w", err)
	}
	return string(text), nil
}

// Passages is a page's text in order, and then its description.
type Passages []Passage

// Within returns the passages that hold some of a span of the text.
func (all Passages) Within(span page.Span) Passages {
	from := sort.Search(len(all), func(i int) bool { return all[i].Offset+all[i].Size > span.Start })
	to := sort.Search(len(all), func(i int) bool { return all[i].Offset >= span.End })
	if span.Start >= span.End || from > to {
		return nil
	}
	return all[from:to]
}

// Quote returns a span of the text as far as it may be quoted. It stops at the first passage that brings it to enough bytes.
func (all Passages) Quote(span page.Span, enough int) (quoted string, err error) {
	for _, p := range all.Within(span) {
		if p.Unquotable || len(quoted) >= enough {
			break
		}
		text, err := p.Text()
		if err != nil {
			return "", err
		}
		quoted += text[max(0, span.Start-p.Offset):min(len(text), span.End-p.Offset)]
	}
	return quoted, nil
}

// Body is the stored text of a page: its Outline; a count of anchors, each a text and a count of pages; then the
// passages, each its flags, its position and its compressed text; then a zero. More bytes may follow.
type Body []byte

// EmptyBody is that of a page without any text.
var EmptyBody = Body{0, 0, 0, 0, 0}

// The flags of a passage.
const (
	isPassage = 1 << iota
	isDescription
	isUnquotable
)

func appendAnchors(body []byte, anchors []links.Anchor) []byte {
	body = wire.AppendInt(body, len(anchors))
	for _, a := range anchors {
		body = wire.AppendInt(wire.AppendBytes(body, a.Text), a.Weight)
	}
	return body
}

// Anchors returns the texts of the links to the page.
func (b Body) Anchors() []links.Anchor {
	_, r := b.splitOutline()
	anchors := make([]links.Anchor, r.Int())
	for i := range anchors {
		anchors[i] = links.Anchor{Text: string(r.Bytes()), Weight: r.Int()}
	}
	return anchors
}

// AppendPassages appends the page's text in order, and then its description.
func (b Body) AppendPassages(passages Passages) Passages {
	_, r := b.splitOutline()
	offset := 0
	for range r.Int() {
		r.Bytes()
		r.Int()
	}
	for flags := r.Int(); flags != 0; flags = r.Int() {
		p := Passage{Position: r.Int(), Offset: offset, Description: flags&isDescription != 0, Unquotable: flags&isUnquotable != 0, packed: r.Bytes()}
		p.Size, _ = s2.DecodedLen(p.packed) // Text reports any damage
		passages, offset = append(passages, p), offset+p.Size
	}
	return passages
}

// Text returns the page's text, or "" if it is damaged.
func (b Body) Text() string {
	var full strings.Builder
	for _, passage := range b.AppendPassages(nil) {
		text, err := passage.Text()
		if err != nil {
			return ""
		}
		if !passage.Description {
			full.WriteString(text)
		}
	}
	return full.String()
}

// splitPassages cuts a page into passages, with their flags. Each may be quoted either whole or not at all.
func splitPassages(c *page.Content) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		at := 0
		upTo := func(end, flags int) bool {
			if c.NoSnippet {
				flags |= isUnquotable
			}
			for at < end {
				n := passageEnd(c.Text[at:end])
				if at += n; !yield(c.Text[at-n:at], flags) {
					return false
				}
			}
			return true
		}
		for _, span := range c.Unquotable {
			span = wholeWords(c.Text, span)
			if !upTo(span.Start, isPassage) || !upTo(span.End, isPassage|isUnquotable) {
				return
			}
		}
		if upTo(len(c.Text), isPassage) && c.Description != "" {
			flags := isPassage | isDescription
			if c.NoSnippet || len(c.Unquotable) > 0 { // a description often repeats the text
				flags |= isUnquotable
			}
			yield(c.Description, flags)
		}
	}
}

// passageEnd prefers to cut between blocks, then between sentences, then between words.
func passageEnd(text string) int {
	if len(text) <= passageBytes*3/2 {
		return len(text)
	}
	head := analysis.Clip(text, passageBytes*3/2)
	for _, gap := range []string{"\n", ". ", "。", " ", "，", ",", "/"} {
		if i := strings.LastIndex(head[passageBytes/2:], gap); i >= 0 {
			return passageBytes/2 + i + len(gap)
		}
	}
	return len(head)
}

// wholeWords widens a span so that cutting at its ends splits no word of a spaced script.
func wholeWords(text string, span page.Span) page.Span {
	inside := func(i int) bool {
		before, _ := utf8.DecodeLastRuneInString(text[:i])
		after, _ := utf8.DecodeRuneInString(text[i:])
		return !utf8.RuneStart(text[i]) || isSpacedLetter(before) && isSpacedLetter(after)
	}
	span.Start, span.End = min(max(span.Start, 0), len(text)), min(max(span.End, 0), len(text))
	for span.Start > 0 && span.Start < len(text) && inside(span.Start) {
		span.Start--
	}
	for span.End > 0 && span.End < len(text) && inside(span.End) {
		span.End++
	}
	return span
}

func isSpacedLetter(r rune) bool { return r < 'ก' && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
