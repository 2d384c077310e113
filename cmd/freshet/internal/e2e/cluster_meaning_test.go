package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"freshet/index/embed/embedtest"
)

func TestClusterHoldsTheVectorsWhileAVersionNeedsThem(t *testing.T) {
	c := newOpenSearch(t)
	if !strings.Contains(c.ask(http.MethodGet, "/_cat/plugins", ""), "opensearch-knn") {
		t.Skip("the cluster lacks the k-NN plugin")
	}
	t.Parallel()
	in, s := newInstall(t), newSite(t)
	c.use(in, "opensearch", quiet)
	s.page("/garage", "Garage", "We mend your automobile.")
	embedtest.Choose(t, in.dir, "car automobile", "pastry croissant")
	in.releaseSite(s)
	in.do("embed")

	d := in.start()
	eventually(t, "the vectors in the cluster", func() bool {
		return strings.Contains(in.do("status"), "nearest passages by the cluster's k-NN, which has 2 of 2 vectors")
	})
	d.wantListed("q=car", "/garage")

	c.use(in, "bleve", quiet)
	in.release()
	if left := c.indexes(); !slices.ContainsFunc(left, func(name string) bool { return strings.Contains(name, "-vectors-") }) {
		t.Errorf("the standby's vectors are not among %q", left)
	}
	in.release()
	in.release()
	c.await("")
}
