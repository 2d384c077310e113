package e2e

import (
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"freshet/internal/journal"
	"freshet/web/admin"
)

// consoleUser speaks to the console: with a token as a script does, or else with a cookie jar.
type consoleUser struct {
	t          *testing.T
	url, token string
	client     *http.Client
}

func (d *daemon) stranger() consoleUser {
	jar, _ := cookiejar.New(nil)
	return consoleUser{t: d.t, url: d.url, client: &http.Client{Jar: jar}}
}

func (in *install) script(d *daemon) consoleUser {
	o := d.stranger()
	o.token = strings.TrimSpace(in.do("admin", "token"))
	return o
}

func (in *install) signedIn(d *daemon) consoleUser {
	o := d.stranger()
	o.post(http.StatusOK, "/admin/sign-in", "link", in.do("admin"))
	return o
}

func (o consoleUser) send(method, path, body string, headers ...string) (int, http.Header, string) {
	o.t.Helper()
	request, err := http.NewRequest(method, o.url+path, strings.NewReader(body))
	if err != nil {
		o.t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if o.token != "" {
		request.Header.Set("Authorization", "Bearer "+o.token)
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := o.client.Do(request)
	if err != nil {
		o.t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, response.Header, string(answer)
}

func (o consoleUser) get(want int, path string) string {
	o.t.Helper()
	status, _, body := o.send(http.MethodGet, path, "")
	wantStatus(o.t, "GET "+path, status, want)
	return body
}

// post sends fields as name, value, name, value, and follows an action to its end.
func (o consoleUser) post(want int, path string, fields ...string) string {
	o.t.Helper()
	values := url.Values{}
	for pair := range slices.Chunk(fields, 2) {
		values.Add(pair[0], pair[1])
	}
	status, header, body := o.send(http.MethodPost, path, values.Encode())
	for status == http.StatusAccepted {
		status, header, body = o.send(http.MethodGet, header.Get("Location"), "")
	}
	if status != want {
		o.t.Fatalf("POST %s: status %d, want %d\n%s", path, status, want, body)
	}
	return body
}

// actions lists the journalled actions, oldest first.
func (o consoleUser) actions() (lines []string) {
	o.t.Helper()
	for _, a := range slices.Backward(decode[struct{ Items []journal.Action }](o.t, o.get(http.StatusOK, "/admin/activity?per_page=1000")).Items) {
		lines = append(lines, strings.TrimSpace(string(a.Via)+" "+a.Name+" "+string(a.State)+" "+a.Subject))
	}
	return lines
}

func TestEveryOperatorRouteIsRefusedWithoutCredentialsAndFromOtherSites(t *testing.T) {
	t.Parallel()
	in := newInstall(t, quiet)
	d := in.start()
	script, person, stranger, guesser := in.script(d), in.signedIn(d), d.stranger(), d.stranger()
	guesser.token = strings.Repeat("A", len(script.token))
	monitor := d.stranger()
	monitor.token = strings.TrimSpace(in.do("admin", "token", "--metrics"))
	before := script.actions()
	mentions(t, before[len(before)-1], "show admin token done for metrics")

	server, err := admin.New(t.Context(), admin.Options{})
	if err != nil {
		t.Fatal(err)
	}
	routes := slices.Sorted(maps.Keys(server.Routes()))
	mentions(t, strings.Join(routes, "\n"), "GET /metrics", "POST /admin/rollback")
	for _, route := range routes {
		method, path, _ := strings.Cut(strings.ReplaceAll(route, "{id}", "live"), " ")
		if method == http.MethodPost {
			for _, o := range []consoleUser{person, script} {
				for _, from := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://other.example"}} {
					status, _, _ := o.send(method, path, "confirmed=true", from...)
					wantStatus(t, route+" from "+from[1], status, http.StatusForbidden)
				}
			}
		}
		if route == "GET /admin/sign-in" {
			continue
		}
		// All of this comes from loopback, and says so too.
		status, header, _ := stranger.send(method, path, "confirmed=true", "X-Forwarded-For", "127.0.0.1")
		if status != http.StatusUnauthorized && (path != "/admin/sign-in" || status != http.StatusTooManyRequests) { // no link is a wrong one
			t.Errorf("%s: status %d", route, status)
		}
		if header.Get("Cache-Control") != "no-store" || !strings.Contains(header.Get("X-Robots-Tag"), "noindex") {
			t.Errorf("%s has the headers %v", route, header)
		}
		if status, _, _ := guesser.send(method, path, ""); status != http.StatusUnauthorized && status != http.StatusTooManyRequests {
			t.Errorf("%s with a wrong token: status %d", route, status)
		}
		if path != "/metrics" && path != "/admin/sign-in" {
			status, _, _ := monitor.send(method, path, "confirmed=true")
			wantStatus(t, route+" with the token for metrics", status, http.StatusForbidden)
		}
		if method == http.MethodGet && path != "/metrics" {
			if status, _, body := person.send(method, path, ""); status != http.StatusOK && !strings.Contains(body, "That did not work") || status >= 500 {
				t.Errorf("%s, signed in: status %d\n%s", route, status, body)
			}
		}
	}
	if after := script.actions(); !slices.Equal(before, after) {
		t.Errorf("something was done: %q", after)
	}
	for _, o := range []consoleUser{monitor, script} {
		mentions(t, o.get(http.StatusOK, "/metrics"), "freshet_")
	}
	mentions(t, stranger.get(http.StatusOK, "/robots.txt"), "Disallow: /admin\n", "Disallow: /metrics\n")
}

func TestALinkSignsInOnceAndAStrangerCannotLockTheOperatorOut(t *testing.T) {
	t.Parallel()
	in := newInstall(t, quiet)
	made := in.exits(0, "admin")
	mentions(t, made.stderr, "No daemon is running")
	d := in.start()
	script, person, stranger := in.script(d), d.stranger(), d.stranger()

	_, code, _ := strings.Cut(strings.TrimSpace(made.stdout), "/admin/sign-in#")
	stranger.get(http.StatusOK, "/admin/sign-in#"+code) // a link previewer
	eventually(t, "wrong links to be limited", func() bool {
		status, header, _ := stranger.send(http.MethodPost, "/admin/sign-in", "link=wrong")
		return status == http.StatusTooManyRequests && header.Get("Retry-After") != ""
	})
	mentions(t, person.post(http.StatusOK, "/admin/sign-in", "link", made.stdout), "Sign out")
	script.get(http.StatusOK, "/admin")
	if status, _, _ := stranger.send(http.MethodPost, "/admin/sign-in", "link="+code); status == http.StatusOK {
		t.Error("a link worked twice")
	}

	d.stop()
	output := d.output()
	d = in.start("--listen", strings.TrimPrefix(d.url, "http://"))
	person.get(http.StatusOK, "/admin")
	address, _ := url.Parse(d.url + "/admin")
	session := person.client.Jar.Cookies(address)[0]
	person.post(http.StatusOK, "/admin/sign-out")
	status, _, _ := stranger.send(http.MethodGet, "/admin", "", "Cookie", session.String())
	wantStatus(t, "a copy of a cookie, after signing out", status, http.StatusUnauthorized)

	person = in.signedIn(d)
	in.do("admin", "sign-out")
	person.get(http.StatusUnauthorized, "/admin")
	if in.do("admin", "token", "--rotate") == script.token+"\n" {
		t.Error("the token is the same")
	}
	script.get(http.StatusUnauthorized, "/metrics")
	renewed := in.script(d)
	mentions(t, strings.Join(renewed.actions(), "\n"), "command issue sign-in link done", "console sign in done", "console sign out done", "command rotate admin token done")

	for _, secret := range []string{code, session.Value, script.token} {
		if files := filesWith(t, in.dir, secret); len(files) > 0 || strings.Contains(output+d.output(), secret) {
			t.Errorf("a secret is in %v or in the log", files)
		}
	}
	if files := filesWith(t, in.dir, renewed.token); !slices.Equal(files, []string{filepath.Join(in.dir, "admin", "token")}) {
		t.Errorf("the token is in %v", files)
	}
	in.do("admin", "token", "--metrics")
	for _, name := range []string{"admin", "admin/token", "admin/metrics-token", "admin/passes.json"} {
		if info, err := os.Stat(filepath.Join(in.dir, name)); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is open to others: %v, %v", name, info, err)
		}
	}
	backup, restored := filepath.Join(t.TempDir(), "backup.tar.gz"), newInstall(t)
	in.do("backup", backup)
	restored.do("restore", backup)
	if files := filesWith(t, restored.dir, renewed.token); len(files) > 0 {
		t.Errorf("a backup holds the token: %v", files)
	}
}

func TestAFormThatComesBackKeepsTheWebhooksKey(t *testing.T) {
	t.Parallel()
	in := newInstall(t, quiet)
	person := in.signedIn(in.start())
	mentions(t, person.post(http.StatusBadRequest, "/admin/trackers/add", "webhook", "http://127.0.0.1:9/hook", "secret", "hush-hush"), `name="secret" value="hush-hush"`)
	if strings.Contains(person.get(http.StatusOK, "/admin/trackers/add?secret=planted"), "planted") {
		t.Error("a link has filled in the key")
	}
}
