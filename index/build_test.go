package index

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	zapx "github.com/blevesearch/zapx/v17"

	"freshet/internal/page"
)

func buildInBatches(t *testing.T, dir string, pages []page.Page, batchBytes int) (int, error) {
	b := newBuilder(dir, localIndexer, nil)
	b.batchBytes = batchBytes
	return b.buildFrom(t.Context(), streamOf(pages))
}

func TestPostingsAreABleveSegment(t *testing.T) {
	for name, c := range map[string]struct {
		pages      []page.Page
		batchBytes int
		rivers     uint64
	}{"empty": {nil, batchBytes, 0}, "one batch": {riverPages(), batchBytes, 3}, "merged": {riverPages(), 1, 3}} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if n, err := buildInBatches(t, dir, c.pages, c.batchBytes); err != nil || n != len(c.pages) {
				t.Fatal(n, err)
			}
			zap, err := new(zapx.ZapPlugin).Open(filepath.Join(dir, Segment{ID: 1}.Path(), "postings.zap"))
			if err != nil {
				t.Fatal(err)
			}
			defer zap.Close()
			found := must(must(zap.Dictionary("text")).PostingsList([]byte("river"), nil, nil))
			if int(zap.Count()) != len(c.pages) || found.Count() != c.rivers {
				t.Errorf("Bleve has %d pages and finds %d", zap.Count(), found.Count())
			}
			if got := answer(t, openLocal(t, dir), Request{Query: "river"}); got.Total != int(c.rivers) {
				t.Errorf("total = %d", got.Total)
			}
		})
	}
}

func TestBatchesLeaveNoTrace(t *testing.T) {
	pages := append(zipfPages(60), riverPages()...)
	whole, dir := localVersion(t, pages...), t.TempDir()
	if _, err := buildInBatches(t, dir, pages, 30_000); err != nil {
		t.Fatal(err)
	}
	merged := openLocal(t, dir)
	for _, q := range append(must(whole.Queries(t.Context(), 120)), "link:other.net", "intitle:otter", "river otters") {
		if got, want := answer(t, merged, Request{Query: q}), answer(t, whole, Request{Query: q}); !reflect.DeepEqual(got, want) {
			t.Errorf("%q finds %v, want %v", q, got, want)
		}
	}
}

func TestCommonWordsAreKnownAfterAMerge(t *testing.T) {
	dir := t.TempDir()
	if _, err := buildInBatches(t, dir, append(numbered(70, "p%d", "ottoman"), doc("a", "", "otter")), 50_000); err != nil {
		t.Fatal(err)
	}
	s := openLocal(t, dir)
	if err := s.Warm(t.Context()); err != nil {
		t.Error(err)
	}
	if got := suggested(t, s, "ott"); !slices.Equal(got, []string{"ottoman", "otter"}) {
		t.Errorf("suggestions = %q", got)
	}
}

func TestSearcherOutlivesItsFolder(t *testing.T) {
	dir := t.TempDir()
	if _, err := Build(t.Context(), dir, streamOf(riverPages())); err != nil {
		t.Fatal(err)
	}
	s := openLocal(t, dir)
	if err := os.Rename(dir, filepath.Join(t.TempDir(), "moved")); err != nil {
		t.Fatal(err)
	}
	if err := s.Warm(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantFound(t, s, map[string]string{`"cold river"`: "a"})
}

func TestBuildKeepsTheNewerCopyOfAURL(t *testing.T) {
	s := localVersion(t, doc("a", "", "newer", func(p *page.Page) { p.Revision = 9 }), doc("a", "", "older"))
	wantFound(t, s, map[string]string{"newer": "a", "older": ""})
}

func TestBuildStopsAtABrokenStreamOrWhenCancelled(t *testing.T) {
	broken, dir := errors.New("broken"), t.TempDir()
	if _, err := Build(t.Context(), dir, func(yield func(page.Page, error) bool) { yield(page.Page{}, broken) }); !errors.Is(err, broken) {
		t.Errorf("error = %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Build(ctx, dir, streamOf(riverPages())); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

// The sample is an index as the first release wrote it.
func TestIndexOfAnOlderFormatIsNeverMisread(t *testing.T) {
	if _, err := Open("testdata/format1"); err == nil || !strings.Contains(err.Error(), "has format 1") {
		t.Errorf("error = %v", err)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "pages"), []byte{Format + 1}, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), fmt.Sprint("has format ", Format+1)) {
		t.Errorf("error = %v", err)
	}
}

func TestSamplesAndQueriesFindTheirPages(t *testing.T) {
	s := localVersion(t, append(riverPages(),
		doc("twin1", "Twin", "one"), doc("twin2", "twin", "two"), doc("bare", "", "untitled"),
		doc("signs", "***", "stars"), doc("flag", "The -verbose flag", "verbose"))...)
	var titles []string
	for _, sample := range must(s.Samples(t.Context(), 100)) {
		titles = append(titles, sample.Title)
		wantFirst(t, s, map[string]string{sample.Title: strings.TrimPrefix(sample.URL, testSite)})
	}
	if slices.Sort(titles); !slices.Equal(titles, []string{"Beavers", "Biber", "River otters", "Sea life"}) {
		t.Errorf("samples = %q", titles)
	}
	s = localVersion(t, riverPages()...)
	queries := must(s.Queries(t.Context(), 30))
	for _, q := range queries {
		if answer(t, s, Request{Query: q}).Total == 0 {
			t.Errorf("%q finds nothing", q)
		}
	}
	if len(queries) != 30 || len(must(localVersion(t).Queries(t.Context(), 5))) != 0 {
		t.Errorf("queries = %q", queries)
	}
}

func TestHumpsAndAccentsOfEveryBatchCount(t *testing.T) {
	dir := t.TempDir()
	if _, err := buildInBatches(t, dir, numbered(6, "p%d", "readWaterLevel café"), 1); err != nil {
		t.Fatal(err)
	}
	v := openLocal(t, dir)
	suggested := must(v.Suggest(t.Context(), Request{Query: "caf", Limit: 1}))
	if total := answer(t, v, Request{Query: "water"}).Total; total != 6 || !slices.Equal(suggested, []string{"café"}) {
		t.Errorf("%d pages have the part, and %q is suggested", total, suggested)
	}
}
