// Package dates finds when a page was first published. It would rather give no date than that of
// a copyright line, a build or another article.
package dates

import (
	"regexp"
	"strings"
	"time"

	"golang.org/x/net/html"
)

// Page is what a date is sought in.
type Page struct {
	URL string
	// Lang is the declared language tag, with its region, in lower case.
	Lang string
	// Meta holds the content of meta tags by lower-case name.
	Meta map[string]string
	// LinkedData holds the text of the JSON-LD scripts.
	LinkedData []string
	Body       *html.Node
	// Manual says that a documentation generator made the page. The dates in its text are examples.
	Manual bool
}

// Meta tags that mean publication, best first. "dc.created" is absent: javadoc puts its build day there.
var publicationTags = strings.Fields(`article:published_time og:article:published_time og:published_time
	datepublished article:published article.published published_time publishedtime published_at published
	citation_publication_date citation_date dc.date.issued dcterms.issued dc.issued prism.publicationdate
	pubdate og:pubdate publishdate publish-date publish_date published-date published_date publication_date
	publication-date article:publish_date originalpublicationdate parsely-pub-date sailthru.date
	cxenseparse:recs:publishtime cxenseparse:publishtime`)

// Meta tags that mean publication on an article, and often the day of the build elsewhere.
var vagueTags = strings.Fields("date dc.date dcterms.date dcterms.created dc.date.created datecreated")

var (
	datePublished = regexp.MustCompile(`"datePublished"\s*:\s*"([^"]{6,60})"`)
	dateCreated   = regexp.MustCompile(`"(?:dateCreated|uploadDate)"\s*:\s*"([^"]{6,60})"`)
	dateInPath    = regexp.MustCompile(`[/_-]((?:19|20)\d\d)(?:[/-](\d\d?|[a-z]{3})[/-](\d\d?)|(\d\d)(\d\d))(?:[/_.-]|$)`)
)

// Published returns the moment in the publisher's own zone, or the zero time.
func Published(p Page) time.Time {
	inURL := fromURL(p.URL)
	stated := p.fromLinkedData(datePublished)
	if tagged := p.fromMeta(publicationTags); stated.IsZero() || addsZone(tagged, stated) {
		stated = tagged
	}
	switch {
	case !stated.IsZero():
		return stated
	case !inURL.IsZero() || p.Manual:
		return inURL
	}
	if shown := p.fromBody(); !shown.IsZero() {
		return shown
	}
	if created := p.fromLinkedData(dateCreated); !created.IsZero() || p.Meta["og:title"] == "" {
		return created
	}
	return p.fromMeta(vagueTags)
}

// addsZone reports whether a is the same moment as b, but in the publisher's zone.
func addsZone(a, b time.Time) bool {
	return a.Equal(b) && b.Location() == time.UTC
}

func (p Page) fromMeta(names []string) time.Time {
	for _, name := range names {
		if t := p.read(p.Meta[name]); !t.IsZero() {
			return t
		}
	}
	return time.Time{}
}

// fromLinkedData matches the text of the scripts, because many are not valid JSON.
func (p Page) fromLinkedData(property *regexp.Regexp) time.Time {
	for _, script := range p.LinkedData {
		if m := property.FindStringSubmatch(script); m != nil {
			if t := p.read(strings.NewReplacer(`\/`, "/", `\u002B`, "+", "&#x2B;", "+").Replace(m[1])); !t.IsZero() {
				return t
			}
		}
	}
	return time.Time{}
}

func fromURL(url string) time.Time {
	path, _, _ := strings.Cut(url, "?")
	if m := dateInPath.FindStringSubmatch(path); m != nil {
		if t, ok := calendarDay(number(m[1]), month(m[2]+m[4]), number(m[3]+m[5])); ok && plausible(t) {
			return t
		}
	}
	return time.Time{}
}

// read returns the plausible date in text, or the zero time.
func (p Page) read(text string) time.Time {
	if t, ok := parse(text, p.order()); ok && plausible(t) {
		return t
	}
	return time.Time{}
}

func (p Page) order() order {
	switch p.Lang {
	case "", "en":
		return unknownOrder
	case "en-us":
		return monthFirst
	}
	return dayFirst
}

// plausible rules out the zero dates of databases, and days yet to come in any zone.
func plausible(t time.Time) bool {
	epoch := t.Sub(time.Unix(0, 0)).Abs() <= 24*time.Hour
	return t.Year() > 1900 && !epoch && time.Until(t) < 48*time.Hour
}
