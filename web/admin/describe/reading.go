package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"freshet/crawl/check"
	"freshet/internal/page"
	"freshet/internal/textfmt"
)

// Reading tells how the crawler reads a file, or what it got from the URL that was asked for. Long lists are cut.
func Reading(r check.Result, asked string) []Fact {
	var f facts
	if answer := r.Response; answer != nil {
		f.add("Answer", fmt.Sprintf("%d %s", answer.Status, answer.ContentType))
		f.add("Moved to", when(answer.URL != asked, answer.URL))
	}
	switch {
	case r.Feed != nil:
		f.feed(r.Feed)
	case r.Sitemap != nil:
		f.sitemap(r.Sitemap)
	case r.Robots != nil:
		f.robots(r.Robots)
	default:
		f.page(r.Page)
	}
	return f
}

func (f *facts) page(p *check.Page) {
	f.add("Kind", "page ("+string(p.Type)+")")
	f.add("Verdict", pageVerdict(p))
	f.add("Title", cmp.Or(p.Title, "none"))
	f.add("Description", p.Description)
	f.add("Language", cmp.Or(orEmpty(p.Lang), "unknown"))
	f.add("Published", cmp.Or(stampOf(p.Published, time.RFC3339), "unknown"))
	f.add("Directives", cmp.Or(strings.Join(p.Directives, ", "), "none"))
	f.add("Source", orEmpty(p.Source))
	f.add("Canonical", orEmpty(p.Canonical))
	f.add("Refresh to", orEmpty(p.Refresh))
	if r := p.Rendering; r != nil {
		f.add("JavaScript", "the page was read in a browser")
		f.add("Leads to", orEmpty(r.Moved))
		for _, missing := range r.Missing {
			f.add("Did not get", missing)
		}
	} else if p.NeedsJavaScript {
		f.add("JavaScript", "the page seems to need it; check and add it with --render")
	}
	f.list("Feeds", p.Feeds)
	f.add("Links", fmt.Sprint(len(p.Links)))
	f.add("Text", textfmt.Count(len(strings.Fields(p.Text)), "word"))
}

func pageVerdict(p *check.Page) string {
	switch {
	case slices.Contains(p.Directives, "noindex"):
		return "left out: " + page.NoIndex.Explain().String()
	case p.LeftOut:
		return "left out: the patterns of its source exclude it"
	case p.NameOnly != nil:
		return "found only by its name: " + *p.NameOnly
	case p.Fault != nil:
		return "quarantined: " + p.Fault.Explain().String()
	}
	return "passes the page checks"
}

func (f *facts) feed(feed *check.Feed) {
	f.add("Kind", "feed ("+string(feed.Format)+")")
	f.add("Title", cmp.Or(feed.Title, "none"))
	f.add("Site", orEmpty(feed.Link))
	f.add("Self", orEmpty(feed.Self))
	f.list("Hubs", feed.Hubs)
	if feed.MinInterval > 0 {
		f.add("Polled", fmt.Sprintf("at most every %.0f min, as it asks", feed.MinInterval/60))
	}
	for _, advice := range feed.Advice {
		verdict := "to mend: "
		if advice.OK {
			verdict = "in order: "
		}
		topic := string(advice.Topic)
		f.add(strings.ToUpper(topic[:1])+topic[1:], verdict+advice.Note)
	}
	entries := []string{fmt.Sprint(len(feed.Entries))}
	for _, e := range feed.Entries {
		entries = append(entries, fmt.Sprintf("%s · %s · %s",
			cmp.Or(stampOf(e.Published, "2006-01-02 15:04 UTC"), "no date"), cmp.Or(e.Title, "no title"), cmp.Or(orEmpty(e.URL), "no link")))
	}
	f.list("Entries", entries)
}

func (f *facts) sitemap(s *check.Sitemap) {
	f.add("Kind", "sitemap")
	f.add("Lists", fmt.Sprintf("%s and %s, %d with a lastmod",
		textfmt.Count(len(s.URLs)-s.Sitemaps, "page"), textfmt.Count(s.Sitemaps, "sitemap"), s.Dated))
	f.add("Damage", orEmpty(s.Damage))
	f.list("URLs", s.URLs)
}

func (f *facts) robots(r *check.Robots) {
	f.add("Kind", "robots.txt, as read by "+r.Agent)
	switch {
	case r.Allowed == nil:
		f.add("Verdict", "give --url to test an address")
	case *r.Allowed:
		f.add("Verdict", fmt.Sprintf("allowed: %s (%s)", *r.Tested, cmp.Or(orEmpty(r.Rule), "no rule forbids it")))
	default:
		f.add("Verdict", fmt.Sprintf("forbidden: %s (%s)", *r.Tested, *r.Rule))
	}
	if r.Delay > 0 {
		f.add("Crawl-delay", fmt.Sprintf("%g s", r.Delay))
	}
	if len(r.Rules) == 0 {
		f.add("Rules", "none")
	}
	f.list("Rules", r.Rules)
	f.list("Sitemaps", r.Sitemaps)
}

func (f *facts) list(label string, values []string) {
	const most = 20
	for i, value := range values {
		if i == most {
			f.add("", fmt.Sprintf("and %d more; `freshet check --json` lists them all", len(values)-most))
			return
		}
		f.add(label, value)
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
