package workload

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// swapEvery leaves two copies of a text well under the 90% of shared word triples at which Freshet folds them.
const swapEvery = 6

// Multiply returns a corpus of that many copies, which reads like a larger corpus and not like mirrors.
// Each copy has hosts and links of its own. All but the first differ in two ways:
//
//   - Some neighbouring words change places. Every word keeps its counts, and most phrases survive. The words themselves
//     decide where, so pages that are duplicates within the corpus are duplicates within each copy.
//   - A word that only one page has is spelt anew, so the vocabulary grows as a real one does.
func Multiply(pages []Page, copies int) iter.Seq[Page] {
	return func(yield func(Page) bool) {
		rare := rareWords(pages)
		for n := range copies {
			for _, p := range pages {
				if n > 0 {
					p.rewrite(func(text string) string { return swap(respell(text, rare, n), n) })
				}
				p.URL, p.Links = rehost(p.URL, n), slices.Clone(p.Links)
				for i, link := range p.Links {
					p.Links[i].URL = rehost(link.URL, n)
				}
				if !yield(p) {
					return
				}
			}
		}
	}
}

// rewrite changes the text piece by piece, so that its sections and its code stay where they are.
func (p *Page) rewrite(change func(string) string) {
	p.Sections, p.Code, p.Unquotable = slices.Clone(p.Sections), slices.Clone(p.Code), nil
	offsets := []*int{new(len(p.Text))}
	for i := range p.Sections {
		offsets = append(offsets, &p.Sections[i].Start, &p.Sections[i].TitleEnd, &p.Sections[i].End)
	}
	for i := range p.Code {
		offsets = append(offsets, &p.Code[i].Start, &p.Code[i].End)
	}
	slices.SortFunc(offsets, func(a, b *int) int { return *a - *b })
	var text strings.Builder
	done := 0
	for _, offset := range offsets {
		text.WriteString(change(p.Text[done:*offset]))
		done, *offset = *offset, text.Len()
	}
	p.Text = text.String()
}

// rehost keeps the pages in the order of their URLs, in which Freshet numbers them.
func rehost(url string, n int) string {
	return strings.Replace(url, "://", "://"+strconv.Itoa(n)+"-", 1)
}

// letterRuns yields the start and end of each run of four or more ASCII letters.
func letterRuns(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		start := 0
		for i := range len(text) + 1 {
			if i < len(text) && 'a' <= text[i]|0x20 && text[i]|0x20 <= 'z' {
				continue
			}
			if i-start >= 4 && !yield(start, i) {
				return
			}
			start = i + 1
		}
	}
}

// rareWords returns the spellings of the words that occur in one page only.
func rareWords(pages []Page) map[string]bool {
	const several = -1
	home, spellings := map[string]int{}, map[string]bool{}
	for i, p := range pages {
		for start, end := range letterRuns(p.Text) {
			spellings[p.Text[start:end]] = true
			word := strings.ToLower(p.Text[start:end])
			if first, known := home[word]; !known {
				home[word] = i
			} else if first != i {
				home[word] = several
			}
		}
	}
	rare := map[string]bool{}
	for spelling := range spellings {
		if home[strings.ToLower(spelling)] != several {
			rare[spelling] = true
		}
	}
	return rare
}

func respell(text string, rare map[string]bool, n int) string {
	var out strings.Builder
	out.Grow(len(text))
	done := 0
	for start, end := range letterRuns(text) {
		if rare[text[start:end]] {
			out.WriteString(text[done:end])
			out.Write([]byte{'q', 'a' + byte(n%26)})
			done = end
		}
	}
	out.WriteString(text[done:])
	return out.String()
}

func swap(text string, n int) string {
	var out strings.Builder
	out.Grow(len(text))
	for text != "" {
		first, gap, rest := cutWord(text)
		second, nextGap, after := cutWord(rest)
		pair := xxhash.Sum64String(text[:len(first)+len(gap)+len(second)])
		if second != "" && (pair^uint64(n)*0x9e3779b97f4a7c15)*0xbf58476d1ce4e5b9>>32%swapEvery == 0 {
			out.WriteString(second + gap + first + nextGap)
			text = after
		} else {
			out.WriteString(text[:len(first)+len(gap)])
			text = rest
		}
	}
	return out.String()
}

func cutWord(text string) (word, gap, rest string) {
	for i := range len(text) {
		if text[i] == ' ' || text[i] == '\n' {
			return text[:i], text[i : i+1], text[i+1:]
		}
	}
	return text, "", ""
}
