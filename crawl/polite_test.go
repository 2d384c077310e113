package crawl

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/source"
	"freshet/internal/i18n"
	"freshet/internal/journal"
)

const second = time.Second

func TestCrawlsASiteAtOneRequestASecondUnderItsOwnName(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		urls := r.site("a.test").pages(5)
		r.add(urls[0])
		if len(r.seen("")) > 0 {
			t.Error("add made a request")
		}
		if got := r.run(); got.Requests != 7 || got.Added != 6 || got.Backlog || len(got.Problems) > 0 {
			t.Errorf("summary %+v", got)
		}
		r.wantStored(urls...)
		hits := r.seen("")
		r.wantGaps(hits, second, 1050*time.Millisecond)
		if got := hits[0].header.Get("User-Agent"); hits[0].url != "http://a.test/robots.txt" ||
			got != "FreshetBot/1.2 (+https://search.test/bot; ops@search.test)" {
			t.Errorf("first came %s from %q", hits[0].url, got)
		}
		r.restart()
		if got := r.run(); got.Requests != 0 {
			t.Errorf("a restart made %d requests", got.Requests)
		}
	})
}

func TestPauseIsTheLongestThatApplies(t *testing.T) {
	for name, c := range map[string]struct {
		robots      string
		slow, pause time.Duration
	}{
		"Crawl-delay":                 {robots: "User-agent: *\nCrawl-delay: 45", pause: 45 * second},
		"a shorter Crawl-delay":       {robots: "User-agent: *\nCrawl-delay: 0.2", pause: second},
		"a slow server":               {slow: 2 * second, pause: 6 * second},
		"a very slow server":          {slow: 25 * second, pause: time.Minute},
		"our group before the star's": {robots: "User-agent: FreshetBot\nAllow: /\n\nUser-agent: *\nDisallow: /\nCrawl-delay: 60", pause: second},
		"our group after the star's":  {robots: "User-agent: *\nDisallow: /\nCrawl-delay: 60\n\nUser-agent: freshetbot\nDisallow:", pause: second},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(_ *testing.T, r *rig) {
				s := r.site("a.test")
				urls := s.pages(3)
				s.robots(c.robots)
				for path, handler := range s.handlers {
					s.handle(path, func(w http.ResponseWriter, req *http.Request) {
						time.Sleep(c.slow)
						handler(w, req)
					})
				}
				r.add(urls[0])
				r.run()
				r.wantStored(urls...)
				r.wantGaps(r.seen(""), c.pause, c.pause*105/100)
			})
		})
	}
}

func TestALongCrawlDelayIsKeptAndNotSatOut(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		s.serve("/robots.txt", "text/plain", "User-agent: *\nCrawl-delay: 3600", "Cache-Control", "max-age=60")
		urls := s.pages(2)
		r.add(urls[0])
		start := time.Now()
		wantProblem(t, r.run().Problems, "http://a.test is paused until 2000-01-01 01:0", "1 h between")
		if took := time.Since(start); took > 2*second {
			t.Errorf("the run took %s", took)
		}
		r.live(4 * time.Hour)
		r.wantStored(urls...)
		r.wantGaps(r.seen(""), time.Hour, 75*time.Minute)
	})
}

func TestHostsAtOneAddressAreOneQueueThatASlowHostDoesNotBlock(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		slow := r.siteAt("slow.shared.test", "11.1.1.1")
		slow.robots("User-agent: *", "Crawl-delay: 80")
		urls := slow.pages(1)
		r.add(urls[0])
		for i := range 8 {
			pages := r.siteAt(fmt.Sprintf("b%d.shared.test", i), "11.1.1.1").pages(2)
			r.add(pages[0])
			urls = append(urls, pages...)
		}
		r.run()
		r.wantStored(urls...)
		r.wantGaps(r.seen(""), second, 90*second)
		quick := r.seen("http://b")
		if took := quick[len(quick)-1].end.Sub(quick[0].start); took > 34*second {
			t.Errorf("%d requests took %s", len(quick), took)
		}
	})
}

func TestThreeHundredAddressesGoAsFastAsTheirPausesAllow(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		for i := range 300 {
			r.add(r.site(fmt.Sprintf("s%d.test", i)).pages(2)[0])
		}
		start := time.Now()
		if got, took := r.run(), time.Since(start); got.Added != 900 || took > 3200*time.Millisecond {
			t.Errorf("%v in %s; three pauses were needed", got, took)
		}
	})
}

func TestTooManyRequestsPausesTheWholeHostAcrossRestarts(t *testing.T) {
	date := func(hour int) string { return time.Date(1990, 1, 1, hour, 0, 0, 0, time.UTC).Format(http.TimeFormat) }
	for name, c := range map[string]struct {
		status  int
		headers []string
		pause   time.Duration
	}{
		"429":                   {429, nil, time.Minute},
		"429 asking for little": {429, []string{"Retry-After", "2"}, time.Minute},
		"429 asking for days":   {429, []string{"Retry-After", "200000"}, 200000 * second},
		"503 with nonsense":     {503, []string{"Retry-After", "soon"}, time.Minute},
		"503 by its own clock":  {503, []string{"Date", date(1), "Retry-After", date(4)}, 3 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				s := r.site("a.test")
				urls := s.pages(3)
				s.answer("/p0", c.status, c.headers...)
				r.add(urls[0], r.site("b.test").page("/"))
				wantProblem(t, r.run().Problems, "http://a.test is paused until", fmt.Sprint(c.status))
				s.page("/p0")
				r.restart()
				r.runAll()
				r.wantStored(urls[0], "http://b.test/")

				time.Sleep(c.pause - 10*second)
				r.restart()
				if got := r.run(); len(got.Problems) > 0 {
					t.Errorf("afterwards: %v", got.Problems)
				}
				r.wantStored(append(urls, "http://b.test/")...)
				r.wantGaps(r.seen(s.url)[2:4], c.pause, c.pause+second)
				if !slices.ContainsFunc(journaled[journal.Request](r), func(l journal.Request) bool { return l.Pause == c.pause }) {
					t.Error("the journal does not have the pause")
				}
			})
		})
	}
}

func TestAPauseIsReportedEvenWhenNothingElseIsDue(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.add(r.site("a.test").answer("/", http.StatusTooManyRequests))
		wantProblem(t, r.run().Problems, "http://a.test is paused until 2000-01-01 00:01:01 UTC", "429")
	})
}

func TestARobotsFileThatAsksForAPauseShowsAsOne(t *testing.T) {
	for _, c := range []struct {
		status           int
		retryAfter, says string
	}{
		{429, "", "is paused until 2000-01-01 00:01:00 UTC"},
		{429, "3600", "is paused until 2000-01-01 01:00:00 UTC"},
		{503, "3600", "is paused until 2000-01-01 01:00:00 UTC"},
		{503, "", "cannot be crawled"},
	} {
		t.Run(fmt.Sprint(c.status, " ", c.retryAfter), func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				s := r.site("a.test")
				s.handle("/robots.txt", func(w http.ResponseWriter, _ *http.Request) {
					if c.retryAfter != "" {
						w.Header().Set("Retry-After", c.retryAfter)
					}
					w.WriteHeader(c.status)
				})
				r.add(s.page("/"))
				wantProblem(t, r.run().Problems, c.says, fmt.Sprint("its robots.txt answers ", c.status))
				if source := must(r.crawler.Status.Sources()).Sources[0]; (source.Paused == nil) != (c.says == "cannot be crawled") {
					t.Errorf("%+v: paused until %v", c, source.Paused)
				}
			})
		})
	}
}

func TestRepeatedRefusalsBackOffFurther(t *testing.T) {
	for _, status := range []int{429, 403, 500} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				s := r.site("a.test")
				r.add(s.pages(40)[0])
				for i := range 40 {
					s.answer(fmt.Sprintf("/p%d", i), status)
				}
				r.live(6 * time.Hour)
				hits := r.seen(s.url + "/p")
				r.wantGaps(hits[len(hits)-2:], time.Hour, 3*time.Hour)
				wantProblem(t, i18n.Strings(must(r.crawler.Status.State()).Problems), "http://a.test")
			})
		})
	}
}

func TestAPauseHoldsAfterACrashInMidRequest(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		s := r.site("a.test")
		s.robots("User-agent: *", "Crawl-delay: 20")
		r.add(s.page("/"))
		r.run()
		time.Sleep(time.Hour)
		sent := journal.Request{At: time.Now(), Kind: journal.Sent, URL: s.url + "/", Address: "11.0.0.1"}
		if err := r.opts.Journal.Write(sent); err != nil {
			r.t.Fatal(err)
		}
		time.Sleep(5 * second)
		r.restart()
		r.runAll()
		r.wantGaps([]hit{{end: sent.At.Add(5 * second)}, r.seen("")[2]}, 20*second, 21*second)
	})
}

func TestAStepOfTheWallClockNeitherShortensAPauseNorLooksLikeAViolation(t *testing.T) {
	for _, step := range []time.Duration{3 * time.Hour, -30 * time.Hour} {
		t.Run(step.String(), func(t *testing.T) {
			simulate(t, func(_ *testing.T, r *rig) {
				s := r.site("a.test")
				s.robots("User-agent: *", "Crawl-delay: 10")
				urls := s.pages(4)
				r.add(urls[0])
				stepAt := time.Now().Add(25 * second)
				wall := func() time.Time {
					if now := time.Now(); now.Before(stepAt) {
						return now
					}
					return time.Now().Add(step)
				}
				r.opts.Now = wall
				r.restart()
				r.run()
				r.restart()
				r.runAll()
				r.wantStored(urls...)
				r.wantGaps(r.seen(""), 10*second, 11*second)
				r.wantCount(urls[4], 2)
			})
		})
	}
}

func TestAnOwnServerGetsOnlyThePausesThatItAsksFor(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.siteAt("wiki.corp", "10.0.0.5")
		urls := s.pages(100)
		r.opts.Config.Bot.Contact = ""
		r.restart()
		r.addWith(source.Config{URL: urls[0], Own: true})
		start := time.Now()
		if r.run(); time.Since(start) > second {
			t.Errorf("it took %s", time.Since(start))
		}
		r.wantStored(urls...)

		s.robots("User-agent: *", "Crawl-delay: 2")
		before := len(r.seen(""))
		r.runAll()
		r.wantGaps(r.seen("")[before:], 2*second, 2100*time.Millisecond)

		s.robots()
		s.answer("/p50", http.StatusTooManyRequests)
		wantProblem(t, r.runAll().Problems, "paused")
	})
}

func TestARobotsFileThatCannotBeReadForbidsAllAndRemovesNothing(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"503":     func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"429":     func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) },
		"timeout": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"hang-up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				s := r.site("a.test")
				urls := s.pages(1)
				r.add(urls[0])
				r.run()
				s.handle("/robots.txt", handler)
				says := "http://a.test cannot be crawled"
				if name == "429" {
					says = "http://a.test is paused"
				}
				wantProblem(t, r.runAll().Problems, says, "robots.txt")
				r.live(39 * 10 * time.Minute)
				wantProblem(t, i18n.Strings(must(r.crawler.Status.State()).Problems), "a.test")
				r.wantStored(urls...)
				r.wantCount(urls[0], 1)
				r.wantGaps(r.seen(""), second, 24*time.Hour)

				s.robots()
				r.live(7 * time.Hour)
				r.wantCount(urls[1], 2)
				if got := must(r.crawler.Status.State()).Problems; len(got) > 0 {
					t.Errorf("afterwards: %v", got)
				}
			})
		})
	}
}

func TestRobotsRulesBindEveryHopAndMatchTheQuery(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s, cdn := r.site("a.test"), r.site("cdn.test")
		s.answer("/robots.txt", http.StatusFound, "Location", "/r2")
		s.answer("/r2", http.StatusMovedPermanently, "Location", cdn.serve("/a.txt", "text/plain",
			"User-agent: *\nDisallow: /*.log\nDisallow: /index.php?search=*\nDisallow: /private"))
		s.answer("/out", http.StatusFound, "Location", s.page("/private"))
		s.page("/index.php")
		r.add(s.page("/", "/a/b.log", "/index.php?search=x", "/index.php?page=x", "/out"))
		r.add(s.answer("/feed", http.StatusFound, "Location", "/private/feed"))
		wantProblem(t, r.run().Problems, "/feed", "robots.txt forbids")
		r.runAll()
		r.wantStored(s.url+"/", s.url+"/index.php?page=x")
		for _, h := range r.seen("") {
			if strings.Contains(h.url, "private") || strings.Contains(h.url, "search") || strings.Contains(h.url, ".log") {
				t.Errorf("%s was asked for", h.url)
			}
		}
		if lines := journaled[journal.Forbidden](r); len(lines) != 3 {
			t.Errorf("left alone: %v; want three URLs, once each", lines)
		}
	})
}

func TestRobotsIsReadDailyAndConditionally(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		s.robots("User-agent: *", "Disallow: /x")
		r.addWith(source.Config{URL: s.feed("/feed", ""), Trusted: true})
		r.live(60 * time.Hour)
		hits := r.seen(s.url + "/robots.txt")
		r.wantGaps(hits, 23*time.Hour, 24*time.Hour+time.Minute)
		if len(hits) != 3 || hits[2].header.Get("If-None-Match") == "" {
			t.Errorf("requests: %v", hits)
		}
	})
}

func TestARunCutShortGoesOnWhereItStopped(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		urls := r.site("a.test").pages(30)
		r.add(urls[0])
		var last Progress
		start := time.Now()
		got := r.runWith(RunOptions{Until: start.Add(10 * second), Progress: func(p Progress) { last = p }})
		if !got.Backlog || time.Since(start) > 10*second || last.Stored != got.Added || last.Due != 31-got.Added {
			t.Errorf("%+v after %s, with progress %+v", got, time.Since(start), last)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 5*second)
		defer cancel()
		if _, err := r.crawler.Scheduler.Run(ctx, RunOptions{}); err == nil {
			t.Error("an interrupted run reported no error")
		}
		r.restart()
		r.run()
		r.wantStored(urls...)
		if hits := r.seen(""); len(hits) != 32 {
			t.Errorf("%d requests for 31 pages", len(hits))
		}
		r.wantGaps(r.seen(""), second, 2*second)
	})
}

func TestARunTakesUpANewSourceAndASecondRunWaits(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		r.add(r.site("a.test").pages(60)[0])
		first := make(chan Summary)
		go func() { first <- must(r.crawler.Scheduler.Run(t.Context(), RunOptions{})) }()
		time.Sleep(5 * second)
		late := r.site("b.test").page("/")
		r.add(late)
		if got := r.runWith(RunOptions{Until: time.Now().Add(5 * second)}); got.Requests > 0 || !must(r.crawler.Status.State()).Running {
			t.Errorf("the second run: %+v", got)
		}
		r.wantCount(late, 1)
		if got := <-first; got.Added != 62 {
			t.Errorf("the first run: %+v", got)
		}
	})
}

func TestFetchOnceSharesThePausesOfARun(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		r.add(s.pages(10)[0])
		ended := make(chan Summary)
		go func() { ended <- must(r.crawler.Scheduler.Run(t.Context(), RunOptions{})) }()
		response := must(r.crawler.Client.get(t.Context(), fetch.Request{URL: s.answer("/old", http.StatusMovedPermanently, "Location", "/p1")}))
		if <-ended; response.URL != s.url+"/p1" || len(response.Body) == 0 {
			t.Errorf("got %s, %d bytes", response.URL, len(response.Body))
		}
		r.wantGaps(r.seen(""), second, 2*second)
	})
}
