package crawl

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"freshet/crawl/source"
)

// farm is a server with many blogs, and one feed of the latest posts of them all.
type farm struct {
	front  *site
	blogs  []*site
	posts  map[*site][]post
	latest []post
	window int
}

func newFarm(r *rig, blogs int) *farm {
	f := &farm{front: r.siteAt("www.farm.test", "11.1.1.1"), posts: map[*site][]post{}, window: 20}
	var additions []source.Config
	for i := range blogs {
		blog := r.siteAt(fmt.Sprintf("blog%d.farm.test", i), "11.1.1.1")
		f.blogs = append(f.blogs, blog)
		f.publish(blog, post{url: blog.page("/0"), at: time.Now().Add(-5 * day)})
		additions = append(additions, source.Config{URL: blog.url + "/feed"})
	}
	r.addWith(additions...)
	return f
}

// publish puts a post in its blog's own feed only.
func (f *farm) publish(blog *site, p post) {
	f.posts[blog] = append(f.posts[blog], p)
	blog.feed("/feed", "<link>"+blog.url+"</link>", f.posts[blog][max(0, len(f.posts[blog])-10):]...)
}

func (f *farm) post(blog *site, named bool) string {
	p := blog.post(fmt.Sprint("/", len(f.posts[blog])))
	f.publish(blog, p)
	if named {
		p.source = blog.url + "/feed"
	}
	f.latest = append(f.latest, p)
	f.serve()
	return p.url
}

func (f *farm) serve() string {
	return f.front.feed("/all", "", f.latest[max(0, len(f.latest)-f.window):]...)
}

func TestAnAggregatedFeedStandsInForTheFeedsOfItsServer(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		f := newFarm(r, 12)
		r.run()
		wantProblem(t, must(r.crawler.Status.Sources()).Advice, "12 feeds", "--aggregate")
		r.addWith(source.Config{URL: f.serve(), Aggregate: true})
		r.live(day + time.Hour)
		found := func(url string, blog *site) {
			t.Helper()
			if l := r.listing(url); l.Source != blog.url+"/feed" || l.Backlog {
				t.Fatalf("%s: %+v", url, l)
			}
		}

		a, b, stranger := f.blogs[0], f.blogs[1], r.siteAt("stranger.farm.test", "11.1.1.1")
		polls := r.count(a.url + "/feed")
		bySource, byLink := f.post(a, true), f.post(b, false)
		f.post(stranger, true)
		f.latest = append(f.latest, post{r.site("forged.test").page("/"), a.url + "/feed", time.Now()})
		f.serve()
		r.live(10 * time.Minute)
		found(bySource, a)
		found(byLink, b)
		r.live(20 * time.Hour)
		r.wantCount(a.url+"/feed", polls)
		if hits := append(r.seen(stranger.url), r.seen("http://forged.test")...); len(hits) > 0 {
			t.Errorf("asked for %v", hits)
		}

		t.Log("it skips entries")
		f.window = 1
		skipped := f.post(a, true)
		f.post(b, true)
		r.live(10 * time.Minute)
		found(skipped, a)

		t.Log("it stops covering a feed")
		r.live(day)
		f.publish(a, a.post("/quiet"))
		r.live(day)
		found(a.url+"/quiet", a)
		f.publish(a, a.post("/quieter"))
		r.live(6 * time.Hour)
		found(a.url+"/quieter", a)

		t.Log("it fails")
		f.front.answer("/all", 500)
		f.publish(b, b.post("/alone"))
		r.live(10 * time.Minute)
		found(b.url+"/alone", b)
	})
}

var weekFeeds = flag.Int("feeds", 30, "the number of feeds in the simulated week")

// Most blogs post about once a month, one in five weekly, and one in fifty twice a day.
func TestAWeekOfFeedsOnOneServer(t *testing.T) {
	feeds, runs := *weekFeeds, 7*24*6
	for _, aggregated := range []bool{false, true} {
		t.Run(fmt.Sprint("aggregated=", aggregated), func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				f := newFarm(r, feeds)
				if aggregated {
					r.addWith(source.Config{URL: f.serve(), Aggregate: true})
				}
				random := rand.New(rand.NewPCG(1, 2))
				published := map[string]time.Time{}
				for run := range runs {
					for i, blog := range f.blogs {
						gap := 30 * day
						if i%50 == 0 {
							gap = day / 2
						} else if i%5 == 0 {
							gap = 7 * day
						}
						if run < runs-48 && random.Float64() < float64(10*time.Minute)/float64(gap) {
							published[f.post(blog, true)] = time.Now()
						}
					}
					r.live(10*time.Minute - time.Since(time.Now().Truncate(10*time.Minute)))
				}

				var delays []time.Duration
				for url, at := range published {
					if l := r.listing(url); l.Revision == 0 {
						t.Errorf("%s was missed", url)
					} else {
						delays = append(delays, l.Changed.Sub(at).Round(time.Minute))
					}
				}
				slices.Sort(delays)
				requests := len(r.seen(""))
				saved := 1 - float64(requests)/float64(feeds*runs)
				t.Logf("%d requests of all kinds, %.1f%% fewer than polling every ten minutes; %d posts, stored after a median of %s and at most %s",
					requests, 100*saved, len(delays), delays[len(delays)/2], delays[len(delays)-1])
				if saved < 0.9 {
					t.Error("too many requests")
				}
				r.wantGaps(r.seen(""), second, 7*time.Hour)
			})
		})
	}
}
