package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"freshet/internal/datadir"
	"freshet/internal/journal"
)

// worker is a running `freshet worker`. It has no url.
type worker struct {
	*daemon
	name    string
	install *install
}

// startWorker runs one until the test ends. It may not have joined a daemon yet.
// Table is its [cluster] table, after which the other lines follow.
func startWorker(t *testing.T, table string, more ...string) *worker {
	t.Helper()
	w := &worker{name: "worker-" + strings.ToLower(rand.Text()[:6])}
	w.install = newInstall(t, append([]string{table, fmt.Sprintf("name = %q", w.name)}, more...)...)
	w.restart()
	return w
}

// restart stops the worker if it runs, and starts it again on its folder.
func (w *worker) restart() {
	t := w.install.t
	t.Helper()
	if w.daemon != nil {
		w.stop()
	}
	w.daemon = w.install.spawn("worker")
	w.awaitOutput("Working as " + w.name)
}

// awaitJoined returns once a daemon has accepted the worker.
func (w *worker) awaitJoined() {
	w.t.Helper()
	w.awaitOutput("joined the daemon")
}

func (w *worker) awaitOutput(text string) {
	w.t.Helper()
	eventually(w.t, fmt.Sprintf("%s to print %q", w.name, text), func() bool {
		if !w.running() {
			w.t.Fatal("the worker ended")
		}
		return strings.Contains(w.output(), text)
	})
}

// requesters returns who has made the requests for the URLs that begin with prefix, as the journal says. The daemon is "".
func (in *install) requesters(prefix string) map[string]int {
	counts := map[string]int{}
	files, _ := filepath.Glob(filepath.Join(in.dir, datadir.Journal, "requests", "*.jsonl"))
	for _, file := range files {
		data, _ := os.ReadFile(file)
		for line := range strings.Lines(string(data)) {
			var r journal.Request
			if json.Unmarshal([]byte(line), &r) == nil && r.Kind == journal.Sent && strings.HasPrefix(r.URL, prefix) {
				counts[r.Worker]++
			}
		}
	}
	return counts
}
