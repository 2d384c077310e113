package e2e

import (
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"freshet/web"
)

const latestByDefault = "[search]\ndefault_collections = [\"V2\"]"

// listed returns the hits of an API search by their paths, with a * after each pinned one.
func (d *daemon) listed(parameters string) string {
	_, body := d.get("/api/v1/search?" + parameters)
	var paths []string
	for _, hit := range decode[web.SearchAnswer](d.t, body).Hits {
		address, _ := url.Parse(hit.URL)
		if paths = append(paths, address.Path); hit.Pinned {
			paths[len(paths)-1] += "*"
		}
	}
	return strings.Join(paths, " ")
}

func (d *daemon) wantListed(parameters, want string) {
	d.t.Helper()
	if got := d.listed(parameters); got != want {
		d.t.Errorf("%s lists %q, want %q", parameters, got, want)
	}
}

func TestImportedVersionsAreSearchedOneAtATime(t *testing.T) {
	t.Parallel()
	const v1, v2 = "https://docs.example/1/", "https://docs.example/2/"
	// The gate passes only if it searches what visitors do: among all pages, the first version hides the second.
	in, dir := newInstall(t, quiet, latestByDefault, "[[gates.queries]]\nquery = 'otter'\nurls = ['"+v2+"a.html']"), t.TempDir()
	writeFile(t, filepath.Join(dir, "a.html"), "<title>A</title><p>Otter. "+prose("a"))
	in.do("import", dir, "--url", v1, "--collection", "old")
	in.do("import", dir, "--url", v2, "--collection", "v2")
	mentions(t, in.exits(2, "import", dir, "--url", v1, "--collection", "two words").stderr, "cannot name a collection")
	mentions(t, in.do("import", dir, "--url", v1, "--collection", "v1"), "1 changed")
	writeFile(t, filepath.Join(dir, "b.html"), "<title>B</title><p>Heron. "+prose("b"))
	in.do("import", dir, "--url", v1) // the new file joins the folder's collection
	in.do("build")
	in.wantHits("otter", v2+"a.html")
	in.wantHits("heron")
	mentions(t, in.do("search", "heron", "--collection", "v1"), v1+"b.html", "[v1]")
	mentions(t, in.do("search", "--batch", writeFile(t, filepath.Join(dir, "queries"), "otter")), v2+"a.html")

	again := newInstall(t, quiet)
	again.do("import", writeFile(t, filepath.Join(dir, "export"), in.do("export")))
	again.do("build")
	again.wantHits("otter collection:v2", v2+"a.html")
}

func TestASourcesCollectionReachesFreshAndStoredPages(t *testing.T) {
	t.Parallel()
	in, s := newInstall(t, quiet, lenient, latestByDefault), newSite(t)
	s.page("/stored", "Stored", "It eats eels.")
	in.do("add", s.url, "--own", "--trusted", "--collection", "v1")
	in.do("crawl")
	in.do("build")
	d := in.start()
	hook := newSite(t)
	in.do("track", "add", "crustaceans collection:v1", "--webhook", hook.serve("/hook", "text/plain", ""))
	in.do("synonyms", "add", "crab", "crustacean")
	s.page("/fresh", "Fresh", "It eats crabs.")
	in.do("crawl", "--all")
	d.wantListed("q=crabs&collection=v1", "/fresh")
	d.wantListed("q=crabs+OR+eels", "")
	eventually(t, "the tracker hears of a synonym's page", func() bool { return hook.count("/hook") > 0 })
	for parameters, want := range map[string]bool{"q=crabs": false, "q=crabs&collection=v1": true} {
		if _, feed := d.get("/track?" + parameters); strings.Contains(feed, "/fresh") != want {
			t.Errorf("the feed of %s is %s", parameters, feed)
		}
	}

	in.do("add", s.url, "--collection", "v2")
	d.awaitHits("crabs OR eels", 2)
	d.wantListed("q=crabs+OR+eels&collection=v1", "")

	d.stop()
	in.do("add", s.url, "--collection", "")
	in.do("refresh", s.url)
	in.wantHits("eels -collection:v2", s.url+"/stored")
}

func TestSynonymsAndPinsHoldAtOnceAndLast(t *testing.T) {
	t.Parallel()
	in, s := newInstall(t, quiet, lenient), newSite(t)
	s.page("/otter", "Otter", "It eats eels.")
	heron := s.page("/heron", "Heron", "It wades.")
	in.releaseSite(s)
	in.do("synonyms", "add", "otter", "water dog")
	d := in.start()
	mentions(t, in.do("pins", "add", "Water dog", heron), "Pinned")
	holds := func() {
		t.Helper()
		d.wantListed("q=water+dog", "/heron* /otter")
		d.wantListed("q=%2Bwater+dog", "/otter")
	}
	holds()
	mentions(t, in.do("search", "water dog"), "Heron (pinned)")
	backup := filepath.Join(t.TempDir(), "backup.tar.gz")
	for _, step := range [][]string{{"build"}, {"rollback"}, {"backup", backup}} {
		in.do(step...)
		holds()
	}

	script := in.script(d)
	script.post(http.StatusOK, "/admin/synonyms/remove", "terms", "WATER DOG")
	script.post(http.StatusOK, "/admin/pins/remove", "query", "water dog")
	d.wantListed("q=water+dog", "")
	d.stop()
	in.do("restore", backup)
	d = in.start()
	holds()

	in.do("remove", heron, "--reason", "owner", "--note", "asked")
	d.wantListed("q=water+dog", "/otter")
	mentions(t, in.do("pins", "list"), heron, "has been removed")
	if groups := strings.Split(strings.TrimSpace(in.do("synonyms")), "\n"); !slices.Equal(groups, []string{"otter = water dog"}) {
		t.Errorf("the synonyms are %q", groups)
	}
}

func TestAnOperatorCuratesInTheConsoleAndAVisitorSeesIt(t *testing.T) {
	t.Parallel()
	b, in, s := newOperatorTab(t), newInstall(t, quiet, lenient, latestByDefault), newSite(t)
	s.page("/otter", "Otter", "It eats eels.")
	heron := s.page("/heron", "Heron", "It wades.")
	d := in.start()
	b.Open(strings.TrimSpace(in.do("admin")))
	b.Wait("#ready")
	b.Submit()
	save := func(form string, fields ...string) {
		t.Helper()
		b.Open(d.url + "/admin" + form)
		for field := range slices.Chunk(fields, 2) {
			b.fill(field[0], field[1])
		}
		b.Follow("main .buttons button")
	}
	in.do("add", s.url, "--own")
	save("/sources/edit?url="+s.url+"/", "collection", "V2")
	b.shows(".sources", `collection "v2"`)
	in.do("crawl")
	in.do("build")

	save("/synonyms/add", "terms", "<i>otter</i>")
	b.shows("[role=alert]", "at least two")
	save("/synonyms/add", "terms", "otter\nwater <dog>")
	b.shows(".rows", "otter = water <dog>")
	b.legible("synonyms")
	save("/pins/add", "query", "water dog", "url", heron)
	save("/pins/add", "query", "water dog", "url", s.url+"/later")
	b.shows(".rows", heron, "not shown")
	b.legible("pins")

	b.Follow(".row-actions a")
	b.shows(".hit:first-child", "Heron", "Pinned", "v2")
	b.shows(".hit:last-child", "Otter")
	b.Click("[data-filter=Collection] summary")
	b.legible("pinned")

	for _, list := range []string{"/pins", "/synonyms"} {
		b.Open(d.url + "/admin" + list)
		b.Follow(".row-actions button")
		b.Follow("main .buttons button")
		b.Wait(".job.done")
	}
	d.wantListed("q=water+dog", "")
}

func TestStatusNamesAMistypedDefaultCollection(t *testing.T) {
	t.Parallel()
	in := newInstall(t)
	in.do("import", bulk(t, "heron", 3, 1), "--collection", "v2")
	in.do("build")
	settings := filepath.Join(in.dir, "freshet.toml")
	for name, wantProblem := range map[string]bool{"v2": false, "2": true} {
		writeFile(t, settings, `search.default_collections = ["`+name+`"]`)
		if r := in.try("status"); strings.Contains(r.stdout, "no searchable page") != wantProblem {
			t.Errorf("with the default %q:\n%s%s", name, r.stdout, r.stderr)
		}
	}
}
