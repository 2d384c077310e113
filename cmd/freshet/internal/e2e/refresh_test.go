package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestRefreshReturnsWhenADeployIsSearchable(t *testing.T) {
	t.Parallel()
	in, s, other := newInstall(t, quiet, lenient), newSite(t), newSite(t)
	edited := s.page("/edited", "Edited", "It eats eels.")
	s.page("/deleted", "Deleted", "It eats eels.")
	s.page("/old", "Moved", "It eats eels.")
	in.do("add", "--own", s.url, other.url)
	mentions(t, in.exits(1, "refresh", s.url+"/edited").stderr, "is not a source")
	mentions(t, in.do("refresh", s.url), "Read 4 pages", "4 new or changed", "is live") // there was no version yet
	if len(other.seen()) > 0 {
		t.Error("another source was visited")
	}

	s.page("/edited", "Edited", "It eats trout.")
	s.fail("/deleted", http.StatusNotFound)
	moved := s.page("/new", "Moved", "It eats eels, still.")
	s.handle("/old", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, moved, http.StatusMovedPermanently) })
	if said := in.do("refresh", s.url); strings.Contains(said, "is live") {
		t.Errorf("a few changes took a build: %s", said)
	}
	in.wantHits("trout", edited)
	in.wantHits("eels", moved)
	in.wantHits("inurl:old")

	d := in.start()
	ci := d.stranger()
	ci.token = strings.TrimSpace(in.do("admin", "token", "--refresh"))
	ci.get(http.StatusForbidden, "/admin/sources")
	ci.post(http.StatusForbidden, "/admin/build")
	s.page("/edited", "Edited", "It eats perch.")
	status, _, body := ci.send(http.MethodPost, "/admin/refresh", "url="+url.QueryEscape(s.url))
	if wantStatus(t, body, status, http.StatusOK); d.search("perch").Total != 1 || d.search("trout").Total != 0 {
		t.Error("the answer came before the change was searchable")
	}

	s.page("/edited", "Edited", "It eats pike.")
	s.fail("/new", http.StatusInternalServerError)
	mentions(t, ci.post(statusFailed, "/admin/refresh", "url", s.url), "1 URL could not be read", moved)
	in.wantHits("pike", edited)
	in.wantHits("eels", moved)
}

func TestRefreshBuildsWhenTheFastPathIsFullAndKeepsARollbacksHold(t *testing.T) {
	t.Parallel()
	in, s := newInstall(t, quiet, lenient, "[fast_path]\nmax_overlay = 4"), newSite(t)
	deploy := func(pages int, word string) (urls []string) {
		for i := range pages {
			urls = append(urls, s.page(fmt.Sprintf("/%d", i), fmt.Sprint("Page ", i), "It eats "+word+"."))
		}
		return urls
	}
	deploy(6, "eels")
	in.releaseSite(s)
	trout := deploy(1, "trout")
	in.do("crawl", "--all")
	in.do("build")
	in.do("rollback")
	in.wantHits("trout")
	in.do("refresh", s.url)
	in.wantHits("trout", trout...)

	perch := deploy(6, "perch")
	mentions(t, in.exits(1, "refresh", s.url).stderr, "held after a rollback")
	in.do("build")
	in.wantHits("perch", perch...)
	pike := deploy(6, "pike")
	mentions(t, in.do("refresh", s.url), "6 new or changed", "is live")
	in.wantHits("pike", pike...)
}

func TestClusterThatTakesNoWritesFailsARefresh(t *testing.T) {
	c := newOpenSearch(t)
	t.Parallel()
	in, s := newStockedInstall(t), newSite(t)
	c.use(in, "opensearch", quiet)
	d := in.start()
	in.release()
	s.page("/otter", "Otter", "It eats eels.")
	in.do("add", "--own", s.url)
	if in.do("refresh", s.url); d.search("eels").Total != 1 {
		t.Error("the refresh returned before its page was searchable")
	}
	in.release() // the one that a new source gets must not fall into what follows

	c.setReadOnly(true)
	s.page("/otter", "Otter", "It eats trout.")
	mentions(t, in.exits(1, "refresh", s.url).stderr, "read-only")
	c.setReadOnly(false)
	if in.do("refresh", s.url); d.search("trout").Total != 1 {
		t.Error("the second refresh returned before its page was searchable")
	}
}
