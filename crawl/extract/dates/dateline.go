package dates

import (
	"regexp"
	"strings"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
)

const (
	// A date in a longer text than this is talked about, not stamped on the page.
	maxDateline = 120
	// An unmarked date counts only within this many pieces of text after the headline.
	nearHeadline  = 12
	maxCandidates = 500
)

var (
	// Words that give a date another meaning than publication.
	otherMeaning = regexp.MustCompile(`(?i)©|copyright|updat|modif|revis|edited|generat|buil[dt]|releas|version|since|` +
		`expir|aktualis|geändert|mis à jour|actualiz|atualiz|aggiorn|обновл|更新`)
	publishedOn = regexp.MustCompile(`(?i)^\W*(posted|published|written|submitted|veröffentlicht|publié|publicad[oa]|` +
		`pubblicato|geplaatst|gepubliceerd|opublikowano|publikováno|опубликовано|发布|發布|投稿|公開|입력)`)
)

// How surely an element's date is that of publication.
type evidence int

const (
	none evidence = iota
	dated
	datedAfterHeadline
	published
)

// fromBody reads the date that the page shows to its readers.
func (p Page) fromBody() time.Time {
	var best time.Time
	strongest, sinceHeadline, tried := none, -1, 0
	for n := p.Body; n != nil && strongest < published && tried < maxCandidates; {
		if n.Type == html.ElementNode && datesOtherThings(n) {
			n = dom.Skip(n, p.Body)
			continue
		}
		if n.DataAtom == atom.H1 {
			sinceHeadline = 0
		}
		strength := markupEvidence(n)
		if n.Type == html.TextNode && len(n.Data) >= 8 && strings.TrimSpace(n.Data) != "" {
			if sinceHeadline >= 0 {
				sinceHeadline++
			}
			strength = p.textEvidence(n, sinceHeadline)
		}
		if strength == dated && sinceHeadline >= 0 && sinceHeadline <= nearHeadline {
			strength = datedAfterHeadline
		}
		if strength > strongest {
			tried++
			if t := p.dateOf(n, strength); !t.IsZero() {
				best, strongest = t, strength
			}
		}
		n = dom.Next(n, p.Body)
	}
	return best
}

// datesOtherThings reports the parts of a page whose dates belong to something else.
func datesOtherThings(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Template, atom.Nav, atom.Aside, atom.Pre, atom.Code, atom.Select:
		return true
	case atom.Footer:
		return !dom.Inside(n, atom.Article)
	case atom.Div, atom.Section, atom.Ul, atom.Ol:
		return dom.HasToken(dom.Attr(n, "class"), "footer", "sidebar", "comments", "related") ||
			dom.HasToken(dom.Attr(n, "id"), "footer", "sidebar", "comments", "related")
	}
	return false
}

// markupEvidence weighs what an element's markup says of it.
func markupEvidence(n *html.Node) evidence {
	strength := none
	if n.DataAtom == atom.Time {
		strength = dated
	}
	for _, a := range n.Attr {
		if a.Key == "pubdate" || a.Key == "itemprop" && dom.HasToken(a.Val, "datePublished") {
			return published
		}
		if a.Key != "class" && a.Key != "itemprop" && (a.Key != "id" || n.DataAtom == atom.Section) || len(a.Val) < 4 {
			continue
		}
		switch name := strings.ToLower(a.Val); {
		case dom.HasToken(name, "published", "dt-published"):
			return published
		case containsAny(name, "updat", "modif", "revis", "today", "current", "comment"):
			return none
		case containsAny(name, "date", "time", "publi", "posted", "byline", "meta", "datum", "fecha"):
			strength = dated
		}
	}
	return strength
}

// textEvidence weighs a bare piece of text by its wording and place.
func (p Page) textEvidence(n *html.Node, sinceHeadline int) evidence {
	if len(n.Data) > 2*maxDateline || !containsAny(n.Data, "19", "20") {
		return none
	}
	near := sinceHeadline >= 0 && sinceHeadline <= nearHeadline
	if publishedOn.MatchString(n.Data) || near && (p.Meta["og:title"] != "" || sinceHeadline <= 3 && isBare(n)) {
		return dated
	}
	return none
}

// isBare reports whether a text is a paragraph of its own with room for a date and little else.
func isBare(n *html.Node) bool {
	return n.PrevSibling == nil && n.NextSibling == nil && len(strings.Fields(n.Data)) <= 5 &&
		!dom.Inside(n, atom.Dl) && !dom.Inside(n, atom.Li) && !dom.Inside(n, atom.Table) && !dom.IsHeading(n.Parent)
}

func (p Page) dateOf(n *html.Node, strength evidence) time.Time {
	text := dom.Line(n, maxDateline+1)
	if strength < published && (len(text) > maxDateline || labelledOtherwise(n, text)) {
		return time.Time{}
	}
	for _, key := range []string{"datetime", "content", "title"} {
		if t := p.read(dom.Attr(n, key)); !t.IsZero() {
			return t
		}
	}
	return p.read(text)
}

// labelledOtherwise looks at the words before the date, in the element and just ahead of it.
func labelledOtherwise(n *html.Node, text string) bool {
	if digit := strings.IndexAny(text, "0123456789"); digit >= 0 {
		text = text[:digit]
	}
	if ahead := n.PrevSibling; ahead != nil && !dom.IsBlock(ahead) {
		text += dom.Line(ahead, maxDateline)
	}
	return otherMeaning.MatchString(text)
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
