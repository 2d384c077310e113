package crawl

import (
	"context"
	"errors"
	"net"
	"testing"

	"freshet/crawl/source"
	"freshet/internal/page"
)

func TestTheBuiltInSourceIsCrawledButNeitherShownNorReachable(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		self, control := r.site("freshet.invalid"), page.ControlOrigin+page.NightlyControl
		self.serve(page.NightlyControl, "text/html", `<title>Freshness</title><main><p>Prose and <a href=/help>older words</a>.<p id=control-word>tabutirihihet`)
		self.serve(page.ControlSitemap, "application/xml", `<urlset><url><loc>`+control+`</loc></url></urlset>`)
		self.feed(page.ControlFeed, "")
		own := r.siteAt("a.test", "10.0.0.1")
		r.addWith(source.Config{URL: own.feed("/feed", "", self.post("/help"), own.post("/post")), Own: true})
		r.opts.Config.Bot.Contact = ""
		r.restart()
		if err := r.crawler.Scheduler.FollowSelf(func(ctx context.Context) (net.Conn, error) { return r.DialContext(ctx, "", "") }); err != nil {
			t.Fatal(err)
		}

		if summary := r.run(); summary.Added != 1 || len(summary.Problems) != 0 {
			t.Errorf("the run reports %+v", summary)
		}
		r.wantCount(self.url+"/help", 0)
		if p := r.listing(control); !p.Control || p.Route != page.BySitemap {
			t.Errorf("the control page is listed as %+v", p)
		}
		if sources := must(r.crawler.Status.Sources()).Sources; len(sources) != 1 || must(r.crawler.Status.State()).Sources != 1 {
			t.Errorf("the sources are %+v", sources)
		}
		_, dropErr := r.crawler.Sources.Drop(self.url + page.ControlSitemap)
		_, addErr := r.crawler.Sources.Add(t.Context(), []source.Config{{URL: self.url}})
		if !errors.Is(dropErr, errBuiltIn) || !errors.Is(addErr, errBuiltIn) {
			t.Errorf("drop: %v; add: %v", dropErr, addErr)
		}

		r.restart() // as a command finds it while the daemon is down
		before := len(r.seen(self.url))
		if summary := r.runAll(); len(summary.Problems) != 0 || summary.Backlog || len(r.seen(self.url)) != before {
			t.Errorf("without a daemon the run reports %+v", summary)
		}
	})
}
