package index

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"freshet/index/meaning"
	"freshet/internal/page"
)

// mirror brings a cluster's copy of the vectors in step, and skips the test without the plugin.
func (v *withModel) mirror(t *testing.T, c *Cluster) {
	t.Helper()
	var m meaning.Mirror
	defer m.Close()
	copied, total, err := m.Step(t.Context(), v.model.Vectors, c.Vectors(v.model.ID))
	if errors.Is(err, ErrNoKNN) {
		t.Skip(err)
	}
	if err != nil || copied != total || total != v.vectors.Rows() {
		t.Fatalf("%d of %d vectors are copied: %v", copied, total, err)
	}
}

// patient gives a busy cluster all the time that it needs, and counts its answers.
type patient struct {
	meaning.Remote
	asked, answered int
}

func (p *patient) Nearest(ctx context.Context, query []int8, k int) ([]meaning.Key, meaning.Extent, error) {
	keys, held, err := p.Remote.Nearest(context.WithoutCancel(ctx), query, k)
	if p.asked++; err == nil {
		p.answered++
	}
	return keys, held, err
}

func TestMeaningByTheClustersKNN(t *testing.T) {
	t.Parallel()
	c := clusterOf(t, settingsFor(t))
	garage, bakery, taxi := doc("garage", "Garage", "We mend your automobile."), doc("bakery", "Bakery", "A loaf a day."), doc("taxi", "Taxi", "Hire an automobile for the river.")
	v := testEngine{c}.versionWithModel(t, garage, bakery, taxi).embed(t, bakery, garage)
	remote := &patient{Remote: v.meaning.knn.remote}
	v.meaning.knn.remote = remote
	check := func(when string, asked, answered int) {
		t.Helper()
		remote.asked, remote.answered = 0, 0
		v.want(t, Request{}, map[string]string{"car": "?garage ?taxi", "car car": "?garage ?taxi"})
		if min(remote.asked, 2) != asked || min(remote.answered, 2) != answered {
			t.Errorf("%s, the k-NN answered %d of %d times", when, remote.answered, remote.asked)
		}
		v.meaning.knn.retry.Store(nil)
	}
	v.mirror(t, c)
	v.embed(t, taxi)
	check("while it lacks a vector", 2, 2)

	must(0, v.vectors.Keep(map[meaning.Key]bool{meaning.Cut(&garage)[0].Key(): true, meaning.Cut(&taxi)[0].Key(): true}))
	check("after a compaction", 2, 2)

	must(0, c.Drop(t.Context(), c.IndexName(VectorsID(v.model.ID))))
	check("without its index", 1, 0)

	v.mirror(t, c)
	check("in step", 2, 2)
	query := slices.Repeat([]int8{1}, len(must(v.embedder.Query(t.Context(), "car"))))
	if keys, held, err := remote.Nearest(t.Context(), query, 5); err != nil || held.Rows != 2 || len(keys) != 2 || !v.vectors.Has(keys[0]) || !v.vectors.Has(keys[1]) {
		t.Errorf("the cluster has %v and %+v: %v", keys, held, err)
	}
}

func TestMeaningOnAClusterWithoutKNN(t *testing.T) {
	t.Parallel()
	var created atomic.Bool
	s, _ := proxied(t, settingsFor(t), func(w http.ResponseWriter, r *http.Request, body []byte, ask func([]byte) (int, []byte)) {
		if bytes.Contains(body, []byte("knn_vector")) {
			created.Store(true)
		}
		when("/plugins", rewriting("opensearch-knn", "another"))(w, r, body, ask)
	})
	c, p := clusterOf(t, s), doc("garage", "Garage", "We mend your automobile.")
	v := testEngine{c}.versionWithModel(t, p).embed(t, p)
	var m meaning.Mirror
	defer m.Close()
	if _, _, err := m.Step(t.Context(), v.model.Vectors, c.Vectors(v.model.ID)); !errors.Is(err, ErrNoKNN) || created.Load() {
		t.Errorf("the mirror says %v", err)
	}
	v.want(t, Request{}, map[string]string{"car": "?garage"})
}

// listing is a Remote that always answers with the first k of its keys.
type listing struct {
	meaning.Remote
	keys []meaning.Key
	held meaning.Extent
}

func (l *listing) Extent(context.Context) (meaning.Extent, error) { return l.held, nil }
func (l *listing) Reset(context.Context, int) error               { return nil }

func (l *listing) Add(_ context.Context, _ map[meaning.Key][]int8, upTo meaning.Extent) error {
	l.held = upTo
	return nil
}

func (l *listing) Nearest(_ context.Context, _ []int8, k int) ([]meaning.Key, meaning.Extent, error) {
	return l.keys[:k], l.held, nil
}

func TestMeaningScansOnlyWhenAShortlistLeavesTooFew(t *testing.T) {
	remote := new(listing)
	pages := []page.Page{doc("missed", "", "automobile")}
	for i := range 12 {
		pages = append(pages, doc(fmt.Sprint("p", i), "", strings.Repeat("automobile ", 20)+strings.Repeat("river ", i+3)))
		remote.keys = append(remote.keys, meaning.Cut(&pages[i+1])[0].Key())
	}
	v := testEngine{}.versionWithModel(t, pages...).embed(t, pages...)
	var m meaning.Mirror
	defer m.Close()
	if _, _, err := m.Step(t.Context(), v.model.Vectors, remote); err != nil {
		t.Fatal(err)
	}
	v.meaning.knn.remote = remote
	check := func(want string, accept func(*meaning.Page) bool) {
		t.Helper()
		nearest, _ := v.meaning.compare(t.Context(), meaning.Search{Query: v.meaning.vectorOf(t.Context(), "car"), Depth: 1, Floor: 0.3, Accept: accept})
		if len(nearest) != 1 || nearest[0].URL != want {
			t.Errorf("the nearest are %v, want %s", nearest, want)
		}
	}
	all := func(*meaning.Page) bool { return true }
	check(pages[1].URL, all) // only a scan would find the page that the remote has missed
	check(pages[12].URL, func(p *meaning.Page) bool { return p.URL == pages[12].URL })
	remote.held.Sum++ // it holds another file's rows
	check(pages[0].URL, all)
}
