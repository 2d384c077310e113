package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const docs = "../../../../docs/"

// clusterMetrics heads those that only a daemon with a cluster serves.
const clusterMetrics = "### Metrics of a cluster"

var metricName = regexp.MustCompile(`freshet_[a-z_]+`)

// metricsIn returns the names in a text, with a histogram's three as one.
func metricsIn(text string) []string {
	names := metricName.FindAllString(text, -1)
	for i, name := range names {
		names[i] = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(name, "_bucket"), "_count"), "_sum")
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func readDoc(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(docs, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestMetricsAreThoseOfTheManualAndTheRules(t *testing.T) {
	t.Parallel()
	o, s := newOperator(t), newSite(t)
	in := newInstall(t, lenient, eagerCrawl, `probe = "@every 1s"`, "[disk]\nbudget = \"10GiB\"", o.settings)
	token := strings.TrimSpace(in.do("admin", "token", "--metrics"))
	d := in.start()
	scrape := func() string {
		_, text := exchange(http.MethodGet, d.url+"/metrics", "", "Authorization", "Bearer "+token)
		return text
	}
	if text := scrape(); !strings.Contains(text, "\nfreshet_search_shed_total 0\n") || strings.Contains(text, "freshet_outside_check_last") {
		t.Errorf("a new installation's metrics:\n%s", text)
	}

	s.page("/otter", "Otter", "An otter.")
	in.do("add", "--own", s.url)
	d.awaitHits("otter", 1)
	in.do("build")
	checker := writeFile(t, filepath.Join(t.TempDir(), "token"), in.do("watchers", "add", "Prague"))
	newInstall(t).do("watch", d.url, "--from", "Prague", "--once", "--token-file", checker)

	var text string
	alone, _, _ := strings.Cut(readDoc(t, "monitoring.md"), clusterMetrics)
	documented := metricsIn(alone)
	defer func() {
		if t.Failed() {
			t.Logf("served: %v\ndocumented: %v", metricsIn(text), documented)
		}
	}()
	eventually(t, "the metrics of the manual, and no others", func() bool {
		text = scrape()
		return slices.Equal(metricsIn(text), documented)
	})
	for _, name := range metricsIn(readDoc(t, "examples/freshet.rules.yml")) {
		if !slices.Contains(documented, name) {
			t.Errorf("the rules use %s, which does not exist", name)
		}
	}
	mentions(t, text, "\nfreshet_outside_checks_total{result=\"ok\"} 1\n", "\nfreshet_gate_passed{gate=\"integrity\"} 1\n", "\nprocess_cpu_seconds_total ",
		fmt.Sprintf("\nfreshet_search_duration_seconds_count %d\n", *in.status().QueriesSinceStart))
	if strings.Contains(text, "otter") || strings.Contains(text, s.url) || strings.Contains(text, "/hooks/") {
		t.Errorf("a query or an address is in:\n%s", text)
	}

	t.Run("promtool", func(t *testing.T) {
		if _, err := exec.LookPath("promtool"); err != nil {
			t.Skip("promtool is not on PATH")
		}
		for _, args := range [][]string{
			{"check", "metrics"},
			{"check", "config", "--syntax-only", docs + "examples/prometheus.yml"},
			{"check", "rules", docs + "examples/freshet.rules.yml"},
		} {
			promtool := exec.CommandContext(t.Context(), "promtool", args...)
			promtool.Stdin = strings.NewReader(text)
			if out, err := promtool.CombinedOutput(); err != nil {
				t.Errorf("promtool %s: %v\n%s", args, err, out)
			}
		}
	})
}
