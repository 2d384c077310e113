package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"freshet/internal/alert"
	"freshet/internal/cluster"
	"freshet/internal/cluster/clustertest"
)

func (in *install) cluster() cluster.Overview {
	in.t.Helper()
	return decode[cluster.Overview](in.t, in.do("cluster", "--json"))
}

func (in *install) awaitPeer(name string, state cluster.State) {
	in.t.Helper()
	eventually(in.t, name+" to be "+string(state), func() bool {
		return slices.ContainsFunc(in.cluster().Peers, func(p cluster.Peer) bool {
			return p.Name == name && p.State == state && (state != cluster.Up || p.Well())
		})
	})
}

func TestAMissingPasswordFileIsNamedAsThat(t *testing.T) {
	t.Parallel()
	in := newInstall(t, "[cluster]", `urls = ["nats://127.0.0.1:1"]`, `username = "daemon"`, `password_file = "lost"`)
	mentions(t, in.exits(1, "status").stderr, "freshet: cluster.password_file: read the secret: "+in.dir+"/lost: no such file")
}

func TestTheOperatorSeesEveryWorkerAndReplica(t *testing.T) {
	t.Parallel()
	o, servers := newOperator(t), clustertest.Start(t, 1)
	in := newInstall(t, quiet, lenient, servers.Settings(cluster.Daemon), o.settings)
	in.importHerons(0, 3)
	in.do("build")
	token := strings.TrimSpace(in.do("admin", "token", "--metrics"))
	d := in.start()
	o.hearsStart(alert.NoWorker, "No worker is alive")
	mentions(t, newInstall(t, servers.Settings(cluster.Daemon)).exits(1, "run", "--listen", "127.0.0.1:0").stderr, "another Freshet daemon")

	w, r := startWorker(t, servers.Settings(cluster.Worker)), startReplica(t, servers.Settings(cluster.Replica))
	in.awaitPeer(w.name, cluster.Up)
	in.awaitPeer(r.name, cluster.Up)
	o.hearsEnd(alert.NoWorker)
	mentions(t, in.do("status"), w.name, "can visit", r.name, "version "+*in.status().Version+" at ")
	mentions(t, in.do("doctor"), "JetStream answers")
	_, documented, _ := strings.Cut(readDoc(t, "monitoring.md"), clusterMetrics)
	eventually(t, "the manual's metrics of a cluster", func() bool {
		_, text := exchange(http.MethodGet, d.url+"/metrics", "", "Authorization", "Bearer "+token)
		served := metricsIn(text)
		return !slices.ContainsFunc(metricsIn(documented), func(name string) bool { return !slices.Contains(served, name) }) &&
			strings.Contains(text, `freshet_peer_healthy{name="`+r.name+`",role="replica"} 1`)
	})

	mentions(t, in.exits(1, "cluster", "forget", r.name).stderr, "stop it first")
	r.stop()
	o.hearsStart(alert.Replica, r.name)
	for _, path := range []string{"/status", "/status.json"} {
		if _, public := d.get(path); strings.Contains(public, r.name) || strings.Contains(public, w.name) || strings.Contains(public, servers.Nodes[0].Address) {
			t.Errorf("%s names a machine:\n%s", path, public)
		}
	}
	in.do("cluster", "forget", r.name)
	eventually(t, "the replica's alert to end", func() bool {
		_, ended := o.posted(alert.Replica)
		return len(ended) > 0
	})

	servers.Nodes[0].Kill()
	o.hearsStart(alert.NATS, "No NATS server can be reached")
	d.stop()
	mentions(t, in.do("cluster"), w.name+": unknown while the daemon is down")
}
