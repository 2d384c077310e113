package cluster_test

import (
	"testing"

	"freshet/internal/cluster"
	"freshet/internal/cluster/clustertest"
)

func TestASecondDaemonIsNoticed(t *testing.T) {
	t.Parallel()
	servers := clustertest.Start(t, 1)
	var first, second cluster.Rivals
	c := servers.Connect(cluster.Daemon)
	if err := cluster.RefuseRival(c); err != nil {
		t.Errorf("with no other daemon: %v", err)
	}
	if err := first.Watch(t.Context(), servers.Connect(cluster.Daemon)); err != nil {
		t.Fatal(err)
	}
	awaitProblem(t, func() error { return cluster.RefuseRival(c) }, "another Freshet daemon")
	if err := first.Problem(); err != nil {
		t.Errorf("itself, or one that only asked, counts: %v", err)
	}
	if err := second.Watch(t.Context(), c); err != nil {
		t.Fatal(err)
	}
	awaitProblem(t, first.Problem, "another Freshet daemon")
}
