// Package meaning finds the pages whose passages are nearest to a query, by the vectors of an embedding model.
//
// A version lists the passages of its pages by the hash of their text. The vectors lie outside it, in one file for each model that
// only grows, so a build computes none, and a vector counts from the moment that it is written.
package meaning

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"freshet/index/analysis"
	"freshet/internal/page"
)

const (
	// passageBytes is about what the small models read. They were trained on paragraphs.
	passageBytes = 1400
	// A section says at its start what it is about, so one passage of sectionBytes stands for up to sectionSpan of it.
	sectionBytes, sectionSpan = 600, 4000
	// minBytes keeps out a bare heading, and a last line that is left over.
	minBytes    = 40
	maxPassages = 500
	maxHeading  = 150
	// A page with this percentage of link text is an index. Its entries would be near to every query.
	mostlyLinks = 55
)

// Key identifies a passage's text. No site can choose a text that has the key of another's.
type Key uint64

// Passage is what one vector stands for.
type Passage struct {
	// Text begins with the titles of the page and of the section.
	Text string
	// Section is where in the page's text its section starts, or Top.
	Section int
}

// Top is the Section of the text before the first section.
const Top = -1

// Key returns the passage's key.
func (p Passage) Key() Key {
	sum := sha256.Sum256([]byte(p.Text))
	return Key(binary.LittleEndian.Uint64(sum[:]))
}

// Cut returns a page's passages. A control page has none, since only its word may find it.
func Cut(p *page.Page) (passages []Passage) {
	if p.Control {
		return nil
	}
	title := analysis.Clip(p.Title, maxHeading)
	ends := make([]int, 0, len(p.Sections)+1)
	for _, s := range p.Sections {
		ends = append(ends, s.Start)
	}
	ends = append(ends, len(p.Text))
	for _, text := range pieces(strings.TrimPrefix(p.Text[:ends[0]], p.Title), passageBytes, passageBytes) {
		passages = append(passages, Passage{title + "\n" + text, Top})
	}
	name := analysis.Clip(analysis.TitleParts(p.Title)[0], maxHeading)
	for i, s := range p.Sections {
		heading := analysis.Clip(p.Text[s.Start:s.TitleEnd], maxHeading)
		if !strings.Contains(heading, name) {
			heading = name + ": " + heading
		}
		size, span := sectionBytes, sectionSpan
		if s.Start == s.TitleEnd || len(p.Sections) == 1 { // such as a page of a PDF, which is no topic of its own
			size, span = passageBytes, passageBytes
		}
		for _, text := range pieces(p.Text[s.TitleEnd:max(s.TitleEnd, ends[i+1])], size, span) {
			passages = append(passages, Passage{heading + "\n" + text, s.Start})
		}
	}
	switch whole := strings.Join(strings.Fields(analysis.Clip(p.Text, passageBytes)), " "); {
	case passages == nil && title+whole != "":
		return []Passage{{title + "\n" + whole, Top}}
	case p.Linked >= mostlyLinks:
		return passages[:min(len(passages), 1)]
	}
	return thinned(passages)
}

// pieces divides a text into spans that are about equal, and returns up to size bytes from the start of each.
func pieces(text string, size, span int) (found []string) {
	// A little more than one piece is not worth a second.
	count := (len(text) + span*3/4) / span
	for count = max(count, 1); count > 0 && text != ""; count-- {
		end := breakBefore(text, len(text)/count)
		if piece := strings.Join(strings.Fields(text[:breakBefore(text, min(end, size))]), " "); len(piece) >= minBytes {
			found = append(found, piece)
		}
		text = text[end:]
	}
	return found
}

// breakBefore returns the end of a paragraph, a sentence or a word shortly before a place in a text.
func breakBefore(text string, at int) int {
	if at >= len(text) {
		return len(text)
	}
	for _, mark := range []string{"\n", ". ", " "} {
		if i := strings.LastIndex(text[:at], mark); i > at*3/4 {
			return i + len(mark)
		}
	}
	return len(analysis.Clip(text, at))
}

// thinned keeps at most maxPassages, spread over the page.
func thinned(passages []Passage) []Passage {
	n := len(passages)
	if n <= maxPassages {
		return passages
	}
	for i := range maxPassages {
		passages[i] = passages[i*n/maxPassages]
	}
	return slices.Clip(passages[:maxPassages])
}
