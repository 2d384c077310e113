package crawl

import (
	"strings"
	"testing"

	"freshet/crawl/extract"
	"freshet/crawl/source"
	"freshet/internal/journal"
	"freshet/internal/page"
)

func TestAnOwnServersRobotsAndNoIndexCanBeOverruled(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		s, other := r.siteAt("intranet.test", "10.0.0.5"), r.site("other.test")
		s.robots("User-agent: *", "Disallow: /a/forbidden", "Disallow: /b/forbidden")
		other.robots("User-agent: *", "Disallow: /")
		forbidden, byHeader := s.page("/a/forbidden"), s.serve("/a/header", "text/html", document("", prose("h")), "X-Robots-Tag", "noindex")
		start := s.pageWith("/a/", `<meta name=robots content="noindex, nofollow">`, forbidden, byHeader)
		feed := s.feed("/feed", "", other.post("/post"))
		neighbour := s.page("/b/", s.page("/b/forbidden"))
		overruling := source.Config{URL: start, IgnoreRobots: true, Options: extract.Options{IgnoreNoIndex: true}}
		if _, err := r.crawler.Sources.Add(t.Context(), []source.Config{overruling}); err == nil || !strings.Contains(err.Error(), "--own") {
			t.Errorf("overruling without --own gave %v", err)
		}

		overruling.Own = true
		r.addWith(overruling, source.Config{URL: neighbour}, source.Config{URL: feed, Own: true, IgnoreRobots: true})
		for range 2 {
			r.runAll()
			r.wantStored(start, forbidden, byHeader, neighbour)
			if report := must(r.crawler.Auditor.Audit()); report.RobotsOverruled != 1 || report.NoIndexOverruled != 3 {
				t.Errorf("the audit says %+v", report)
			}
		}
		r.wantCount(other.url+"/post", 0)

		r.addWith(source.Config{URL: start, Own: true, Edit: source.Edit{Reset: true}})
		r.run()
		r.wantRemoved(forbidden, page.Disallowed)
		r.wantRemoved(byHeader, page.NoIndex)
		var record []journal.Overrule
		for _, line := range journaled[journal.Run](r) {
			if line.Kind == journal.Overruled && line.Source == start {
				record = append(record, line.Overrule)
			}
		}
		if len(record) != 2 || record[0] != (journal.Overrule{Robots: true, NoIndex: true}) || record[1] != (journal.Overrule{}) {
			t.Errorf("the journal has %+v", record)
		}
	})
}

func TestAnOverrulingEndsWhenTheNameLeadsToSomebodyElsesServer(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		url := r.siteAt("intranet.test", "10.0.0.5").url + "/"
		r.addWith(source.Config{URL: url, Own: true, IgnoreRobots: true, Options: extract.Options{IgnoreNoIndex: true}})
		s := r.siteAt("intranet.test", "11.1.1.1")
		s.robots("User-agent: *", "Disallow: /forbidden")
		s.pageWith("/", `<meta name=robots content=noindex>`, s.page("/forbidden"))
		r.run()
		r.wantStored()
		r.wantCount(url+"forbidden", 0)
	})
}
