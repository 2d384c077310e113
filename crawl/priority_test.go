package crawl

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/crawl/source"
	"freshet/internal/journal"
	"freshet/internal/store"
)

// attendFor makes the early visits for so long, with no run.
func (r *rig) attendFor(d time.Duration, meanwhile func()) {
	ctx, stop := context.WithTimeout(r.t.Context(), d)
	defer stop()
	done := make(chan struct{})
	go func() {
		r.crawler.Scheduler.RunPriorityQueue(ctx)
		close(done)
	}()
	meanwhile()
	<-done
}

func (r *rig) hurry(urls ...string) int { return must(r.crawler.Priority.Add(urls, true)) }

func TestAFloodOfEarlyVisitsKeepsEveryPause(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("blog.test")
		s.robots("User-agent: *", "Crawl-delay: 5", "Disallow: /private")
		pages := s.pages(3)
		r.add(pages[0])
		r.run()
		r.attendFor(3*time.Minute, func() {
			for i := range 200 {
				if r.hurry(pages[1], pages[2], s.page("/private"), "http://stranger.test/") != 3 {
					t.Error("the scope was not kept")
				}
				if time.Sleep(100 * time.Millisecond); i == 50 {
					r.runAll()
				}
			}
		})
		r.wantGaps(r.seen(s.url), 5*time.Second, 6*time.Second)
		r.wantCount(s.url+"/private", 0)
		if n := r.count(pages[1]); n < 3 || n > 10 {
			t.Errorf("200 wishes made %d visits", n)
		}
		if report := must(r.crawler.Auditor.Audit()); report.Requests == 0 {
			t.Error("the audit saw no request")
		}
	})
}

func TestAnEarlyVisitWaitsOutA429AndARestart(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("blog.test")
		r.add(s.page("/"))
		r.run()
		r.attendFor(time.Minute, func() {
			r.hurry(s.answer("/busy", http.StatusTooManyRequests, "Retry-After", "600"))
			time.Sleep(10 * time.Second)
			r.hurry(s.page("/new"))
		})
		r.restart()
		r.attendFor(15*time.Minute, func() {})
		r.wantGaps(r.seen(s.url)[2:], 10*time.Minute, 10*time.Minute+2*time.Second)
		if changes := must(r.opts.Store.Changes(0, 10)); len(changes) != 1 || changes[0].URL != s.url+"/new" {
			t.Errorf("the fast path has %v", changes)
		}
	})
}

func TestEarlyVisitsStopWhileHaltedAndAreBounded(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("blog.test")
		r.add(s.page("/"))
		r.run()
		must(0, r.opts.Store.Update(func(tx *store.Tx) error { return halts.Put(tx, "halt", journal.Violation{URL: s.url}) }))
		r.restart()
		r.attendFor(5*time.Minute, func() { r.hurry(s.page("/new")) })
		r.wantCount(s.url+"/new", 0)
		must(r.crawler.Auditor.Resume("A test."))
		r.attendFor(time.Minute, func() {})
		r.wantCount(s.url+"/new", 1)

		var many []string
		for i := range maxPrioritized + 1 {
			many = append(many, fmt.Sprint(s.url, "/page", i))
		}
		if _, err := r.crawler.Priority.Add(many, false); !errors.Is(err, ErrBusy) {
			t.Errorf("too many URLs gave %v", err)
		}
	})
}

func TestAPingOverridesTheHintsOfATrustedFeedOnly(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("blog.test")
		trusted, other := s.feed("/trusted", "<ttl>60</ttl>", s.post("/1")), s.feed("/other", "<ttl>60</ttl>", s.post("/2"))
		r.addWith(source.Config{URL: trusted, Trusted: true}, source.Config{URL: other})
		r.run()
		r.attendFor(time.Minute, func() {
			must(0, r.crawler.Feeds.Pushed(t.Context(), trusted, "", nil))
			must(0, r.crawler.Feeds.Pushed(t.Context(), other, "", nil))
		})
		r.wantCount(trusted, 2)
		r.wantCount(other, 1)
		r.wantGaps(r.seen(s.url), time.Second, time.Minute)
	})
}

func TestAPushNeverReplacesABetterCopy(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("blog.test")
		whole, shy := s.post("/whole"), post{url: s.pageWith("/shy", `<meta name="robots" content="nosnippet">`), at: time.Now()}
		feed := s.feed("/feed", "", whole, shy)
		r.addWith(source.Config{URL: feed, Trusted: true})
		r.run()
		standsIn := func(p post, text string, updated time.Time) (stands bool) {
			before := r.listing(p.url).Revision
			must(0, r.crawler.Feeds.Pushed(t.Context(), feed, "application/atom+xml", fmt.Appendf(nil,
				`<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>%[1]s</id><link href="%[1]s"/><title>Post</title><updated>%s</updated><content type="html">%s</content></entry></feed>`,
				p.url, updated.Format(time.RFC3339), text)))
			return r.listing(p.url).Revision != before
		}
		time.Sleep(time.Hour)
		excerpt := strings.Join(strings.Fields(prose(whole.url))[:20], " ")
		for _, c := range []struct {
			what        string
			stood, want bool
		}{
			{"the old entry, worded otherwise", standsIn(whole, prose("teaser"), whole.at), false},
			{"an excerpt with a new date", standsIn(whole, excerpt, time.Now().Add(-time.Minute)), false},
			{"an edit", standsIn(whole, prose("edit"), time.Now()), true},
			{"the edit again", standsIn(whole, prose("edit"), time.Now()), false},
			{"an older push, replayed", standsIn(whole, prose("teaser"), whole.at), false},
			{"an edit of a page that forbids snippets", standsIn(shy, prose("edit"), time.Now()), false},
		} {
			if c.stood != c.want {
				t.Errorf("%s: indexed from the push: %t", c.what, c.stood)
			}
		}
		r.attendFor(time.Minute, func() {})
		r.view(func(tx *store.Tx) error {
			p, _, err := tx.Page(whole.url)
			if p.Text != prose(whole.url) {
				t.Errorf("a push that the site does not bear out has stayed: %s", p.Text)
			}
			return err
		})
	})
}

func TestANewSourceIsReadBeforeItsScopeIsJudged(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		site, blog, closed := r.site("site.test"), r.site("blog.test"), r.site("closed.test")
		closed.robots("User-agent: *", "Disallow: /")
		r.add(site.page("/"))
		r.add(blog.feed("/feed", ""))
		r.add(closed.page("/"))
		urls := []string{site.page("/new"), blog.page("/new"), closed.page("/new"), "http://stranger.test/"}
		if found := must(r.crawler.Status.Inspect(urls[0], 0)); !strings.Contains(found.Reason.String(), "first visit") {
			t.Errorf("before the first visit: %s", found.Reason)
		}
		r.attendFor(time.Minute, func() {
			ctx, stop := context.WithTimeout(t.Context(), 30*time.Second)
			defer stop()
			if !must(r.crawler.Priority.AwaitScope(ctx, urls)) {
				t.Error("a source was not read")
			}
			if wanted := must(r.crawler.Priority.Wants(urls)); !slices.Equal(wanted, urls[:2]) {
				t.Errorf("%q are wanted", wanted)
			}
		})
	})
}

func TestA404ThatItsOwnerAnnouncesIsConfirmedAtOnce(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("blog.test")
		announced, other := s.page("/announced"), s.page("/other")
		r.add(s.page("/", announced, other))
		r.run()
		r.attendFor(time.Minute, func() {
			r.hurry(s.answer("/announced", http.StatusNotFound))
			must(r.crawler.Priority.Add([]string{s.answer("/other", http.StatusNotFound)}, false))
		})
		r.wantCount(announced, 3)
		if found := must(r.crawler.Status.Inspect(announced, 0)); found.State != Removed {
			t.Errorf("the announced page is %s: %s", found.State, found.Reason)
		}
		if found := must(r.crawler.Status.Inspect(other, r.listing(other).Revision)); found.State != Searchable || !strings.Contains(found.Reason.String(), "404") {
			t.Errorf("the other is %s: %s", found.State, found.Reason)
		}
	})
}

func TestASiteThatIsFollowedByItsFeedMayAnnounceItsPages(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		blog := r.site("blog.test")
		r.add(blog.feed("/ann/feed", ""))
		r.run()
		own, neighbours := blog.page("/ann/new"), blog.page("/bob/new")
		r.attendFor(time.Minute, func() { must(r.crawler.Priority.Add([]string{own, neighbours}, true)) })
		r.wantCount(own, 1)
		r.wantCount(neighbours, 0)
	})
}

func TestAFeedWithoutASelfLinkIsATopicOnlyIfItsSitePublishesIt(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		const hub = `<link rel="hub" href="http://hub.test/"/>`
		s := r.site("blog.test")
		secret, named := s.feed("/private/token", hub), s.feed("/named", hub+`<link rel="self" href="http://Blog.test:80/named"/>`)
		r.add(secret)
		r.add(named)
		r.run()
		topics := must(r.crawler.Feeds.Topics())
		if len(topics) != 2 || topics[0].Self != "http://Blog.test:80/named" || topics[0].Private || !topics[1].Private {
			t.Errorf("the topics are %+v", topics)
		}
	})
}
