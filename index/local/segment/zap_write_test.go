package segment

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"freshet/index/internal/document"
	"freshet/internal/page"
)

func TestPiecesAreMergedInOrderHoweverFewMayBeOpen(t *testing.T) {
	random, want := rand.New(rand.NewPCG(1, 1)), map[string][]uint32{}
	var runs []savedRun
	var doc uint32
	for range 14 {
		b, first := newBatch(), doc
		for range 1 + random.IntN(5) {
			words := []string{"all", fmt.Sprint("some", random.IntN(8)), fmt.Sprint("one", doc)}
			b.add(&document.Source{Page: page.Page{URL: "https://127.0.0.1/", Content: page.Content{Text: strings.Join(words, " ")}}})
			for _, word := range words {
				want[word] = append(want[word], doc)
			}
			doc++
		}
		run, postings := b.makeRun()
		runs = append(runs, savedRun{file: bytes.NewReader(run), size: int64(len(run)), firstDoc: first, docs: len(b.docs), postings: postings})
	}
	for _, limits := range []zapLimits{defaultZapLimits, {postings: 1, pieces: 2}, {postings: 1, pieces: 5}, {postings: 30, pieces: 3}} {
		path, scratch := filepath.Join(t.TempDir(), zapFile), t.TempDir()
		if err := writeZap(t.Context(), path, scratch, runs, limits); err != nil {
			t.Fatal(err)
		}
		if left, _ := os.ReadDir(scratch); len(left) > 0 {
			t.Errorf("%+v: left %v", limits, left)
		}
		zap, err := zapPlugin.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		terms := 0
		err = (&zapReader{zap: zap}).eachTerm(document.Text, "", nil, func(term string, docs pageList) bool {
			if terms++; !slices.Equal(docs.all(), want[term]) {
				t.Errorf("%+v: %q is in %v, want %v", limits, term, docs.all(), want[term])
			}
			return true
		})
		if _ = zap.Close(); err != nil || terms != len(want) {
			t.Errorf("%+v: %d terms, want %d; error %v", limits, terms, len(want), err)
		}
	}
}
