package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"freshet/internal/i18n"
	"freshet/serve/servetest"
)

// lenient keeps a machine that is busy with other tests from refusing a release.
const lenient = "[gates]\nmax_latency = \"10s\""

// repeats is how often a test repeats itself: a few times, or many with FRESHET_LONG set.
func repeats(short, long int) int {
	if os.Getenv("FRESHET_LONG") != "" {
		return long
	}
	return short
}

func heronURL(n int) string { return fmt.Sprintf("https://example.org/heron/%d", n) }

// importHerons imports pages that the word "heron" finds.
func (in *install) importHerons(from, to int) {
	in.t.Helper()
	var lines strings.Builder
	for n := from; n < to; n++ {
		title := fmt.Sprint("Sighting no", n)
		fmt.Fprintf(&lines, `{"url": %q, "title": %q, "text": %q}`+"\n", heronURL(n), title, "A heron. "+prose(title))
	}
	in.do("import", writeFile(in.t, filepath.Join(in.t.TempDir(), "pages.jsonl"), lines.String()))
}

// steadyLoad asks for searches and health without pause until stop is called. Any failed request fails the test.
func (d *daemon) steadyLoad(total int) (stop func() (requests int64)) {
	return d.pacedLoad(total, 2*time.Millisecond)
}

// pacedLoad is steadyLoad with a pause after each request of each of its three visitors.
func (d *daemon) pacedLoad(total int, pause time.Duration) (stop func() (requests int64)) {
	var visitors sync.WaitGroup
	var done atomic.Bool
	var count atomic.Int64
	for _, path := range []string{"/api/v1/search?q=heron", "/api/v1/search?q=heron&limit=50", "/healthz"} {
		visitors.Go(func() {
			for ; !done.Load(); time.Sleep(pause) {
				resp, err := http.Get(d.url + path)
				if err != nil {
					d.t.Error(err)
					return
				}
				body, _ := io.ReadAll(resp.Body)
				resp.Body.Close()
				got := answer{Total: total}
				_ = json.Unmarshal(body, &got)
				if count.Add(1); resp.StatusCode != http.StatusOK || got.Total != total {
					d.t.Errorf("%s: status %d: %s", path, resp.StatusCode, body)
					return
				}
			}
		})
	}
	return sync.OnceValue(func() int64 {
		done.Store(true)
		visitors.Wait()
		return count.Load()
	})
}

func (in *install) children(role string) []int { return servetest.Find(in.t, role, in.dir+"/") }

func TestBuildVersionsAndRollbackWithTheDaemonDown(t *testing.T) {
	t.Parallel()
	in := newInstall(t, lenient)
	mentions(t, in.exits(0, "versions").stderr, "no version yet")
	mentions(t, in.exits(1, "rollback").stderr, "no standby")
	in.importHerons(0, 2)
	mentions(t, in.do("build"), "is live: 2 pages")
	first := *in.status().Version
	in.importHerons(2, 3)

	in.configure(lenient, `max_memory = "1MiB"`)
	mentions(t, in.exits(1, "build").stderr, `"memory" gate`, "the limit is 1.0 MiB", "--force")
	mentions(t, strings.Join(i18n.Strings(in.status().Notices), " "), "refused")
	in.wantHits("heron", heronURL(0), heronURL(1))
	in.exits(2, "build", "--force")
	in.do("build", "--force", "--note", "more memory is on order")
	in.wantHits("heron", heronURL(0), heronURL(1), heronURL(2))

	mentions(t, in.do("versions"), "live", "refused", "standby", "forced", "more memory is on order")
	mentions(t, in.do("versions", "live"), "memory       FAILED", "integrity    passed")
	mentions(t, in.do("versions", first, "live"), "1 added", "+ "+heronURL(2))
	mentions(t, in.exits(1, "versions", "1999").stderr, "no version")

	in.do("remove", heronURL(0), "--reason", "legal", "--note", "a court said so")
	mentions(t, in.do("rollback"), first)
	in.wantHits("heron", heronURL(1))
	if s := in.status(); !s.ReleasesHeld || s.Pages != 1 || len(in.children("")) > 0 {
		t.Errorf("status %+v, processes %v", s, in.children(""))
	}
}

func TestNoVisitorNoticesSwitchesRollbacksOrAKilledProcess(t *testing.T) {
	t.Parallel()
	in := newInstall(t, lenient, quiet)
	in.importHerons(0, 30)
	in.do("build")
	d := in.start()
	stop := d.steadyLoad(30)
	defer stop()
	var slowest time.Duration
	n := repeats(3, 100)
	for range n {
		before := d.search("heron").Version
		mentions(t, in.do("build"), d.search("heron").Version)
		began := time.Now()
		in.do("rollback")
		slowest = max(slowest, time.Since(began))
		if after := d.search("heron").Version; after != before {
			t.Fatalf("%s answers after a rollback to %s", after, before)
		}
	}
	_, page := d.get("/status")
	mentions(t, page, "held")
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		eventually(t, "live and standby", func() bool { return len(in.children("")) == 2 })
		old := in.children("")
		servetest.Signal(t, "search-process", in.dir+"/", signal)
		eventually(t, "new processes", func() bool { return syscall.Kill(old[0], 0) != nil && syscall.Kill(old[1], 0) != nil })
		d.awaitHits("heron", 30)
	}
	t.Logf("%d switches and %d rollbacks under %d requests; the slowest `rollback` took %s", n, n, stop(), slowest)
	d.stop()
	if left := in.children(""); len(left) > 0 {
		t.Errorf("processes %v outlived Ctrl-C", left)
	}
}

func TestKillAtRandomMomentsLosesNothingAndLeavesNothing(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(4, 2))
	in := newInstall(t, lenient, quiet)
	pages := 200
	in.importHerons(0, pages)
	began := time.Now()
	in.do("build")
	buildTime := time.Since(began)

	d := in.start()
	finished := 0
	n := repeats(6, 60)
	for round := range n {
		in.do("remove", heronURL(round), "--reason", "owner", "--note", "asked")
		pages--
		built := make(chan result)
		go func() { built <- in.try("build") }()
		time.Sleep(time.Duration(random.Int64N(int64(buildTime) * 3 / 2)))
		switch round % 3 {
		case 0:
			servetest.Signal(t, "build-process", in.dir+"/", syscall.SIGKILL)
		case 1:
			servetest.Signal(t, "search-process", in.dir+"/", syscall.SIGKILL)
		case 2:
			// A stopped child cannot see its parent end, and must go all the same.
			if pids := in.children("search-process"); round%2 == 1 && len(pids) > 0 {
				_ = syscall.Kill(pids[0], syscall.SIGSTOP)
			}
			d.kill()
		}
		build := <-built
		if !d.running() {
			eventually(t, "the orphans to end", func() bool { return len(in.children("")) == 0 })
			d = in.start()
		}

		if got := d.search("heron"); got.Total != pages || d.search(fmt.Sprint("+no", round)).Total != 0 {
			t.Fatalf("round %d: %d pages, want %d", round, got.Total, pages)
		}
		if build.status == 0 {
			finished++
			eventually(t, "the acknowledged version", func() bool { return strings.Contains(build.stdout, d.search("heron").Version) })
		}
		if left, _ := filepath.Glob(filepath.Join(in.dir, "versions", ".tmp-*")); len(left) > 0 {
			t.Fatalf("round %d left %v", round, left)
		}
	}
	t.Logf("%d kills; %d of the builds still finished", n, finished)
}
