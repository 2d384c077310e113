package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"freshet/index/embed"
	"freshet/index/embed/embedtest"
	"freshet/internal/alert"
	"freshet/internal/datadir"
)

func TestAModelIsTurnedOnChangedAndRolledBack(t *testing.T) {
	t.Parallel()
	in, s := newInstall(t, quiet, lenient), newSite(t)
	garage := s.page("/garage", "Garage", "We mend your automobile.")
	in.releaseSite(s)
	mentions(t, in.exits(1, "embed").stderr, "freshet model get")
	in.wantHits("car")

	embedtest.Choose(t, in.dir, "car automobile", "pastry croissant")
	mentions(t, in.do("embed"), "searches by meaning")
	mentions(t, in.do("search", "car", "--explain"), garage, "(by meaning)", "similarity")
	if found := in.do("search", "car", "--words-only"); strings.Contains(found, garage) {
		t.Errorf("the words alone find %s", found)
	}
	mentions(t, in.do("status"), "tiny, 2 of 2 pages embedded")

	d := in.start()
	s.page("/bakery", "Bakery", "A croissant a day.")
	in.do("refresh", s.url)
	eventually(t, "the new page's vector", func() bool { return d.listed("q=pastry") == "/bakery" })
	if _, feed := d.get("/track?q=car"); d.search("car").Total != 0 || strings.Contains(feed, "/garage") {
		t.Errorf("meaning counts in a total, or in the feed %s", feed)
	}
	_, results := d.get("/search?q=car&prefix=false") // the filler text may have "carries"
	mentions(t, results, "1 related page", "By meaning")

	embedtest.Choose(t, in.dir, "vehicle automobile", "pastry croissant")
	eventually(t, "the next model", func() bool { return d.listed("q=vehicle") == "/garage" })
	in.do("rollback")
	d.wantListed("q=car", "/garage")
	mentions(t, in.do("status"), "the live version still uses")

	if err := embed.ChooseNone(in.dir); err != nil {
		t.Fatal(err)
	}
	in.do("build")
	d.wantListed("q=car", "")
}

func TestADaemonMendsDamagedVectors(t *testing.T) {
	t.Parallel()
	in, s := newInstall(t, quiet, lenient), newSite(t)
	s.page("/garage", "Garage", "We mend your automobile.")
	s.page("/bakery", "Bakery", "A croissant a day.")
	embedtest.Choose(t, in.dir, "car automobile", "pastry croissant")
	in.releaseSite(s)
	d := in.start()
	in.do("embed")
	vectors, _ := filepath.Glob(filepath.Join(in.dir, datadir.Vectors, "*"))
	const header = 64
	for _, left := range []int64{header + 1, header / 2} {
		d.wantListed("q=car", "/garage")
		if err := os.Truncate(vectors[0], left); err != nil {
			t.Fatal(err)
		}
		in.do("embed")
		if info, err := os.Stat(vectors[0]); err != nil || info.Size() <= left {
			t.Fatalf("vectors that were cut to %d bytes are not computed again: %v", left, err)
		}
		d.wantListed("q=pastry", "/bakery")
	}
}

func TestADaemonCarriesOutAChoiceThatWasMadeWithoutIt(t *testing.T) {
	t.Parallel()
	in, s := newInstall(t, quiet, lenient), newSite(t)
	s.page("/garage", "Garage", "We mend your automobile.")
	embedtest.Choose(t, in.dir, "car automobile")
	in.releaseSite(s)
	in.do("embed")
	mentions(t, in.do("search", "car"), "(by meaning)")
	in.do("model", "off")
	d := in.start()
	eventually(t, "a version without the model", func() bool { return d.listed("q=car") == "" })
}

// embeddingServer knows a few meanings, and remembers the texts that it is sent.
type embeddingServer struct {
	down  atomic.Bool
	mu    sync.Mutex
	texts []string
}

func (e *embeddingServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Input []string }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil || e.down.Load() {
		http.Error(w, "no such model", http.StatusNotFound)
		return
	}
	var data []map[string]any
	for i, text := range request.Input {
		vector := []float32{0, 0, 0.01}
		for dimension, words := range [][]string{{"car", "automobile"}, {"bread", "loaf"}} {
			if slices.ContainsFunc(words, func(word string) bool {
				return slices.Contains(strings.Fields(strings.ReplaceAll(text, ".", " ")), word)
			}) {
				vector[dimension] = 1
			}
		}
		data = append(data, map[string]any{"index": i, "embedding": vector})
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.texts = append(e.texts, request.Input...)
	_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
}

func (e *embeddingServer) timesSent(part string) int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return strings.Count(strings.Join(e.texts, "\n"), part)
}

func TestOnlyWhatChangedIsEmbeddedAndAnOutageRaisesAnAlert(t *testing.T) {
	t.Parallel()
	model, o, dir := new(embeddingServer), newOperator(t), t.TempDir()
	server := func(name string) string {
		return fmt.Sprintf("[model]\nurl = %q\nname = %q", newSite(t).handle("/v1/embeddings", model.ServeHTTP), name)
	}
	in := newInstall(t, quiet, lenient, o.settings, server("first"))
	publish := func(name, text string) {
		writeFile(t, filepath.Join(dir, name+".html"), "<title>"+name+"</title><p>"+text+prose(name))
		in.do("import", dir, "--url", "https://shops.example/")
	}
	publish("garage", "We mend your automobile. ")
	publish("bakery", "A stale loaf. ")
	in.do("embed")
	publish("bakery", "A fresh loaf. ")
	in.do("build")
	in.do("embed")
	if kept, changed := model.timesSent("We mend"), model.timesSent("A fresh"); kept != 1 || changed != 1 {
		t.Errorf("the page that stayed was embedded %d times, and the changed one %d", kept, changed)
	}
	vectors, _ := filepath.Glob(filepath.Join(in.dir, datadir.Vectors, "*"))
	before, _ := os.ReadFile(vectors[0])
	for range 3 {
		in.do("build")
	}
	in.do("embed")
	if after, _ := os.ReadFile(vectors[0]); len(after) >= len(before) {
		t.Errorf("the vectors take %d bytes, and took %d while a version had the stale page", len(after), len(before))
	}

	d := in.start()
	d.wantListed("q=car", "/garage.html")
	model.down.Store(true)
	d.wantListed("q=car", "")
	d.wantListed("q=automobile", "/garage.html")
	o.hearsStart(alert.Model, "404")
	in.do("build")
	in.configure(quiet, lenient, o.settings, server("second"))
	mentions(t, in.exits(1, "build").stderr, "the new model does not answer")
}
