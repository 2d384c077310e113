package e2e

import (
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"freshet/serve/servetest"
)

func TestClusterMoveThereAndBackUnderLoadWithNothingRecrawled(t *testing.T) {
	c := newOpenSearch(t)
	t.Parallel()
	in, s := newStockedInstall(t), newSite(t)
	c.guard(in)
	otters := s.page("/otters", "Otters", "River otters.")
	in.configure(lenient, quiet)
	in.releaseSite(s)
	d := in.start()
	stop := d.pacedLoad(herons, clusterPace)
	defer stop()
	in.do("crawl") // takes its turn after the run at the start
	local, requests := in.release(), len(s.seen())

	c.use(in, "opensearch", quiet)
	moved := in.release()
	c.await(moved, moved)
	if got := d.search("otters"); got.Version != moved || !slices.Equal(got.urls(), []string{otters}) {
		t.Errorf("after the move: %+v", got)
	}
	mentions(t, in.do("versions", "live"), c.index(moved), "memory       passed", "in the cluster")
	mentions(t, in.do("doctor"), "ok   cluster", "data node")
	mentions(t, in.do("search", "--batch", writeFile(t, filepath.Join(t.TempDir(), "queries"), "otters\n")), "1 Q0 "+otters)
	in.wantSecret(*c.password.Load(), "password")

	in.do("remove", otters, "--reason", "owner", "--note", "asked")
	mentions(t, in.do("rollback"), local)
	c.await(local, moved)
	in.wantHits("otters")
	mentions(t, in.do("rollback"), moved)
	c.await(moved, moved)
	in.wantHits("otters")

	c.use(in, "bleve", quiet)
	back := in.release()
	c.await(back, moved)
	in.release()
	c.await(in.release())
	if now := len(s.seen()); now != requests || strings.Contains(d.output(), *c.password.Load()) {
		t.Errorf("the site saw %d more requests, or the log has the password", now-requests)
	}
	t.Logf("%d requests", stop())
}

func TestClusterSwitchesAndRollbacksFailNoRequestAndBothWordsAreFound(t *testing.T) {
	c := newOpenSearch(t)
	t.Parallel()
	in := newStockedInstall(t)
	c.use(in, "opensearch", watchful, unlimited)
	stranger := "/" + c.prefix + "-20200101-000000.000"
	c.ask(http.MethodPut, stranger, "")
	versions := []string{in.release()}
	d := in.start()
	in.do("crawl", "--for", "2s")
	stop := d.pacedLoad(herons, clusterPace)
	defer stop()
	var slowest time.Duration
	switches, rollbacks := 3, repeats(2, 20)
	for range switches {
		versions = append(versions, in.release())
		live, standby := versions[len(versions)-1], versions[len(versions)-2]
		for range rollbacks {
			began := time.Now()
			in.do("rollback")
			slowest, live, standby = max(slowest, time.Since(began)), standby, live
			if got, aliased := d.search("heron").Version, c.aliased(); got != live || !slices.Equal(aliased, []string{c.index(live)}) {
				t.Fatalf("after a rollback to %s, %s answers and the alias is on %v", live, got, aliased)
			}
		}
	}
	d.findsBothWords(in)
	c.await(versions[switches], versions[1:]...)
	c.ask(http.MethodGet, stranger, "")
	t.Logf("%d switches and %d rollbacks under %d requests; the slowest `rollback` took %s", switches, switches*rollbacks, stop(), slowest)
}

func TestClusterWithTheDaemonDown(t *testing.T) {
	c := newOpenSearch(t)
	t.Parallel()
	in := newInstall(t)
	c.guard(in)
	c.use(in, "opensearch")
	in.importHerons(0, 2)

	password := filepath.Join(in.dir, "password")
	_ = os.Chmod(password, 0o644)
	mentions(t, in.exits(1, "build").stderr, "index.password_file", "chmod 600")
	_ = os.Chmod(password, 0o600)
	writeFile(t, password, "not the password")
	mentions(t, in.exits(1, "build").stderr, "password", "nothing was switched")
	c.changePassword(in)
	first := in.release()
	in.importHerons(2, 3)
	second := in.release()
	in.do("remove", heronURL(0), "--reason", "legal", "--note", "a court said so")
	in.wantHits("heron", heronURL(1), heronURL(2))

	// A restored copy shares the prefix, and must leave the original's indexes alone.
	backup, restored := filepath.Join(t.TempDir(), "backup.tar.gz"), newInstall(t)
	in.do("backup", backup)
	restored.do("restore", backup)
	restored.wantHits("heron", heronURL(1), heronURL(2))
	restored.do("doctor")
	c.access = append(c.access, "replicas = 0")
	c.use(in, "opensearch")
	mentions(t, in.do("doctor"), "would not survive the loss of a node")

	in.do("rollback")
	c.await(first, first, second)
	in.wantHits("heron", heronURL(1))

	collection := t.TempDir()
	writeFile(t, filepath.Join(collection, "corpus.jsonl"), `{"_id": "d1", "title": "Otters", "text": "River otters."}`)
	writeFile(t, filepath.Join(collection, "queries.jsonl"), `{"_id": "q1", "text": "otters"}`)
	writeFile(t, filepath.Join(collection, "qrels.tsv"), "q1\td1\t1\n")
	everything := "/_cat/indices/" + c.prefix + "*?h=index&s=index"
	before := c.ask(http.MethodGet, everything, "")
	mentions(t, in.do("eval", collection), "nDCG@10    1.0000")
	if after := c.ask(http.MethodGet, everything, ""); after != before {
		t.Errorf("eval turned the indexes\n%sinto\n%s", before, after)
	}

	c.down.Store(true)
	mentions(t, in.exits(1, "eval", collection).stderr, "cluster")
	mentions(t, in.exits(1, "search", "heron").stderr, "cluster")
	mentions(t, in.exits(1, "doctor").stdout, "BAD  cluster", second+" is not verified: open index "+c.index(second))
	mentions(t, in.notices(), "cluster")
	c.down.Store(false)
	c.ask(http.MethodDelete, "/"+c.index(second), "")
	mentions(t, in.exits(1, "doctor").stdout, "BAD  version   "+second)
	mentions(t, in.exits(1, "rollback").stderr, "cannot roll back")
}

func TestClusterKeepsNoLeftoversOfRefusedOrKilledBuilds(t *testing.T) {
	c := newOpenSearch(t)
	t.Parallel()
	random := rand.New(rand.NewPCG(4, 2))
	in := newInstall(t)
	c.use(in, "opensearch", quiet)
	in.importHerons(0, herons)
	began := time.Now()
	first := in.release()
	buildTime := time.Since(began)

	c.use(in, "opensearch", quiet, "[[gates.queries]]", `query = "walrus"`, `urls = ["https://example.org/walrus"]`)
	mentions(t, in.exits(1, "build").stderr, `"queries" gate`)
	c.await(first, first)
	c.use(in, "opensearch", quiet)

	d := in.start()
	for round := range repeats(3, 12) {
		known, built := c.indexes(), make(chan result, 1)
		go func() { built <- in.try("build") }()
		eventually(t, "the new index", func() bool { return !slices.Equal(c.indexes(), known) })
		if round%3 == 0 {
			servetest.Signal(t, "build-process", in.dir+"/", syscall.SIGKILL)
		} else {
			time.Sleep(time.Duration(random.Int64N(int64(buildTime))))
			d.kill()
		}
		if <-built; !d.running() {
			eventually(t, "the orphans to end", func() bool { return len(in.children("")) == 0 })
			d = in.start()
		}
		d.awaitHits("heron", herons)
		eventually(t, "the cluster to agree with the data folder", func() bool {
			var kept []string
			folders, _ := filepath.Glob(filepath.Join(in.dir, "versions", "2*"))
			for _, folder := range folders {
				kept = append(kept, c.index(filepath.Base(folder)))
			}
			return slices.Equal(c.indexes(), kept) && slices.Equal(c.aliased(), []string{c.index(d.search("heron").Version)})
		})
	}
}
