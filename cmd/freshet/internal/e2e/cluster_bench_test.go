package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"freshet/internal/journal"
	"freshet/internal/testset"
	"freshet/serve/release"
)

// BenchmarkCostPerPage imports the manuals, and builds and searches them on each engine with the real binary.
// It needs the cluster to itself, since it counts the nodes' processor time. Run it with -benchtime 1x.
func BenchmarkCostPerPage(b *testing.B) {
	nodes, dir, prefix := testset.Cluster(b), b.TempDir(), "cost"+strings.ToLower(rand.Text()[:10])
	b.Cleanup(func() { exchange(http.MethodDelete, nodes[0]+"/"+prefix+"*", "") })
	meter := costMeter{b, dir, nodes[0]}

	folders, _ := filepath.Glob(filepath.Join(testset.Corpus(b), "*"))
	var importing time.Duration
	for _, folder := range folders {
		importing += meter.run(nil, "import", folder, "--url", "https://"+filepath.Base(folder)+".example/").own
	}
	var status struct {
		Pages float64 `json:"stored_pages"`
	}
	meter.run(&status, "status", "--json")
	stored, err := os.Stat(filepath.Join(dir, "store.db"))
	if err != nil {
		b.Fatal(err)
	}
	b.Logf("%.0f pages; for each, the store takes %.0f bytes and extraction %s", status.Pages,
		float64(stored.Size())/status.Pages, importing/time.Duration(status.Pages))

	queries, timings := filepath.Join(b.TempDir(), "queries"), filepath.Join(b.TempDir(), "timings")
	if err := os.WriteFile(queries, []byte(strings.Join(costQueries(), "\n")), 0o600); err != nil {
		b.Fatal(err)
	}
	for _, engine := range []string{"bleve", "opensearch"} {
		b.Run(engine, func(b *testing.B) {
			settings := fmt.Sprintf("%s\n[index]\nengine = %q\nprefix = %q\nurls = [\"%s\"]", lenient, engine, prefix, strings.Join(nodes, `", "`))
			if err := os.WriteFile(filepath.Join(dir, "freshet.toml"), []byte(settings), 0o600); err != nil {
				b.Fatal(err)
			}
			meter.b = b
			build := meter.run(nil, "build")
			var live release.Version
			meter.run(&live, "versions", "live", "--json")
			memory := live.Verdicts[slices.IndexFunc(live.Verdicts, func(v journal.Verdict) bool { return v.Gate == journal.MemoryGate })]
			b.Log(memory.Detail)
			meter.run(nil, "search", "--batch", queries) // warms the nodes' compilers
			search := meter.run(nil, "search", "--batch", queries, "--timings", timings)
			times := meter.readTimings(timings)
			for unit, value := range map[string]float64{
				"disk-B/page":               float64(*live.Bytes) / status.Pages,
				"memory-B/page":             *memory.Value / status.Pages,
				"build-peak-B/page":         float64(build.peak) / status.Pages,
				"build-cpu-ms/page":         1000 * build.own.Seconds() / status.Pages,
				"build-cluster-cpu-ms/page": 1000 * build.cluster.Seconds() / status.Pages,
				"query-cpu-ms":              1000 * (search.own + search.cluster).Seconds() / float64(len(times)),
				"query-p50-ms":              times[len(times)/2],
				"query-p95-ms":              times[len(times)*95/100],
			} {
				b.ReportMetric(value, unit)
			}
		})
	}
}

// costQueries are common words of the manuals: alone, in pairs, and as phrases.
func costQueries() (queries []string) {
	words := strings.Fields(`server file network memory thread index table module string error
		kernel request package connection buffer default configuration value class driver`)
	for _, first := range words {
		queries = append(queries, first)
		for i, second := range words {
			queries = append(queries, fmt.Sprintf([]string{"%s %s", "%s %s", "%s %s", `"%s %s"`}[i%4], first, second))
		}
	}
	return queries
}

type costMeter struct {
	b         *testing.B
	dir, node string
}

// cost is what a command took: processor time here and in the cluster, and the peak memory of its largest process.
type cost struct {
	own, cluster time.Duration
	peak         int64
}

// run runs a command, and reads what it prints into answer unless that is nil.
func (m costMeter) run(answer any, args ...string) cost {
	before := m.clusterTime()
	cmd := exec.Command(binary, append(args, "--data", m.dir)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err == nil && answer != nil {
		err = json.Unmarshal(out, answer)
	}
	if err != nil {
		m.b.Fatalf("freshet %v: %v\n%s", args, err, &stderr)
	}
	ended := cmd.ProcessState
	return cost{ended.UserTime() + ended.SystemTime(), m.clusterTime() - before, ended.SysUsage().(*syscall.Rusage).Maxrss << 10}
}

func (m costMeter) clusterTime() (total time.Duration) {
	var stats struct {
		Nodes map[string]struct {
			Process struct {
				CPU struct {
					Millis int64 `json:"total_in_millis"`
				}
			}
		}
	}
	time.Sleep(time.Second) // a node keeps its figures for so long
	_, body := exchange(http.MethodGet, m.node+"/_nodes/stats/process", "")
	if err := json.Unmarshal([]byte(body), &stats); err != nil {
		m.b.Fatal(body)
	}
	for _, node := range stats.Nodes {
		total += time.Duration(node.Process.CPU.Millis) * time.Millisecond
	}
	return total
}

// readTimings returns the queries' times in milliseconds, shortest first.
func (m costMeter) readTimings(path string) (times []float64) {
	data, err := os.ReadFile(path)
	for line := range strings.Lines(string(data)) {
		var number, nanoseconds float64
		if _, err = fmt.Sscan(line, &number, &nanoseconds); err != nil {
			break
		}
		times = append(times, nanoseconds/1e6)
	}
	if err != nil {
		m.b.Fatal(err)
	}
	slices.Sort(times)
	return times
}
