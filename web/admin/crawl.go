package admin

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"freshet/crawl/check"
	"freshet/internal/weburl"
	"freshet/web/admin/describe"
)

func (s *Server) crawlTopic() topic {
	return topic{actions: []action{
		{
			Path: "/admin/crawl", Name: "crawl", Tab: home, Title: "Crawl", Button: "Crawl now",
			About: "Makes one run. It ends when nothing is due or when its time is up, and the next run goes on from there.",
			Fields: []field{
				{Name: "all", Label: "Visit everything again", Hint: "Makes every known URL, feed and robots.txt due. No pause is shortened.", Control: checkBox},
				{Name: "for", Label: "Stop after", Hint: "Ten minutes, unless you say otherwise.", Example: "10m", Control: textBox},
			},
			Prepare: s.crawlNow,
		},
		{
			Path: "/admin/resume", Name: "resume", Tab: home, Title: "Resume crawling", Button: "Resume",
			About:   "The crawler halts when its audit finds a request that broke a site’s rules. `freshet audit` shows the request.",
			Fields:  []field{{Name: "note", Label: "The cause and the remedy", Hint: "This goes on the public record.", Control: textBox, Required: true}},
			Prepare: s.resume,
		},
		{
			Path: "/admin/check", Name: "check", Tab: sourcesTab, Title: "Test a URL", Button: "Fetch and read it",
			About: "Shows how the crawler reads a page, PDF, feed, sitemap or robots.txt. It is fetched under robots.txt and the usual pauses, and nothing is indexed.",
			Fields: []field{
				{Name: "url", Label: "Address", Example: "https://example.org/feed.xml", Control: textBox, Required: true},
				{Name: "render", Label: "Read it in a browser", Control: checkBox},
				{Name: "test", Label: "For a robots.txt, the address to test against it", Control: textBox, Rare: true},
				{Name: "agent", Label: "Show the rules for another crawler", Example: "Googlebot", Control: textBox, Rare: true},
				{Name: "credentials", Control: scriptOnly, Secret: true},
			},
			Prepare: s.checkURL,
		},
		{Path: "/admin/audit", Local: true, Prepare: func(*form) task {
			return task{Run: func(context.Context, func(string)) (outcome, error) { return bare(s.Crawler.Auditor.Audit()) }}
		}},
		{Path: "/admin/verify", Name: "verify", Local: true, Fields: plainFields("url"), Prepare: func(f *form) task {
			url := f.address(f.text("url"))
			return task{Subject: url, Run: func(ctx context.Context, _ func(string)) (outcome, error) { return bare(s.Owners.Verify(ctx, url)) }}
		}},
	}}
}

func (s *Server) crawlNow(f *form) task {
	limit, err := time.ParseDuration(cmp.Or(f.text("for"), "10m"))
	if err != nil || limit <= 0 {
		f.faultIn("for", "give a length of time such as 30s or 2h")
	}
	all := f.checked("all")
	t := task{Run: func(ctx context.Context, progress func(string)) (outcome, error) {
		summary, err := s.Runs.Now(ctx, all, limit, progress)
		o := outcome{Result: summary}
		if err == nil || summary.Requests > 0 {
			o.Lines = []string{summary.String()}
		}
		for _, problem := range summary.Problems {
			o.Notes = append(o.Notes, "! "+problem)
		}
		return o, err
	}}
	if all {
		t.Subject = "everything"
	}
	return t
}

func (s *Server) resume(f *form) task {
	note := f.text("note")
	return task{Subject: note, Run: func(context.Context, func(string)) (outcome, error) {
		resumed, err := s.Crawler.Auditor.Resume(note)
		if resumed {
			return did(resumed, "Crawling resumes with the next run"), err
		} else if err != nil {
			return outcome{}, err
		}
		return outcome{Result: resumed, Notes: []string{"The crawler is not halted."}}, nil
	}}
}

func (s *Server) checkURL(f *form) task {
	request := check.Request{Credentials: typedCredentials(f), Target: f.address(f.text("url")), Agent: cmp.Or(f.text("agent"), s.Config.Bot.Name)}
	request.Render, request.Route = f.checked("render"), weburl.Route(f.text("url"))
	if typed := f.text("test"); typed != "" {
		request.URL = f.address(typed)
	}
	return task{Title: "Test " + request.Target, Subject: request.Target, Run: func(ctx context.Context, progress func(string)) (outcome, error) {
		progress("fetching " + request.Target + ", after robots.txt and the site's pause")
		result, err := s.Crawler.Client.Check(ctx, request)
		if err != nil && result.Response == nil {
			return outcome{}, err
		} else if err != nil {
			return outcome{Result: result}, err
		}
		facts := describe.Reading(result, request.Target)
		if result.Page != nil && result.Page.Text != "" {
			facts = append(facts, describe.Fact{Label: "It begins", Text: fmt.Sprintf("%.1200s", result.Page.Text)})
		}
		return outcome{Facts: facts, Result: result}, nil
	}}
}
