package crawl

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"freshet/crawl/check"
)

func TestCheckingRobotsTxtAsksOnceAndIsObeyed(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		request := check.Request{Target: s.answer("/robots.txt", http.StatusFound, "Location", "/rules"), Agent: "FreshetBot"}
		rules := s.serve("/rules", "text/plain", "User-agent: *\nCrawl-delay: 9")
		for asked := 1; asked <= 2; asked++ {
			if got := must(r.crawler.Client.Check(t.Context(), request)); got.Robots.Delay != 9 || got.Response.URL != rules {
				t.Errorf("read %+v from %+v", got.Robots, got.Response)
			}
			r.wantCount(request.Target, asked)
			r.wantCount(rules, asked)
		}
		r.add(s.page("/", request.Target))
		r.run()
		r.wantCount(request.Target, 2)
		r.wantStored(s.url + "/")
		r.wantGaps(r.seen(s.url)[1:], 9*time.Second, 10*time.Second)

		s.answer("/robots.txt", http.StatusInternalServerError)
		if got, err := r.crawler.Client.Check(t.Context(), request); err == nil {
			t.Errorf("a failing robots.txt was read as %+v", got.Robots)
		}
	})
}

func TestACheckTriesAFailingSiteNowButWaitsOutAPause(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		mended, limiting := r.site("a.test"), r.site("b.test")
		mended.answer("/robots.txt", http.StatusInternalServerError)
		limited := limiting.answer("/robots.txt", http.StatusTooManyRequests, "Retry-After", "3600")
		r.add(mended.page("/"), limiting.page("/"))
		r.run()

		mended.robots("User-agent: *", "Disallow:")
		must(r.crawler.Client.Check(t.Context(), check.Request{Target: mended.url + "/"}))
		if _, err := r.crawler.Client.Check(t.Context(), check.Request{Target: limiting.url + "/"}); err == nil || !strings.Contains(err.Error(), "is paused until") {
			t.Errorf("a paused site: %v", err)
		}
		r.run()
		r.wantStored(mended.url + "/")
		r.wantCount(mended.url+"/robots.txt", 2)
		r.wantCount(limited, 1)
	})
}
