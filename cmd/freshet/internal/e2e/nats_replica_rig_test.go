package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// replica is a running `freshet replica`.
type replica struct {
	*daemon
	name    string
	install *install
}

// startReplica runs one without a rate limit until the test ends. It may not be healthy yet.
// Table is its [cluster] table, after which the other lines follow.
func startReplica(t *testing.T, table string, more ...string) *replica {
	t.Helper()
	r := &replica{name: "replica-" + strings.ToLower(rand.Text()[:6])}
	settings := strings.Join(append([]string{table, fmt.Sprintf("name = %q", r.name)}, more...), "\n")
	if !strings.Contains(settings, "[web]") {
		settings += "\n[web]\nrate_limit = 0"
	}
	r.install = newInstall(t, settings)
	r.daemon = r.install.launch("replica", "--listen", "127.0.0.1:0")
	return r
}

// restart stops the replica if it runs, and starts it again on its folder. Its address changes.
func (r *replica) restart() {
	r.t.Helper()
	r.stop()
	r.daemon = r.install.launch("replica", "--listen", "127.0.0.1:0")
}

// healthy reports whether /healthz answers 200.
func (r *replica) healthy() bool {
	r.t.Helper()
	status, _ := r.get("/healthz")
	return status == http.StatusOK
}

func (r *replica) awaitHealthy() {
	r.t.Helper()
	eventually(r.t, r.name+" to be healthy", r.healthy)
}
