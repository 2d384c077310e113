package e2e

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"freshet/index/embed/embedtest"
	"freshet/internal/cluster"
	"freshet/internal/cluster/clustertest"
	"freshet/internal/datadir"
)

func TestAWorkerNeedsAClusterAndAFolderOfItsOwn(t *testing.T) {
	t.Parallel()
	mentions(t, newInstall(t).exits(1, "worker").stderr, "set urls under [cluster]")
	in := newInstall(t)
	in.do("sources")
	in.configure(fmt.Sprintf("[cluster]\nurls = [\"nats://%s\"]", clustertest.FreeAddress(t)))
	mentions(t, in.exits(1, "worker").stderr, "a daemon's data folder")
}

func TestWorkersShareASiteAndTheDaemonStandsInForThem(t *testing.T) {
	t.Parallel()
	servers, s := clustertest.Start(t, 1), newSite(t)
	for i := range 60 {
		s.page(fmt.Sprint("/", i), fmt.Sprint("Otter ", i), "It eats crayfish.")
	}
	var noise strings.Builder
	for noise.Len() < 2<<20 { // too large for a message even when it is packed
		noise.WriteString(rand.Text() + " ")
	}
	large := s.serve("/large.txt", "text/plain", "Herons\n\n"+noise.String())
	in := newInstall(t, quiet, lenient, servers.Settings(cluster.Daemon))
	d := in.start()
	plain := startWorker(t, servers.Settings(cluster.Worker))
	first, second := startWorker(t, servers.Settings(cluster.TrustedWorker)), startWorker(t, servers.Settings(cluster.TrustedWorker))
	for _, w := range []*worker{plain, first, second} {
		w.awaitJoined()
	}
	mentions(t, first.output(), "a trusted worker: visit")

	in.do("add", "--own", s.url)
	eventually(t, "both trusted workers to have had a share", func() bool {
		in.do("crawl", "--all")
		by := in.requesters(s.url)
		return by[first.name] > 0 && by[second.name] > 0
	})
	in.do("refresh", s.url)
	d.awaitHits("crayfish", 60)
	mentions(t, in.do("export"), large)

	// Ctrl-C lets a request on the wire finish, so nothing is asked for twice.
	second.stop()
	var arrived atomic.Bool
	answering, answer := context.WithCancel(t.Context())
	defer answer()
	slow := s.handle("/slow", func(w http.ResponseWriter, _ *http.Request) {
		arrived.Store(true)
		<-answering.Done()
		fmt.Fprint(w, "<title>Slow</title><p>The tortoise. "+prose("slow"))
	})
	var steps sync.WaitGroup
	steps.Go(func() { in.try("refresh", s.url) })
	eventually(t, "the request for the slow page", arrived.Load)
	steps.Go(first.stop)
	eventually(t, "the worker to begin leaving", func() bool { return strings.Contains(first.output(), "finishing") })
	answer()
	steps.Wait()
	in.wantHits("tortoise", slow)
	if by := in.requesters(slow); by[first.name]+by[""] != 1 {
		t.Errorf("the slow page was asked for by %v", by)
	}

	s.page("/new", "New", "A kingfisher.")
	in.do("refresh", s.url)
	in.wantHits("kingfisher", s.url+"/new")
	mentions(t, d.output(), "cluster.trusted = true")
	if n := in.requesters(s.url)[plain.name]; n > 0 {
		t.Errorf("a plain worker made %d requests to a private address", n)
	}
	in.do("audit")
}

func TestATrustedWorkerSignsInAndRendersForADaemonWithoutABrowser(t *testing.T) {
	t.Parallel()
	in := newRenderingInstall(t)
	servers, s := clustertest.Start(t, 1), newSite(t)
	for path, body := range map[string]string{
		"/": routedApp, "/app.js": routedScript,
		"/home.html": article("Home", `See <a href="#/otter">this</a>.`), "/otter.html": article("Otter", "It eats crayfish."),
	} {
		s.handle(path, func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != sitePassword {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			w.Header().Set("Content-Type", cmp.Or(mime.TypeByExtension(filepath.Ext(path)), "text/html"))
			fmt.Fprint(w, body)
		})
	}
	in.configure(quiet, lenient, "[render]", `browser = "no-such-browser"`, `timeout = "2m"`, servers.Settings(cluster.Daemon))
	d := in.start()
	w := startWorker(t, servers.Settings(cluster.TrustedWorker), "[render]", "browsers = 1")
	w.awaitJoined()
	credentials := writeFile(t, filepath.Join(t.TempDir(), "site.toml"), fmt.Sprintf("username = \"bot\"\npassword = %q\n", sitePassword))
	in.do("add", "--own", "--render", "--public", "--credentials", credentials, s.url)
	eventually(t, "the rendered page", func() bool {
		in.try("refresh", s.url)
		return strings.Contains(in.try("search", "crayfish").stdout, s.url+"/#/otter")
	})
	mentions(t, in.try("doctor").stdout, "the workers render")
	for _, dir := range []string{w.install.dir, servers.Nodes[0].Dir} {
		wantNoSecret(t, sitePassword, &install{dir: dir}, w.output(), d.output())
	}
}

func TestAWorkerEmbedsAsTheDaemonDoes(t *testing.T) {
	t.Parallel()
	const pages = 140 // more than one batch
	servers, s := clustertest.Start(t, 1), newSite(t)
	for i := range pages - 1 {
		s.page(fmt.Sprint("/", i), fmt.Sprint("Garage ", i), "We mend your automobile.")
	}
	in := newInstall(t, quiet, lenient)
	in.releaseSite(s)
	embedtest.Choose(t, in.dir, "car automobile", "pastry croissant")
	// takeVectors has them computed, and returns them sorted once it has deleted their file.
	takeVectors := func() [][]byte {
		mentions(t, in.do("embed"), fmt.Sprint(pages))
		files, _ := filepath.Glob(filepath.Join(in.dir, datadir.Vectors, "*"))
		data, err := os.ReadFile(files[0])
		if err := errors.Join(err, os.Remove(files[0])); err != nil {
			t.Fatal(err)
		}
		const header = 64
		return slices.SortedFunc(slices.Chunk(data[header:], (len(data)-header)/pages), bytes.Compare)
	}
	own := takeVectors()

	in.configure(quiet, lenient, servers.Settings(cluster.Daemon))
	w := startWorker(t, servers.Settings(cluster.TrustedWorker))
	in.start()
	w.awaitJoined()
	eventually(t, "the worker to embed", func() bool {
		if theirs := takeVectors(); !slices.EqualFunc(theirs, own, bytes.Equal) {
			t.Fatal("the vectors differ from the daemon's own")
		}
		listed := decode[struct{ Peers []cluster.Peer }](t, in.do("cluster", "--json"))
		return listed.Peers[0].Worker.Passages >= pages
	})
}
