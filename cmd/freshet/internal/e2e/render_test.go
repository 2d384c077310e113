package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/prometheus/procfs"

	"freshet/crawl/render"
	"freshet/internal/config"
	"freshet/internal/scriptsite"
)

// newRenderingInstall has one browser, and time enough for a very busy machine.
func newRenderingInstall(t *testing.T, settings ...string) *install {
	t.Helper()
	if render.CheckInstalled(config.Render{}) != nil || testing.Short() {
		t.Skip("it needs Chromium on PATH, and is left out by -short")
	}
	return newInstall(t, append(settings, "[web]", "rate_limit = 0", "[render]", "browsers = 1", `timeout = "2m"`)...)
}

// routedApp shows the file that its route names.
const routedApp = `<!doctype html><html lang=en><title>App</title><link rel=canonical href="/"><div id=app></div><script src=app.js></script>`

const routedScript = `const name = location.hash.slice(2).split("#")[0] || "home";
	fetch(name + ".html").then(async (r) => document.querySelector("#app").innerHTML = r.ok ? await r.text() : "<p>Sorry, that went wrong. Please try again in a while.")`

func article(title, text string) string {
	return fmt.Sprintf("<main><h1>%s</h1><p>%s<h2 id=diet>Diet</h2><p>%s</main>", title, prose(title), text)
}

func TestASiteThatNeedsScriptsIsReadOnceItIsRendered(t *testing.T) {
	t.Parallel()
	in, web := newRenderingInstall(t), newSite(t)
	home, otter := web.serve("/", "text/html", routedApp), web.url+"/#/otter"
	web.serve("/app.js", "text/javascript", routedScript)
	web.serve("/home.html", "text/html", article("Home", `See <a href="#/otter#diet">this</a> and <a href="#/">that</a>.`))
	web.serve("/otter.html", "text/html", article("Otter", "It eats crayfish."))

	in.do("add", "--own", otter)
	in.do("crawl")
	mentions(t, in.do("sources"), "freshet add "+home+" --render")
	mentions(t, in.do("check", home), "--render")
	mentions(t, in.do("inspect", otter), home+"\n")

	in.do("add", home, "--render")
	d := in.start()
	d.awaitHits("crayfish", 1)
	mentions(t, in.do("search", "diet crayfish"), otter+"#diet")
	mentions(t, in.do("inspect", otter), "searchable", otter)
	mentions(t, in.do("check", otter), "read in a browser", "It eats crayfish.")
	mentions(t, in.do("doctor"), "browser", "starts")

	web.fail("/otter.html", http.StatusBadGateway)
	mentions(t, in.try("refresh", home).stderr+in.do("inspect", otter), "it did not get "+web.url+"/otter.html")
	in.wantHits("crayfish", otter)

	web.serve("/otter.html", "text/html", article("Otter", "It eats eels."))
	in.do("refresh", home)
	in.wantHits("eels", otter)

	for _, format := range []string{"jsonl", "warc"} {
		moved := newInstall(t)
		moved.do("import", writeFile(t, filepath.Join(t.TempDir(), "pages"), in.do("export", "--format", format)))
		mentions(t, moved.do("export"), `"url":"`+home+`"`, `"url":"`+otter+`"`, `"#/#diet"`)
	}

	in.do("remove", otter, "--reason", "legal", "--note", "a court order")
	in.wantHits("eels")
	in.wantHits("see", home)
	in.do("reinstate", otter)
	in.do("refresh", home)
	in.wantHits("eels", otter)
	in.do("audit")

	in.do("add", home, "--render=false")
	in.do("crawl")
	if export := in.do("export"); strings.Contains(export, "eels") {
		t.Errorf("a route is still a page:\n%s", export)
	}
}

func TestAPushedRouteIsRenderedAtOnceAndAKillLeavesNoBrowser(t *testing.T) {
	t.Parallel()
	in, web := newRenderingInstall(t), newSite(t)
	const key = "0123456789abcdef"
	home, scratch := web.serve("/", "text/html", routedApp), openFolder(t)
	in.env = []string{"TMPDIR=" + scratch}
	web.serve("/"+key+".txt", "text/plain", key)
	web.serve("/app.js", "text/javascript", routedScript)
	web.serve("/sitemap.xml", "text/xml", "<urlset><url><loc>"+home+"#/mink</loc></url></urlset>")
	web.serve("/robots.txt", "text/plain", "Sitemap: "+home+"sitemap.xml")
	web.serve("/home.html", "text/html", article("Home", "Nothing yet."))
	web.serve("/mink.html", "text/html", article("Mink", "It eats voles."))
	in.do("add", "--own", "--trusted", "--render", home)
	d := in.start()
	d.awaitHits("voles", 1)

	push := func(route string) {
		t.Helper()
		if status, answer := d.get("/indexnow?" + url.Values{"url": {home + route}, "key": {key}}.Encode()); status/100 != 2 {
			t.Fatalf("IndexNow answers %d %s", status, answer)
		}
	}
	web.serve("/mink.html", "text/html", article("Mink", "It eats frogs."))
	push("#/mink")
	d.awaitHits("frogs", 1)
	web.fail("/mink.html", http.StatusNotFound)
	push("#/mink")
	d.awaitHits("frogs", 0)

	var looping atomic.Bool
	web.handle("/looping", func(http.ResponseWriter, *http.Request) { looping.Store(true) })
	web.serve("/app.js", "text/javascript", `const x = new XMLHttpRequest(); x.open("GET", "looping", false); x.send(); for (;;);`)
	push("#/loop")
	eventually(t, "a page that loops", looping.Load)
	if browsersIn(scratch) == 0 {
		t.Fatal("no browser is found")
	}
	d.kill()
	eventually(t, "the browser's end", func() bool { return browsersIn(scratch) == 0 })
}

// browsersIn counts the processes that have their profile in a folder.
func browsersIn(folder string) (count int) {
	all, _ := procfs.AllProcs()
	for _, p := range all {
		if args, _ := p.CmdLine(); slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, folder+"/freshet-browser") }) {
			count++
		}
	}
	return count
}

func TestAMissingBrowserIsNamedAndCostsNoPage(t *testing.T) {
	t.Parallel()
	in, web := newInstall(t), newSite(t)
	home := web.serve("/", "text/html", routedApp)
	in.env = []string{"PATH=" + t.TempDir()}
	mentions(t, in.exits(1, "add", "--own", "--render", home).stderr, "needs Chromium", "render.browser")
	mentions(t, in.exits(1, "check", "--render", home).stderr, "needs Chromium")

	in.configure("[render]", `browser = "/bin/false"`)
	in.do("add", "--own", "--render", home)
	in.try("crawl")
	mentions(t, in.do("sources"), "/bin/false does not start")
	mentions(t, in.exits(1, "doctor").stdout, "/bin/false does not start")
}

func TestDocsifyAndViteSitesAreRead(t *testing.T) {
	modules := os.Getenv(scriptsite.Variable)
	if modules == "" {
		t.Skipf("run `npm install %s`, and set %s to its node_modules", scriptsite.Packages, scriptsite.Variable)
	}
	t.Parallel()
	var articles []scriptsite.Article
	for name, food := range map[string]string{"otter": "crayfish", "heron": "eels"} {
		articles = append(articles, scriptsite.Article{Name: name, Title: "The " + name, Sections: []scriptsite.Section{
			{Title: "Habits", Paragraphs: []string{prose(name)}}, {Title: "Winter diet", Paragraphs: []string{"It eats " + food + ". " + prose(food)}},
		}})
	}
	for link, build := range map[string]func(context.Context, string, string, []scriptsite.Article) error{
		"/#/guide/otter?id=winter-diet": scriptsite.Docsify, "/guide/otter#winter-diet": scriptsite.Vite,
	} {
		in, dir := newRenderingInstall(t), t.TempDir()
		if err := build(t.Context(), modules, dir, articles); err != nil {
			t.Fatal(err)
		}
		server := httptest.NewServer(scriptsite.Handler(dir))
		t.Cleanup(server.Close)
		in.do("add", "--own", "--render", server.URL)
		mentions(t, in.do("crawl"), "3 pages added")
		in.do("build")
		mentions(t, in.do("search", "winter diet crayfish"), server.URL+link)
		if found := in.search("heron"); len(found.urls()) != 1 {
			t.Errorf("the menu is taken for text: %q", found.urls())
		}
	}
}

func TestAPagesRequestsKeepThePausesAndItsCredentialsStayHome(t *testing.T) {
	t.Parallel()
	in, web, cdn := newRenderingInstall(t, "[crawl]", `allow_networks = ["127.0.0.1/32"]`), newSite(t), newSite(t)
	cdn.serve("/robots.txt", "text/plain", "User-agent: *\nDisallow: /counter")
	scripts := `<script src="` + cdn.serve("/counter.js", "text/javascript", "") + `"></script>`
	scripts += `<script src="` + cdn.serve("/app.js", "text/javascript", routedScript) + `"></script>`
	for path, body := range map[string]string{"/": "<!doctype html><div id=app></div>" + scripts, "/home.html": article("Home", "It eats crayfish.")} {
		web.handle(path, func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != "riverbank" {
				w.Header().Set("WWW-Authenticate", `Basic realm="staff"`)
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			fmt.Fprint(w, body)
		})
	}
	credentials := writeFile(t, filepath.Join(t.TempDir(), "login.toml"), "username = \"otter\"\npassword = \"riverbank\"\n")
	in.do("add", "--own", "--render", "--public", "--credentials", credentials, web.url)
	in.do("crawl")
	mentions(t, in.do("export"), "It eats crayfish.")
	in.do("audit") // the other origin is not ours, so it is owed a pause
	var asked []string
	for _, r := range cdn.seen() {
		asked = append(asked, r.URL.Path+r.Header.Get("Authorization"))
	}
	if !slices.Equal(asked, []string{"/robots.txt", "/app.js"}) {
		t.Errorf("the other origin was asked for %q", asked)
	}
}
