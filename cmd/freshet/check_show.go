package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"freshet/cmd/freshet/internal/terminal"
	"freshet/crawl"
	"freshet/internal/page"
	"freshet/internal/words"
)

// show prints a reading for people. Long lists are cut; --json has them in full.
func (c checked) show() {
	printf("%s\n", terminal.Line(c.target))
	if r := c.Response; r != nil {
		showFact("Answer", fmt.Sprintf("%d %s", r.Status, r.ContentType))
		if r.URL != c.url {
			showFact("Moved to", r.URL)
		}
	}
	switch {
	case c.Feed != nil:
		showFeed(c.Feed)
	case c.Sitemap != nil:
		showSitemap(c.Sitemap)
	case c.Robots != nil:
		showRobots(c.Robots)
	default:
		showPage(c.Page)
	}
}

func showPage(p *crawl.PageReading) {
	showFact("Kind", "page ("+string(p.Type)+")")
	showFact("Verdict", pageVerdict(p))
	showFact("Title", cmp.Or(p.Title, "none"))
	showFact("Description", p.Description)
	showFact("Language", cmp.Or(orEmpty(p.Lang), "unknown"))
	showFact("Published", cmp.Or(stampOf(p.Published, time.RFC3339), "unknown"))
	showFact("Directives", cmp.Or(strings.Join(p.Directives, ", "), "none"))
	showFact("Canonical", orEmpty(p.Canonical))
	showFact("Refresh to", orEmpty(p.Refresh))
	if p.NeedsJavaScript {
		showFact("JavaScript", "the page seems to need it, and Freshet runs none")
	}
	showList("Feeds", p.Feeds)
	showFact("Links", fmt.Sprint(len(p.Links)))
	showFact("Text", words.Count(len(strings.Fields(p.Text)), "word"))
	if p.Text != "" {
		printf("\n%s\n", p.Text)
	}
}

func pageVerdict(p *crawl.PageReading) string {
	switch {
	case slices.Contains(p.Directives, "noindex"):
		return "left out: " + page.NoIndex.Explain()
	case p.Fault != nil:
		return "quarantined: " + p.Fault.Explain()
	}
	return "passes the page checks"
}

func showFeed(f *crawl.FeedReading) {
	showFact("Kind", "feed ("+f.Format+")")
	showFact("Title", cmp.Or(f.Title, "none"))
	showFact("Site", orEmpty(f.Link))
	showFact("Self", orEmpty(f.Self))
	showList("Hubs", f.Hubs)
	if f.MinInterval > 0 {
		showFact("Polled", fmt.Sprintf("at most every %.0f min, as it asks", f.MinInterval/60))
	}
	for _, advice := range f.Advice {
		verdict := "to mend: "
		if advice.OK {
			verdict = "in order: "
		}
		showFact(strings.ToUpper(advice.Topic[:1])+advice.Topic[1:], verdict+advice.Note)
	}
	entries := []string{fmt.Sprint(len(f.Entries))}
	for _, e := range f.Entries {
		entries = append(entries, fmt.Sprintf("%s · %s · %s",
			cmp.Or(stampOf(e.Published, "2006-01-02 15:04 UTC"), "no date"), cmp.Or(e.Title, "no title"), cmp.Or(orEmpty(e.URL), "no link")))
	}
	showList("Entries", entries)
}

func showSitemap(s *crawl.SitemapReading) {
	showFact("Kind", "sitemap")
	showFact("Lists", fmt.Sprintf("%s and %s, %d with a lastmod",
		words.Count(len(s.URLs)-s.Sitemaps, "page"), words.Count(s.Sitemaps, "sitemap"), s.Dated))
	showFact("Damage", orEmpty(s.Damage))
	showList("URLs", s.URLs)
}

func showRobots(r *crawl.RobotsReading) {
	showFact("Kind", "robots.txt, as read by "+r.Agent)
	switch {
	case r.Allowed == nil:
		showFact("Verdict", "give --url to test an address")
	case *r.Allowed:
		showFact("Verdict", fmt.Sprintf("allowed: %s (%s)", *r.Tested, cmp.Or(orEmpty(r.Rule), "no rule forbids it")))
	default:
		showFact("Verdict", fmt.Sprintf("forbidden: %s (%s)", *r.Tested, *r.Rule))
	}
	if r.Delay > 0 {
		showFact("Crawl-delay", fmt.Sprintf("%g s", r.Delay))
	}
	if len(r.Rules) == 0 {
		showFact("Rules", "none")
	}
	showList("Rules", r.Rules)
	showList("Sitemaps", r.Sitemaps)
}

// showFact prints a labelled line, unless there is nothing to say.
func showFact(label, value string) {
	if value != "" {
		printf("  %-12s %s\n", label, terminal.Line(value))
	}
}

func showList(label string, values []string) {
	const most = 20
	for i, value := range values {
		if i == most {
			showFact("", fmt.Sprintf("and %d more; --json lists them all", len(values)-most))
			return
		}
		showFact(label, value)
		label = ""
	}
}

func orEmpty(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}

func stampOf(t *time.Time, layout string) string {
	if t == nil {
		return ""
	}
	return t.Format(layout)
}
