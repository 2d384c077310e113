// Package check shows how a page, feed, sitemap or robots.txt is read, for `freshet check`. It stores nothing.
package check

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
	"freshet/crawl/fetch"
	"freshet/crawl/internal/feed"
	"freshet/crawl/internal/gunzip"
	"freshet/crawl/internal/localfile"
	"freshet/crawl/internal/robots"
	"freshet/crawl/internal/scope"
	"freshet/crawl/internal/sitemap"
	"freshet/crawl/source"
	"freshet/crawl/source/credentials"
	"freshet/internal/nullable"
	"freshet/internal/page"
	"freshet/internal/quality"
	"freshet/internal/weburl"
)

// Request asks how a URL or a local file is read.
type Request struct {
	Target string
	// URL, which may be empty, is where a file came from or, for robots.txt, the URL to test.
	URL string
	// Render has a page read in a browser, whatever its source says. Route, which may be empty, is the one to show there.
	Render bool
	Route  string
	// Agent is the product token whose rules are shown.
	Agent  string
	Reader extract.Reader
	// Credentials, unless nil, are tried in place of those of the target's source.
	Credentials *credentials.Credentials
}

// Result is the answer to a Request. One of its four kinds is set.
type Result struct {
	// Response is nil for a file.
	Response *Response
	Page     *Page
	Feed     *Feed
	Sitemap  *Sitemap
	Robots   *Robots
}

// Page is a document of any format. In all readings, a value that is not known is nil.
type Page struct {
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
	// Rendering is nil unless the page was read in a browser.
	Rendering *Rendering `json:"rendering"`
	// NameOnly is why the file would be found only by its name.
	NameOnly *string `json:"name_only"`
	// Fault is why the page would be quarantined.
	Fault *quality.Fault `json:"fault"`
	// Source is the one whose selectors were used, if the URL has one. LeftOut says that its patterns exclude the page.
	Source  *string `json:"source"`
	LeftOut bool    `json:"left_out"`
}

// Sitemap is a sitemap. URLs lists its pages and then, for an index, its sitemaps.
type Sitemap struct {
	URLs     []string `json:"urls"`
	Sitemaps int      `json:"sitemaps"`
	// Dated is how many of the URLs have a lastmod.
	Dated  int     `json:"dated"`
	Damage *string `json:"damage"`
}

// Robots is what a robots.txt asks of an agent, and its verdict on the URL that was tested.
type Robots struct {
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

// Response is the answer that a URL gave, after any redirects.
type Response struct {
	URL         string `json:"url"`
	Status      int    `json:"status"`
	ContentType string `json:"content_type"`
}

// File reads a local file, gzipped or not, as the crawler would read it at c.URL for the source given.
// Without c.URL, its links are resolved as if it came from http://localhost/.
func File(ctx context.Context, c Request, of source.Config) (Result, error) {
	body, err := localfile.Read(c.Target)
	if err != nil {
		return Result{}, err
	}
	name := strings.TrimSuffix(filepath.Base(c.Target), ".gz")
	address := cmp.Or(c.URL, (&url.URL{Scheme: "http", Host: "localhost", Path: "/" + name}).String())
	return c.read(ctx, name, extract.Input{URL: address, Body: body}, of)
}

// Fetched reads the response to c.Target as the crawler would for the source given.
func Fetched(ctx context.Context, c Request, response fetch.Response, of source.Config) (r Result, err error) {
	address, _, _ := strings.Cut(c.Target, "?")
	isRobots := address == weburl.Origin(address)+"/robots.txt"
	switch status := response.Status; {
	case status/100 == 2:
		r, err = c.read(ctx, path.Base(address), extract.Input{URL: response.URL, Header: response.Header, Body: response.Body}, of)
	case isRobots && (status == http.StatusNotFound || status == http.StatusGone):
		r.Robots = c.readRobots(nil) // there is no file, so there are no rules
	case isRobots && status/100 == 4:
		err = fmt.Errorf("the server answers %s, so the rules that it last gave still hold, if it gave any", response.StatusLine())
	default:
		err = errors.New("the server answers " + response.StatusLine())
	}
	r.Response = &Response{URL: response.URL, Status: response.Status, ContentType: response.Header.Get("Content-Type")}
	return r, err
}

// read tells a document's kind by its content and, where that says little, by its name.
func (c Request) read(ctx context.Context, name string, in extract.Input, of source.Config) (r Result, err error) {
	in.Agent, in.Options = c.Agent, of.Options
	if in.Body, err = gunzip.Bytes(in.Body, localfile.MaxBytes+1); err != nil {
		return r, err
	}
	name = strings.ToLower(name)
	extension := path.Ext(name)
	named, _ := extract.ByEnding(name)
	isHTML := named.Type == page.HTML || strings.Contains(in.Header.Get("Content-Type"), "html")
	isFile := in.Header == nil
	switch {
	case len(in.Body) > localfile.MaxBytes:
		err = localfile.ErrTooLarge
	case name == "robots.txt", isFile && (strings.HasSuffix(name, "robots.txt") || name == "robots" || extension == ".robots"):
		r.Robots = c.readRobots(in.Body)
	case len(in.Body) == 0 && isFile && extension == ".txt" && c.testsAnotherURL():
		r.Robots = c.readRobots(in.Body)
	case len(in.Body) == 0 && !isHTML:
		err = errors.New("it is empty")
	case named.Type != "" && named.Type != page.HTML && named.Type != page.Text: // a CSV file of URLs is no sitemap
		r.Page, err = c.readPage(ctx, in, of)
	case feed.Sniff(in.Body):
		r.Feed, err = readFeed(in, time.Now())
	case sitemap.Sniff(in.Body):
		r.Sitemap, err = readSitemap(in)
	case !isHTML && robots.Sniff(in.Body):
		r.Robots = c.readRobots(in.Body)
	case isFile && (extension == ".rss" || extension == ".atom" || extension == ".json"):
		r.Feed, err = readFeed(in, time.Now()) // to say why it is none
	case isFile && (extension == ".xml" || extension == ".opml"):
		err = errors.New("it is neither a feed nor a sitemap")
	default:
		if isFile && isHTML {
			in.Header = http.Header{"Content-Type": {"text/html"}} // as a server would say, whatever c.URL ends in
		}
		r.Page, err = c.readPage(ctx, in, of)
	}
	return r, err
}

// testsAnotherURL reports whether c.URL cannot be the text file's own address, and so must be a URL to test against a robots.txt.
func (c Request) testsAnotherURL() bool {
	address, _, _ := strings.Cut(strings.ToLower(c.URL), "?")
	return address != "" && (path.Ext(address) != ".txt" || path.Base(address) == "robots.txt")
}

func (c Request) readPage(ctx context.Context, in extract.Input, of source.Config) (*Page, error) {
	doc, err := c.Reader.Read(ctx, in)
	if err != nil {
		return nil, err
	}
	r := &Page{
		Type: doc.Type, Title: doc.Title, Description: doc.Description, Headings: nullable.EmptyIfNil(doc.Headings), Text: doc.Text,
		Lang: nullable.IfZero(doc.Lang), Published: nullable.IfZero(doc.Published), Links: make([]string, len(doc.Links)), Feeds: []string{},
		Canonical: nullable.IfZero(doc.Canonical), Directives: directivesOf(doc),
		NeedsJavaScript: doc.NeedsJavaScript, Fault: nullable.IfZero(quality.Check(doc.Content)),
		NameOnly: nullable.IfZero(doc.NameOnly.String()), Source: nullable.IfZero(of.URL), LeftOut: !scope.NewFilter(of.Include, of.Exclude).Allows(in.URL),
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

func readSitemap(in extract.Input) (*Sitemap, error) {
	s, err := sitemap.Parse(in.Body, in.URL)
	if err != nil {
		return nil, err
	}
	r := &Sitemap{URLs: []string{}, Sitemaps: len(s.Children), Damage: nullable.IfZero(s.Damage)}
	for _, item := range append(s.Pages, s.Children...) {
		r.URLs = append(r.URLs, item.URL)
		if !item.Modified.IsZero() {
			r.Dated++
		}
	}
	return r, nil
}

func (c Request) readRobots(body []byte) *Robots {
	rules := robots.Parse(body, c.Agent)
	r := &Robots{Agent: c.Agent, Rules: nullable.EmptyIfNil(rules.Lines()), Delay: rules.Delay.Seconds(), Sitemaps: nullable.EmptyIfNil(rules.Sitemaps)}
	if tested, err := weburl.Normalize(c.URL); err == nil {
		allowed, rule := rules.Allowed(tested)
		r.Tested, r.Allowed, r.Rule = &tested, &allowed, nullable.IfZero(rule)
	}
	return r
}
