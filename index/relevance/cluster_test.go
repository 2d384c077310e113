package relevance

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"freshet/index"
	"freshet/internal/testset"
)

func testCluster(t *testing.T) *index.Cluster {
	c, err := index.NewCluster(index.ClusterSettings{URLs: testset.Cluster(t), Prefix: "relevance", Installation: strings.ToLower(rand.Text()[:8])})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func TestClusterRanksWithinFivePercentOfBleve(t *testing.T) {
	names := []string{"cacm", "xquad-ru"}
	if os.Getenv("FRESHET_LONG") != "" {
		names = append(names, "cranfield", "scifact", "xquad-de", "xquad-en")
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			cluster, dir := testCluster(t), testset.Path(t, "relevance", name)
			local, err := Evaluate(t.Context(), dir, "", nil, nil)
			if err != nil {
				t.Fatal(err)
			}
			got, err := Evaluate(t.Context(), dir, "", cluster, nil)
			if t.Logf("nDCG@10 %.4f, and %.4f on Bleve", got.NDCG, local.NDCG); err != nil || got.NDCG < 0.95*local.NDCG || got.Refused > local.Refused {
				t.Errorf("%+v, error %v", got, err)
			}
		})
	}
}
