package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"freshet/internal/browsertest"
	"freshet/web/auth/authtest"
)

func TestRequiredSignInClosesEveryRouteButAFew(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.page("/otter", "Otter", "It eats eels.")
	in := newInstall(t, "[auth]", "required = true", `user_header = "X-User"`, `groups_header = "X-Groups"`, quiet, `trusted_proxies = ["127.0.0.1"]`, `allow_origins = ["*"]`)
	d := in.start("--own", "--allow", "hr", s.url+"/")
	script := in.keyHolder(d, "script", "hr")
	eventually(t, "the pages, and the control word", func() bool {
		return strings.Contains(script.get(http.StatusOK, "/api/v1/search?q=eels"), "/otter") &&
			regexp.MustCompile(`"searchable":"`).MatchString(script.get(http.StatusOK, "/fresh.json"))
	})

	var open []string
	for _, route := range append(everyRoute(t), "/no-such-page", "/ru/search") {
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			if status, _, body := d.stranger().send(method, route+"?q=otter", ""); status != http.StatusUnauthorized {
				open = append(open, method+" "+route)
			} else if !strings.HasPrefix(body, `{"error":`) && route != "/metrics" && route != "/admin" {
				t.Errorf("%s %s answers a script with %.100s", method, route, body)
			}
		}
	}
	want := []string{"POST /api/v1/checks", "GET /auth/callback", "GET /auth/sign-in", "POST /auth/sign-out", "GET /auth/signed-out", "GET /bot", "GET /healthz",
		"GET /static/NAME", "GET /static/icon.png", "GET /websub/ID", "POST /websub/ID"}
	if !slices.Equal(open, want) {
		t.Errorf("open to strangers: %q", open)
	}
	stylesheet := regexp.MustCompile(`/static/freshet\.css[^"]*`).FindString(d.stranger().get(http.StatusOK, "/bot"))
	d.stranger().get(http.StatusOK, stylesheet)

	for groups, total := range map[string]int{"sales, hr": 1, "sales": 0} {
		status, header, body := d.stranger().send(http.MethodGet, "/api/v1/search?q=eels", "", "X-User", "ann", "X-Groups", groups)
		if status != http.StatusOK || decode[answer](t, body).Total != total || header.Get("Access-Control-Allow-Origin") != "" {
			t.Errorf("for %s: status %d, %v, %s", groups, status, header, body)
		}
	}
	// A proxy may add the headers to whatever another site's page asks for.
	for _, from := range [][]string{{"Origin", "https://other.example"}, {"Origin", "null"}, {"Sec-Fetch-Site", "same-site"}} {
		status, _, _ := d.stranger().send(http.MethodGet, "/api/v1/search?q=eels", "", append(from, "X-User", "ann", "X-Groups", "hr")...)
		wantStatus(t, fmt.Sprint("a request with ", from), status, http.StatusUnauthorized)
	}

	_, header, _ := d.stranger().send(http.MethodGet, "/track", "")
	mentions(t, header.Get("WWW-Authenticate"), "Basic")
	reader := d.stranger()
	reader.url = strings.Replace(d.url, "://", "://reader:"+script.token+"@", 1)
	mentions(t, reader.get(http.StatusOK, "/track?q=eels"), s.url+"/otter")

	watcher := newInstall(t)
	watcher.do("watch", d.url, "--from", "Prague", "--once", "--query", "eels",
		"--token-file", writeFile(t, watcher.dir+"/token", in.do("watchers", "add", "Prague")), "--key-file", writeFile(t, watcher.dir+"/key", script.token))

	script.get(http.StatusUnauthorized, "/admin/sources")
	in.script(d).get(http.StatusUnauthorized, "/api/v1/search?q=eels")
	mentions(t, in.signedIn(d).get(http.StatusOK, "/admin/keys"), "script", "X-User")
}

func TestAVisitorSignsInAndOutInABrowser(t *testing.T) {
	t.Parallel()
	b := operatorTab{browsertest.Start(t), t}
	provider, s, in := authtest.Start(t), newSite(t), newInstall(t)
	s.page("/otter", "Otter", "It eats eels.")
	// To the browser, localhost is another site than 127.0.0.1.
	d := in.startUnderSubPath("[auth]", "required = true", provider.Settings(t, filepath.Join(in.dir, "secret")), quiet)
	in.do("add", "--own", "--allow", "hr", s.url+"/")
	in.do("crawl")
	in.do("build")

	provider.Queue("hr")
	b.Open(d.url + "/de/search?q=eels")
	b.shows(".hit", "Otter")
	b.shows(".masthead nav", "Abmelden")
	b.legible("signed-in")
	b.Follow(".masthead nav button")
	b.shows("h1", "abgemeldet")
	b.legible("signed-out")

	provider.Queue("sales")
	b.Click("[name=q]") // a form's answer must lead on to the provider too
	b.Paste("eels")
	b.Press("\r")
	b.Wait(".masthead nav button")
	if address := browsertest.Eval[string](b.Browser, "location.href"); address != d.url+"/de/search?q=eels" || len(b.Texts(".hit")) > 0 {
		t.Errorf("another group is at %s, and finds %q", address, b.Texts(".hit"))
	}

	b.Open(strings.TrimSpace(in.do("admin")))
	b.Wait("#ready")
	b.Submit()
	b.Open(d.url + "/admin/keys/add")
	b.fill("name", "wiki-bot")
	b.fill("group", "hr")
	b.Follow("main .buttons button")
	b.shows("main", "freshet_", "wiki-bot")
	b.legible("keys")
	script := d.stranger()
	script.token = regexp.MustCompile(`freshet_[A-Z2-7]{26}`).FindString(strings.Join(b.Texts("main"), ""))
	mentions(t, script.get(http.StatusOK, "/api/v1/search?q=eels"), "/otter")

	d.stop()
	for _, trace := range []string{authtest.Name, "sales"} {
		if files := filesWith(t, in.dir, trace); len(files) > 0 || strings.Contains(d.output(), trace) {
			t.Errorf("%s is written down, in %v or the log", trace, files)
		}
	}
}
