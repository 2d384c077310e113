// Package dates finds when a page was first published. It would rather give no date than that of
// a copyright line, an update, an event, a comment or another article.
package dates

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"strings"
	"time"

	"golang.org/x/net/html"

	"freshet/crawl/extract/dom"
)

// Page is what a date is sought in.
type Page struct {
	URL, Canonical string
	// Lang is the declared language tag, with its region, in lower case.
	Lang string
	// Meta holds the content of meta tags by lower-case name.
	Meta map[string]string
	// LinkedData holds the text of the JSON-LD scripts, and Scripts that of the others.
	LinkedData, Scripts []string
	// Headline may be nil.
	Body, Headline *html.Node
	// Manual says that a documentation generator or a wiki made the page. The dates in its text are examples or history.
	Manual bool
}

var (
	dayInPath   = regexp.MustCompile(`[/_-]((?:19|20)\d\d)(?:[/_-](\d\d?|[a-z]{3})[/_-](\d\d?)|(\d\d)(\d\d))(?:[/_.-]|$)`)
	monthInPath = regexp.MustCompile(`/((?:19|20)\d\d)/(\d\d)/`)
)

// Published returns the moment in the publisher's own zone, or the zero time.
func Published(p Page) time.Time {
	inURL := cmp.Or(fromURL(p.URL), fromURL(p.Canonical), fromURL(p.Meta["og:url"]))
	if stated := p.stated(); !stated.IsZero() {
		if !nearMidnightUTC(stated) {
			return stated
		}
		if inURL.IsZero() && !p.Manual {
			inURL, _ = p.shown()
		}
		return onDay(stated, inURL)
	}
	if p.Manual {
		return inURL
	}
	shown, score := p.shown()
	switch {
	case score >= certain: // a day in the URL may be that of an event
		return shown
	case !inURL.IsZero():
		return inURL
	case score >= likely:
		return shown
	}
	if hinted := p.hinted(); !hinted.IsZero() || score < possible {
		return hinted
	}
	return shown
}

// nearMidnightUTC reports a moment that may have fallen on another day where its publisher lives.
func nearMidnightUTC(t time.Time) bool {
	return t.Location() == time.UTC && (t.Hour() < 8 || t.Hour() >= 21) && !t.Equal(t.Truncate(24*time.Hour))
}

// onDay returns the same moment in the nearest zone in which it falls on a day, if there is one.
func onDay(t, day time.Time) time.Time {
	for _, east := range []int{0, 1, 2, 3, -3, -4, -5, -6, -7, -8} {
		if local := t.In(time.FixedZone("", east*3600)); sameDay(local, day) {
			if east == 0 {
				break
			}
			return local
		}
	}
	return t
}

func sameDay(a, b time.Time) bool { return a.Year() == b.Year() && a.YearDay() == b.YearDay() }

// isToday allows for any zone.
func isToday(t time.Time) bool { return time.Since(t) < 36*time.Hour }

func fromURL(url string) time.Time {
	path, _, _ := strings.Cut(url, "?")
	if m := dayInPath.FindStringSubmatch(path); m != nil {
		if t, ok := calendarDay(number(m[1]), month(m[2]+m[4]), number(m[3]+m[5])); ok && plausible(t) {
			return t
		}
	}
	return time.Time{}
}

// read returns the plausible date in text, or the zero time.
func (p Page) read(text string) time.Time {
	if text == "" {
		return time.Time{}
	}
	t, ok := parse(text, p.order())
	if !ok && (len(text) == 10 || len(text) == 13) && text[0] == '1' && number(text) > 0 { // Unix time
		t, ok = time.Unix(int64(number(text[:10])), 0).UTC(), true
	}
	if ok && plausible(t) {
		return t
	}
	return time.Time{}
}

var dayFirstDomains = dom.Set(".de .at .ch .fr .be .nl .lu .es .pt .it .pl .cz .sk .ru .ua .uk .ie .dk .no .fi .gr .ro .tr .br .ar .au .nz")

// order trusts a country's domain over the language, which many themes leave at en-US.
func (p Page) order() order {
	if address, err := url.Parse(p.URL); err == nil && dayFirstDomains[path.Ext(address.Hostname())] {
		return dayFirst
	}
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
