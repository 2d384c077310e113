// Package sitemap reads sitemaps in all their forms: lists and indexes in XML,
// plain text and feeds, each gzipped or not.
package sitemap

import (
	"cmp"
	"fmt"
	"iter"
	"strings"
	"time"

	"freshet/crawl/internal/decode"
	"freshet/crawl/internal/feed"
	"freshet/crawl/internal/gunzip"
	"freshet/crawl/internal/laxml"
	"freshet/crawl/internal/panics"
	"freshet/internal/i18n"
	"freshet/internal/weburl"
)

const (
	// MaxBytes is the protocol's limit on a file, after gzip is undone.
	MaxBytes = 50 << 20
	// MaxItems is four times the protocol's limit, which real sites overstep.
	MaxItems = 200_000

	sniffBytes = 16 << 10
)

// errNotSitemap means that a document is something else.
var errNotSitemap = i18n.NewError("read.not_a_sitemap")

// Sitemap is one file. Its URLs are in normal form, each listed once, whatever their host.
type Sitemap struct {
	// Children are the sitemaps that an index lists.
	Pages, Children []Item
	// Damage says why a part of the file was not read.
	Damage string
}

// Item is a page or a sitemap, with its lastmod if it has one. That may lie in the future.
type Item struct {
	URL      string
	Modified time.Time
}

// Parse reads a sitemap that was served from url.
func Parse(body []byte, url string) (Sitemap, error) { return parse(body, url, false) }

// ParseWithRoutes is Parse for a rendered source, whose pages may differ in their routes alone.
func ParseWithRoutes(body []byte, url string) (Sitemap, error) { return parse(body, url, true) }

func parse(body []byte, url string, routes bool) (_ Sitemap, err error) {
	defer panics.Catch(&err)
	body, err = gunzip.Bytes(body, MaxBytes+1)
	if err != nil {
		return Sitemap{}, err
	}
	if len(body) > MaxBytes {
		return Sitemap{}, i18n.NewError("read.large_sitemap", "limit", MaxBytes>>20)
	}
	l := list{seen: map[string]bool{}}
	l.routes = routes
	l.base, _ = weburl.NewBase(url) // without one, only absolute URLs are read
	text := decode.Text(body, "")
	switch root, ok := laxml.Root(text, roots...); {
	case ok:
		err = l.readXML(root)
	case feed.Sniff(body):
		err = l.readFeed(body, url)
	default:
		err = l.readText(text)
	}
	if err != nil {
		return Sitemap{}, err
	}
	return l.Sitemap, nil
}

// Sniff tells whether body is a sitemap in XML or plain text, judging by its start.
func Sniff(body []byte) bool {
	body, _ = gunzip.Bytes(body, sniffBytes) // body may be only the start of the file
	text := decode.Text(body[:min(len(body), sniffBytes)], "")
	if _, ok := laxml.Root(text, roots...); ok {
		return true
	}
	if _, isMarkup := laxml.Root(text); isMarkup {
		return false
	}
	urls, others := 0, 0
	for line := range lines(text) {
		if isURL(line) {
			urls++
		} else {
			others++
		}
	}
	return urls > 0 && urls >= others
}

var roots = []string{"urlset", "sitemapindex"}

type list struct {
	Sitemap
	base   *weburl.Base
	seen   map[string]bool
	routes bool
}

// add reports whether there is room for more.
func (l *list) add(to *[]Item, loc string, modified time.Time) bool {
	url, err := weburl.Normalize(loc)
	// The protocol wants absolute URLs, but a path's meaning is plain.
	if err != nil && l.base != nil && strings.HasPrefix(loc, "/") {
		url, err = l.base.Resolve(loc)
	}
	if l.routes && to == &l.Pages {
		url = weburl.WithRoute(url, loc)
	}
	if err != nil || l.seen[url] {
		return true
	}
	if len(l.seen) == MaxItems {
		l.Damage = fmt.Sprintf("only the first %d URLs are read", MaxItems)
		return false
	}
	l.seen[url] = true
	*to = append(*to, Item{URL: url, Modified: modified})
	return true
}

func (l *list) readXML(root laxml.Element) error {
	for e := range root.Children() {
		to := &l.Pages
		if e.Name == "sitemap" {
			to = &l.Children
		} else if e.Name != "url" {
			continue
		}
		loc, lastmod := readItem(e)
		modified, _ := feed.ParseDate(lastmod)
		if root.Err() != nil || !l.add(to, loc, modified) {
			break
		}
	}
	if err := root.Err(); err != nil {
		if len(l.seen) == 0 {
			return fmt.Errorf("broken sitemap: %w", err)
		}
		l.Damage = err.Error()
	}
	return nil
}

// readItem passes over extensions, such as image:loc, and accepts a URL without its <loc>.
func readItem(e laxml.Element) (loc, lastmod string) {
	var bare string
	for child, text := range e.Content() {
		switch {
		case text != "":
			bare = cmp.Or(bare, strings.TrimSpace(text))
		case child.Space != e.Space:
		case child.Name == "loc":
			loc = cmp.Or(loc, child.Text())
		case child.Name == "lastmod":
			lastmod = child.Text()
		}
	}
	return cmp.Or(loc, bare), lastmod
}

func (l *list) readFeed(body []byte, url string) error {
	f, err := feed.Parse(body, url, nil)
	for _, e := range f.Entries {
		l.add(&l.Pages, e.URL, cmp.Or(e.Updated, e.Published))
	}
	return err
}

func (l *list) readText(text string) error {
	for line := range lines(text) {
		if isURL(line) && !l.add(&l.Pages, line, time.Time{}) {
			break
		}
	}
	// An error page may well have a URL on a line of its own.
	if len(l.Pages) == 0 || strings.HasPrefix(strings.TrimSpace(text), "<") {
		return errNotSitemap
	}
	return nil
}

// lines yields the trimmed lines that are neither blank nor comments.
func lines(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !yield(line) {
				return
			}
		}
	}
}

func isURL(line string) bool {
	scheme, _, ok := strings.Cut(line, "://")
	return ok && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}
