package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
)

// releaseSite crawls a site of the operator's own in full and builds a version.
func (in *install) releaseSite(s *site) {
	in.t.Helper()
	in.do("add", "--own", s.url)
	in.do("crawl", "--all")
	in.do("build")
}

func TestARemovalHoldsThroughEverythingUntilItIsReinstated(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	one, two := s.page("/case/1", "First hearing", "The ferryman."), s.page("/case/2", "Second hearing", "The ferryman.")
	other := s.page("/timetable", "Timetable", "The ferryman.")
	in := newInstall(t, quiet)
	in.releaseSite(s)
	in.do("build")
	d := in.start()

	mentions(t, in.do("remove", s.url+"/case/", "--prefix", "--reason", "legal", "--note", "court order"), "2 pages")
	in.wantHits("ferryman", other)
	if _, suggested := d.get("/api/v1/suggest?q=first+hea"); strings.Contains(strings.ToLower(suggested), "hearing") || in.status().Pages != 2 {
		t.Errorf("a removed page is still suggested or counted: %s, %d pages", suggested, in.status().Pages)
	}
	copies := writeFile(t, filepath.Join(t.TempDir(), "pages.jsonl"), fmt.Sprintf(`{"url":%q,"title":"Copy","text":"The ferryman again."}`, one))
	for _, step := range [][]string{{"rollback"}, {"crawl", "--all"}, {"import", copies}, {"build"}, {"rollback"}} {
		in.do(step...)
		in.wantHits("ferryman", other)
	}
	d.kill()
	in.wantHits("ferryman", other)
	in.start()
	in.wantHits("ferryman", other)

	mentions(t, in.exits(1, "reinstate", one).stderr, s.url+"/case/")
	mentions(t, in.do("remove", "--list"), "court order")
	in.do("reinstate", s.url+"/case/")
	in.wantHits("ferryman", one, two, other)
}

func TestABrokenPageIsHeldBackWithItsReasonUntilOverruled(t *testing.T) {
	t.Parallel()
	const notFound = "<title>Page not found</title><h1>404 Not Found</h1><p>Sorry, this page could not be found."
	s := newSite(t)
	otter := s.page("/otter", "Otter", "It eats eels.")
	ghost := s.serve("/ghost", "text/html", notFound)
	in := newInstall(t, "[gates]", "max_quarantined = 1")
	in.releaseSite(s)
	in.wantHits("sorry")

	s.serve("/otter", "text/html", notFound)
	in.releaseSite(s)
	in.wantHits("eels", otter)
	mentions(t, in.do("quarantine"), otter, ghost, "last good copy")
	mentions(t, in.do("status"), "grace period")

	in.do("quarantine", "--accept", ghost)
	s.fail("/otter", http.StatusGone)
	in.do("crawl", "--all")
	in.wantHits("eels")
	in.do("build")
	in.wantHits("sorry", ghost)
}

func TestASiteThatVanishesOvernightKeepsItsResults(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var urls []string
	for i := range 12 {
		urls = append(urls, s.page(fmt.Sprint("/", i), fmt.Sprint("Sighting ", i), "An otter."))
	}
	in := newInstall(t)
	in.releaseSite(s)
	for i := range urls {
		s.fail(fmt.Sprint("/", i), http.StatusNotFound)
	}
	in.do("crawl", "--all")
	in.releaseSite(s)
	in.wantHits("otter", urls...)
	mentions(t, in.do("status"), "12 of the 13 pages", "grace period")

	in.do("quarantine", "--accept", "--prefix", s.url)
	in.wantHits("otter")
}

func TestTheStatusPageWithholdsTheAddressOfALegalRemoval(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.page("/timetable", "Timetable", "The ferryman.")
	s.fail("/hearing.xml", http.StatusNotFound)
	in := newInstall(t, quiet)
	in.releaseSite(s)
	in.do("add", "--own", s.url+"/hearing.xml")
	d := in.start()
	in.do("crawl")
	in.do("remove", s.url+"/hearing.xml", "--reason", "legal", "--note", "court order")

	mentions(t, in.do("status"), "hearing.xml")
	for _, route := range []string{"/status", "/status.json"} {
		if _, text := d.get(route); strings.Contains(text, "hearing") || !strings.Contains(text, "[address withheld]") {
			t.Errorf("%s reads %s", route, text)
		}
	}
}
