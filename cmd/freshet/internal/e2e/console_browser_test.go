package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"freshet/internal/browsertest"
)

// startUnderSubPath runs the daemon at /find of a proxy that rewrites Host. The proxy fails the test if it could log a sign-in code.
func (in *install) startUnderSubPath(settings ...string) *daemon {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		in.t.Fatal(err)
	}
	behind := &url.URL{Scheme: "http", Host: free.Addr().String()}
	proxy := httptest.NewServer(http.StripPrefix("/find", &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			if r.SetURL(behind); strings.Contains(r.In.RequestURI, "/admin/sign-in") && r.In.RequestURI != "/find/admin/sign-in" {
				in.t.Errorf("the proxy saw %s", r.In.RequestURI)
			}
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}))
	in.t.Cleanup(proxy.Close)
	in.configure(append([]string{fmt.Sprintf("public_url = %q", proxy.URL+"/find")}, settings...)...)
	free.Close()
	return in.start("--listen", behind.Host)
}

// operatorTab is a browser that the test holds to no script errors and no breach of the content policy.
type operatorTab struct {
	*browsertest.Browser
	t *testing.T
}

func newOperatorTab(t *testing.T) operatorTab {
	b := operatorTab{browsertest.Start(t), t}
	t.Cleanup(func() {
		if faults := b.Faults(); len(faults) > 0 {
			t.Errorf("the browser reports %q", faults)
		}
	})
	return b
}

func (b operatorTab) shows(selector string, parts ...string) {
	b.t.Helper()
	b.Wait(selector)
	mentions(b.t, strings.Join(b.Texts(selector), "\n"), parts...)
}

func (b operatorTab) fill(name, text string) {
	b.t.Helper()
	b.Click("[name=" + name + "]")
	b.Paste(text)
}

// legible audits the page at its narrowest in the dark, and on a desktop in the light.
func (b operatorTab) legible(name string) {
	b.t.Helper()
	for i, screen := range []browsertest.Screen{{Name: "narrow", Width: 320, Height: 568}, browsertest.Desktop} {
		b.Resize(screen)
		b.Emulate("screen", []string{"dark", "light"}[i])
		if faults := browsertest.Eval[[]string](b.Browser, browsertest.Audit); len(faults) > 0 {
			b.t.Errorf("%s, %s: %q", name, screen.Name, faults)
		}
		b.Screenshot("console-" + name + "-" + screen.Name)
	}
}

func TestOperatorSignsInAddsASourceMeetsAGateAndRollsBack(t *testing.T) {
	t.Parallel()
	b, s, in := newOperatorTab(t), newSite(t), newInstall(t)
	otter := s.page("/otter", "Otter", "It eats eels.")
	in.importHerons(0, 2)
	in.configure(lenient)
	in.do("build")
	first := *in.status().Version
	d := in.startUnderSubPath(quiet, lenient, `max_memory = "1MiB"`, "[alerts]", `settle = "2s"`,
		fmt.Sprintf("webhooks = [%q]", newSite(t).serve("/hook", "text/plain", "")))

	b.Open(d.url + "/admin")
	b.shows("h1", "Sign in")
	b.legible("sign-in")
	b.Open(strings.TrimSpace(in.do("admin")))
	b.Wait("#ready")
	b.Submit() // the button has the focus
	b.shows(".stages", first)

	b.Follow("a[href$='/sources/add']")
	b.fill("url", s.url)
	b.Click("[name=own]")
	b.Click("summary")
	b.fill("budget", "many")
	b.Submit()
	b.shows("[role=alert]", "whole number")
	b.legible("add")
	browsertest.Eval[string](b.Browser, `document.querySelector("[name=budget]").value = ""`)
	b.Follow("main .buttons button")
	b.shows(".job.done", "Added "+s.url)
	b.shows(".sources", s.url, "own")

	b.Follow(".tabs a[href$='/admin']")
	b.Follow("form[action$='/crawl'] button")
	b.shows(".job.done", "request")
	b.Follow("form[action$='/build'] button")
	b.shows(".job.failed", `refused by the "memory" gate`)
	b.Wait(".versions .badge.danger")
	b.legible("refused")
	b.Follow(".tabs a[href$='/admin']")
	b.shows(".trouble", `"memory" gate`)
	b.legible("trouble")
	b.Follow(".trouble a[href$='/versions']")
	b.Follow(".versions a")
	b.shows(".gates .failed", "memory", "the limit is 1.0 MiB")
	b.legible("gates")
	in.wantHits("eels")

	b.Follow("a[href*=force]")
	b.fill("note", "more memory is on order")
	b.Submit()
	b.shows("h1", "whatever the gates say?")
	b.Follow("[name=confirmed]")
	b.shows(".job.done", "is live", `Overrode the "memory" gate`)
	in.wantHits("eels", otter)

	b.Follow("form[action$='/rollback'] button")
	b.shows("h1", "Roll back to "+first+"?")
	b.legible("confirm")
	in.wantHits("eels", otter)
	b.Follow("[name=confirmed]")
	b.shows(".job.done", first+" is live again")
	in.wantHits("eels")

	b.Follow(".tabs a[href$='/alerts']")
	b.Follow("form[action$='/test'] button")
	b.shows(".job.done", ": sent")
	eventually(t, "the trouble to be over", func() bool {
		b.Open(d.url + "/admin/alerts")
		return len(b.Texts("[data-label=for]")) > 0
	})
	b.legible("alerts")

	b.Follow(".tabs a[href$='/activity']")
	b.shows(".actions", "rollback", "forced: more memory is on order", "console")
	b.Follow(".masthead button")
	b.Open(d.url + "/admin/versions")
	b.shows("h1", "Sign in")
}

func TestEveryConsolePageWorksWithoutJavaScriptAndIsLegible(t *testing.T) {
	t.Parallel()
	b, s, limiting, asking := newOperatorTab(t), newSite(t), newSite(t), newSite(t)
	in := newInstall(t, quiet, lenient, "[indexnow]", "open = true")
	s.serve("/robots.txt", "text/plain", "User-agent: *\nDisallow: /secret")
	for n := range 12 {
		s.page(fmt.Sprint("/note/", n), fmt.Sprint("Note ", n), "A note.")
	}
	sorry := s.serve("/"+strings.Repeat("sorry", 20), "text/html", "<title>404 Not Found</title><h1>Page not found</h1>")
	limiting.handle("/", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	asking.serve("/"+indexNowKey+".txt", "text/plain", indexNowKey)
	in.do("add", "--own", "--trusted", limiting.url)
	in.do("crawl")
	in.releaseSite(s)
	in.do("remove", s.url+"/note/1", "--prefix", "--reason", "legal", "--note", "<b>court</b> order")
	in.do("track", "add", "note", "--webhook", s.url+"/hook")
	d := in.startUnderSubPath(quiet, lenient, "[indexnow]", "open = true")
	d.ping(asking.url+"/new", indexNowKey)

	b.DisableScripts()
	b.Open(d.url + "/admin")
	b.fill("link", strings.TrimSpace(in.do("admin")))
	b.Submit()
	b.Open(d.url + "/admin/sources/upload")
	b.Upload("[name=file]", writeFile(t, filepath.Join(t.TempDir(), "list.txt"), s.url+"/blog/\nftp://127.0.0.1/\n"))
	b.Follow("main .buttons button")
	b.shows(".job.done", "Added "+s.url+"/blog/", "list.txt, line 2: skipped")
	b.Follow("form[action$='/check'] button[value='" + s.url + "/']")
	b.shows(".job.done", "Front")
	b.legible("check")

	// An edit starts from the present settings, so saving at once changes nothing.
	b.Follow("a[aria-label='Edit " + limiting.url + "/']")
	b.Follow("main .buttons button")
	b.shows(".job.done", "Already following")

	for _, page := range [][2]string{
		{"", "is paused"}, {"/sources?show=paused", "429"}, {"/quarantine", sorry}, {"/versions", "all passed"}, {"/removals", "<b>court</b> order"},
		{"/submissions", asking.url}, {"/trackers", "webhook at " + s.url}, {"/alerts", "Nobody"}, {"/activity", "sign in"}, {"/removals/remove", "public record"},
	} {
		b.Open(d.url + "/admin" + page[0])
		b.shows("main", page[1])
		b.legible("page" + strings.NewReplacer("/", "-", "?", "-").Replace(page[0]))
	}

	for _, step := range [][3]string{
		{"/quarantine", "accept", "Accepted 1 page"}, {"/removals", "reinstate", "Reinstated"}, {"/trackers", "remove", "Removed"},
	} {
		b.Open(d.url + "/admin" + step[0])
		b.Follow("form[action$='/" + step[1] + "'] button")
		b.Follow("[name=confirmed]")
		b.shows(".job.done", step[2])
		b.Wait(".empty")
	}
	b.Open(d.url + "/admin/submissions")
	b.Follow("form[action$='/approve'] button")
	b.shows(".job.done", "Added "+asking.url)
}
