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

func TestARemovalTakesTheCopiesOnItsSiteAndNamesTheOthers(t *testing.T) {
	t.Parallel()
	s, mirror := newSite(t), newSite(t)
	hearing := func(at *site, path string) string { return at.page(path, "The hearing", "The ferryman.") }
	listed, printed, mirrored := hearing(s, "/case/"), hearing(s, "/print/case"), hearing(mirror, "/case")
	other := s.page("/case-law", "Case law", "The ferryman.")
	in := newInstall(t, quiet)
	in.do("add", "--own", mirror.url)
	in.releaseSite(s)
	waiting := hearing(s, "/waiting")
	in.do("crawl", "--all")

	// No page links to this address, so only the site can tell where it leads.
	short := s.handle("/c12", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, listed, http.StatusMovedPermanently) })
	mentions(t, in.do("remove", short, "--reason", "legal", "--note", "court order"), "3 pages", listed, printed, waiting, "another site: "+mirrored)
	in.wantHits("ferryman", mirrored, other)
	mentions(t, in.do("remove", mirrored, "--reason", "owner", "--note", "asked"), "1 page")

	later := hearing(s, "/later")
	in.releaseSite(s)
	in.wantHits("ferryman", other)
	mentions(t, in.do("remove", "--list"), later, mirrored)

	in.do("reinstate", printed)
	in.releaseSite(s)
	in.wantHits("ferryman", printed, other)
	mentions(t, in.do("reinstate", short), "3 pages")
}

func TestReinstatingLiftsOneKindAndAPrefixEndsAtASegment(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	may, other := s.page("/diary/may", "May", "The ferryman."), s.page("/diary-2019", "An old year", "The ferryman.")
	in := newInstall(t, quiet)
	in.releaseSite(s)
	diary := s.url + "/diary"
	for _, reason := range []string{"legal", "owner"} {
		in.do("remove", diary, "--prefix", "--reason", reason, "--note", "asked")
	}
	in.wantHits("ferryman", other)
	in.do("remove", other, "--reason", "owner", "--note", "asked")

	mentions(t, in.exits(1, "reinstate", diary).stderr, "--reason")
	in.do("reinstate", diary, "--prefix", "--reason", "owner")
	in.wantHits("ferryman")
	mentions(t, in.exits(1, "reinstate", diary, "--reason", "owner").stderr, "legal")
	in.do("reinstate", diary)
	in.wantHits("ferryman", may)
}

func TestTheRecordNamesNoPrivateFeed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	feed := s.serve("/private/s3cret.xml", "application/rss+xml", `<rss version="2.0"><channel><title>Members</title></channel></rss>`)
	in := newInstall(t, quiet)
	in.do("add", "--own", feed)
	in.do("crawl")
	in.do("remove", feed, "--reason", "legal", "--show-url", "--note", "See https://court.example/ruling/7 on "+feed+".")
	if _, text := in.start().get("/transparency.json"); strings.Contains(text, "s3cret") || !strings.Contains(text, "court.example/ruling/7") {
		t.Errorf("the record is %s", text)
	}
}
