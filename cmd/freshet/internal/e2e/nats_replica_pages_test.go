package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"freshet/internal/cacerts/catest"
	"freshet/internal/cluster"
	"freshet/internal/cluster/clustertest"
	"freshet/web/auth/authtest"
)

func TestAReplicaNeedsAClusterAndAFolderOfItsOwn(t *testing.T) {
	t.Parallel()
	mentions(t, newInstall(t).exits(1, "replica").stderr, "[cluster]")
	nobody := fmt.Sprintf("[cluster]\nurls = [\"nats://%s\"]", clustertest.FreeAddress(t))
	used := newInstall(t)
	used.do("status")
	used.configure(nobody)
	mentions(t, used.exits(1, "replica").stderr, "a daemon's data folder")

	r := startReplica(t, nobody, `max_silence = "1h"`, "[brand]", `name = "Mine"`)
	mentions(t, r.output(), "brand.name", "cluster.max_silence", "set them on the daemon")
	mentions(t, r.install.exits(1, "replica", "--listen", "127.0.0.1:0").stderr, "already running")
	for _, command := range [][]string{{"status"}, {"add", "--own", r.url}, {"run", "--listen", "127.0.0.1:0"}} {
		mentions(t, r.install.exits(1, command...).stderr, "is the data folder of a replica")
	}
	for _, route := range []string{"/", "/search?q=otter", "/api/v1/search?q=otter", "/api/v1/suggest?q=ot", "/api/v1/summary", "/healthz"} {
		mentions(t, r.stranger().get(http.StatusServiceUnavailable, route), "no copy of the index yet")
	}
	mentions(t, r.stranger().get(http.StatusServiceUnavailable, "/de/"), "noch keine Kopie")
	r.stranger().get(http.StatusOK, "/static/freshet.css")

	authority := catest.New(t)
	r.install.configure(nobody, "[https]", `cert_file = "both.pem"`, `key_file = "both.pem"`)
	writeFile(t, filepath.Join(r.install.dir, "both.pem"), string(authority.Certificate)+string(authority.Key))
	r.restart()
	mentions(t, r.url, "https://")
	r.trusting(authority.Root, "").get(http.StatusServiceUnavailable, "/healthz")
}

func TestAReplicaShowsWhatTheDaemonDoesAndItsSearchesCount(t *testing.T) {
	t.Parallel()
	servers, own, closed, folder := clustertest.Start(t, 1), newSite(t), newSite(t), t.TempDir()
	long := prose("a") + prose("b") + prose("c") + " So it ends."
	guide, gone, pay := own.page("/guide", "Guide", "Otters eat eels. "+long), own.page("/gone", "Gone", "Otters slide."), closed.page("/pay", "Pay", "Otters earn mussels.")
	in := newInstall(t, midMonth(), quiet, `allow_origins = ["https://friend.example"]`, lenient,
		"[brand]", `name = "Holt"`, `stylesheet = "own.css"`, servers.Settings(cluster.Daemon))
	writeFile(t, filepath.Join(in.dir, "own.css"), "h1 { color: teal }")
	writeFile(t, filepath.Join(folder, "manual.html"), "<title>Manual</title><p>Otters groom. "+prose("d")+prose("e")+prose("f")+" So it ends.")
	in.do("import", folder, "--url", "https://docs.example/")
	in.do("import", writeFile(t, filepath.Join(t.TempDir(), "pages.jsonl"),
		`{"url": "https://docs.example/foreign", "title": "Far", "text": "Otters swim. `+prose("g")+prose("h")+prose("i")+` So it ends."}`))
	in.do("add", closed.url, "--own", "--allow", "hr")
	in.releaseSite(own)
	d, r := in.start(), startReplica(t, servers.Settings(cluster.Replica))
	r.awaitHealthy()
	eventually(t, "the daemon to see the replica healthy", func() bool { return strings.Contains(in.do("cluster"), r.name+": healthy") })
	key := in.keyHolder(d, "script", "hr").token
	eventually(t, "the replica to know the key", func() bool { // a stalled one does not confirm it in time
		status, _ := exchange(http.MethodGet, r.url+"/api/v1/summary", "", "Authorization", "Bearer "+key)
		return status == http.StatusOK
	})
	searches := 0

	for _, route := range []string{"/api/v1/suggest?q=ott", "/api/v1/summary", "/api/v1/openapi.json", "/opensearch.xml", "/robots.txt",
		"/widget.js", "/embed", "/static/brand.css", "/", "/de/help", "/developers"} {
		// A replica links to the daemon's pages by the public URL.
		if got, want := r.stranger().get(http.StatusOK, route), d.stranger().get(http.StatusOK, route); strings.ReplaceAll(got, d.url, "") != strings.ReplaceAll(want, d.url, "") {
			t.Errorf("%s on the replica:\n%s\non the daemon:\n%s", route, got, want)
		}
	}
	for origin, allowed := range map[string]bool{
		own.url: true, "https://docs.example": true, "https://friend.example": true, closed.url: false, "http://docs.example": false, "https://example": false, "null": false,
	} {
		if _, header, _ := r.stranger().send(http.MethodGet, "/api/v1/summary", "", "Origin", origin); (header.Get("Access-Control-Allow-Origin") != "") != allowed {
			t.Errorf("%s gets %v", origin, header)
		}
	}
	stranger, member := r.assistant(""), r.assistant(key)
	for address, whole := range map[string]bool{guide: true, "https://docs.example/manual.html": true, "https://docs.example/foreign": false} {
		if text := stranger("read", "url", address); !strings.Contains(text, "Otters") || strings.Contains(text, "So it ends") != whole {
			t.Errorf("an assistant reads %s as %s", address, text)
		}
	}
	if searches += 2; strings.Contains(stranger("search", "query", "otters"), pay) || !strings.Contains(member("search", "query", "otters"), pay) {
		t.Error("the limited page is not for its group alone")
	}
	for _, route := range []string{"/status.json", "/fresh", "/track?q=otters", "/admin", "/admin/sources", "/metrics"} {
		mentions(t, r.stranger().get(http.StatusMisdirectedRequest, route), `{"error":"This server is a replica`)
	}
	_, _, page := r.stranger().send(http.MethodGet, "/cs/status", "", "Accept", "text/html")
	mentions(t, page, "Tento server je replika", `class="button" href="`+d.url+`/cs/status"`)

	// The probe asks the replica, which does not count that.
	eventually(t, "the control word", func() bool {
		_, fast := d.controlWords()
		return fast[0].Verdict == "kept"
	})
	own.page("/new", "New", "Otters juggle pebbles.")
	said := in.exits(0, "refresh", own.url).stderr
	if searches++; r.search("juggle").Total != 1 && !strings.Contains(said, r.name) {
		t.Error("the refresh returned before the replica had its page")
	}

	before := in.status().Version
	in.do("build")
	eventually(t, "the replica to have the release", func() bool {
		searches++
		return r.search("otters").Version != *before
	})
	if said := in.exits(0, "rollback").stderr; !strings.Contains(said, r.name) { // as it may on a machine that stalls
		if searches++; r.search("otters").Version != *before {
			t.Error("the rollback returned before the replica had followed it")
		}
	}

	awaitCount := func() {
		eventually(t, "the replica's searches in the report", func() bool { return in.report().Queries.String() == fmt.Sprint(searches) })
	}
	awaitCount()

	// The replica counts while the daemon is away, and is killed before it can deliver that.
	d.stop()
	searches++
	r.search(mark)
	r.kill()
	mentions(t, in.report().Queries.Reason().String(), "a replica has not delivered")
	removed := in.exits(0, "remove", gone, "--reason", "owner", "--note", "Asked")
	mentions(t, removed.stderr, "The replica "+r.name+" has not confirmed", "may still show", "until 20")
	d = in.start()
	type unconfirmed struct {
		Name  string
		Until time.Time
	}
	job := decode[struct {
		Replicas []unconfirmed `json:"unconfirmed_replicas"`
	}](t, in.script(d).post(http.StatusOK, "/admin/keys/revoke", "name", "script"))
	if len(job.Replicas) != 1 || job.Replicas[0].Name != r.name || !job.Replicas[0].Until.After(time.Now()) {
		t.Errorf("the unconfirmed replicas are %+v", job.Replicas)
	}
	r.restart()
	r.awaitHealthy()
	if searches++; r.search("slide").Total != 0 {
		t.Error("the removed page is back")
	}
	awaitCount()
	r.stop()
	d.stop()
	for _, dir := range []string{in.dir, r.install.dir, servers.Nodes[0].Dir} {
		if files := filesWith(t, dir, mark); len(files) > 0 {
			t.Errorf("a query is written down in %v", files)
		}
	}
}

func TestADaemonThatIsRecoveredElsewhereLearnsTheRemovalsFromAReplica(t *testing.T) {
	t.Parallel()
	servers, s, file := clustertest.Start(t, 1), newSite(t), filepath.Join(t.TempDir(), "backup")
	s.page("/stays", "Stays", "Otters eat eels.")
	s.page("/hr/pay", "Pay", "Otters earn mussels.")
	gone := s.page("/gone", "Gone", "Otters slide.")
	in := newInstall(t, quiet, lenient, servers.Settings(cluster.Daemon))
	in.releaseSite(s)
	in.do("backup", file) // its roster lacks the replica
	mentions(t, newInstall(t).exits(0, "restore", file).stderr, "No replica could be asked", "even pages that they hide now")

	d, r := in.start(), startReplica(t, servers.Settings(cluster.Replica))
	r.awaitHits("otters", 3)
	in.do("remove", gone, "--reason", "legal", "--note", "Court order")
	in.do("add", s.url+"/hr/", "--own", "--allow", "hr")
	r.awaitHits("otters", 1)
	d.kill()

	recovered := newInstall(t)
	mentions(t, recovered.do("restore", file), "Asked the replica "+r.name, "1 legal or owner's removal", s.url+"/hr/ stays for the group hr")
	recovered.start()
	eventually(t, "the replica to follow the new daemon", func() bool {
		return strings.Contains(recovered.do("cluster"), r.name+": healthy; version "+*recovered.status().Version)
	})
	if found := r.search("otters"); found.Total != 1 {
		t.Errorf("the replica finds %+v", found)
	}
}

func TestAReplicaNeedsItsOwnKeyToAModelsServer(t *testing.T) {
	t.Parallel()
	const key = "key-of-the-model"
	servers, model := clustertest.Start(t, 1), new(embeddingServer)
	settings := fmt.Sprintf("[model]\nurl = %q\nname = \"served\"\nkey_file = %q", newSite(t).handle("/v1/embeddings", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+key {
			http.Error(w, "no key", http.StatusUnauthorized)
			return
		}
		model.ServeHTTP(w, r)
	}), writeFile(t, filepath.Join(t.TempDir(), "key"), key))
	in := newInstall(t, quiet, lenient, servers.Settings(cluster.Daemon), settings)
	in.do("import", writeFile(t, filepath.Join(t.TempDir(), "pages.jsonl"), `{"url": "https://shops.example/", "title": "Garage", "text": "We mend your automobile. `+prose("a")+`"}`))
	in.do("embed")
	in.do("build")
	in.start()
	with, without := startReplica(t, servers.Settings(cluster.Replica), settings), startReplica(t, servers.Settings(cluster.Replica))
	with.awaitHealthy()
	eventually(t, "a hit by meaning", func() bool { return len(with.search("car").Hits) == 1 })
	eventually(t, "the notice", func() bool { return strings.Contains(in.do("status"), without.name+": Searches go by words alone") })
	if files := filesWith(t, without.install.dir, key); len(files) > 0 {
		t.Errorf("the key has reached %v", files)
	}
}

// switchboard passes every request to one machine at a time.
type switchboard struct {
	url    string
	target atomic.Pointer[url.URL]
}

func newSwitchboard(t *testing.T) *switchboard {
	b := &switchboard{}
	server := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(b.target.Load())
		r.Out.Host = r.In.Host
	}})
	t.Cleanup(server.Close)
	b.url = server.URL
	return b
}

func (b *switchboard) choose(address string) {
	target, _ := url.Parse(address)
	b.target.Store(target)
}

func TestAReplicaClosesWithTheDaemonAndSharesItsSessions(t *testing.T) {
	t.Parallel()
	servers, provider, s, front := clustertest.Start(t, 1), authtest.Start(t), newSite(t), newSwitchboard(t)
	otter := s.page("/otter", "Otter", "It eats eels.")
	common, listen := []string{fmt.Sprintf("public_url = %q", front.url), quiet, lenient, servers.Settings(cluster.Daemon)}, clustertest.FreeAddress(t)
	in := newInstall(t, common...)
	in.releaseSite(s)
	d, r := in.start("--listen", listen), startReplica(t, servers.Settings(cluster.Replica))
	r.awaitHits("eels", 1)

	d.stop()
	in.configure(append(common, "[auth]", "required = true", provider.Settings(t, filepath.Join(in.dir, "secret")))...)
	d = in.start("--listen", listen)
	const search = "/api/v1/search?q=eels"
	awaitStatus := func(o consoleUser, want int, headers ...string) {
		t.Helper()
		eventually(t, fmt.Sprint("status ", want), func() bool {
			status, _, _ := o.send(http.MethodGet, search, "", headers...)
			return status == want
		})
	}
	awaitStatus(r.stranger(), http.StatusUnauthorized)
	script := in.keyHolder(r.daemon, "script")
	awaitStatus(script, http.StatusOK)
	if said := in.exits(0, "keys", "revoke", "script").stderr; !strings.Contains(said, r.name) { // as it may on a machine that stalls
		script.get(http.StatusUnauthorized, search)
	}

	signIn := func() (visitor consoleUser, cookie string) {
		t.Helper()
		visitor = d.stranger() // its address is the public one
		provider.Queue("staff")
		mentions(t, visitor.get(http.StatusOK, "/auth/sign-in?next="+url.QueryEscape(search)), otter)
		public, _ := url.Parse(front.url)
		for _, c := range visitor.client.Jar.Cookies(public) {
			cookie += c.String() + "; "
		}
		return visitor, cookie
	}
	front.choose("http://" + listen)
	visitor, cookie := signIn()
	front.choose(r.url)
	awaitStatus(visitor, http.StatusOK)
	visitor.post(http.StatusOK, "/auth/sign-out")
	front.choose("http://" + listen)
	awaitStatus(d.stranger(), http.StatusUnauthorized, "Cookie", cookie)

	// All that signing in needs is on the replica's disk.
	d.stop()
	r.restart()
	front.choose(r.url)
	awaitStatus(r.stranger(), http.StatusUnauthorized)
	visitor, _ = signIn()
	in.do("keys", "sign-out")
	awaitStatus(visitor, http.StatusUnauthorized)

	keys, err := os.ReadFile(filepath.Join(in.dir, "admin/visitors/keys.json"))
	if err != nil {
		t.Fatal(err)
	}
	cookieSecret := decode[struct {
		Secret string `json:"cookie_secret"`
	}](t, string(keys)).Secret
	servers.Nodes[0].Kill()
	r.stop()
	for _, secret := range []string{provider.ClientSecret, cookieSecret} {
		for _, file := range append(filesWith(t, servers.Nodes[0].Dir, secret), filesWith(t, r.install.dir, secret)...) {
			if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 || !strings.HasPrefix(file, filepath.Join(r.install.dir, "admin")) {
				t.Errorf("a secret rests in %s", file)
			}
		}
	}
}
