package crawl

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"freshet/crawl/internal/robots"
	"freshet/crawl/source"
)

// Faults that users of other crawlers have reported.

func TestASessionIDInEveryLinkMakesNoPages(t *testing.T) {
	for name, c := range map[string]struct {
		form string
		// A sticky id is kept by the pages that are asked for with it.
		sticky, own bool
		// A clock in the text makes every answer a little different.
		clock bool
	}{
		"PHPSESSID":           {form: "?PHPSESSID=%032x"},
		"jsessionid":          {form: ";jsessionid=%032x"},
		"unknown":             {form: "?visit=%032x"},
		"unknown, own server": {form: "?visit=%032x", own: true},
		"a counter":           {form: "?n=%d"},
		"a clock in the text": {form: "?visit=%032x", clock: true},
		"sticky":              {form: "?sid=%032x", sticky: true},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				s, paths := r.siteAt("a.test", "10.0.0.1"), []string{"/", "/a", "/b", "/c", "/d"}
				if !c.own {
					s = r.site("b.test")
				}
				var ids atomic.Int64
				s.handle("*", func(w http.ResponseWriter, req *http.Request) {
					id := fmt.Sprintf(c.form, ids.Add(1))
					if c.sticky && req.URL.RawQuery != "" {
						id = "?" + req.URL.RawQuery
					}
					var links []string
					for _, path := range paths[1:] {
						links = append(links, path+id)
					}
					text := prose(req.URL.Path)
					if c.clock {
						text += fmt.Sprintf(" Made in %d ms.", ids.Load())
					}
					fmt.Fprint(w, document("", text, links...))
				})
				r.addWith(source.Config{URL: s.url + "/", Own: c.own, Budget: 1000})
				r.run()
				var plain []string
				for _, path := range paths {
					plain = append(plain, s.url+path)
				}
				r.wantStored(plain...)
				r.tick = 6 * time.Hour
				r.live(3 * day)
				r.wantStored(plain...)
				most := 120
				if c.own { // its visits end in any order, so the proofs may come late; a crawl that never learns spends the budget
					most = 400
				}
				if n := len(r.seen(s.url)); n > most {
					t.Errorf("%d requests", n)
				}
			})
		})
	}
}

func TestParametersThatChooseThePageAreKept(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s, langs := r.site("a.test"), []string{"de", "fr", "it", "nl"}
		s.handle("*", func(w http.ResponseWriter, req *http.Request) {
			path, query := req.URL.Path, req.URL.Query()
			links := []string{"/about", "/list", "/gallery"}
			for _, lang := range langs {
				links = append(links, path+"?lang="+lang)
			}
			n, _ := strconv.Atoi(query.Get("page"))
			seed := path
			switch {
			case path == "/gallery" && n < 10: // one text, other links
				links = append(links, fmt.Sprint("/gallery?page=", n+1), fmt.Sprint("/photo/", n))
			case path == "/list" && n < 5:
				links, seed = append(links, fmt.Sprint("/list?page=", n+1)), fmt.Sprint(path, max(n, 1))
			case path == "/photo/9": // the only translated page, and the last one found
				seed += query.Get("lang")
			}
			fmt.Fprint(w, document("", prose(seed), links...))
		})
		r.add(s.url + "/")
		r.run()
		for _, path := range []string{"/list?page=4", "/photo/9", "/photo/9?lang=de", "/photo/9?lang=nl"} {
			if !slices.Contains(r.stored(), s.url+path) {
				t.Errorf("%s is missing", path)
			}
		}
	})
}

func TestACanonicalLinkToTheSectionsFrontLosesNoPage(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		s := r.site("a.test")
		const toTalks, toYear = `<link rel=canonical href=/talks/>`, `<link rel=canonical href=/talks/2019/>`
		one, two, year := s.pageWith("/talks/one", toTalks), s.pageWith("/talks/2019/two", toYear), s.page("/talks/2019/")
		print := s.serve("/talks/2019/print", "text/html", document(toYear, prose(year)))
		front := s.pageWith("/talks/", toTalks, one, two, print)
		r.add(front)
		r.run()
		r.wantStored(front, one, two, year)
	})
}

func TestAPageThatWantsItsCookieBackIsRead(t *testing.T) {
	for _, via := range []string{"", "/hello?back="} {
		t.Run("via "+via, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				s := r.site("a.test")
				s.handle("/hello", func(w http.ResponseWriter, req *http.Request) {
					http.SetCookie(w, &http.Cookie{Name: "seen", Value: "1"})
					http.Redirect(w, req, req.URL.Query().Get("back"), http.StatusFound)
				})
				s.handle("*", func(w http.ResponseWriter, req *http.Request) {
					if _, err := req.Cookie("seen"); err == nil {
						fmt.Fprint(w, document("", prose(req.URL.Path), "/inner"))
						return
					}
					if via == "" {
						http.SetCookie(w, &http.Cookie{Name: "seen", Value: "1"})
					}
					http.Redirect(w, req, via+req.URL.Path, http.StatusFound)
				})
				r.add(s.url + "/")
				r.run()
				r.wantStored(s.url+"/", s.url+"/inner")
				r.tick = 6 * time.Hour
				r.live(8 * day)
				r.wantStored(s.url+"/", s.url+"/inner")
				if problems := must(r.crawler.Status.State()).Problems; len(problems) > 0 {
					t.Error(problems)
				}
			})
		})
	}
}

func TestTranslationsNamedOnlyInTheHeadAreCrawledIfInScope(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		s, other := r.site("a.test"), r.site("b.test")
		german := s.page("/de/")
		front := s.pageWith("/", `<link rel=alternate hreflang=de href=/de/><link rel=alternate hreflang=fr href=`+other.page("/fr/")+`>`)
		r.add(front)
		r.run()
		r.wantStored(front, german)
	})
}

func TestRetryAfterAsAUnixTimeIsThatDateAndNoWaitIsOverAWeek(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		time.Sleep(26 * 365 * day) // the fake clock starts in 2000, before Unix time had ten digits
		dated, endless, slow := r.site("a.test"), r.site("b.test"), r.site("c.test")
		r.add(dated.answer("/", 429, "Retry-After", fmt.Sprint(time.Now().Add(time.Hour).Unix())), endless.answer("/", 503, "Retry-After", "99999999"))
		slow.robots("User-agent: *", "Crawl-delay: 9999999")
		r.add(slow.page("/"))
		if all := strings.Join(r.run().Problems, "\n"); strings.Count(all, "taken as a week") != 2 {
			t.Errorf("problems:\n%s", all)
		}
		dated.page("/")
		endless.page("/")
		r.live(59 * time.Minute)
		r.wantStored()
		r.live(11 * time.Minute)
		r.wantStored(dated.url + "/")
		r.restart()
		time.Sleep(7*day - 100*time.Minute)
		r.live(20 * time.Minute)
		r.wantCount(endless.url+"/", 1)
		r.wantCount(slow.url+"/robots.txt", 1)
		r.live(2 * time.Hour)
		r.wantStored(dated.url+"/", endless.url+"/")
		r.wantCount(slow.url+"/robots.txt", 2)
	})
}

func TestAServerThatComparesDatesCannotSilenceItsFeed(t *testing.T) {
	for name, c := range map[string]struct {
		modified time.Time
		within   time.Duration
	}{
		"a date in 2041":          {time.Date(2041, 1, 1, 0, 0, 0, 0, time.UTC), 7 * time.Hour},
		"a date that never moves": {time.Date(1999, 1, 1, 0, 0, 0, 0, time.UTC), 8 * day},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(_ *testing.T, r *rig) {
				s := r.site("a.test")
				serve := func(posts ...post) string {
					var items strings.Builder
					for _, p := range posts {
						items.WriteString("<item><link>" + p.url + "</link></item>")
					}
					return s.handle("/feed", func(w http.ResponseWriter, req *http.Request) {
						http.ServeContent(w, req, "feed.xml", c.modified, strings.NewReader("<rss><channel>"+items.String()+"</channel></rss>"))
					})
				}
				one, two := s.post("/one"), s.post("/two")
				r.add(serve(one))
				r.run()
				serve(one, two)
				r.tick = time.Hour
				r.live(c.within)
				r.wantStored(one.url, two.url)
			})
		})
	}
}

func TestADateFarAheadHidesNoLaterChangeAndATTLCountsUpToAWeek(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		listed, entry := s.page("/listed"), s.page("/entry")
		announce := func(at time.Time) (sitemap, feed string) {
			date := at.Format(time.RFC3339)
			return s.serve("/sitemap.xml", "text/xml", "<urlset><url><loc>"+listed+"</loc><lastmod>"+date+"</lastmod></url></urlset>"),
				s.serve("/atom", "text/xml", `<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="`+entry+`"/><updated>`+date+`</updated></entry></feed>`)
		}
		lazy := s.feed("/lazy", "<ttl>86400</ttl>")
		r.add(announce(time.Date(2062, 1, 1, 0, 0, 0, 0, time.UTC)))
		r.add(lazy)
		r.run()
		r.tick = 3 * time.Hour
		r.live(20 * day)
		r.wantCount(lazy, 3)
		before := r.count(listed) + r.count(entry)
		announce(time.Now())
		r.live(day)
		if visits := r.count(listed) + r.count(entry) - before; visits < 2 || r.entry(listed).Announced.Year() != 2000 || r.entry(entry).Announced.Year() != 2000 {
			t.Errorf("%d visits after the change, announced at %s", visits, r.entry(listed).Announced)
		}
	})
}

func TestAListThatFailsOnceIsShownAndTriedAgain(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		blog, gone, cut := r.site("a.test"), r.site("b.test"), r.site("c.test")
		one, two, three := blog.post("/one"), blog.post("/two"), blog.post("/three")
		r.add(blog.feed("/feed", "", one))
		r.run()
		blog.feed("/feed", `<atom:link rel="next" href="/feed/2"/>`, three)
		blog.answer("/feed/2", 502)
		gone.robots("Sitemap: " + gone.answer("/sitemap.xml", 410))
		whole := "<urlset><url><loc>" + cut.page("/first") + "</loc></url><url><loc>" + cut.page("/last") + "</loc></url></urlset>"
		r.add(gone.page("/"), cut.serve("/sitemap.xml", "text/xml", whole[:len(whole)-30], "ETag", `"same"`))
		all := strings.Join(r.runAll().Problems, "\n")
		for _, want := range []string{"/feed/2 cannot be read: it answers 502", "b.test/sitemap.xml: it answers 410", "cut short"} {
			if !strings.Contains(all, want) {
				t.Errorf("no word of %q in:\n%s", want, all)
			}
		}

		blog.feed("/feed/2", "", one, two)
		gone.serve("/sitemap.xml", "text/plain", gone.page("/listed"))
		cut.serve("/sitemap.xml", "text/xml", whole, "ETag", `"same"`)
		r.live(30 * time.Minute)
		r.wantStored(one.url, two.url, three.url, gone.url+"/", gone.url+"/listed", cut.url+"/first", cut.url+"/last")
		if problems := must(r.crawler.Status.State()).Problems; len(problems) > 0 {
			t.Error(problems)
		}
	})
}

func TestATombstoneFindsAnEntryThatHasLeftTheFeed(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		s := r.site("a.test")
		old, recent := s.page("/old"), s.page("/recent")
		serve := func(content string) string {
			return s.serve("/atom", "text/xml", `<feed xmlns="http://www.w3.org/2005/Atom" xmlns:at="http://purl.org/atompub/tombstones/1.0">`+content+`</feed>`)
		}
		entry := func(id, url string) string { return `<entry><id>` + id + `</id><link href="` + url + `"/></entry>` }
		r.addWith(source.Config{URL: serve(entry("tag:1", old)), Trusted: true})
		r.run()
		serve(entry("tag:2", recent))
		r.live(time.Hour)
		s.answer("/old", 410)
		serve(`<at:deleted-entry ref="tag:1" when="2000-01-01T01:00:00Z"/>` + entry("tag:2", recent))
		r.live(10 * time.Minute)
		r.wantStored(recent)
	})
}

func TestAFeedIsReadAfterAPHPWarningAndBeforeTrailingBytes(t *testing.T) {
	const warning = "<br />\n<b>Warning</b>:  Undefined index in <b>/var/www/feed.php</b> on line <b>12</b><br />\n"
	simulate(t, func(_ *testing.T, r *rig) {
		s := r.site("a.test")
		rss := func(path string) string {
			return `<?xml version="1.0"?><rss><channel><item><link>` + s.page(path) + `</link></item></channel></rss>`
		}
		zipped := func(text string) string {
			var b bytes.Buffer
			for half := range slices.Chunk([]byte(text), len(text)/2+1) { // a member for each
				w := gzip.NewWriter(&b)
				must(w.Write(half))
				must(0, w.Close())
			}
			return b.String() + "\n<!-- 0.02 s -->"
		}
		r.add(
			s.serve("/markup", "text/html", warning+rss("/1")),
			s.serve("/plain", "text/html", "\nWarning: no such file in /feed.php on line 3\n"+rss("/2")),
			s.serve("/json", "text/html", warning+`{"version":"https://jsonfeed.org/version/1.1","items":[{"id":"a","url":"`+s.page("/3")+`"}]}`),
			s.serve("/zipped", "text/xml", zipped(rss("/4")), "Content-Encoding", "gzip"),
			s.serve("/sitemap.xml.gz", "application/gzip", zipped(warning+"<urlset><url><loc>"+s.page("/5")+"</loc></url></urlset>")),
		)
		r.run()
		r.wantStored(s.url+"/1", s.url+"/2", s.url+"/3", s.url+"/4", s.url+"/5")
	})
}

func TestTheSamplesForSiteOwnersAreSafeWhereverTheyArePasted(t *testing.T) {
	text := strings.ReplaceAll(string(must(os.ReadFile("../web/templates/pages/bot.html"))), "{{.Name}}", "FreshetBot")
	samples := regexp.MustCompile(`(?s)<code>([^<]*User-agent[^<]*)</code>`).FindAllStringSubmatch(text, -1)
	if len(samples) != 3 {
		t.Fatalf("%d samples", len(samples))
	}
	allows := func(file, agent string) bool {
		allowed, _ := robots.Parse([]byte(file), agent).Allowed("http://a.test/page")
		return allowed
	}
	for _, sample := range samples {
		file := "User-agent: SlowBot\nCrawl-delay: 5\n" + sample[1] + "\nUser-agent: BadBot\nDisallow: /"
		if allows(file, "FreshetBot") != allows(sample[1], "FreshetBot") || !allows(file, "SlowBot") || allows(file, "BadBot") {
			t.Errorf("the groups merge in:\n%s", file)
		}
		if file := "User-agent: *\nDisallow: /page\n" + sample[1]; allows(file, "FreshetBot") {
			t.Errorf("a closed page is opened by:\n%s", file)
		}
	}
}
