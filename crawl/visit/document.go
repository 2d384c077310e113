package visit

import (
	"cmp"
	"slices"
	"strings"

	"freshet/crawl/extract"
	"freshet/crawl/internal/scope"
	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/page/prepared"
	"freshet/internal/quality"
	"freshet/internal/weburl"
)

// Document is a page that has been read and packed. It has beside the content all that recording it usually needs.
type Document struct {
	Content prepared.Content
	// Challenge marks a bot challenge. It has nothing but Content, since its directives and links are not the page's.
	Challenge bool

	// These are as in extract.Document.
	NoIndex, Provisional bool
	NameOnly             i18n.Message
	Canonical            string
	Feeds                []extract.FeedLink
	Sitemaps             []string
	// MovedTo is the target of a refresh without delay.
	MovedTo string

	// Follow has the links that may be followed, and look worth a request.
	Follow []string `json:"-"`
	// WithQuery has the links within the origin that have a query.
	WithQuery []string
	// Words is set if the job asks for it.
	Words scope.Words `json:"-"`
}

// newDocument does all the work on a page that needs no store.
func newDocument(job Job, read extract.Document) (*Document, error) {
	content, err := job.prepare(read.Content)
	if err != nil {
		return nil, err
	}
	if content.Fault == quality.BotChallenge {
		content, err = job.prepare(page.Content{Type: read.Type, Title: read.Title, Headings: read.Headings, Text: read.Text, Lang: read.Lang})
		return &Document{Content: content, Challenge: true}, err
	}
	doc := &Document{
		Content: content, NoIndex: read.NoIndex, Provisional: read.Provisional, NameOnly: read.NameOnly, Canonical: read.Canonical,
		Feeds: read.Feeds, Sitemaps: read.Sitemaps, Follow: linksToFollow(read),
	}
	if refresh := read.Refresh; refresh != nil && refresh.Delay == 0 && refresh.URL != job.URL {
		doc.MovedTo = refresh.URL
	}
	origin := weburl.Origin(job.URL) + "/"
	for _, link := range read.Links {
		if strings.Contains(link.URL, "?") && !weburl.HasRoute(link.URL) && strings.HasPrefix(link.URL, origin) {
			doc.WithQuery = append(doc.WithQuery, link.URL)
		}
	}
	if job.ListWords {
		doc.Words = scope.WordsOf(read.Title + "\n" + read.Text)
	}
	return doc, nil
}

func (j Job) prepare(content page.Content) (prepared.Content, error) {
	content.Published = cmp.Or(j.Published, content.Published)
	if page.BuiltIn(j.URL) { // so that a control page changes only when its word does
		content = page.Content{Type: content.Type, Title: content.Title, Text: content.Text}
	}
	return prepared.New(content)
}

func linksToFollow(read extract.Document) []string {
	if read.NoFollow {
		return nil
	}
	urls := make([]string, 0, len(read.Links)+len(read.Related)+1)
	for _, link := range read.Links {
		if !link.NoRank {
			urls = append(urls, link.URL)
		}
	}
	if urls = append(urls, read.Related...); read.Refresh != nil && read.Refresh.URL != "" {
		urls = append(urls, read.Refresh.URL)
	}
	return slices.DeleteFunc(urls, func(url string) bool { return scope.Unreadable(url) || scope.Looping(url) })
}
