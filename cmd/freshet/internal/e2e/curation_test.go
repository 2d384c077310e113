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
