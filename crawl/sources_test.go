package crawl

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"syscall"
	"testing"
	"time"

	"freshet/crawl/extract"
	"freshet/crawl/fetch"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/source"

	"freshet/internal/config"
	"freshet/internal/i18n"
	"freshet/internal/page"
)

func TestAStartThatRedirects(t *testing.T) {
	for name, c := range map[string]struct {
		start  string
		status int
		target string
		// scope is where pages are then taken from; "" if the operator is told instead.
		scope string
	}{
		"to its folder":      {"/docs", 301, "http://a.test/docs/", "http://a.test/docs/"},
		"to a language":      {"/docs/", 302, "http://a.test/docs/en/", "http://a.test/docs/"},
		"to www":             {"/docs/", 302, "http://www.a.test/docs/", "http://www.a.test/docs/"},
		"to a new domain":    {"/docs/", 301, "http://b.test/docs/", ""},
		"to a new folder":    {"/docs/", 308, "http://a.test/manual/", "http://a.test/manual/"},
		"to a login form":    {"/docs/", 302, "http://a.test/login/", ""},
		"to somebody else's": {"/docs/", 302, "http://b.test/docs/", ""},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				sites := map[string]*site{"a.test": r.site("a.test"), "www.a.test": r.site("www.a.test"), "b.test": r.site("b.test")}
				host, path, _ := strings.Cut(strings.TrimPrefix(c.target, "http://"), "/")
				s := sites[host]
				inside := s.page("/" + strings.TrimPrefix(c.scope, s.url+"/") + "inside")
				s.page("/"+path, inside, s.page("/outside"))
				r.add(sites["a.test"].answer(c.start, c.status, "Location", c.target))
				for range 2 {
					got := r.runAll()
					if c.scope == "" {
						r.wantStored()
						wantProblem(t, got.Problems, c.target, "has moved")
					} else if r.wantStored(c.target, inside); len(got.Problems) > 0 {
						t.Error(got.Problems)
					}
				}
			})
		})
	}
}

func TestASiteThatMovesIsFollowedAndOneThatMovesBackToo(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		old, next := r.site("old.test"), r.site("new.test")
		move := func(from, to *site) []string {
			for _, path := range []string{"/robots.txt", "/", "/p0", "/p1"} {
				from.answer(path, 301, "Location", to.url+path)
			}
			to.robots()
			return to.pages(2)
		}
		r.add(old.pages(2)[0])
		r.run()
		before, urls := r.stored(), move(old, next)
		r.live(2 * day)
		r.wantStored(before...)
		r.wantCount(urls[0], 0)
		wantProblem(t, i18n.Strings(must(r.crawler.Status.State()).Problems), "another domain", "freshet add "+urls[0])
		r.add(urls[0])
		r.run()
		r.wantStored(urls...)
		if got := must(r.crawler.Status.Sources()).Sources[0]; got.Location != urls[0] || got.Pages != 3 || got.Problem != "" {
			t.Errorf("%+v", got)
		}
		urls = move(next, old)
		r.live(4 * day)
		r.wantStored(urls...)
	})
}

func TestStrangersCannotAimUsAtPrivateAddresses(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		inner, own, s := r.siteAt("inner.test", "10.0.0.7"), r.siteAt("own.test", "10.0.0.8"), r.site("a.test")
		r.addWith(source.Config{URL: own.page("/docs/"), Own: true})
		now := time.Now()
		r.add(s.feed("/feed", "", post{url: inner.page("/"), at: now}, post{url: own.page("/admin"), at: now},
			post{url: s.answer("/hop", 302, "Location", inner.url+"/hop"), at: now}))
		r.add(s.answer("/moved", 301, "Location", inner.url+"/moved"), inner.page("/added/"))
		rebound := r.site("b.test")
		rebound.answer("/robots.txt", 302, "Location", inner.url+"/robots.txt")
		r.add(rebound.page("/"))
		problems := r.run().Problems
		if _, err := r.crawler.Client.get(t.Context(), fetch.Request{URL: s.answer("/check", 302, "Location", own.url+"/admin")}); err == nil {
			t.Error("check followed a stranger's redirect inward")
		}
		r.wantStored(own.url + "/docs/")
		if hits := append(r.seen(inner.url), r.seen(own.url+"/admin")...); len(hits) > 0 {
			t.Errorf("asked for %v", hits)
		}
		if all := strings.Join(problems, "\n"); len(problems) != 5 || strings.Count(all, "private address 10.0.0.") != 4 {
			t.Errorf("problems:\n%s", all)
		}

		r.opts.Config.Crawl.AllowNetworks = []config.Network{{Prefix: netip.MustParsePrefix("10.0.0.7/32")}}
		r.restart()
		r.runAll()
		r.wantCount(inner.url+"/", 1)
		r.wantCount(own.url+"/admin", 0)
	})
}

func TestANameThatComesToPointInwardIsRefused(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		url := r.site("a.test").page("/")
		r.add(url)
		r.run()
		r.siteAt("a.test", "192.168.0.1")
		wantProblem(t, r.runAll().Problems, "private address 192.168.0.1", "--own")
		r.wantCount(url, 1)
		r.wantStored(url)
	})
}

func TestAddRefusesWithTheReasonAndAddsNothing(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		url := r.site("a.test").page("/")
		for want, bad := range map[string]source.Config{
			"11.0.0.1 is public":  {URL: url, Own: true},
			"cannot be resolved":  {URL: "nowhere.test", Own: true},
			"only http and https": {URL: "ftp://a.test/"},
			"main[":               {URL: url, Options: extract.Options{Select: "main["}},
			"empty pattern":       {URL: url, Exclude: []string{""}},
			"budget is -1":        {URL: url, Budget: -1},
		} {
			if _, err := r.crawler.Sources.Add(t.Context(), []source.Config{{URL: "b.test"}, bad}); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		if n := must(r.crawler.Status.State()).Sources; n > 0 {
			t.Errorf("%d sources", n)
		}
	})
}

func TestPublicSitesWaitForAContact(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		contact := r.opts.Config.Bot.Contact
		r.opts.Config.Bot.Contact = ""
		r.restart()
		a, b := r.site("a.test").page("/"), r.site("b.test").page("/")
		if added := must(r.crawler.Sources.Add(t.Context(), []source.Config{{URL: a}, {URL: b}})); added[0].Warning == "" {
			t.Error("add gave no warning")
		}
		got := r.run()
		if wantProblem(t, got.Problems, "contact", "freshet.toml"); !got.NeedsContact || len(r.seen("")) > 0 {
			t.Errorf("%+v", got)
		}
		r.opts.Config.Bot.Contact = contact
		r.restart()
		r.run()
		r.wantStored(a, b)
	})
}

func TestDroppingASourceEndsItsProblemAndRestartsOneThatLedToIt(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		target := s.page("/new/")
		r.add("http://typo.test/", target, s.answer("/old/", 301, "Location", target))
		r.run()
		must(r.crawler.Sources.Drop("typo.test"))
		must(r.crawler.Sources.Drop(target))
		if got := r.run(); got.Problems != nil {
			t.Error(got.Problems)
		}
		r.wantStored(target)
	})
}

func TestASiteThatStaysDownIsReportedWithItsRuns(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.add("http://typo.test/")
		r.live(39 * 10 * time.Minute)
		wantProblem(t, i18n.Strings(must(r.crawler.Status.State()).Problems), "http://typo.test", "39 runs in a row", "cannot be resolved", "check the address")
		wantProblem(t, []string{must(r.crawler.Status.Sources()).Sources[0].Problem}, "39 runs in a row")
	})
}

func TestPatternsSelectorsAndBudgetApplyAndCanBeChanged(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		urls := s.pages(5)
		s.serve("/p0", "text/html", document("", prose("p0")+"<span class=ad> buy now</span>"))
		r.addWith(source.Config{URL: urls[0], Budget: 3})
		wantProblem(t, r.run().Problems, "budget of 3 pages", "--budget")
		r.wantStored(urls[:3]...)

		narrowed := source.Config{URL: urls[0], Exclude: []string{"/p1", "4$"}, Options: extract.Options{Omit: ".ad"}, Edit: source.Edit{Reset: true}}
		r.addWith(narrowed)
		r.wantRemoved(urls[2], page.Dropped)
		if got := r.run(); got.Changed != 1 || got.Problems != nil {
			t.Errorf("%+v", got)
		}
		r.wantStored(urls[0], urls[1], urls[3], urls[4])
		r.wantCount(urls[5], 0)
		if r.addWith(narrowed); r.run().Requests > 0 {
			t.Error("adding with the same flags caused a recrawl")
		}

		r.addWith(source.Config{URL: urls[0], Trusted: true})
		if got := must(r.crawler.Status.Sources()).Sources[0]; got.Omit != ".ad" || len(got.Exclude) != 2 || !got.Trusted {
			t.Errorf("adding it again left %+v", got.Config)
		}

		mistyped := source.Config{URL: urls[0], Include: []string{"p1"}, Edit: source.Edit{Given: []string{"exclude"}}}
		if _, err := r.crawler.Sources.Add(t.Context(), []source.Config{mistyped}); err == nil || !strings.Contains(err.Error(), "remove 4 of the 4 pages") {
			t.Errorf("a pattern that leaves nothing: %v", err)
		}
		r.wantStored(urls[0], urls[1], urls[3], urls[4])
		mistyped.Edit.Force = true
		r.addWith(mistyped)
		r.run()
		r.wantStored(urls[2])
	})
}

func TestDropRemovesWhatNoOtherSourceHolds(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		blog := s.page("/blog/", s.page("/blog/one"))
		r.add(s.page("/", s.page("/about"), blog))
		r.run()
		r.add(blog)
		r.run()
		if got := must(r.crawler.Status.Sources()).Sources; got[0].Pages != 2 || got[1].Pages != 2 {
			t.Errorf("%+v", got)
		}
		if got := must(r.crawler.Sources.Drop("a.test/blog")); got.Pages != 0 {
			t.Errorf("%+v", got)
		}
		r.add(blog)
		r.run()
		if got := must(r.crawler.Sources.Drop(s.url)); got.Pages != 2 {
			t.Errorf("%+v", got)
		}
		r.runAll()
		r.wantStored(blog, blog+"one")
		r.wantCount(s.url+"/about", 1)
		if _, err := r.crawler.Sources.Drop(s.url); err == nil {
			t.Error("dropped twice")
		}
		r.add(s.url)
		r.run()
		r.wantStored(s.url+"/", s.url+"/about", blog, blog+"one")
	})
}

func TestDropDuringARunLeavesNothingBehind(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		urls := r.site("a.test").pages(50)
		r.add(urls[0])
		time.AfterFunc(10*second, func() { must(r.crawler.Sources.Drop(urls[0])) })
		if got := r.run(); got.Requests > 12 {
			t.Error(got)
		}
		r.wantStored()
	})
}

func TestOnlyTrustedPagesTakeTheFastPath(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		trusted := r.site("a.test").page("/")
		r.addWith(source.Config{URL: trusted, Trusted: true}, source.Config{URL: r.site("b.test").page("/")})
		r.run()
		if changes := must(r.opts.Store.Changes(0, 10)); len(changes) != 1 || changes[0].URL != trusted {
			t.Errorf("the change log has %+v", changes)
		}
	})
}

func TestAFailedCommitLeavesTheSourcesAsTheStoreHasThem(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.add("a.test")
		err := explainFullDisk(r.db().Update(func(tx crawldb.Tx) error {
			return errors.Join(tx.DeleteSource("https://a.test/"), fmt.Errorf("write: %w", syscall.ENOSPC))
		}))
		if !strings.Contains(err.Error(), "the disk is full") || must(r.crawler.Status.State()).Sources != 1 {
			t.Errorf("%v, with %+v", err, must(r.crawler.Status.State()))
		}
	})
}
