package crawl

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/internal/crawldb"
	"freshet/internal/journal"
	"freshet/internal/page"
	"freshet/internal/store"
)

const day = 24 * time.Hour

func TestWhatRemovesAPageAndHowItReturns(t *testing.T) {
	for name, c := range map[string]struct {
		harm func(*site)
		runs int
		want page.Reason
	}{
		"410":                    {func(s *site) { s.answer("/p0", 410) }, 1, page.Gone},
		"404 once":               {func(s *site) { s.answer("/p0", 404) }, 1, ""},
		"404 twice":              {func(s *site) { s.answer("/p0", 404) }, 2, page.NotFound},
		"500":                    {func(s *site) { s.answer("/p0", 500) }, 3, ""},
		"403 once":               {func(s *site) { s.answer("/p0", 403) }, 1, ""},
		"401 twice":              {func(s *site) { s.answer("/p0", 401) }, 2, page.Denied},
		"403 twice":              {func(s *site) { s.answer("/p0", 403) }, 2, page.Denied},
		"451 twice":              {func(s *site) { s.answer("/p0", 451) }, 2, page.Denied},
		"a picture once":         {func(s *site) { s.serve("/p0", "image/png", "PNG") }, 1, ""},
		"a picture twice":        {func(s *site) { s.serve("/p0", "image/png", "PNG") }, 2, page.Unreadable},
		"a picture with noindex": {func(s *site) { s.serve("/p0", "image/png", "PNG", "X-Robots-Tag", "noindex") }, 1, page.NoIndex},
		"binary data twice":      {func(s *site) { s.serve("/p0", "text/html", strings.Repeat("\x00\x01", 200)) }, 2, page.Unreadable},
		"timeout":                {func(s *site) { s.handle("/p0", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }) }, 3, ""},
		"302 for a bit":          {func(s *site) { s.answer("/p0", 302, "Location", "/p1") }, 2, ""},
		"301":                    {func(s *site) { s.answer("/p0", 301, "Location", "/p1") }, 1, page.Moved},
		"meta refresh":           {func(s *site) { s.pageWith("/p0", `<meta http-equiv=refresh content="0; url=/p1">`) }, 1, page.Moved},
		"canonical":              {func(s *site) { s.pageWith("/p0", `<link rel=canonical href=/p1>`) }, 2, page.Moved},
		"meta noindex":           {func(s *site) { s.pageWith("/p0", `<meta name=freshetbot content=noindex>`) }, 2, page.NoIndex},
		"Disallow":               {func(s *site) { s.robots("User-agent: *", "Disallow: /p0") }, 2, page.Disallowed},
		"noindex on a 304": {func(s *site) {
			s.serve("/p0", "text/html", document("", prose(s.url+"/p0")), "X-Robots-Tag", "noindex")
		}, 2, page.NoIndex},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				s := r.site("a.test")
				urls := s.pages(2)
				r.add(urls[0])
				r.run()
				c.harm(s)
				for range c.runs {
					r.runAll()
				}
				r.wantRemoved(urls[1], c.want)
				if lines := journaled[journal.Removal](r); c.want != "" && (len(lines) != 1 || lines[0].Reason != c.want) {
					t.Errorf("journaled %+v", lines)
				}

				s.page("/p0")
				s.robots()
				for range 6 {
					time.Sleep(day)
					r.run()
				}
				r.wantStored(urls...)
				if problem := r.entry(urls[1]).Problem; problem.String() != "" {
					t.Errorf("still: %s", problem)
				}
			})
		})
	}
}

func TestAFirst404IsConfirmedByTheNextRunAndThenAskedEverMoreSeldom(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		urls := s.pages(1)
		r.add(urls[0])
		r.run()
		s.answer("/p0", 404)
		r.runAll()
		r.live(10 * time.Minute)
		r.wantRemoved(urls[1], page.NotFound)
		for range 60 {
			time.Sleep(day)
			r.run()
		}
		if hits := r.seen(urls[1]); len(hits) > 9 {
			t.Errorf("%d requests in 60 days", len(hits))
		}
	})
}

func TestOneNightsDisallowRemovesAtOnceAndDoesNotEraseASite(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		urls := s.pages(10)
		r.add(urls[0])
		for range 20 { // the pages are now visited seldom
			r.run()
			time.Sleep(day)
		}
		s.robots("User-agent: *", "Disallow: /")
		got := r.run()
		r.wantStored()
		wantProblem(t, got.Problems, urls[0], "robots.txt forbids it (Disallow: /")
		s.robots()
		r.live(day + 20*time.Minute)
		r.wantStored(urls...)
		if got := must(r.crawler.Status.State()).Problems; got != nil {
			t.Errorf("afterwards: %v", got)
		}
	})
}

func TestASiteThatIsBrokenForANightKeepsItsPages(t *testing.T) {
	for _, status := range []int{404, 502} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				s := r.site("a.test")
				urls := s.pages(20)
				r.add(urls[0])
				r.run()
				for path := range s.handlers {
					s.answer(path, status)
				}
				wantProblem(t, r.runAll().Problems, s.url, strconv.Itoa(status))
				r.live(8 * time.Hour)
				r.wantStored(urls...)
			})
		})
	}
}

func TestARecrawlThatFindsNoChangeRewritesNothing(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		body, stamp := document("", prose("x")), "Sunday, 06-Nov-94 08:49:37 GMT"
		tagged := s.serve("/tagged", "text/html", body, "ETag", "W/\"1\xe9\"", "Last-Modified", stamp)
		bare := s.serve("/bare", "text/html", document("", prose("y")), "ETag", "")
		r.add(s.page("/", tagged, bare))
		r.run()
		before := r.listing(bare)
		// Only a parse would notice that the patterns have changed behind the crawler's back.
		must(0, r.db().Update(func(tx crawldb.Tx) error {
			return tx.UpdateSource(s.url+"/", func(s *crawldb.Source) { s.Exclude = []string{"/tagged", "/bare"} })
		}))
		r.restart()
		s.serve("/tagged", "text/html", body, "ETag", `"2"`)
		got := r.runAll()
		r.runAll()
		if after := r.listing(bare); got.Changed+got.Added > 0 || after.Revision != before.Revision || !after.Seen.After(before.Seen) {
			t.Errorf("%v; %+v became %+v", got, before, after)
		}
		hits := r.seen(tagged)
		if h := hits[1].header; h.Get("If-None-Match") != "W/\"1\xe9\"" || h.Get("If-Modified-Since") != stamp {
			t.Errorf("the second request had %v", h)
		}
		if h := hits[2].header; h.Get("If-None-Match") != `"2"` || h.Get("If-Modified-Since") != "" {
			t.Errorf("the same body with a new ETag was next asked for with %v", h)
		}
	})
}

func TestPagesAreRevisitedAsOftenAsTheirTextChanges(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		lively := s.handle("/lively", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, document("", prose("lively")+time.Now().String()))
		})
		restless := s.handle("/restless", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, document("<!--"+time.Now().String()+"-->", prose("restless")))
		})
		cached := s.serve("/cached", "text/html", document("", prose("cached")), "Cache-Control", "max-age=1728000")
		r.add(s.page("/", lively, restless, cached))
		for range 14 * 24 {
			r.run()
			time.Sleep(time.Hour)
		}
		if a, b, c := r.count(lively), r.count(restless), r.count(cached); a < 50 || b > 6 || c != 1 {
			t.Errorf("in two weeks: %d visits for changing text, %d for changing markup, %d when cached for 20 days", a, b, c)
		}
	})
}

func TestOnePagePerCanonicalURL(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		s, other := r.site("a.test"), r.site("b.test")
		names := func(path, canonical string) string {
			return s.pageWith(path, `<link rel=canonical href="`+canonical+`">`)
		}
		s.answer("/bounce", 301, "Location", "/bounced")
		r.add(other.page("/"), s.page("/", "/real?utm_source=x#top", names("/copy", s.page("/hidden")), names("/print", s.page("/real")),
			names("/dead", "/nowhere"), names("/foreign", other.url+"/"), names("/lazy", "/"), names("/bounced", "/bounce"),
			names("/ping", names("/pong", "/ping"))))
		for range 2 {
			r.runAll()
			r.wantStored(other.url+"/", s.url+"/", s.url+"/real", s.url+"/hidden", s.url+"/dead", s.url+"/foreign", s.url+"/lazy",
				s.url+"/bounced", s.url+"/pong")
		}
	})
}

func TestLinksThatAreNotFollowed(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s, other := r.site("a.test"), r.site("b.test")
		s.handle("*", func(_ http.ResponseWriter, req *http.Request) { t.Errorf("%s was asked for", req.URL) })
		closed := s.pageWith("/docs/closed", "<meta name=robots content=nofollow>", "/docs/behind")
		hub := s.pageWith("/docs/hub", "<meta name=robots content=noindex>", s.page("/docs/found"))
		must(r.opts.Store.AddOrder(store.RemovalOrder{URL: s.url + "/docs/mine/", Prefix: true, Reason: page.Owner}))
		r.add(s.page("/docs/index.html", closed, hub, "/elsewhere", "/docs2/x", other.page("/"), "/docs/a.PNG", "/docs/mine/x",
			`/docs/vote" rel="nofollow`, s.answer("/docs/out", 302, "Location", other.url+"/")))
		r.run()
		r.wantStored(s.url+"/docs/index.html", closed, s.url+"/docs/found")
		r.wantCount(other.url+"/", 0)
	})
}

func TestTrapsEndAndDoNotStarveRealPages(t *testing.T) {
	months := strings.Fields("January February March April May June July August September October November December")
	for name, trap := range map[string]http.HandlerFunc{
		"any depth": func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, document("", prose(r.URL.Path), "a/", "b/"))
		},
		"calendar": func(w http.ResponseWriter, r *http.Request) {
			n, _ := strconv.Atoi(r.URL.Query().Get("m"))
			text := fmt.Sprintf("No events in %s %d.", months[n%12], 2000+n/12)
			fmt.Fprint(w, document("", text, fmt.Sprint("?m=", n+1), fmt.Sprint("?m=", max(0, n-1))))
		},
		"redirects": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.Path+"x", http.StatusFound) },
		"canonicals": func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, document("<link rel=canonical href="+r.URL.Path+"x>", prose("same")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				s := r.site("a.test")
				s.handle("*", trap)
				real := s.page("/zz/last")
				r.add(s.page("/", "/a/", s.page("/zz/", real)))
				got := r.runWith(RunOptions{Until: time.Now().Add(10 * time.Minute)})
				place := slices.IndexFunc(r.seen(""), func(h hit) bool { return h.url == real })
				if got.Backlog || got.Requests > 100 || place < 0 || place > 15 {
					t.Errorf("%v; the real page was request %d", got, place)
				}
			})
		})
	}
}

func TestALongChainOfRealPagesIsNoTrap(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		s := r.site("a.test")
		urls := []string{s.page("/", "/chapter0")}
		for i := range 120 {
			urls = append(urls, s.page(fmt.Sprint("/chapter", i), fmt.Sprint("/chapter", i+1)))
		}
		r.add(urls[0])
		r.run()
		r.wantStored(urls...)
	})
}

func TestPastALimitAURLIsRefusedWithItsReasonAndTheRunGoesOn(t *testing.T) {
	endless := func(contentType string, pause time.Duration, size int) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", contentType)
			for chunk := bytes.Repeat([]byte("x"), size); r.Context().Err() == nil; {
				if _, err := w.Write(chunk); err != nil {
					return
				}
				w.(http.Flusher).Flush()
				select {
				case <-time.After(pause):
				case <-r.Context().Done():
				}
			}
		}
	}
	var bomb bytes.Buffer
	zip := gzip.NewWriter(&bomb)
	must(zip.Write(make([]byte, 17<<20)))
	must(0, zip.Close())
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		reasons := map[string]string{
			s.handle("/radio", endless("audio/mpeg", second, 10)):                    "audio/mpeg",
			s.handle("/flood", endless("text/html", 0, 1<<20)):                       "larger than 16 MiB",
			s.handle("/drip", endless("text/html", second, 1)):                       "within 30s",
			s.serve("/bomb", "text/html", bomb.String(), "Content-Encoding", "gzip"): "larger than 16 MiB",
			s.serve("/torn", "text/html", "<p>short", "Content-Length", "500"):       "unexpected EOF",
			s.answer("/loop", 302, "Location", "/loop"):                              "redirects to itself",
			s.answer("/mail", 302, "Location", "mailto:a@a.test"):                    "302",
			s.answer("/odd", 304): "304",
		}
		links := []string{s.page("/zz")}
		for url := range reasons {
			links = append(links, url)
		}
		r.add(s.page("/", links...))
		r.run()
		r.wantStored(s.url+"/", s.url+"/zz")
		for url, reason := range reasons {
			if got := r.entry(url).Problem.String(); !strings.Contains(got, reason) {
				t.Errorf("%s: %q, want %q", url, got, reason)
			}
		}
	})
}

func TestReadsStackedAndRawCodings(t *testing.T) {
	var body bytes.Buffer
	outer := gzip.NewWriter(&body)
	inner := must(flate.NewWriter(outer, 1))
	must(io.WriteString(inner, document("", prose("packed"))))
	must(0, inner.Close())
	must(0, outer.Close())
	simulate(t, func(t *testing.T, r *rig) {
		url := r.site("a.test").serve("/", "text/html", body.String(), "Content-Encoding", "deflate, X-GZIP")
		if got := must(r.crawler.Client.get(t.Context(), fetch.Request{URL: url})); !bytes.Contains(got.Body, []byte(prose("packed"))) {
			t.Errorf("body %q", got.Body)
		}
	})
}

func TestABrokenConnectionIsNotRetriedBehindThePacersBack(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		urls := s.pages(2)
		s.handle("/p0", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
		r.add(urls[0])
		if got := r.run(); got.Requests != len(r.seen("")) {
			t.Errorf("%d requests are in the journal, and %d arrived", got.Requests, len(r.seen("")))
		}
		r.wantGaps(r.seen(""), second, 2*second)
	})
}
