package crawl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"time"

	"freshet/crawl/extract"
	"freshet/crawl/internal/feed"
	"freshet/crawl/internal/robots"
	"freshet/crawl/internal/sitemap"
	"freshet/internal/nullable"
	"freshet/internal/page"
	"freshet/internal/quality"
	"freshet/internal/weburl"
)

// Check asks how a URL or a local file is read.
type Check struct {
	Target string
	// URL, which may be empty, is where a file came from or, for robots.txt, the URL to test.
	URL string
	// Agent is the product token whose rules are shown.
	Agent string
}

// Reading is the answer to a Check. One of its four kinds is set.
type Reading struct {
	// Response is nil for a file.
	Response *ResponseReading
	Page     *PageReading
	Feed     *FeedReading
	Sitemap  *SitemapReading
	Robots   *RobotsReading
}

// PageReading is an HTML page, a PDF or a text file. In all readings, a value that is not known is nil.
type PageReading struct {
	Type        page.Type  `json:"type"`
	Title       string     `json:"title"`
	Description string     `json:"description"`
	Headings    []string   `json:"headings"`
	Text        string     `json:"text"`
	Lang        *string    `json:"lang"`
	Published   *time.Time `json:"published"`
	Links       []string   `json:"links"`
	Feeds       []string   `json:"feeds"`
	Canonical   *string    `json:"canonical"`
	Refresh     *string    `json:"refresh"`
	// Directives are those in force, spelt as in a robots meta tag.
	Directives      []string `json:"directives"`
	NeedsJavaScript bool     `json:"needs_javascript"`
	// Fault is why the page would be quarantined.
	Fault *quality.Fault `json:"fault"`
	// Source is the one whose selectors were used, if the URL has one. LeftOut says that its patterns exclude the page.
	Source  *string `json:"source"`
	LeftOut bool    `json:"left_out"`
}

// SitemapReading is a sitemap. URLs lists its pages and then, for an index, its sitemaps.
type SitemapReading struct {
	URLs     []string `json:"urls"`
	Sitemaps int      `json:"sitemaps"`
	// Dated is how many of the URLs have a lastmod.
	Dated  int     `json:"dated"`
	Damage *string `json:"damage"`
}

// RobotsReading is what a robots.txt asks of an agent, and its verdict on the URL that was tested.
type RobotsReading struct {
	Agent   string  `json:"agent"`
	Tested  *string `json:"tested"`
	Allowed *bool   `json:"allowed"`
	Rule    *string `json:"rule"`
	// Rules are those that address the agent, the strongest first.
	Rules []string `json:"rules"`
	// Delay is in seconds.
	Delay    float64  `json:"crawl_delay"`
	Sitemaps []string `json:"sitemaps"`
}

// CheckFile reads a local file, gzipped or not, as the crawler would. Without
// c.URL, its links are resolved as if it came from http://localhost/.
func CheckFile(ctx context.Context, c Check) (Reading, error) {
	body, err := readLocalFile(c.Target)
	if err != nil {
		return Reading{}, err
	}
	name := strings.TrimSuffix(filepath.Base(c.Target), ".gz")
	address := cmp.Or(c.URL, (&url.URL{Scheme: "http", Host: "localhost", Path: "/" + name}).String())
	return c.read(ctx, name, extract.Input{URL: address, Body: body, Agent: c.Agent})
}

// read tells a document's kind by its content and, where that says little, by its name.
func (c Check) read(ctx context.Context, name string, in extract.Input) (r Reading, err error) {
	if in.Body, err = sitemap.Gunzip(in.Body, maxFileBytes+1); err != nil {
		return r, err
	}
	name = strings.ToLower(name)
	extension := path.Ext(name)
	isHTML := strings.HasPrefix(extension, ".htm") || strings.Contains(in.Header.Get("Content-Type"), "html")
	isFile := in.Header == nil
	switch {
	case len(in.Body) > maxFileBytes:
		err = errFileTooLarge
	case name == "robots.txt", isFile && (strings.HasSuffix(name, "robots.txt") || name == "robots" || extension == ".robots"):
		r.Robots = c.robotsReading(in.Body)
	case len(in.Body) == 0 && isFile && extension == ".txt" && c.testsAnotherURL():
		r.Robots = c.robotsReading(in.Body)
	case len(in.Body) == 0 && !isHTML:
		err = errors.New("it is empty")
	case feed.Sniff(in.Body):
		r.Feed, err = feedReading(in, time.Now())
	case sitemap.Sniff(in.Body):
		r.Sitemap, err = sitemapReading(in)
	case !isHTML && robots.Sniff(in.Body):
		r.Robots = c.robotsReading(in.Body)
	case isFile && (extension == ".rss" || extension == ".atom" || extension == ".json"):
		r.Feed, err = feedReading(in, time.Now()) // to say why it is none
	case isFile && (extension == ".xml" || extension == ".opml"):
		err = errors.New("it is neither a feed nor a sitemap")
	default:
		if isFile && isHTML {
			in.Header = http.Header{"Content-Type": {"text/html"}} // as a server would say, whatever c.URL ends in
		}
		r.Page, err = pageReading(ctx, in)
	}
	return r, err
}

// testsAnotherURL reports that c.URL cannot be where a text file came from, which leaves only its meaning for robots.txt.
func (c Check) testsAnotherURL() bool {
	address, _, _ := strings.Cut(strings.ToLower(c.URL), "?")
	return address != "" && (path.Ext(address) != ".txt" || path.Base(address) == "robots.txt")
}

func pageReading(ctx context.Context, in extract.Input) (*PageReading, error) {
	doc, err := extract.Read(ctx, in)
	if err != nil {
		return nil, err
	}
	r := &PageReading{
		Type: doc.Type, Title: doc.Title, Description: doc.Description, Headings: nullable.EmptyIfNil(doc.Headings), Text: doc.Text,
		Lang: nullable.IfZero(doc.Lang), Published: nullable.IfZero(doc.Published), Links: make([]string, len(doc.Links)), Feeds: []string{},
		Canonical: nullable.IfZero(doc.Canonical), Directives: directivesOf(doc),
		NeedsJavaScript: doc.NeedsJavaScript, Fault: nullable.IfZero(quality.Check(doc.Content)),
	}
	for i, link := range doc.Links {
		r.Links[i] = link.URL
	}
	for _, f := range doc.Feeds {
		r.Feeds = append(r.Feeds, f.URL)
	}
	if doc.Refresh != nil {
		r.Refresh = &doc.Refresh.URL
	}
	return r, nil
}

func directivesOf(doc extract.Document) []string {
	directives := []string{}
	add := func(inForce bool, directive string) {
		if inForce {
			directives = append(directives, directive)
		}
	}
	add(doc.NoIndex, "noindex")
	add(doc.NoFollow, "nofollow")
	add(doc.NoSnippet, "nosnippet")
	add(doc.MaxSnippet > 0, fmt.Sprint("max-snippet:", doc.MaxSnippet))
	add(len(doc.Unquotable) > 0, "data-nosnippet")
	add(!doc.UnavailableAfter.IsZero(), "unavailable_after:"+doc.UnavailableAfter.Format(time.RFC3339))
	return directives
}

func sitemapReading(in extract.Input) (*SitemapReading, error) {
	s, err := sitemap.Parse(in.Body, in.URL)
	if err != nil {
		return nil, err
	}
	r := &SitemapReading{URLs: []string{}, Sitemaps: len(s.Children), Damage: nullable.IfZero(s.Damage)}
	for _, item := range append(s.Pages, s.Children...) {
		r.URLs = append(r.URLs, item.URL)
		if !item.Modified.IsZero() {
			r.Dated++
		}
	}
	return r, nil
}

func (c Check) robotsReading(body []byte) *RobotsReading {
	rules := robots.Parse(body, c.Agent)
	r := &RobotsReading{Agent: c.Agent, Rules: nullable.EmptyIfNil(rules.Lines()), Delay: rules.Delay.Seconds(), Sitemaps: nullable.EmptyIfNil(rules.Sitemaps)}
	if tested, err := weburl.Normalize(c.URL); err == nil {
		allowed, rule := rules.Allowed(tested)
		r.Tested, r.Allowed, r.Rule = &tested, &allowed, nullable.IfZero(rule)
	}
	return r
}
