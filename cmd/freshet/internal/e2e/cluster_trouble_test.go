package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

// publishFast has a trusted site's new page crawled, which puts it on the change log.
func (in *install) publishFast(s *site, word string) string {
	in.t.Helper()
	url := s.page("/"+word, "About the "+word, "A "+word+".")
	in.do("crawl", "--all")
	return url
}

func (d *daemon) health() int {
	status, _ := d.get("/healthz")
	return status
}

func TestClusterThatIsReadOnlyHidesARemovedPageAndCatchesUp(t *testing.T) {
	c := newOpenSearch(t)
	t.Parallel()
	in, s := newStockedInstall(t), newSite(t)
	c.use(in, "opensearch", quiet)
	in.do("add", "--own", "--trusted", s.url)
	in.do("crawl")
	d := in.start()
	in.do("crawl") // takes its turn after the run at the start, whose control pages would change the counts
	standby, live := in.release(), in.release()
	inStandby, inLive := c.count(standby), c.count(live)

	c.setReadOnly(true)
	in.do("remove", heronURL(0), "--reason", "legal", "--note", "a court said so")
	in.do("remove", heronURL(1), "--reason", "owner", "--note", "asked")
	wombat := in.publishFast(s, "wombat")
	eventually(t, "the notice", func() bool { return strings.Contains(in.notices(), "read-only") })
	mentions(t, in.exits(1, "doctor").stdout, "BAD  cluster", "read-only")
	hidden := func(when string) {
		t.Helper()
		if got := d.search("heron"); got.Total != herons-2 || slices.Contains(got.urls(), heronURL(0)) || d.health() != http.StatusOK {
			t.Errorf("%s: %d herons, health %d: %v", when, got.Total, d.health(), got.urls())
		}
	}
	hidden("at once")
	in.do("rollback")
	hidden("after a rollback")
	d.kill()
	if got := in.search("heron"); got.Total != herons-2 {
		t.Errorf("with the daemon down: %d herons", got.Total)
	}
	d = in.start()
	hidden("after a restart")
	if found := in.inspect(wombat); found.State != "waiting" || found.Searchable != nil {
		t.Errorf("a page that the cluster has not taken is %+v", found)
	}

	c.setReadOnly(false)
	d.awaitHits("wombat", 1)
	eventually(t, "both indexes to catch up", func() bool { return c.count(live) == inLive+1 && c.count(standby) == inStandby+1 })
	eventually(t, "the page to count as searchable", func() bool { return in.inspect(wombat).Searchable != nil })
	eventually(t, "the notice to go", func() bool { return !strings.Contains(in.notices(), "cluster") })
	hidden("in the end")
}

func TestClusterOutageLosesNothingAndCondemnsNothing(t *testing.T) {
	c := newOpenSearch(t)
	t.Parallel()
	in, s := newStockedInstall(t), newSite(t)
	c.guard(in)
	c.use(in, "opensearch", quiet, "[alerts]", `settle = "5s"`)
	in.do("add", "--own", "--trusted", s.url)
	in.do("crawl")
	d := in.start()
	live := in.release()
	indexes := c.indexes()

	c.down.Store(true)
	down := func() {
		t.Helper()
		eventually(t, "the health check to fail", func() bool { return d.health() == http.StatusServiceUnavailable })
		eventually(t, "the notice", func() bool { return strings.Contains(in.notices(), "cluster") })
		for path, want := range map[string]int{"/search?q=heron": 503, "/api/v1/search?q=heron": 503, "/healthz": 503, "/status.json": 200} {
			status, body := d.get(path)
			if wantStatus(t, path, status, want); strings.Contains(body, strings.TrimPrefix(c.urls[0], "https://")) {
				t.Errorf("%s shows a node's address: %s", path, body)
			}
		}
		mentions(t, in.exits(1, "search", "heron").stderr, "cluster")
	}
	down()
	eventually(t, "the alert", func() bool { return strings.Contains(in.do("alerts"), "cluster is unreachable") })
	in.do("remove", heronURL(0), "--reason", "legal", "--note", "a court said so")
	if found := in.inspect(heronURL(0)); found.State != "removed" {
		t.Errorf("during the outage a removed page is %+v", found)
	}
	mentions(t, in.exits(1, "inspect", heronURL(1)).stderr, "cluster")
	mentions(t, in.exits(1, "build").stderr, "cluster", "nothing was switched")
	d.kill()
	d = in.start()
	down()
	wombat := in.publishFast(s, "wombat")

	back := time.Now()
	c.down.Store(false)
	eventually(t, "a search to be answered", func() bool {
		status, body := d.get("/api/v1/search?limit=50&q=heron")
		if strings.Contains(body, heronURL(0)+`"`) {
			t.Fatal("the removed page is back")
		}
		return status == http.StatusOK
	})
	d.awaitHits("wombat", 1)
	eventually(t, "the page to count as searchable", func() bool { return in.inspect(wombat).Searchable != nil })
	if since := *in.inspect(wombat).Searchable; since.Before(back.Truncate(time.Second)) {
		t.Errorf("the page counts as searchable since %s, and the outage ended at %s", since, back)
	}
	if got, versions := d.search("heron"), in.do("versions"); got.Version != live || got.Total != herons-1 ||
		!slices.Equal(c.indexes(), indexes) || strings.Contains(versions, "unfit") || strings.Contains(versions, "repair") {
		t.Errorf("%s answers with %d herons, of the indexes %v:\n%s", got.Version, got.Total, c.indexes(), versions)
	}

	c.changePassword(in)
	in.publishFast(s, "numbat")
	eventually(t, "the new password to be used", func() bool {
		_, body := d.get("/api/v1/search?q=numbat")
		return strings.Contains(body, "/numbat")
	})

	c.ask(http.MethodDelete, "/"+c.index(live), "")
	eventually(t, "a rebuild from the store", func() bool {
		return slices.ContainsFunc(strings.Split(in.do("versions"), "\n"), func(row string) bool {
			return strings.Contains(row, " live ") && strings.Contains(row, " repair ")
		})
	})
	d.awaitHits("heron", herons-1)
	in.wantHits("wombat", wombat)
}

func TestClusterOutageIsBridgedByALocalStandby(t *testing.T) {
	c := newOpenSearch(t)
	t.Parallel()
	in := newInstall(t)
	c.guard(in)
	c.use(in, "bleve", quiet)
	in.importHerons(0, herons)
	d := in.start()
	local := in.release()
	c.use(in, "opensearch", quiet)
	moved := in.release()
	stop := d.pacedLoad(herons, clusterPace)
	defer stop()

	c.down.Store(true)
	eventually(t, "the notice", func() bool { return strings.Contains(in.notices(), "standby answers") })
	c.down.Store(false)
	eventually(t, "the live version to answer again", func() bool { return d.search("heron").Version == moved })

	c.down.Store(true)
	mentions(t, in.do("rollback"), local)
	mentions(t, in.exits(1, "rollback").stderr, "cluster")
	c.down.Store(false)
	c.await(local, moved)
}

// This test kills a node, so it runs only where it has the cluster to itself.
func TestClusterSurvivesTheLossOfItsDataNode(t *testing.T) {
	c, script := newOpenSearch(t), os.Getenv("FRESHET_OPENSEARCH_SCRIPT")
	if script == "" {
		t.Skip("this kills a node: run it alone, with FRESHET_OPENSEARCH_SCRIPT set to the full path of .ci/opensearch")
	}
	manage := func(args ...string) {
		t.Helper()
		if out, err := exec.Command(script, args...).CombinedOutput(); err != nil {
			t.Fatalf("%s %v: %v\n%s", script, args, err, out)
		}
	}
	in := newStockedInstall(t)
	c.access = []string{"shards = 2"} // so that the node holds a primary
	c.use(in, "opensearch", watchful, unlimited, "[alerts]\nsettle = \"2s\"")
	var others strings.Builder // enough for the build to be caught in the act
	for n := range 3000 {
		fmt.Fprintf(&others, `{"url": "https://example.org/%d", "title": "Note no%[1]d", "text": %q}`+"\n", n, prose(fmt.Sprint(n)))
	}
	in.do("import", writeFile(t, t.TempDir()+"/pages.jsonl", others.String()))
	first := in.release()
	d := in.start()
	in.do("crawl", "--for", "2s")
	stop := d.pacedLoad(herons, clusterPace)
	defer stop()

	known, built := c.indexes(), make(chan result, 1)
	go func() { built <- in.try("build") }()
	eventually(t, "the first pages to reach the new index", func() bool {
		time.Sleep(clusterPace)
		indexes := c.indexes()
		if slices.Equal(indexes, known) {
			return false
		}
		_, sent := exchange(http.MethodGet, c.nodes[0]+"/_cat/indices/"+indexes[len(indexes)-1]+"?h=pri.indexing.index_total", "")
		return strings.Trim(sent, "0 \n") != ""
	})
	manage("kill", "n2")
	if len(built) > 0 {
		t.Error("the build was over before the node died")
	}
	build := <-built
	if build.status != 0 {
		t.Fatalf("the build failed: %s", build.stderr)
	}
	live := d.search("heron").Version
	mentions(t, build.stdout, live)
	if pages := in.status().StoredPages - in.status().Quarantined; c.count(live) < pages {
		t.Errorf("the index holds %d of %d pages", c.count(live), pages)
	}
	d.findsBothWords(in)
	in.do("rollback")
	mentions(t, in.notices(), "lost 1 data node of 2")
	mentions(t, in.exits(1, "doctor").stdout, "lost 1 data node of 2")
	eventually(t, "the alert", func() bool { return strings.Contains(in.do("alerts"), "lost 1 data node of 2") })
	manage("start")
	eventually(t, "the alert's end", func() bool { return !strings.Contains(in.notices(), "data node") })
	rollbacks := repeats(1, 19)
	for range rollbacks {
		in.do("rollback")
	}
	c.await(live, live, first)
	t.Logf("%d pages; a switch and %d rollbacks under %d requests", in.status().Pages, 1+rollbacks, stop())
}
