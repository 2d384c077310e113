package e2e

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"freshet/internal/cluster"
	"freshet/internal/cluster/clustertest"
)

func TestAClusterLosesNothingAndStaysPoliteWhileItsPartsFail(t *testing.T) {
	t.Parallel()
	const sites, herons = 300, 40
	web := newStrictWeb(t, sites)
	servers := clustertest.Start(t, 3)
	in := newInstall(t, `[schedule]
crawl = "@every 20s"
build = "@every 24h"`, "[web]\nrate_limit = 0", lenient, servers.Settings(cluster.Daemon))
	in.importHerons(0, herons)
	in.do("build")
	d := in.start()

	var workers []*worker
	for range 4 {
		workers = append(workers, startWorker(t, servers.Settings(cluster.TrustedWorker)))
	}
	link := servers.NewLink()
	near, far := startReplica(t, servers.Settings(cluster.Replica)), startReplica(t, servers.Settings(cluster.Replica, link.Addresses...))
	for _, w := range workers {
		w.awaitJoined()
	}
	atNear, atFar := visitReplica(near, herons), visitReplica(far, herons)
	removed := 0
	// remove returns what the command has said. A replica that it does not name must never show the page again.
	remove := func() string {
		r := in.exits(0, "remove", heronURL(removed), "--reason", "legal", "--note", "By order")
		for _, v := range []*replicaVisitor{atNear, atFar} {
			if !strings.Contains(r.stdout+r.stderr, v.name) {
				v.mustLack(heronURL(removed))
			}
		}
		removed++
		return r.stdout + r.stderr
	}
	in.do("add", "--from", writeFile(t, filepath.Join(t.TempDir(), "sites.txt"), strings.Join(web.urls(), "\n")))

	t.Log("two workers are killed and one is stopped, each with a request on the wire")
	answer := web.holdRequests(in, 20*time.Second, workers[0].name, workers[1].name, workers[2].name)
	workers[0].kill()
	workers[1].kill()
	workers[2].signal(syscall.SIGSTOP)
	t.Cleanup(func() { workers[2].signal(syscall.SIGCONT) })
	answer()
	remove()
	workers[0].restart()
	in.awaitPeer(workers[2].name, cluster.Lost)
	workers[2].signal(syscall.SIGCONT)
	in.awaitPeer(workers[2].name, cluster.Up)

	t.Log("the daemon's NATS server is killed")
	answer = web.holdRequests(in, 0, workers[3].name)
	used := in.cluster().Server
	for _, node := range servers.Nodes {
		if strings.HasSuffix(used, node.Address) {
			node.Kill()
		}
	}
	answer()
	remove()
	atNear.awaitLack(heronURL(removed - 1))
	atFar.awaitLack(heronURL(removed - 1))

	t.Log("a replica is cut off")
	link.Cut()
	mentions(t, remove(), far.name)
	in.do("build")

	t.Log("the daemon is killed")
	answer = web.holdRequests(in, 20*time.Second, workers[3].name)
	d.kill()
	answer()
	mentions(t, remove(), far.name)
	atNear.awaitLack(heronURL(removed - 1))
	d = in.start()

	t.Log("the replica is back")
	atFar.mayCatchUp.Store(true)
	link.Mend()
	atFar.awaitLack(heronURL(removed - 1))
	far.awaitHealthy()
	atFar.mayCatchUp.Store(false)

	pages := web.finish()
	web.awaitStored(in, pages+herons-removed)
	in.do("build")
	for _, r := range []*daemon{d, near.daemon, far.daemon} {
		r.awaitHits("gazette", pages)
	}
	in.do("rollback")
	for _, v := range []*replicaVisitor{atNear, atFar} {
		live := *in.status().Version
		eventually(t, "the rollback to reach "+v.name, func() bool { return v.search("heron").Version == live })
		if total := v.search("heron").Total; total != herons-removed {
			t.Errorf("%s finds %d herons, want %d", v.name, total, herons-removed)
		}
		t.Logf("%s answered %d searches", v.name, v.stopVisiting())
	}

	mentions(t, in.do("audit"), " 0 violations")
	if in.status().Halted {
		t.Error("the audit has halted the crawler")
	}
	d.stop()
	web.judge(in)
}

func (d *daemon) signal(s syscall.Signal) { _ = d.cmd.Process.Signal(s) }
