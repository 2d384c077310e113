package crawl

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

func TestOnlyAddressesThatASitePublishesAreShown(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		open, linked := s.feed("/feed.xml", ""), s.url+"/linked.xml"
		story := post{url: s.pageWith("/blog/story", `<link rel=alternate type=application/rss+xml href=/linked.xml>`), at: time.Now()}
		s.feed("/linked.xml", "", story)
		private := s.feed("/private/SECRET.xml", "", story)
		moved := s.answer("/moved", http.StatusMovedPermanently, "Location", s.feed("/real.xml?token=SECRET", ""))
		site := s.pageWith("/docs/", `<link rel=alternate type=application/rss+xml href=/feed.xml>`)
		r.add(site, linked, private, moved)
		if got := r.crawler.Redactor.Redact(private); got != "http://a.test/…" {
			t.Errorf("before the first visit: %s", got)
		}
		r.run()

		for url, want := range map[string]string{
			open: open, linked: linked, private: "http://a.test/", s.url + "/real.xml?token=SECRET": "http://a.test/",
		} {
			if got := r.crawler.Redactor.PublicFeedURL(url); got != want {
				t.Errorf("%s is given as %s, want %s", url, got, want)
			}
		}
		text := fmt.Sprintf("%s: it redirects to %s/real.xml?token=SECRET, from (%s) and %s.", private, s.url, site, story.url)
		if got, want := r.crawler.Redactor.Redact(text), "http://a.test/…: it redirects to http://a.test/…, from (http://a.test/docs/) and http://a.test/blog/story."; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	})
}

func TestAWebPageInPlaceOfAPrivateFeedGivesItsAddressAwayNowhere(t *testing.T) {
	const login = "<title>Sign in</title><form><input type=password></form>"
	for name, c := range map[string]struct{ path, standIn string }{
		"a notice, by the ending":    {"/private/SECRET.xml", document("", prose("notice"))},
		"a notice, by a parameter":   {"/f?token=SECRET", document("", prose("notice"))},
		"a notice, by a random word": {"/rss/SECRET20c3f09ab7/", document("", prose("notice"))},
		"a login form":               {"/u/SECRET", login},
		"a challenge":                {"/u/SECRET", challenge},
		"a redirect":                 {"/u/SECRET", ""},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				s := r.site("a.test")
				url := s.serve(c.path, "text/html", c.standIn)
				if c.standIn == "" {
					s.answer(c.path, http.StatusFound, "Location", s.serve("/login", "text/html", login))
				}
				r.add(url)
				r.run()
				if got := r.crawler.Redactor.Redact(url); got != "http://a.test/…" || r.shown(url).Text != "" {
					t.Errorf("it is given as %s, and shows %q", got, r.shown(url).Text)
				}
				if failing := must(r.crawler.Status.Failing()); len(failing) != 1 {
					t.Errorf("the operator is told %v", failing)
				}

				story := s.post("/story")
				s.feed(c.path, "", story)
				r.runAll()
				r.wantStored(story.url)
			})
		})
	}
}
