package testset

import (
	"os"
	"strings"
	"testing"
)

// Cluster returns the nodes that FRESHET_OPENSEARCH lists, or skips the test.
// Other packages' tests share the cluster, so a test touches only indexes under a prefix of its own.
func Cluster(tb testing.TB) []string {
	tb.Helper()
	nodes := strings.Fields(strings.ReplaceAll(os.Getenv("FRESHET_OPENSEARCH"), ",", " "))
	if len(nodes) == 0 {
		tb.Skip("this needs an OpenSearch cluster: export FRESHET_OPENSEARCH=$(.ci/opensearch start)")
	}
	return nodes
}
