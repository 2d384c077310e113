package crawl

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"freshet/crawl/source"
	"freshet/internal/page"
	"freshet/internal/quality"
	"freshet/internal/store"
)

// shown returns the copy of a page that a build would take.
func (r *rig) shown(url string) (p page.Page) {
	r.view(func(tx *store.Tx) (err error) {
		p, _, err = tx.Shown(r.listing(url))
		return err
	})
	return p
}

func TestASiteBehindANewWallGetsTheGracePeriodAndThenLeavesWhole(t *testing.T) {
	for name, c := range map[string]struct {
		wall http.HandlerFunc
		want page.Reason
	}{
		"403":               {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }, page.Denied},
		"401":               {func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }, page.Denied},
		"a login elsewhere": {http.RedirectHandler("http://stranger.test/login", http.StatusFound).ServeHTTP, page.Denied},
		"a lapsed domain":   {http.RedirectHandler("http://stranger.test/", http.StatusMovedPermanently).ServeHTTP, page.Relocated},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				s, stranger := r.site("a.test"), r.site("stranger.test")
				stranger.pages(2)
				r.tick = 2 * time.Hour
				urls := s.pages(150) // more than can be asked for in three days of a host that refuses
				r.addWith(source.Config{URL: urls[0], Trusted: true})
				r.run()
				r.live(6 * day)
				clear(s.handlers)
				s.handle("*", c.wall)
				r.live(3 * day)
				r.wantStored(urls...)
				if failing := must(r.crawler.Status.Failing()); len(failing) != 1 {
					t.Errorf("the operator is told %v", failing)
				}
				r.live(day + 4*time.Hour)
				r.wantStored()
				r.wantRemoved(urls[150], c.want)
				if hits := r.seen(stranger.url); len(hits) > 0 {
					t.Errorf("followed to %s", hits[0].url)
				}

				s.pages(150)
				r.live(2 * day)
				r.wantStored(urls...)
			})
		})
	}
}

func TestAForbiddenFrontPageTakesNoOtherPageWithIt(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		s := r.site("a.test")
		urls := s.pages(5)
		r.add(urls[0])
		r.run()
		s.answer("/", 403)
		r.tick = time.Hour
		r.live(6 * day)
		r.wantStored(urls[1:]...)
	})
}

func TestAFeedThatIsNewlySentToAnotherDomainIsNotFollowed(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s, stranger := r.site("a.test"), r.site("stranger.test")
		own := s.post("/own")
		r.addWith(source.Config{URL: s.feed("/feed", "", own), Trusted: true})
		r.run()
		theirs := stranger.post("/theirs")
		target := stranger.feed("/feed", "", theirs)
		s.answer("/feed", 302, "Location", target)
		wantProblem(t, r.runAll().Problems, "another domain")
		r.wantStored(own.url)
		r.add(target)
		r.run()
		r.wantStored(own.url, theirs.url)
	})
}

const challenge = `<title>Just a moment...</title><meta name=robots content="noindex,nofollow"><meta http-equiv=refresh content="0; url=/wait">
	<h1>Verify that you are human</h1><p>Checking your browser before accessing the site.`

func TestAChallengeDoesNotSpeakForThePage(t *testing.T) {
	for _, status := range []int{200, 403} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				s := r.site("a.test")
				urls := s.pages(2)
				r.add(urls[0])
				r.run()
				good := r.shown(urls[1]).Text
				s.handle("/p0", func(w http.ResponseWriter, _ *http.Request) {
					w.Header().Set("X-Robots-Tag", "noindex")
					w.WriteHeader(status)
					fmt.Fprint(w, challenge)
				})
				for range 3 {
					r.runAll()
				}
				if l := r.listing(urls[1]); l.Fault != quality.BotChallenge || r.shown(urls[1]).Text != good {
					t.Errorf("the page is now %+v", l)
				}
			})
		})
	}
}

func TestAChallengeWithoutWordsOrAtAnotherAddressKeepsTheLastGoodCopy(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		urls := s.pages(10)
		r.add(urls[0])
		r.run()
		const noIndex = `<title>a.test</title><meta name=robots content=noindex>`
		s.serve("/p0", "text/html", noIndex+`<form><div class=g-recaptcha></div><button>Continue</button></form>`)
		s.serve("/p1", "text/html", noIndex+`<iframe src="/_Incapsula_Resource?x=1">Request unsuccessful.</iframe>`)
		s.answer("/p2", http.StatusFound, "Location", s.serve("/check?r=p2", "text/html", challenge))
		s.serve("/p3", "text/html", noIndex+`<script src=/recaptcha.js></script>`)
		for range 5 {
			r.runAll()
		}
		for _, url := range urls[1:4] {
			if r.shown(url).Text == "" {
				t.Errorf("%s is lost", url)
			}
		}
		r.wantRemoved(urls[4], page.NoIndex)
	})
}

func TestARedirectToALoginFormCountsAsARefusal(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		s := r.site("a.test")
		urls := s.pages(10)
		r.add(urls[0])
		r.run()
		s.answer("/p0", http.StatusFound, "Location", s.page("/users/sign_in"))
		s.answer("/p1", http.StatusFound, "Location", "http://id.test/oauth2/authorize")
		s.answer("/p2", http.StatusFound, "Location", s.serve("/gate", "text/html", "<title>Sign in</title><form><input type=password></form>"))
		r.runAll()
		r.live(2 * day)
		for _, url := range urls[1:4] {
			r.wantRemoved(url, page.Denied)
		}
	})
}

func TestANewRestrictionHoldsAtOnceEvenOnA304(t *testing.T) {
	for directive, holds := range map[string]func(page.Page) bool{
		"nosnippet":                     func(p page.Page) bool { return p.NoSnippet },
		"max-snippet:20":                func(p page.Page) bool { return p.MaxSnippet == 20 },
		"unavailable_after: 2001-02-03": func(p page.Page) bool { return p.UnavailableAfter.Year() == 2001 },
	} {
		t.Run(directive, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				s := r.site("a.test")
				url := s.page("/")
				r.addWith(source.Config{URL: url})
				r.run()
				plan := must(r.opts.Store.Plan())
				for range plan.Read([]string{url}) {
				}
				must(0, plan.Searchable("v1"))
				s.serve("/", "text/html", document("", prose(url)), "X-Robots-Tag", directive)
				r.runAll()
				changes := must(r.opts.Store.Changes(plan.Change, 10))
				if len(changes) != 1 || changes[0].Page == nil || !holds(*changes[0].Page) || r.entry(url).Status != 304 {
					t.Errorf("the change log has %+v", changes)
				}
			})
		})
	}
}

func TestOnlyA404Or410EndsTheRulesOfRobotsTxt(t *testing.T) {
	for name, c := range map[string]struct {
		status int
		body   string
		open   bool
	}{
		"401": {401, "", false}, "403": {403, challenge, false}, "408": {408, "", false}, "a challenge": {200, challenge, false},
		"404": {404, "", true}, "410": {410, "", true}, "an empty file": {200, "", true},
		"202": {202, "", false}, "bare words": {200, "Please verify that you are human", false}, "JSON": {200, `{"error":"blocked"}`, false},
		"only a comment": {200, "# Welcome\n", true},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(_ *testing.T, r *rig) {
				s := r.site("a.test")
				urls := s.pages(2)
				s.robots("User-agent: *", "Disallow: /p0")
				r.add(urls[0])
				r.run()
				s.handle("/robots.txt", func(w http.ResponseWriter, _ *http.Request) {
					w.WriteHeader(c.status)
					fmt.Fprint(w, c.body)
				})
				r.runAll()
				r.restart()
				r.runAll()
				if r.wantCount(urls[2], 3); c.open {
					r.wantStored(urls...)
				} else {
					r.wantCount(urls[1], 0)
				}
			})
		})
	}
}
