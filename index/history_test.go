package index

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"freshet/index/indextest"
	"freshet/internal/page"
)

// history builds one version of a corpus after another, each from the one before.
type history struct {
	*indextest.Corpus
	t        *testing.T
	dir      string
	manifest Manifest
	revision uint64
}

func newHistory(t *testing.T, pages ...page.Page) *history {
	h := &history{Corpus: indextest.NewCorpus(), t: t}
	h.put(pages...)
	h.build()
	return h
}

func (h *history) put(pages ...page.Page) {
	for _, p := range pages {
		h.revision++
		p.Revision = h.revision
		h.ByURL[p.URL] = p
	}
}

// build makes the next version, deletes the last, and returns the names of the pages that were read.
func (h *history) build() string {
	h.t.Helper()
	dir := h.t.TempDir()
	h.Read = nil
	if err := BuildVersion(h.t.Context(), dir, h.manifest, ClusterSettings{}, h.Corpus, h.dir); err != nil {
		h.t.Fatal(err)
	}
	if err := os.RemoveAll(h.dir); err != nil {
		h.t.Fatal(err)
	}
	h.dir, h.manifest = dir, must(Verify(dir))
	return strings.ReplaceAll(strings.Join(h.Read, " "), testSite, "")
}

func (h *history) open() *Version { return openLocal(h.t, h.dir) }

// historyWorld changes a corpus at random. Its pages have copies, link texts, rare words and two languages.
type historyWorld struct {
	world
	*history
}

func (w historyWorld) url() string { return fmt.Sprintf("https://s%d.org/%d", w.IntN(3), w.IntN(60)) }

func (w historyWorld) rareWord() string {
	return []string{"otto", "ottawa", "rivet", "getStone", "getstone", "getReed", "café", "cafe", "stoat", "damson", "Flüsse", "fluss"}[w.IntN(12)] +
		[]string{"", "", "s", fmt.Sprint(w.IntN(9))}[w.IntN(4)]
}

func (w historyWorld) existing() page.Page {
	urls := slices.Sorted(maps.Keys(w.ByURL))
	return w.ByURL[urls[w.IntN(len(urls))]]
}

func (w historyWorld) newPage() page.Page {
	p := doc(w.url(), w.text(w.IntN(4)), w.text(1+w.IntN(1+w.IntN(60)))+w.rareWord(), inLang([]string{"en", "en", "de"}[w.IntN(3)]))
	switch kind := w.IntN(6); {
	case kind == 0:
		for range 100 {
			p.Text += fmt.Sprint(" w", w.IntN(500))
		}
	case kind <= 2 && len(w.ByURL) > 0:
		other := w.existing()
		p.Title, p.Text = other.Title, other.Text+w.text(kind-1)
	}
	for range w.IntN(4) {
		p.Links = append(p.Links, page.Link{URL: w.url(), Text: []string{"", w.word(), w.rareWord(), "lutra"}[w.IntN(4)]})
	}
	p.Source, p.Limited = p.URL[:len("https://s0.org/")], strings.HasPrefix(p.URL, "https://s2")
	p.Published = time.Date(2020, 1, 1+w.IntN(9), 0, 0, 0, 0, time.UTC)
	p.Collection = []string{"", "", "notes"}[w.IntN(3)]
	return p
}

func (w historyWorld) change() {
	switch p := w.existing(); w.IntN(5) {
	case 0:
		delete(w.ByURL, p.URL)
	case 1: // a visit that finds no change
		p.Seen, p.Searchable = time.Unix(w.Int64N(2e9), w.Int64N(1e9)), time.Unix(w.Int64N(2e9), 0)
		w.ByURL[p.URL] = p
	default:
		w.put(w.newPage())
	}
}

func (w historyWorld) request() Request {
	r := Request{Limit: 30, Counts: true, Explain: true}
	switch r.Query, _, _ = w.query(); w.IntN(10) {
	case 0:
		r.Query = w.rareWord()
	case 1:
		r.Query = "lutra " + w.word()
	case 2: // more words begin with w than add to a score
		r.Query, r.Prefix = w.text(w.IntN(2))+" "+[]string{"w", "w1", "w23", "ot", "caf", "getS"}[w.IntN(6)], true
	case 3:
		r.Query, r.Correct = w.rareWord()+"x", true
	case 4:
		r.Query = []string{"w4*", "ott*", "intitle:r*", "lang:en"}[w.IntN(4)]
	}
	r.Sort = []Sort{ByRelevance, ByRelevance, ByRelevance, ByDate, ByNews}[w.IntN(5)]
	if w.IntN(4) == 0 {
		r.Hidden = hiding("https://s2.org/")
	}
	return r
}

// answers returns all that a version says to a request.
func (w historyWorld) answers(v *Version, r Request, url string) []any {
	ctx := w.t.Context()
	copies := answer(w.t, v, Request{CopiesOf: []string{url}, Hidden: r.Hidden})
	return []any{answer(w.t, v, r), must(v.Suggest(ctx, r)), copies, must(v.Counts(ctx, nil, r.Hidden)), must(v.Summary(ctx, r.Hidden))}
}

func TestAnyHistoryOfBuildsAnswersAsOneFullBuild(t *testing.T) {
	t.Parallel()
	mostSegments, deleted := 0, 0
	for seed := range uint64(2) {
		w := historyWorld{world{Rand: rand.New(rand.NewPCG(seed, 22))}, newHistory(t)}
		for range 150 {
			w.put(w.newPage())
		}
		for round := range 16 {
			for range w.IntN(1 + w.IntN(10)) {
				w.change()
			}
			w.build()
			mostSegments, deleted = max(mostSegments, len(w.manifest.Segments)), deleted+w.manifest.Segments[0].Deleted
			got, want := w.open(), localVersion(t, slices.Collect(maps.Values(w.ByURL))...)
			compare := func(when string) {
				for range 12 {
					r, url := w.request(), w.existing().URL
					if diff := cmp.Diff(w.answers(want, r, url), w.answers(got, r, url)); diff != "" {
						t.Fatalf("seed %d, round %d, %s, %+v in %+v:\n%s", seed, round, when, r, w.manifest.Segments, diff)
					}
				}
			}
			compare("as built")
			changes := []page.Change{{Revision: w.revision + 1, URL: w.existing().URL}, publish(w.revision+2, w.newPage())}
			apply(t, got, changes...)
			apply(t, want, changes...)
			compare("with fresh changes")
		}
	}
	if mostSegments != maxSegments || deleted == 0 {
		t.Errorf("up to %d segments, and %d deleted pages", mostSegments, deleted)
	}
}

func TestBuildReadsOnlyWhatChanged(t *testing.T) {
	h := newHistory(t, numbered(20, "p%d", "otter")...)
	text := must(os.Stat(filepath.Join(h.dir, h.manifest.Segments[0].Path(), "text")))
	for _, step := range []struct {
		change func()
		read   string
		found  map[string]string
	}{
		{func() {}, "", nil},
		{func() { h.put(doc("p3", "", "heron")) }, "p3", map[string]string{"heron": "p3"}},
		{func() { h.put(doc("new", "", "mink", linking(page.Link{URL: testSite + "p5", Text: "lutra"}))) }, "new p5", map[string]string{"lutra": "p5"}},
		{func() { h.put(doc("more", "", "eel", linking(page.Link{URL: testSite + "p5", Text: "lutra"}))) }, "more", nil},
		{func() { delete(h.ByURL, testSite+"new") }, "p5", map[string]string{"mink": "", "lutra": "p5"}}, // its segment is half deleted
		{func() { delete(h.ByURL, testSite+"more") }, "p5", map[string]string{"lutra": ""}},
	} {
		step.change()
		if read := h.build(); read != step.read || h.manifest.Indexed != len(h.Read) || h.manifest.Pages != len(h.ByURL) {
			t.Errorf("read %q, want %q: %+v", read, step.read, h.manifest)
		}
		wantFound(t, h.open(), step.found)
	}
	if !os.SameFile(text, must(os.Stat(filepath.Join(h.dir, h.manifest.Segments[0].Path(), "text")))) {
		t.Error("the first segment was copied")
	}
}

func TestBuildReplacesWhatItCannotShare(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(h *history) error
		read  int
	}{
		"a damaged small segment": {func(h *history) error {
			return os.Truncate(filepath.Join(h.dir, h.manifest.Segments[1].Path(), "text"), 1)
		}, 1},
		"a missing large segment": {func(h *history) error { return os.RemoveAll(filepath.Join(h.dir, h.manifest.Segments[0].Path())) }, 20},
		"a damaged list":          {func(h *history) error { return os.Truncate(filepath.Join(h.dir, "pages"), 9) }, 21},
		"no earlier comparisons":  {func(h *history) error { return os.Remove(filepath.Join(h.dir, "compared")) }, 0},
		"another program":         {func(h *history) error { h.manifest.Program = "newer"; return nil }, 21},
	} {
		h := newHistory(t, numbered(20, "p%d", "otter")...)
		h.put(doc("heron", "", "heron"))
		h.build()
		if err := c.spoil(h); err != nil {
			t.Fatal(err)
		}
		if h.build(); len(h.Read) != c.read || summaryOf(t, h.open()).Pages != 21 {
			t.Errorf("%s: read %q", name, h.Read)
		}
	}
}

// A year of nightly builds, each of which replaces one page in a hundred.
func TestMergesBoundTheSegmentsAndTheWork(t *testing.T) {
	const pages, nights = 100_000, 365
	segments, indexed := []Segment{{Pages: pages}}, 0
	for range nights {
		fresh := 0
		for i := range segments {
			changed := segments[i].Live() / 100
			segments[i].Deleted, fresh = segments[i].Deleted+changed, fresh+changed
		}
		var kept []Segment
		for i, merged := range planMerge(segments, fresh) {
			if merged {
				fresh += segments[i].Live()
			} else if kept = append(kept, segments[i]); 4*segments[i].Deleted > segments[i].Pages {
				t.Fatalf("too much of a segment is deleted: %+v", segments)
			}
		}
		if segments, indexed = append(kept, Segment{Pages: fresh}), indexed+fresh; len(segments) > maxSegments {
			t.Fatalf("%+v", segments)
		}
	}
	if share := float64(indexed) / nights / pages; share > 0.07 {
		t.Errorf("a night indexes %.3f of the pages", share)
	}
}
