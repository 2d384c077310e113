package cluster_test

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"freshet/internal/cluster"
	"freshet/internal/cluster/clustertest"
)

var program = cluster.Program{Version: "1.0", Protocol: 1, Extractor: 3, Index: 2}

// rig is a roster that listens, on a clock that moves only when told.
type rig struct {
	*cluster.Roster
	t       *testing.T
	servers *clustertest.Servers
	file    string
	elapsed atomic.Int64
}

func newRig(t *testing.T, nodes int) *rig {
	t.Parallel()
	r := &rig{t: t, servers: clustertest.Start(t, nodes), file: filepath.Join(t.TempDir(), "peers.json")}
	var err error
	if r.Roster, err = cluster.OpenRoster(r.file, program); err != nil {
		t.Fatal(err)
	}
	start := time.Now()
	r.Now = func() time.Time { return start.Add(time.Duration(r.elapsed.Load())) }
	if err := r.Listen(t.Context(), r.servers.Connect(cluster.Daemon)); err != nil {
		t.Fatal(err)
	}
	return r
}

// join starts a peer, and returns the function that stops it.
func (r *rig) join(c *cluster.Conn, name, instance string, p cluster.Program) (*cluster.Membership, func()) {
	m := &cluster.Membership{
		Conn: c, Identity: cluster.Identity{Name: name, Instance: instance, Program: p},
		Report: func() cluster.Report {
			return cluster.Report{Worker: &cluster.WorkerReport{Abilities: []cluster.Ability{cluster.Visit}}}
		},
	}
	ctx, cancel := context.WithCancel(r.t.Context())
	ended := make(chan struct{})
	go func() {
		m.Run(ctx)
		close(ended)
	}()
	stop := func() {
		cancel()
		<-ended
	}
	r.t.Cleanup(stop)
	return m, stop
}

func states(roster *cluster.Roster) string {
	var all []string
	for _, p := range roster.Peers() {
		all = append(all, p.Name+" "+string(p.State))
	}
	return strings.Join(all, ", ")
}

func (r *rig) await(want string) {
	r.t.Helper()
	clustertest.Eventually(r.t, want, func() bool { return states(r.Roster) == want })
}

func awaitProblem(t *testing.T, problem func() error, words string) {
	t.Helper()
	clustertest.Eventually(t, words, func() bool {
		err := problem()
		return err != nil && strings.Contains(err.Error(), words)
	})
}

func TestAWorkerThatStopsIsForgottenAndAReplicaIsNot(t *testing.T) {
	r := newRig(t, 1)
	_, stopWorker := r.join(r.servers.Connect(cluster.Worker), "w", "1", program)
	_, stopReplica := r.join(r.servers.Connect(cluster.Replica), "r", "1", program)
	r.await("r up, w up")
	if !r.HasWorker(cluster.Visit, false) || r.HasWorker(cluster.Visit, true) || r.HasWorker(cluster.Render, false) {
		t.Error("a plain worker that visits is taken for something else")
	}
	if err := r.Forget("r"); !errors.Is(err, cluster.ErrPeerUp) {
		t.Errorf("forgetting a running replica: %v", err)
	}
	stopWorker()
	stopReplica()
	r.await("r stopped")
	if err := r.Forget("r"); err != nil || states(r.Roster) != "" {
		t.Errorf("after forgetting: %v, %q", err, states(r.Roster))
	}
}

func TestASilentPeerIsLostAlsoAfterARestart(t *testing.T) {
	r := newRig(t, 1)
	link := r.servers.NewLink()
	m, _ := r.join(r.servers.Connect(cluster.TrustedWorker, link.Addresses...), "w", "1", program)
	clustertest.Eventually(t, "a welcome", func() bool { return m.Problem() == nil })
	link.Cut()
	awaitProblem(t, m.Problem, "no NATS server can be reached")
	r.elapsed.Add(int64(2 * cluster.LostAfter))
	r.await("w lost")
	if r.HasWorker(cluster.Visit, false) {
		t.Error("a lost worker counts")
	}
	if again, err := cluster.OpenRoster(r.file, program); err != nil || states(again) != "w lost" {
		t.Errorf("after a restart: %v, %q", err, states(again))
	}
	link.Mend()
	r.await("w up")
}

func TestAnIncompatiblePeerIsRefusedInPlainWords(t *testing.T) {
	r := newRig(t, 1)
	newer := program
	newer.Version, newer.Extractor = "1.1", 4
	m, _ := r.join(r.servers.Connect(cluster.Worker), "w", "1", newer)
	awaitProblem(t, m.Problem, "it runs Freshet 1.1 with extractor 4, and the daemon runs Freshet 1.0 with extractor 3; install the same version on both")
	if r.await("w refused"); r.HasWorker(cluster.Visit, false) {
		t.Error("a refused worker counts")
	}
}

func TestANameBelongsToOneProcess(t *testing.T) {
	r := newRig(t, 1)
	_, stopFirst := r.join(r.servers.Connect(cluster.Replica), "r", "1", program)
	r.await("r up")
	second, _ := r.join(r.servers.Connect(cluster.Replica), "r", "2", program)
	awaitProblem(t, second.Problem, "another process has the name r")
	stopFirst()
	clustertest.Eventually(t, "the second to take over", func() bool { return second.Problem() == nil })
}

func TestAPlainWorkerCannotClaimToBeTrusted(t *testing.T) {
	r := newRig(t, 1)
	c, err := cluster.Connect(r.servers.Config(cluster.Worker), cluster.TrustedWorker)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	m, _ := r.join(c, "w", "1", program)
	awaitProblem(t, m.Problem, `the NATS user lacks the rights of the role "trusted"; check cluster.username, and that cluster.trusted`)
	r.await("")
}

func TestPeersStayThroughTheLossOfAServer(t *testing.T) {
	r := newRig(t, 3)
	c := r.servers.Connect(cluster.Worker)
	r.join(c, "w", "1", program)
	r.await("w up")
	for _, n := range r.servers.Nodes {
		if c.ConnectedAddr() == n.Address {
			n.Kill()
			break
		}
	}
	r.elapsed.Add(int64(2 * cluster.LostAfter))
	r.await("w up")
}
