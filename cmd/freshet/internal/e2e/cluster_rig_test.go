package e2e

import (
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"freshet/internal/cacerts/catest"
	"freshet/internal/i18n"
	"freshet/internal/testset"
)

// openSearch is a test's own corner of the shared OpenSearch cluster: the indexes under one prefix.
type openSearch struct {
	t      *testing.T
	nodes  []string
	prefix string
	// dir is the data folder that uses it, and stem how the names of that folder's indexes begin.
	dir, stem string
	// urls and access are how Freshet gets there.
	urls, access []string

	// The gateway reads these.
	down     atomic.Bool
	password atomic.Pointer[string]
}

func newOpenSearch(t *testing.T) *openSearch {
	t.Helper()
	nodes := testset.Cluster(t)
	c := &openSearch{t: t, nodes: nodes, urls: nodes, prefix: "e2e" + strings.ToLower(rand.Text()[:10])}
	t.Cleanup(func() { exchange(http.MethodDelete, nodes[0]+"/"+c.prefix+"*", "") })
	return c
}

// guard puts a gateway with TLS and a password before each node, since the test build of OpenSearch has neither.
// While c.down is set the gateways hang up on every request.
func (c *openSearch) guard(in *install) {
	authority := catest.New(c.t)
	writeFile(c.t, filepath.Join(in.dir, "root.pem"), string(authority.Root))
	c.changePassword(in)
	c.urls, c.access = nil, []string{`ca_file = "root.pem"`, `username = "freshet"`, `password_file = "password"`}
	for _, node := range c.nodes {
		target, _ := url.Parse(node)
		proxy := httputil.NewSingleHostReverseProxy(target)
		proxy.ErrorLog = log.New(io.Discard, "", 0)
		c.urls = append(c.urls, authority.Serve(c.t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch user, password, _ := r.BasicAuth(); {
			case c.down.Load():
				panic(http.ErrAbortHandler)
			case user != "freshet" || password != *c.password.Load():
				http.Error(w, "Unauthorized", http.StatusUnauthorized)
			default:
				proxy.ServeHTTP(w, r)
			}
		})).URL)
	}
}

func (c *openSearch) changePassword(in *install) {
	c.password.Store(new(rand.Text()))
	writeFile(c.t, filepath.Join(in.dir, "password"), *c.password.Load()+"\r\n")
}

// use writes the installation's settings, with the given engine for the next build.
func (c *openSearch) use(in *install, engine string, others ...string) {
	c.dir = in.dir
	index := fmt.Sprintf("[index]\nengine = %q\nprefix = %q\nurls = [\"%s\"]", engine, c.prefix, strings.Join(c.urls, `", "`))
	in.configure(slices.Concat(others, []string{lenient, index}, c.access)...)
}

// ask goes to the cluster directly, as its operator would.
func (c *openSearch) ask(method, path, body string) string {
	c.t.Helper()
	status, answer := exchange(method, c.nodes[0]+path, body, "Content-Type", "application/json")
	if status != http.StatusOK {
		c.t.Fatalf("%s %s: status %d: %s", method, path, status, answer)
	}
	return answer
}

// index returns the name of a version's index, which has the data folder's mark.
func (c *openSearch) index(version string) string {
	mark, _ := os.ReadFile(filepath.Join(c.dir, "versions", "cluster-mark"))
	if len(mark) > 0 {
		c.stem = c.prefix + "-" + strings.TrimSpace(string(mark)) + "-"
	}
	return c.stem + version
}

// await waits until the cluster holds the indexes of just these versions, and the alias is on that of live, if it has one.
func (c *openSearch) await(live string, versions ...string) {
	c.t.Helper()
	var indexes, aliased []string
	for _, version := range slices.Sorted(slices.Values(versions)) {
		if indexes = append(indexes, c.index(version)); version == live {
			aliased = append(aliased, c.index(version))
		}
	}
	eventually(c.t, fmt.Sprintf("the indexes %v with the alias on %v", indexes, aliased), func() bool {
		return slices.Equal(c.indexes(), indexes) && slices.Equal(c.aliased(), aliased)
	})
}

func (c *openSearch) indexes() []string {
	c.t.Helper()
	return strings.Fields(c.ask(http.MethodGet, "/_cat/indices/"+c.index("*")+"?h=index&s=index", ""))
}

func (c *openSearch) aliased() []string {
	c.t.Helper()
	return strings.Fields(c.ask(http.MethodGet, "/_cat/aliases/"+c.index("live")+"?h=index", ""))
}

// count returns how many pages an index holds, or held until they were removed.
func (c *openSearch) count(version string) int {
	c.t.Helper()
	return decode[struct{ Count int }](c.t, c.ask(http.MethodGet, "/"+c.index(version)+"/_count", "")).Count
}

func (c *openSearch) setReadOnly(on bool) {
	c.t.Helper()
	c.ask(http.MethodPut, "/"+c.index("*")+"/_settings", fmt.Sprintf(`{"index.blocks.write": %t}`, on))
}

// herons is how many pages of a stocked installation the word "heron" finds. The manuals do not have it.
const herons = 30

const unlimited = "[web]\nrate_limit = 0"

// clusterPace leaves the nodes, which share the machine, time for a build beside the load.
const clusterPace = 50 * time.Millisecond

var manuals struct {
	once sync.Once
	dir  string
}

// newStockedInstall returns a data folder with the herons, and with FRESHET_LONG and FRESHET_CORPUS the manuals too.
func newStockedInstall(t *testing.T) *install {
	t.Helper()
	in := newInstall(t)
	if corpus := os.Getenv("FRESHET_CORPUS"); corpus != "" && os.Getenv("FRESHET_LONG") != "" {
		manuals.once.Do(func() {
			first := &install{t: t, dir: filepath.Join(filepath.Dir(binary), "manuals")}
			folders, _ := filepath.Glob(filepath.Join(corpus, "*"))
			for _, folder := range folders {
				first.do("import", folder, "--url", "https://"+filepath.Base(folder)+".example/")
			}
			manuals.dir = first.dir
		})
		if err := os.CopyFS(in.dir, os.DirFS(manuals.dir)); err != nil {
			t.Fatal(err)
		}
	}
	in.importHerons(0, herons)
	return in
}

// release builds a version and returns its ID.
func (in *install) release() string {
	in.t.Helper()
	return strings.Fields(in.do("build"))[1]
}

func (in *install) notices() string { return strings.Join(i18n.Strings(in.status().Notices), "\n") }

// findsBothWords waits for the control words, of which the nightly one needs a build since the daemon's first crawl run.
func (d *daemon) findsBothWords(in *install) {
	d.t.Helper()
	eventually(d.t, "both words", func() bool {
		nightly, fast := d.controlWords()
		return nightly[0].Verdict == "kept" && fast[0].Verdict == "kept"
	})
	nightly, fast := d.controlWords()
	in.wantHits(nightly[0].Word, d.url+"/fresh")
	in.wantHits(fast[0].Word, d.url+"/fresh/fast")
}

// wantSecret fails if a secret stands in a child's command line or environment, or in any file but the one named.
func (in *install) wantSecret(secret, file string) {
	in.t.Helper()
	var paths []string
	for _, pid := range in.children("") {
		paths = append(paths, fmt.Sprintf("/proc/%d/cmdline", pid), fmt.Sprintf("/proc/%d/environ", pid))
	}
	_ = filepath.WalkDir(in.dir, func(path string, _ fs.DirEntry, _ error) error {
		paths = append(paths, path)
		return nil
	})
	for _, path := range paths {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), secret) != (path == filepath.Join(in.dir, file)) {
			in.t.Errorf("the secret belongs in %s alone; see %s", file, path)
		}
	}
}
