package crawl

import "testing"

func TestAHostWithoutAFrontPageIsEnteredByItsSitemaps(t *testing.T) {
	for name, rule := range map[string]string{"missing": "Disallow:", "forbidden": "Disallow: /$"} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, r *rig) {
				s := r.site("a.test")
				linked := s.page("/b")
				listed := s.page("/a", linked)
				s.robots("User-agent: *", rule, "Sitemap: "+s.serve("/map.txt", "text/plain", listed))
				r.add(s.url + "/")
				r.run()
				r.wantStored(listed, linked)

				s.robots()
				front := s.page("/")
				r.runAll()
				r.wantStored(front, listed, linked)
			})
		})
	}
}
