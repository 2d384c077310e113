package e2e

import (
	"crypto/md5"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

const sitePassword = "Tr0ub4dor-xkcd"

// startServer runs a program until the test ends, and returns once it listens at address.
func startServer(t *testing.T, address, program string, args ...string) {
	t.Helper()
	server := exec.Command(program, args...)
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	eventually(t, program+" to listen", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}

// dokuWiki is Debian's DokuWiki with a closed wiki, behind a proxy that counts.
type dokuWiki struct {
	url, dir         string
	logins, signOuts atomic.Int32
}

func newDokuWiki(t *testing.T, pages map[string]string) *dokuWiki {
	const program = "/usr/share/dokuwiki"
	php, err := exec.LookPath("php")
	if _, missing := os.Stat(program); err != nil || missing != nil {
		t.Skip("it needs the Debian packages dokuwiki, php-cli and php-xml")
	}
	w, address := &dokuWiki{dir: t.TempDir()}, unusedAddress(t)
	for folder := range strings.FieldsSeq("attic cache index locks log media media_attic media_meta meta tmp") {
		writeFile(t, filepath.Join(w.dir, "data", folder, "_dummy"), "")
	}
	for name, text := range pages {
		w.write(t, name, text)
	}
	writeFile(t, w.dir+"/local.php", fmt.Sprintf("<?php $conf['savedir'] = '%s/data'; $conf['useacl'] = 1; $conf['updatecheck'] = 0; $conf['dnslookups'] = 0;", w.dir))
	writeFile(t, w.dir+"/acl.auth.php", "* @ALL 0\n* @user 1\nboard:* @user 0\n")
	writeFile(t, w.dir+"/users.auth.php", fmt.Sprintf("bot:%x:Bot:bot@example.org:user\n", md5.Sum([]byte(sitePassword))))
	prepend := writeFile(t, w.dir+"/prepend.php", "<?php define('DOKU_CONF', __DIR__ . '/');")
	startServer(t, address, php, "-S", address, "-t", program, "-d", "auto_prepend_file="+prepend, "-d", "session.save_path="+w.dir+"/data/tmp")

	wiki := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	front := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			w.logins.Add(1)
		}
		if r.URL.Query().Get("do") == "logout" {
			w.signOuts.Add(1)
		}
		wiki.ServeHTTP(rw, r)
	}))
	t.Cleanup(front.Close)
	w.url = front.URL
	return w
}

func (w *dokuWiki) write(t *testing.T, name, text string) {
	writeFile(t, filepath.Join(w.dir, "data/pages", name+".txt"), "====== "+name+" ======\n\n"+text+"\n\n"+prose(name))
}

// endSessions changes the key of DokuWiki's cookies, and deletes PHP's sessions.
func (w *dokuWiki) endSessions(t *testing.T) {
	sessions, _ := filepath.Glob(w.dir + "/data/tmp/sess_*")
	for _, file := range append(sessions, w.dir+"/data/meta/_htcookiesalt2") {
		if err := os.Remove(file); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAClosedDokuWiki(t *testing.T) {
	t.Parallel()
	wiki := newDokuWiki(t, map[string]string{
		"start": "See [[holidays]] and [[board:salaries]]. [[this>doku.php?id=start&do=logout|Leave]]", "holidays": "Ask the quartermaster.", "board/salaries": "Undisclosed.",
	})
	in, holidays := newInstall(t), wiki.url+"/doku.php?id=holidays"
	add := func(password string) {
		file := writeFile(t, t.TempDir()+"/wiki.toml", fmt.Sprintf("[form]\nusername = 'bot'\npassword = '%s'\n", password))
		// DokuWiki marks each page noindex for five days after a change.
		in.do("add", wiki.url+"/", "--own", "--ignore-noindex", "--credentials", file)
	}
	add("not-" + sitePassword)
	for range 2 {
		mentions(t, in.try("crawl", "--all").stderr, "refuses the credentials")
	}
	if mentions(t, in.do("sources"), "sign-in form", "refuses the credentials"); wiki.logins.Load() != 1 {
		t.Errorf("the wrong password was tried %d times", wiki.logins.Load())
	}

	d := in.start()
	if _, page := d.get("/status"); strings.Contains(page, wiki.url) {
		t.Error("the public status names a closed source")
	}
	add(sitePassword)
	in.do("refresh", wiki.url+"/")
	if d.search("quartermaster").Total != 0 {
		t.Error("a stranger finds a closed page")
	}
	in.do("add", wiki.url+"/", "--public")
	in.wantHits("quartermaster", holidays)
	in.wantHits("undisclosed")
	mentions(t, in.do("check", holidays), "quartermaster")

	wiki.endSessions(t)
	wiki.write(t, "holidays", "Ask the harbourmaster.")
	in.do("refresh", wiki.url+"/")
	in.wantHits("harbourmaster", holidays)
	if wiki.logins.Load() != 3 || wiki.signOuts.Load() != 0 {
		t.Errorf("%d logins and %d sign-outs, want 3 and none", wiki.logins.Load(), wiki.signOuts.Load())
	}
	mentions(t, in.do("audit"), "0 violations", "overruled any noindex")
	wantNoSecret(t, sitePassword, in, d.output())
}

// wantNoSecret fails if a secret is in a text, or in any file of the data folder but those that are there to hold it.
func wantNoSecret(t *testing.T, secret string, in *install, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(text, secret) {
			t.Errorf("the secret is in:\n%s", text)
		}
	}
	_ = filepath.WalkDir(in.dir, func(path string, _ fs.DirEntry, _ error) error { // files come and go under a daemon
		data, _ := os.ReadFile(path)
		info, err := os.Stat(path)
		if err == nil && strings.Contains(string(data), secret) && (filepath.Base(filepath.Dir(path)) != "credentials" || info.Mode().Perm() != 0o600) {
			t.Errorf("the secret is in %s (%s)", path, info.Mode())
		}
		return nil
	})
}

func TestCredentialsFromTheConsoleAreNeverShownAgainNorBackedUp(t *testing.T) {
	t.Parallel()
	s, in := newSite(t), newInstall(t)
	s.serve("/robots.txt", "text/plain", "User-agent: *\nDisallow: /")
	s.handle("/", func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != sitePassword {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, "<!doctype html><title>Rota</title><p>The lamplighter comes on Monday. "+prose("rota"))
	})
	d := in.start()
	operator, source := in.signedIn(d), s.url+"/"
	add := func(status int, password string, more ...string) string {
		return operator.post(status, "/admin/sources/add", append(more, "url", source, "username", "bot", "password", password,
			"headers", "X-Key: "+sitePassword, "ignore-robots", "true", "public", "true")...)
	}
	shown := []string{add(http.StatusUnprocessableEntity, sitePassword), add(http.StatusOK, "not-"+sitePassword, "own", "true")}
	mentions(t, shown[0], "--own", "type them once more")
	eventually(t, "the alert", func() bool {
		in.try("crawl")
		return strings.Contains(in.try("alerts").stdout, "cannot sign in")
	})
	shown = append(shown, operator.get(http.StatusOK, "/admin/alerts"), add(http.StatusOK, sitePassword, "own", "true"))
	in.do("refresh", source)
	in.wantHits("lamplighter", source)
	mentions(t, in.do("report", "--json"), `"overruled":{"robots":{"value":`)

	for _, path := range []string{"/admin/sources", "/admin/activity", "/admin/sources/edit?url=" + source, "/status"} {
		shown = append(shown, operator.get(http.StatusOK, path))
	}
	inURL := strings.Replace(source, "://", "://bot:"+sitePassword+"@", 1)
	for _, action := range []string{"add", "drop"} {
		shown = append(shown, operator.post(http.StatusBadRequest, "/admin/sources/"+action, "url", inURL))
	}
	backup := filepath.Join(t.TempDir(), "backup.tar.gz")
	shown = append(shown, in.exits(2, "add", inURL).stderr, in.do("sources", "--json"), in.do("status", "--json"), in.do("backup", backup))
	d.stop()
	wantNoSecret(t, sitePassword, in, append(shown, d.output())...)

	in.do("restore", backup)
	mentions(t, in.do("check", source), "lamplighter")
	elsewhere := newInstall(t)
	elsewhere.do("restore", backup)
	mentions(t, elsewhere.do("sources"), "no backup holds any")

	in.do("drop", source)
	if left, _ := os.ReadDir(filepath.Join(in.dir, "credentials")); len(left) > 0 {
		t.Errorf("a dropped source leaves %v", left)
	}
}
