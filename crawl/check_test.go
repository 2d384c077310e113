package crawl

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestCheckingRobotsTxtAsksOnceAndIsObeyed(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s := r.site("a.test")
		check := Check{Target: s.answer("/robots.txt", http.StatusFound, "Location", "/rules"), Agent: "FreshetBot"}
		rules := s.serve("/rules", "text/plain", "User-agent: *\nCrawl-delay: 9")
		for asked := 1; asked <= 2; asked++ {
			if got := must(r.crawler.CheckURL(t.Context(), check)); got.Robots.Delay != 9 || got.Response.URL != rules {
				t.Errorf("read %+v from %+v", got.Robots, got.Response)
			}
			r.wantCount(check.Target, asked)
			r.wantCount(rules, asked)
		}
		r.add(s.page("/", check.Target))
		r.run()
		r.wantCount(check.Target, 2)
		r.wantStored(s.url + "/")
		r.wantGaps(r.seen(s.url)[1:], 9*time.Second, 10*time.Second)

		s.answer("/robots.txt", http.StatusInternalServerError)
		if got, err := r.crawler.CheckURL(t.Context(), check); err == nil {
			t.Errorf("a failing robots.txt was read as %+v", got.Robots)
		}
	})
}

func TestAnEmptyTextFileIsRobotsTxtOnlyWhenAURLIsTested(t *testing.T) {
	file := filepath.Join(t.TempDir(), "notes.txt")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for url, want := range map[string]bool{"": false, "https://a.test/notes.txt": false, "https://a.test/private/": true} {
		if got, err := CheckFile(t.Context(), Check{Target: file, URL: url}); (got.Robots != nil) != want || (err == nil) != want {
			t.Errorf("with %q: %+v, %v", url, got, err)
		}
	}
}

func TestACheckTriesAFailingSiteNowButWaitsOutAPause(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		mended, limiting := r.site("a.test"), r.site("b.test")
		mended.answer("/robots.txt", http.StatusInternalServerError)
		limited := limiting.answer("/robots.txt", http.StatusTooManyRequests, "Retry-After", "3600")
		r.add(mended.page("/"), limiting.page("/"))
		r.run()

		mended.robots("User-agent: *", "Disallow:")
		must(r.crawler.CheckURL(t.Context(), Check{Target: mended.url + "/"}))
		if _, err := r.crawler.CheckURL(t.Context(), Check{Target: limiting.url + "/"}); err == nil || !strings.Contains(err.Error(), "is paused until") {
			t.Errorf("a paused site: %v", err)
		}
		r.run()
		r.wantStored(mended.url + "/")
		r.wantCount(mended.url+"/robots.txt", 2)
		r.wantCount(limited, 1)
	})
}
