package meaning

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"freshet/index/embed"
	"freshet/index/embed/embedtest"
	"freshet/internal/page"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAPageIsCutAtItsSections(t *testing.T) {
	const intro, first, second = "How to look after the files on your disk.\n", "Remove\nTakes a file away, and it cannot be brought back.\n", "Bare\n"
	p := page.Page{Content: page.Content{Title: "Files — Manual", Text: intro + first + second}}
	p.Sections = []page.Section{
		{Start: len(intro), TitleEnd: len(intro) + 6, End: len(intro + first)}, {Start: len(intro + first), TitleEnd: len(p.Text) - 1, End: len(p.Text)},
	}
	want := []Passage{{"Files — Manual\nHow to look after the files on your disk.", Top}, {"Files: Remove\nTakes a file away, and it cannot be brought back.", len(intro)}}
	if got := Cut(&p); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	if got := Cut(&page.Page{Content: page.Content{Title: "Budget.xls"}}); len(got) != 1 {
		t.Errorf("a page with only a name has the passages %v", got)
	}
}

func TestPassagesAreBoundedAndReachTheEndOfAText(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 1))
	for _, words := range []int{1, 300, 5000, 2_000_000} {
		var text strings.Builder
		for range words {
			text.WriteString([]string{"вода ", "水水水水水水", "end. ", "line\n"}[random.IntN(4)])
		}
		passages := Cut(&page.Page{Content: page.Content{Text: text.String()}})
		if want := min(maxPassages, max(1, text.Len()/passageBytes)); len(passages) < want || len(passages) > maxPassages {
			t.Errorf("%d bytes make %d passages", text.Len(), len(passages))
		}
		for _, p := range passages {
			if len(p.Text) > passageBytes+1 || !utf8.ValidString(p.Text) {
				t.Fatalf("a passage is %q", p.Text)
			}
		}
	}
}

func TestVectorsSurviveACrashDamageAndCompaction(t *testing.T) {
	words := []string{"otter", "heron", "mink"}
	model, dir := must(embed.Open(embedtest.Spec(t, words...))), t.TempDir()
	defer model.Close()
	path := filepath.Join(dir, "vectors")
	var passages []Passage
	var pages []*Page
	for _, word := range words {
		p := &page.Page{URL: word, Content: page.Content{Text: word}}
		pages, passages = append(pages, PageOf(p)), append(passages, Cut(p)...)
	}
	x := NewIndex(pages, path)
	defer x.Close()
	restart := func(wantEmbedded int) *Writer {
		t.Helper()
		w := must(OpenWriter(path))
		t.Cleanup(func() { _ = w.Close() })
		if n := must(w.Embed(t.Context(), model, slices.Concat(passages, passages))); n != wantEmbedded {
			t.Errorf("%d passages were embedded, want %d", n, wantEmbedded)
		}
		return w
	}
	wantFound := func(want string) {
		t.Helper()
		must(x.Refresh())
		var found []string
		for _, word := range words {
			nearest, _ := x.Compare(Search{Query: must(model.Query(t.Context(), word)), Depth: 3, Floor: 0.9, Accept: func(*Page) bool { return true }})
			for _, m := range nearest {
				found = append(found, m.URL)
			}
		}
		if fmt.Sprint(found) != want {
			t.Errorf("found %v, want %s", found, want)
		}
	}
	replace := func(edit func([]byte) []byte) {
		check(t, os.WriteFile(path+".new", edit(must(os.ReadFile(path))), 0o600))
		check(t, os.Rename(path+".new", path))
	}
	wantFound("[]")
	restart(3)
	restart(0)
	wantFound("[otter heron mink]")

	replace(func(file []byte) []byte {
		file[headerBytes+rowHead+1] ^= 1
		return file[:len(file)-5]
	})
	wantFound("[heron]")
	w := restart(2)
	wantFound("[otter heron mink]")

	check(t, w.Keep(map[Key]bool{passages[2].Key(): true}))
	wantFound("[mink]")
	replace(func(file []byte) []byte { return file[1:] })
	restart(3)
	wantFound("[otter heron mink]")
}
