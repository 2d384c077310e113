package crawl

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/crawl/source"
	"freshet/internal/page"
)

func TestAddingAFeedCostsOneRequestAndTakesItsEntriesWhereverTheyAre(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s, other := r.site("a.test"), r.site("b.test")
		time.Sleep(time.Hour)
		posts := []post{{url: other.page("/x", other.page("/linked")), at: time.Now()}, s.post("/one")}
		feed := s.feed("/feed", "", posts...)
		r.add(feed)
		r.run()
		r.wantStored(posts[0].url, posts[1].url)
		r.wantCount(feed, 1)

		time.Sleep(5 * time.Minute)
		fresh, slid, future := s.post("/two"), post{url: s.page("/old"), at: time.Now().Add(-90 * day)}, post{url: s.page("/future"), at: time.Now().Add(9 * day)}
		s.feed("/feed", "", append(posts, fresh, slid, future)...)
		r.live(10 * time.Minute)
		if l := r.listing(fresh.url); l.Backlog || l.Route != page.ByFeed || l.Published.Sub(fresh.at).Abs() > second || l.Source != feed {
			t.Errorf("the new post: %+v", l)
		}
		if !r.listing(posts[1].url).Backlog || !r.listing(slid.url).Backlog || !r.listing(future.url).Published.IsZero() {
			t.Error("the first fetch, an old item or a date in the future was taken for news")
		}

		first := r.listing(fresh.url).Published
		fresh.at = time.Now()
		s.serve("/two", "text/html", document("", prose(fresh.url)+" Corrected."))
		s.feed("/feed", "", append(posts, fresh)...)
		r.live(10 * time.Minute)
		if l := r.listing(fresh.url); !l.Published.Equal(first) || !l.Changed.After(fresh.at) {
			t.Errorf("after its date moved: %+v", l)
		}
	})
}

func TestAQuietFeedBacksOffAndComesBackWhenItPosts(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		posts := []post{s.post("/one")}
		feed := s.feed("/feed", "", posts...)
		r.add(feed)
		r.live(2 * day)
		var gaps []time.Duration
		hits := r.seen(feed)
		for i := 1; i < len(hits); i++ {
			gaps = append(gaps, hits[i].start.Sub(hits[i-1].start).Round(10*time.Minute))
		}
		if gaps = slices.Compact(gaps); !slices.Equal(gaps[:4], []time.Duration{10 * time.Minute, 30 * time.Minute, time.Hour, 6 * time.Hour}) {
			t.Errorf("gaps %v", gaps)
		}
		if !slices.ContainsFunc(hits, func(h hit) bool { return h.start.Format("2 15:04") == "2 00:00" }) {
			t.Error("no poll just after midnight")
		}

		s.feed("/feed", "", append(posts, s.post("/two"))...)
		r.live(6*time.Hour + 50*time.Minute)
		hits = r.seen(feed)
		r.wantGaps(hits[len(hits)-3:], 9*time.Minute, 11*time.Minute)
	})
}

func TestATrustedFeedIsPolledAtEveryRunButNeverAgainstItsHints(t *testing.T) {
	for name, c := range map[string]struct {
		channel, cacheControl string
		polls                 int
	}{
		"no hints":      {polls: 72},
		"ttl":           {channel: "<ttl>115</ttl>", polls: 6},
		"update period": {channel: `<sy:updatePeriod xmlns:sy="http://purl.org/rss/1.0/modules/syndication/">daily</sy:updatePeriod>`, polls: 1},
		"skipHours":     {channel: "<skipHours><hour>3</hour><hour>4</hour></skipHours>", polls: 60},
		"skipDays":      {channel: "<skipDays><day>Saturday</day></skipDays>", polls: 1},
		"Cache-Control": {cacheControl: "public, max-age=3500", polls: 12},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				body := "<rss version='2.0'><channel><title>Posts</title>" + c.channel + "</channel></rss>"
				feed := r.site("a.test").serve("/feed", "text/xml", body, "Cache-Control", c.cacheControl)
				r.addWith(source.Config{URL: feed, Trusted: true})
				r.live(12 * time.Hour)
				r.wantCount(feed, c.polls)
				if slow := must(r.crawler.Status.Sources()).Sources[0].Feeds[0].Slow; (slow == "") != (c.polls == 72) {
					t.Errorf("said to be slow: %q", slow)
				}
			})
		})
	}
}

func TestAFeedsRedirectsAndItsEnd(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s, other := r.site("a.test"), r.site("b.test")
		one := s.post("/one")
		moved, lent := s.feed("/moved", "", one), s.answer("/lent", 302, "Location", other.feed("/lent", ""))
		r.add(moved, lent)
		r.run()
		two := other.post("/two")
		target := other.feed("/new", "", one, two)
		s.answer("/moved", 301, "Location", target)
		wantProblem(t, r.runAll().Problems, moved, "freshet add "+target)
		r.wantCount(target, 0)
		r.add(target)
		r.run()
		r.wantStored(one.url, two.url)
		if r.listing(two.url).Backlog {
			t.Error("the move made a new post old")
		}
		other.answer("/new", 410)
		wantProblem(t, r.runAll().Problems, moved, "410")
		r.runAll()
		r.wantCount(lent, 4)
		r.live(3 * day)
		r.wantCount(moved, 3)
		r.wantCount(target, 3)
		r.wantStored(one.url, two.url)
	})
}

func TestAFeedThatSkippedEntriesIsPagedBack(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		s := r.site("a.test")
		one, two, three := s.post("/one"), s.post("/two"), s.post("/three")
		r.add(s.feed("/feed", "", one))
		r.run()
		s.feed("/feed?page=2", `<atom:link rel="next" href="/feed?page=3"/>`, one, two)
		s.feed("/feed", `<atom:link rel="next" href="/feed?page=2"/>`, three)
		r.live(10 * time.Minute)
		r.wantStored(one.url, two.url, three.url)
		r.wantCount(s.url+"/feed?page=3", 0)
	})
}

func TestATombstoneHasItsPageLookedAt(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		s := r.site("a.test")
		atom := func(body string) string {
			return s.serve("/feed", "application/atom+xml", `<feed xmlns="http://www.w3.org/2005/Atom" xmlns:at="http://purl.org/atompub/tombstones/1.0">`+body+"</feed>")
		}
		url := s.page("/one")
		r.add(atom(`<entry><id>tag:1</id><title>One</title><link href="/one"/></entry>`))
		r.run()
		s.answer("/one", 410)
		atom(`<at:deleted-entry ref="tag:1" when="2000-01-01T00:05:00Z"/>`)
		r.live(10 * time.Minute)
		r.wantRemoved(url, page.Gone)
	})
}

func TestASiteAdoptsItsMainFeedOnly(t *testing.T) {
	simulate(t, func(_ *testing.T, r *rig) {
		s := r.site("a.test")
		alternate := func(title, url string) string {
			return fmt.Sprintf(`<link rel=alternate type=application/rss+xml title="%s" href="%s">`, title, url)
		}
		inside, outside := s.post("/blog/unlinked"), s.post("/shop/item")
		minor := []string{s.feed("/blog/comments/feed/", ""), s.feed("/blog/tag/otters/feed/", ""), s.feed("/blog/f?id=7", ""), s.feed("/blog/atom", ""), s.feed("/blog/post/feed", "")}
		main := s.feed("/blog/feed/", "", inside, outside)
		post := s.pageWith("/blog/post", alternate("Post", minor[4]))
		r.add(s.pageWith("/blog/", alternate("", minor[0])+alternate("", minor[1])+alternate("Comments on my blog", minor[2])+
			alternate("RSS", main)+alternate("Atom", minor[3]), post, main))
		r.run()
		r.wantStored(s.url+"/blog/", post, inside.url)
		r.wantCount(main, 1)
		for _, url := range minor {
			r.wantCount(url, 0)
		}

		renamed := s.feed("/blog/feed/?v=2", "", inside)
		s.pageWith("/blog/", alternate("RSS", renamed))
		r.runAll()
		polls := r.count(main)
		r.runAll()
		r.wantCount(main, polls)
		r.wantCount(renamed, 2)
	})
}

func urlset(element string, items ...string) string {
	root := map[string]string{"url": "urlset", "sitemap": "sitemapindex"}[element]
	var body strings.Builder
	fmt.Fprintf(&body, `<%s xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">`, root)
	for _, item := range items {
		url, modified, _ := strings.Cut(item, " ")
		fmt.Fprintf(&body, "<%[1]s><loc>%s</loc><lastmod>%s</lastmod></%[1]s>", element, url, modified)
	}
	return body.String() + "</" + root + ">"
}

func TestSitemapsAreFoundNestedScopedAndVisitedAfterMidnight(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s, other := r.site("a.test"), r.site("b.test")
		a, b, c := s.page("/docs/a"), s.page("/docs/b"), s.page("/docs/c")
		pages := func(items ...string) string {
			var packed bytes.Buffer
			zip := gzip.NewWriter(&packed)
			must(zip.Write([]byte(urlset("url", items...))))
			must(0, zip.Close())
			return s.serve("/pages.xml.gz", "application/gzip", packed.String())
		}
		index := s.serve("/index.xml", "text/xml", urlset("sitemap", s.url+"/index.xml", other.url+"/map.xml",
			pages(a+" 1999-12-01", b+" 1999-12-01", s.page("/shop/x"), other.page("/docs/x")), s.serve("/list.txt", "text/plain", c+"\n")))
		s.robots("Sitemap: " + index)
		r.add(s.page("/docs/"))
		for range 40 { // until the pages are visited seldom
			r.run()
			time.Sleep(day)
		}
		r.run()
		r.wantStored(s.url+"/docs/", a, b, c)

		time.Sleep(22 * time.Hour)
		visitsA, visitsB := r.count(a), r.count(b)
		d := s.page("/docs/d")
		pages(a+" 2000-02-10", b+" 1999-12-01", d, s.url+"/shop/x")
		r.live(2*time.Hour + 10*time.Minute)
		r.wantCount(a, visitsA+1)
		r.wantCount(b, visitsB)
		if l := r.listing(d); l.Route != page.BySitemap || l.Backlog || !r.listing(a).Backlog || len(r.seen(other.url)) > 0 {
			t.Errorf("%+v, and %d requests to the other host", l, len(r.seen(other.url)))
		}

		r.add(s.page("/shop/"))
		r.run()
		r.wantCount(s.url+"/shop/x", 1)
	})
}

func TestAnAddedSitemapGivesItsOwnHostsPages(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		listed := s.page("/a", s.page("/linked"))
		r.add(s.serve("/maps/1.xml", "text/xml", urlset("url", listed, r.site("b.test").page("/"))))
		r.run()
		r.wantStored(listed)
		if kind := must(r.crawler.Status.Sources()).Sources[0].Kind; kind != "sitemap" {
			t.Errorf("kind %q", kind)
		}
	})
}

func TestWithinAnAddressTrustedFeedsAndNewsGoFirstAndTheBacklogKeepsAShare(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		at := func(host string) *site { return r.siteAt(host, "11.1.1.1") }
		trusted := at("trusted.test")
		one := trusted.post("/one")
		r.addWith(source.Config{URL: trusted.feed("/feed", "", one), Trusted: true})
		for i := range 20 {
			s := at(fmt.Sprintf("blog%d.test", i))
			r.add(s.feed("/feed", "", s.post("/one")))
		}
		r.add(at("big.test").pages(700)[0])
		r.runWith(RunOptions{Until: time.Now().Add(3 * time.Minute)})
		time.Sleep(7 * time.Minute)
		two := trusted.post("/two")
		trusted.feed("/feed", "", one, two)
		before := len(r.seen(""))
		r.runWith(RunOptions{Until: time.Now().Add(20 * second)})

		hits := r.seen("")[before:]
		backlog := len(slices.DeleteFunc(slices.Clone(hits), func(h hit) bool { return !strings.Contains(h.url, "big.test") }))
		if place := slices.IndexFunc(hits, func(h hit) bool { return h.url == two.url }); place < 0 || place > 4 || backlog < 4 || backlog > 6 {
			t.Errorf("the new post was request %d, and the backlog had %d of %d", place, backlog, len(hits))
		}
	})
}
