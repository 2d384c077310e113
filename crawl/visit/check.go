package visit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"freshet/internal/weburl"
)

// check refuses a result that no visit gives for the job. The recorder relies on these rules.
func (r Result) check(job Job) error {
	if !r.hasWhatOutcomeNeeds(job) {
		return fmt.Errorf("the outcome %.20q does not agree with the rest", r.Outcome)
	}
	if !job.mayTurnOutAs(r.Kind) {
		return fmt.Errorf("a %s cannot turn out to be a %.20q", job.Kind, r.Kind)
	}
	for _, urls := range r.urls() {
		if slices.ContainsFunc(urls, isMalformed) {
			return errors.New("it names a URL that is not in normal form")
		}
	}
	if r.Document != nil {
		return r.Document.Content.Check()
	}
	return nil
}

func (r Result) hasWhatOutcomeNeeds(job Job) bool {
	is := func(kind Kind) bool { return r.Outcome == Parsed && r.Kind == kind }
	if (r.Document != nil) != (is(Page) || r.Outcome == Challenged) || (r.Feed != nil) != is(Feed) || (r.Sitemap != nil) != is(Sitemap) {
		return false
	}
	switch r.Outcome {
	case Parsed:
		return r.Kind != Unknown
	case Challenged:
		return job.Kind == Page
	case Unchanged:
		return job.Last.Reader != "" && (r.Kind == Unknown || r.Kind == Page)
	case Redirected:
		return r.Location != ""
	case Unreachable:
		return r.Unreachable != nil
	case Paused:
		return r.Pause != nil
	case Gone, NotFound, Denied, Throttled, Unreadable, Malformed, ReaderFailed, NoBrowser, Failed, Forbidden, PrivateAddress, NoContact, NotSignedIn:
		return true
	}
	return false
}

// mayTurnOutAs agrees with attempt.kindOfBody.
func (j Job) mayTurnOutAs(kind Kind) bool {
	switch kind {
	case Unknown, j.Kind:
		return true
	case Feed:
		return j.isOpen() || j.Kind == Sitemap
	case Page, Sitemap:
		return j.isOpen()
	}
	return false
}

// urls returns those that may enter the frontier.
func (r Result) urls() [][]string {
	var doc Document
	if r.Document != nil {
		doc = *r.Document
	}
	others := slices.DeleteFunc([]string{r.Response.URL, r.Location, doc.Canonical, doc.MovedTo}, func(url string) bool { return url == "" })
	for _, link := range doc.Feeds {
		others = append(others, link.URL)
	}
	if f := r.Feed; f != nil {
		if f.Link != "" {
			others = append(others, f.Link)
		}
		for _, entry := range slices.Concat(f.Entries, f.Older) {
			others = append(others, entry.URL)
		}
	}
	if s := r.Sitemap; s != nil {
		for _, item := range slices.Concat(s.Pages, s.Children) {
			others = append(others, item.URL)
		}
	}
	return [][]string{others, doc.Follow, doc.WithQuery, doc.Sitemaps}
}

// isMalformed checks only the shape on which the store's keys depend, since normalising each link again would cost too much.
func isMalformed(url string) bool {
	origin := weburl.Origin(url)
	return origin == url || len(url) > 4*weburl.MaxLength || strings.ContainsAny(origin, " ?#") || strings.IndexByte(url, 0) >= 0 ||
		!strings.HasPrefix(url, "http://") && !strings.HasPrefix(url, "https://")
}
