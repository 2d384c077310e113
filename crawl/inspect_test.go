package crawl

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"freshet/crawl/source"
	"freshet/internal/config"
	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/store"
)

func TestInspectionExplainsEveryFateWithoutARequest(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		s.robots("User-agent: *", "Disallow: /private", "Allow: /good")
		good, gone := s.page("/good"), s.page("/gone")
		r.addWith(source.Config{Exclude: []string{"/archive/"}, URL: s.page("/", good, gone, s.page("/private/a"),
			s.pageWith("/hidden", `<meta name=robots content=noindex>`), s.pageWith("/twin", `<link rel=canonical href=/good>`),
			s.answer("/old", http.StatusMovedPermanently, "Location", good), s.answer("/broken", http.StatusInternalServerError),
			s.serve("/blank", "text/html", "<title>Blank</title>"), s.url+"/nothing")})
		r.run()
		s.answer("/gone", http.StatusGone)
		r.runAll()
		requests, revision := len(r.seen("")), r.listing(good).Revision

		for _, c := range []struct {
			url    string
			served uint64
			state  URLState
			reason string
		}{
			{good, revision, Searchable, "It is in the results."},
			{good, 0, Waiting, "waits for the next build"},
			{s.url + "/broken", 0, Waiting, "500"},
			{s.url + "/blank", 0, Quarantined, "no text"},
			{gone, 0, Removed, "410"},
			{s.url + "/private/a", 0, Excluded, "Disallow: /private"},
			{s.url + "/private/never-linked", 0, Excluded, "Disallow: /private"},
			{s.url + "/hidden", 0, Excluded, "noindex"},
			{s.url + "/twin", 0, Excluded, good},
			{s.url + "/old", 0, Excluded, "redirects to " + good},
			{s.url + "/nothing", 0, Excluded, "404"},
			{s.url + "/archive/2020", 0, Excluded, "patterns"},
			{s.url + "/never-linked", 0, Unknown, "no link, sitemap or feed"},
			{"http://b.test/", 0, Unknown, "outside every site"},
		} {
			if found := must(r.crawler.Status.Inspect(c.url, c.served)); found.State != c.state || !strings.Contains(found.Reason.String(), c.reason) {
				t.Errorf("%s is %s: %s; want %s and %q", c.url, found.State, found.Reason, c.state, c.reason)
			}
		}
		found := must(r.crawler.Status.Inspect(good, revision))
		if *found.RobotsRule != "Allow: /good" || *found.LastResponse.Status != http.StatusNotModified || !found.NextVisit.After(*found.Found) {
			t.Errorf("the details are %s", must(json.Marshal(found)))
		}
		if canonical := must(r.crawler.Status.Inspect(s.url+"/twin", 0)).Canonical; canonical == nil || *canonical != good {
			t.Errorf("the twin's canonical is %v", canonical)
		}
		if len(r.seen("")) != requests {
			t.Error("inspection made a request")
		}
	})
}

func TestInspectionTellsNothingOfWhatAnOrderHides(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		r.add(s.page("/", s.page("/case/known")))
		r.run()
		must(r.opts.Store.AddOrder(store.RemovalOrder{URL: s.url + "/case/", Prefix: true, Reason: page.Legal, Note: "ruling 17"}))
		describe := func(url string) string {
			return strings.Replace(string(must(json.Marshal(must(r.crawler.Status.Inspect(url, 0))))), url, "", 1)
		}
		known, unknown := describe(s.url+"/case/known"), describe(s.url+"/case/unknown")
		if known != unknown || strings.Contains(known, "ruling") || !strings.Contains(known, `"state":"removed"`) {
			t.Errorf("a stored page reads %s\nand any other  %s", known, unknown)
		}
	})
}

func TestSourcesAndInspectionNameTheSameSlowFeed(t *testing.T) {
	for want, arrange := range map[string]func(*rig, *site) (channel string){
		"":                       func(*rig, *site) string { return "<ttl>5</ttl>" },
		"1 h between polls":      func(*rig, *site) string { return "<ttl>60</ttl>" },
		"at certain hours":       func(*rig, *site) string { return "<skipHours><hour>3</hour></skipHours>" },
		"1 h between runs":       func(r *rig, _ *site) string { r.opts.Config.Schedule.Crawl = config.MustCron("@hourly"); return "" },
		"a.test is paused until": func(_ *rig, s *site) string { s.answer("/post", 429, "Retry-After", "7200"); return "" },
	} {
		t.Run(want, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				s := r.site("a.test")
				post := s.post("/post")
				feed := s.feed("/feed", arrange(r, s), post, s.post("/second"), s.post("/third"))
				r.restart()
				r.addWith(source.Config{URL: feed, Trusted: true})
				r.run()
				slow := must(r.crawler.Status.Sources()).Sources[0].Feeds[0].Slow
				if !strings.Contains(slow, want) || (slow == "") != (want == "") {
					t.Fatalf("the feed is slow because %q", slow)
				}
				for _, url := range []string{feed, post.url, s.url + "/not-announced-yet"} {
					notes := strings.Join(i18n.Strings(must(r.crawler.Status.Inspect(url, 0)).Notes), "\n")
					if strings.Contains(notes, feed+" cannot meet 15 minutes: "+slow) != (want != "") {
						t.Errorf("%s has the notes %q", url, notes)
					}
				}
			})
		})
	}
}

func TestInspectionShowsAnOwnersFastPath(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		r.add(s.page("/"))
		r.run()
		before := must(r.crawler.Status.Inspect(s.url+"/", 0)).FastPath
		err := r.crawler.Origins.SetProofs(s.url, time.Now().Add(time.Hour), time.Time{})
		if after := must(r.crawler.Status.Inspect(s.url+"/", 0)).FastPath; err != nil || before || !after {
			t.Errorf("the fast path is %t before the proof and %t after it (%v)", before, after, err)
		}
	})
}

func TestInspectionNamesThePatternsOfAFeedAndOfASiteNotYetVisited(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		blog, site := r.site("a.test"), r.site("b.test")
		draft := blog.post("/drafts/one")
		r.addWith(source.Config{URL: blog.feed("/feed", "", draft), Exclude: []string{"/drafts/"}})
		r.run()
		r.addWith(source.Config{URL: site.url + "/", Exclude: []string{"/drafts/"}})
		for url, want := range map[string]string{draft.url: "patterns", blog.url + "/a.png": "picture", site.url + "/drafts/two": "patterns"} {
			if got := must(r.crawler.Status.Inspect(url, 0)); got.State != Excluded || !strings.Contains(got.Reason.String(), want) {
				t.Errorf("%s is %s: %s", url, got.State, got.Reason)
			}
		}
	})
}
