package segment

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"freshet/index/internal/document"
	"freshet/internal/page"
)

func TestEveryFormHasItsCountsAndPositions(t *testing.T) {
	type held struct {
		counts    document.FieldCounts
		positions []int32
	}
	random, want := rand.New(rand.NewPCG(2, 2)), map[string]map[uint32]*held{}
	zipf := rand.NewZipf(random, 1.1, 1, 5000)
	var batches []document.Batch
	for doc := range uint32(150) {
		position := int32(0)
		write := func(f document.Field, n int) string {
			words := make([]string, n)
			for i := range words {
				words[i] = fmt.Sprint("samestart", zipf.Uint64())
				if want[words[i]] == nil {
					want[words[i]] = map[uint32]*held{}
				}
				if want[words[i]][doc] == nil {
					want[words[i]][doc] = &held{}
				}
				h := want[words[i]][doc]
				if h.counts[f]++; f != document.Headings {
					h.positions, position = append(h.positions, position), position+1
				}
			}
			position += document.Gap
			return strings.Join(words, " ")
		}
		content := page.Content{Title: write(document.Title, random.IntN(5)), Text: write(document.Text, random.IntN(2<<random.IntN(14)))}
		content.Headings = []string{write(document.Headings, random.IntN(3))}
		source := &document.Source{Page: page.Page{URL: fmt.Sprintf("https://127.0.0.1/?%03d", doc), Content: content}}
		batches = append(batches, func(yield func(*document.Source, error) bool) { yield(source, nil) })
	}
	dir := t.TempDir()
	if _, err := Write(t.Context(), dir, t.TempDir(), batches); err != nil {
		t.Fatal(err)
	}
	s, err := Open(dir, NewStandings(0, len(batches)))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	r := NewReader(s, s.impactAverages, NewCache(0))
	for form, pages := range want {
		l, err := r.Form(form)
		if err != nil || l.Len() != len(pages) {
			t.Fatalf("%q is in %d pages, want %d; error %v", form, l.Len(), len(pages), err)
		}
		for i, doc := range l.all {
			frequency := r.Averages.Frequency(&pages[doc].counts, &r.Lengths[doc])
			if got := l.record(i).frequency(&r.Averages, &r.Lengths[doc]); got != frequency || l.impacts[i] != impactOf(frequency) {
				t.Fatalf("%q in page %d: frequency %v and impact %d, want %v", form, doc, got, l.impacts[i], frequency)
			}
			if got := appendPositions(nil, l.record(i).gaps()); !slices.Equal(got, pages[doc].positions) {
				t.Fatalf("%q in page %d: at %v, want %v", form, doc, got, pages[doc].positions)
			}
		}
	}
}
