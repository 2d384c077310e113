package crawl

import (
	"bytes"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"freshet/crawl/check"
	"freshet/crawl/extract"
	"freshet/crawl/source"
	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/store/storetest"
)

func TestASourceThatYieldsNothingIsNotWell(t *testing.T) {
	const login = `<title>Sign in</title><h1>Sign in</h1><form><input name=user><input type=password></form>`
	for want, harm := range map[string]func(*site) string{
		"noindex": func(s *site) string { return s.pageWith("/", `<meta name=robots content=noindex>`) },
		"no text": func(s *site) string { return s.serve("/", "text/html", `<div id=root></div>`) },
		"need JavaScript": func(s *site) string {
			return s.serve("/", "text/html", `<div id=root></div><script src=app.js></script>`)
		},
		"login form": func(s *site) string {
			return s.answer("/", 302, "Location", s.serve("/login", "text/html", login))
		},
		"404": func(s *site) string { return s.feed("/feed", "", post{url: s.url + "/missing", at: time.Now()}) },
	} {
		t.Run(want, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				r.add(harm(r.site("a.test")))
				wantProblem(t, r.run().Problems, want)
				wantProblem(t, []string{must(r.crawler.Status.Sources()).Sources[0].Problem}, want)
				if failing := must(r.crawler.Status.Failing()); len(failing) != 1 {
					t.Errorf("failing: %v", failing)
				}
			})
		})
	}
}

func TestAFeedThatBecomesAPageForSaleStaysAProblem(t *testing.T) {
	const forSale = `<title>This domain is for sale</title><p>Buy this domain today, and get a year of hosting with it.`
	for name, park := range map[string]func(*site){
		"in its place": func(s *site) {
			s.handle("/feed", func(w http.ResponseWriter, req *http.Request) {
				if req.Header.Get("If-None-Match") != "" {
					w.WriteHeader(http.StatusNotModified)
				}
				fmt.Fprint(w, forSale)
			})
		},
		"by a 301": func(s *site) { s.answer("/feed", 301, "Location", s.serve("/", "text/html", forSale)) },
		"by a 302": func(s *site) { s.answer("/feed", 302, "Location", s.serve("/", "text/html", forSale)) },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				s := r.site("a.test")
				one := s.post("/one")
				feed := s.feed("/feed", "", one)
				r.add(feed)
				r.run()
				park(s)
				r.tick = 6 * time.Hour
				r.live(8 * day)
				wantProblem(t, i18n.Strings(must(r.crawler.Status.State()).Problems), "cannot be read as a feed")
				r.add(feed)
				r.live(2 * day)
				wantProblem(t, i18n.Strings(must(r.crawler.Status.State()).Problems), "cannot be read as a feed")
				r.wantStored(one.url)
			})
		})
	}
}

func TestCheckReadsAPageAsItsSourceDoes(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		inner := s.serve("/docs/old/page", "text/html", document("", "Otters swim.<span class=ad> Buy now</span>"))
		r.addWith(source.Config{URL: s.page("/docs/"), Options: extract.Options{Omit: ".ad"}, Exclude: []string{"/docs/old/"}})
		for range 2 { // before the source's first visit, and after
			if p := must(r.crawler.Client.Check(t.Context(), check.Request{Target: inner})).Page; p.Text != "Otters swim." || !p.LeftOut {
				t.Errorf("read %+v", p)
			}
			r.run()
		}
	})
}

func TestInspectionNamesWhatKeepsAnUnvisitedPageOut(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		shut, open := r.site("a.test"), r.site("b.test")
		shut.robots("User-agent: *", "Disallow: /")
		r.add(shut.page("/"), open.page("/", "/otter.png"))
		r.run()
		for url, want := range map[string]string{shut.url + "/page": "Disallow: /", open.url + "/otter.png": "picture"} {
			if got := must(r.crawler.Status.Inspect(url, 0)); got.State != Excluded || !strings.Contains(got.Reason.String(), want) {
				t.Errorf("%s is %s: %s", url, got.State, got.Reason)
			}
		}
	})
}

func TestTheJournalCountsWhatWasReadOfErrorPagesToo(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		s.handle("/missing", func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusNotFound)
			fmt.Fprint(w, strings.Repeat("not here ", 10_000))
		})
		r.add(s.page("/", "/missing"))
		r.run()
		var total int64
		for _, line := range journaled[journal.Request](r) {
			total += line.Bytes
		}
		if total < 90_000 || total > 93_000 {
			t.Errorf("%d bytes, for an error page of 90,000 and two small bodies", total)
		}
	})
}

func TestADamagedRecordCostsOneURL(t *testing.T) {
	for name, record := range map[string]struct{ table, key string }{
		"a page's entry": {"crawl.urls", "http://a.test/p0"}, "the start's entry": {"crawl.urls", "http://a.test/"},
		"a listing": {"listings", "http://a.test/p0"}, "robots.txt": {"crawl.robots", "http://a.test"},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				s := r.site("a.test")
				urls := s.pages(3)
				r.add(urls[0])
				r.run()
				r.run()
				storetest.Damage(t, filepath.Dir(r.opts.Journal.Dir()), record.table, record.key)
				r.restart()
				urls = append(urls, s.page("/p9"))
				s.page("/", urls...)
				s.page("/p0", "/p1")
				r.tick = 6 * time.Hour
				r.live(3 * day)
				r.wantStored(urls...)
			})
		})
	}
}

func TestLargeBodiesTakeTurnsAndAllAreReadInTheEnd(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		var posts []string
		var sending, most atomic.Int64
		for i := range 12 {
			s := r.site(fmt.Sprintf("h%d.test", i))
			posts = append(posts, s.page("/post"))
			start := "<rss><channel><item><link>" + s.url + "/post</link></item></channel></rss>"
			const size = 20 << 20
			r.add(s.handle("/feed", func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Length", fmt.Sprint(size))
				if _, err := w.Write(append([]byte(start), bytes.Repeat([]byte(" "), size-len(start)-1)...)); err == nil {
					most.Store(max(most.Load(), sending.Add(1)))
					time.Sleep(10 * time.Second)
					sending.Add(-1)
					fmt.Fprint(w, " ")
				}
			}))
		}
		r.run()
		r.wantStored(posts...)
		if most.Load() != 5 {
			t.Errorf("%d bodies of 20 MiB were held at once", most.Load())
		}
	})
}
