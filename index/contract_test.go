package index

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"freshet/internal/page"
	"freshet/internal/testset"
)

// The contract of a Version is every test of this package that calls onEachEngine.

// testEngine builds versions on a cluster or, without one, in folders.
type testEngine struct{ cluster *Cluster }

func onEachEngine(t *testing.T, test func(*testing.T, testEngine)) {
	t.Parallel()
	t.Run("bleve", func(t *testing.T) { test(t, testEngine{}) })
	t.Run("opensearch", func(t *testing.T) { test(t, testEngine{clusterOf(t, settingsFor(t))}) })
}

// settingsFor returns those of a new installation on the test cluster, whose indexes end with the test.
func settingsFor(t testing.TB) ClusterSettings {
	s := ClusterSettings{URLs: testset.Cluster(t), Prefix: "contract", Installation: strings.ToLower(rand.Text()[:8])}
	// One request for them all, since each change to the cluster's state waits for every node's disk.
	t.Cleanup(func() { operate(t, s, http.MethodDelete, s.Prefix+"-"+s.Installation+"-*", "") })
	return s
}

func clusterOf(t testing.TB, s ClusterSettings) *Cluster {
	c := must(NewCluster(s))
	t.Cleanup(func() { _ = c.Close() })
	return c
}

var lastVersion atomic.Int32

func (e testEngine) version(t testing.TB, pages ...page.Page) *Version {
	t.Helper()
	if e.cluster == nil {
		return localVersion(t, pages...)
	}
	return openIndex(t, e.cluster, buildIndex(t, e.cluster, pages...))
}

var folders sync.Map // by the name of an index

// folderFor returns the folder that goes with an index on the cluster.
func folderFor(t testing.TB, name string) string {
	dir, _ := folders.LoadOrStore(name, t.TempDir())
	return dir.(string)
}

func buildIndex(t testing.TB, c *Cluster, pages ...page.Page) (name string) {
	t.Helper()
	name = c.IndexName(fmt.Sprint("V", lastVersion.Add(1)))
	if _, err := c.Build(t.Context(), name, folderFor(t, name), streamOf(pages)); err != nil {
		t.Fatal(err)
	}
	return name
}

func openIndex(t testing.TB, c *Cluster, name string) *Version {
	t.Helper()
	v, err := c.Open(t.Context(), name, folderFor(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func summaryOf(t *testing.T, v *Version) Summary { return must(v.Summary(t.Context(), nil)) }

func holds(t *testing.T, v *Version, url string) (revision uint64, ok bool) {
	t.Helper()
	revision, ok, err := v.Holds(t.Context(), url, nil)
	if err != nil {
		t.Fatal(err)
	}
	return revision, ok
}
