package dates

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"freshet/crawl/extract/dom"
)

// The dates that a page gives to machines.

// Meta tags that mean publication, best first.
var publicationTags = strings.Fields(`article:published_time og:article:published_time og:published_time
	datepublished article:published article.published published_time publishedtime published_at published
	citation_publication_date citation_date citation_online_date dc.date.issued dcterms.issued dc.issued`)

// Meta tags that mean publication on most pages, and the day of the build or of the visit on some.
var vagueTags = strings.Fields(`dcterms.created dc.date.created dc.created datecreated created creation_date creation-date
	date dc.date dc:date dcterms.date article:date article_date og:date search_date`)

var (
	publicationTag = regexp.MustCompile(`pub(?:lish(?:ed|ing)?|lication)?[-_.:]?(?:date|time)|date[-_.:]?publi|first.?publi`)
	datePublished  = regexp.MustCompile(`"datePublished"\s*:\s*"([^"]{6,60})"`)
	dateCreated    = regexp.MustCompile(`"(?:dateCreated|uploadDate|datePosted)"\s*:\s*"([^"]{6,60})"`)
	// It is matched from the "ubli" or "ubDate" of a key such as publishedAt.
	scriptedDate = regexp.MustCompile(`^(?i)ub(?:lish(?:ed)?|lication)?_?(?:date|time|at|on)?\\?["']?\s*[:=]\s*\\?["']([^"'\\]{8,40})`)
	unescaper    = strings.NewReplacer(`\/`, "/", `\u002B`, "+", "&#x2B;", "+")
)

// stated returns the date that JSON-LD or a meta tag calls that of publication.
func (p Page) stated() time.Time {
	linked, tagged := p.fromLinkedData(), p.fromMeta(publicationTags)
	if tagged.IsZero() {
		var names []string
		for name := range p.Meta {
			if strings.Contains(name, "pub") && publicationTag.MatchString(name) || name == "sailthru.date" {
				names = append(names, name)
			}
		}
		slices.Sort(names)
		tagged = p.fromMeta(names)
	}
	// Of two that differ by days, the later is mostly an update. Of two that agree, one may add the publisher's zone.
	if linked.IsZero() || !tagged.IsZero() && linked.Sub(tagged) > 24*time.Hour || tagged.Equal(linked) && linked.Location() == time.UTC {
		return tagged
	}
	return linked
}

// hinted returns a date that the page gives under a less telling name.
func (p Page) hinted() time.Time {
	vague := p.fromMeta(vagueTags)
	if isToday(vague) && p.Meta["og:title"] == "" {
		vague = time.Time{}
	}
	return cmp.Or(p.fromScripts(), p.matchLinkedData(dateCreated), vague)
}

func (p Page) fromMeta(names []string) time.Time {
	for _, name := range names {
		if t := p.read(p.Meta[name]); !t.IsZero() {
			return t
		}
	}
	return time.Time{}
}

// fromLinkedData prefers an article's date to that of the page around it.
func (p Page) fromLinkedData() time.Time {
	var other time.Time
	for _, script := range p.LinkedData {
		if !strings.Contains(script, "datePublished") {
			continue
		}
		var data any
		if json.Unmarshal([]byte(script), &data) != nil { // as many are not
			other = cmp.Or(other, p.match(datePublished, script))
		}
		for _, thing := range things(data) {
			kind := fmt.Sprint(thing["@type"])
			written, _ := thing["datePublished"].(string)
			switch t := p.read(unescaper.Replace(written)); {
			case t.IsZero(), dom.ContainsAny(kind, "Comment", "Answer", "WebSite", "ImageObject", "Book", "Movie"):
			case dom.ContainsAny(kind, "Article", "Posting"):
				return t
			default:
				other = cmp.Or(other, t)
			}
		}
	}
	return other
}

// things returns the objects of JSON-LD, without those that are only listed or commented on.
func things(data any) (found []map[string]any) {
	switch data := data.(type) {
	case []any:
		for _, item := range data {
			found = append(found, things(item)...)
		}
	case map[string]any:
		found = append(found, data)
		for _, key := range slices.Sorted(maps.Keys(data)) {
			if !dom.HasToken(key, "comment", "review", "reviews", "itemReviewed", "itemListElement", "hasPart", "citation") {
				found = append(found, things(data[key])...)
			}
		}
	}
	return found
}

func (p Page) matchLinkedData(property *regexp.Regexp) time.Time {
	return p.match(property, strings.Join(p.LinkedData, "\n"))
}

func (p Page) match(property *regexp.Regexp, script string) time.Time {
	if m := property.FindStringSubmatch(script); m != nil {
		return p.read(unescaper.Replace(m[1]))
	}
	return time.Time{}
}

// fromScripts returns the day of publication that the page hands to its scripts, unless they have several.
func (p Page) fromScripts() (only time.Time) {
	tried := 0
	for _, script := range p.Scripts {
		for at := strings.Index(script, "ub"); at >= 0 && tried < maxCandidates; at = strings.Index(script, "ub") {
			if at > 0 && script[at-1]|0x20 == 'p' {
				tried++
				if t := p.match(scriptedDate, script[at:min(len(script), at+80)]); !t.IsZero() {
					if only = cmp.Or(only, t); !sameDay(only, t) {
						return time.Time{}
					}
				}
			}
			script = script[at+2:]
		}
	}
	return only
}
