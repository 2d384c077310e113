package e2e

import (
	"net/http"
	"strings"
	"testing"
)

func TestVisitorsSeeNeitherAFeedsTokenNorAnAddressUnderALegalOrder(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	post, hearing := s.page("/post", "Otters", "They are back."), s.page("/hearing", "Hearing", "The ferryman.")
	moved := s.handle("/old", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, hearing, http.StatusMovedPermanently)
	})
	feed := s.serve("/feed", "application/rss+xml",
		`<rss version="2.0"><channel><title>Private</title><item><link>`+post+`</link></item><item><link>`+moved+`</link></item></channel></rss>`)
	in := newInstall(t, quiet)
	in.do("add", "--own", feed+"?token=sesame", s.url+"/private/sesame.xml")
	in.do("crawl")
	in.do("remove", hearing, "--reason", "legal", "--note", "court order")
	mentions(t, in.do("status"), "sesame")
	mentions(t, in.do("inspect", post), "sesame")
	mentions(t, in.do("inspect", moved), hearing)

	d := in.start()
	for route, shown := range map[string]string{
		"/status.json": s.url + "/…: it answers 404", "/api/v1/inspect?url=" + post: s.url + "/…", "/api/v1/inspect?url=" + moved: moved,
	} {
		_, body := d.get(route)
		if mentions(t, body, shown); strings.Contains(body, "sesame") || strings.Contains(body, hearing) {
			t.Errorf("%s tells too much: %s", route, body)
		}
	}
}
