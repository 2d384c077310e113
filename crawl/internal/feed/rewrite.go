package feed

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/xml"
	"html"
	"strings"
	"unicode/utf8"

	"freshet/crawl/internal/laxml"
	"freshet/internal/weburl"
)

const (
	// maxElements bounds the memory of the parsed feed. maxResolved bounds the bytes of base URL
	// that are worked through, since a long xml:base makes each short link costly.
	maxElements = 50 * maxEntries
	maxResolved = MaxBytes / 2
)

var roots = []string{"rss", "rdf", "feed", "entry"}

func formatOf(root laxml.Element) Format {
	switch root.Name {
	case "rss", "rdf":
		return RSS
	case "feed":
		return Atom
	}
	if root.Name == "entry" && root.Space == "http://www.w3.org/2005/Atom" {
		return Atom
	}
	return ""
}

// A rewriter rewrites a feed into the part of XML that gofeed reads rightly. Left to
// itself, gofeed refuses a whole feed for one syntax error, recurses without limit,
// takes every xml:base for a folder, knows some extensions only by their prefix,
// and does not say whether a title was text or HTML.
//
// The result is well-formed UTF-8 with fixed prefixes and only the elements that we
// read. Its links are in normal form, and its titles and contents are escaped HTML.
type rewriter struct {
	out                         bytes.Buffer
	format                      Format
	space                       string // of the root element
	url                         string // of the document
	elements, entries, resolved int
}

// prefixOf returns the fixed prefix for an element's namespace: "" for the feed's own.
func (t *rewriter) prefixOf(e laxml.Element) (prefix string, known bool) {
	space := strings.TrimRight(strings.ToLower(e.Space), "/#")
	if _, rest, ok := strings.Cut(space, "://"); ok {
		space = rest
	}
	switch space {
	case "www.w3.org/2005/atom", "purl.org/atom/ns", "atom":
		if t.format == Atom {
			return "", true
		}
		return "atom:", true
	case "purl.org/dc/elements/1.1", "purl.org/dc/terms", "dc", "dcterms":
		return "dc:", true
	case "purl.org/rss/1.0/modules/content", "content":
		return "content:", true
	case "purl.org/rss/1.0/modules/syndication", "sy":
		return "sy:", true
	case "purl.org/atompub/tombstones/1.0", "at":
		return "at:", true
	case "purl.org/syndication/history/1.0", "fh":
		return "fh:", true
	case "rssnamespace.org/feedburner/ext/1.0", "feedburner":
		return "feedburner:", true
	case "", "purl.org/rss/1.0", "my.netscape.com/rdf/simple/0.9", "channel.netscape.com/rdf/simple/0.9", "backend.userland.com/rss2":
		return "", true
	}
	return "", e.Space == t.space
}

func (t *rewriter) full() bool {
	return t.entries > maxEntries || t.elements > maxElements || t.resolved > maxResolved
}

func (t *rewriter) resolve(base, ref string) string {
	if ref != "" {
		t.resolved += len(base)
	}
	return resolve(base, ref)
}

// copyRoot writes the whole document. An Atom entry on its own becomes a feed of one.
func (t *rewriter) copyRoot(root laxml.Element) {
	if root.Name == "entry" {
		t.out.WriteString("<feed>")
		defer t.out.WriteString("</feed>")
	}
	root.Space = ""
	t.copy(root, t.url)
}

// copy writes an element, given the base URL in force around it.
func (t *rewriter) copy(e laxml.Element, base string) {
	prefix, known := t.prefixOf(e)
	if !known {
		return
	}
	base = cmp.Or(t.resolve(base, e.Attr("base")), base)
	switch name := prefix + e.Name; name {
	case "rss", "rdf", "feed", "channel", "skiphours", "skipdays":
		t.container(name, e, base)
	case "item", "entry":
		start := t.out.Len()
		t.container(name, e, base)
		if e.Err() != nil {
			t.out.Truncate(start) // its link or text may be cut too
		}
		t.entries++
	case "source":
		t.container(name, e, base, "url", t.resolve(base, e.Attr("url")))
	case "link", "atom:link", "feedburner:origlink":
		ref := cmp.Or(e.Attr("href"), e.Text())
		url := t.resolve(base, ref)
		if self := linkTarget(e.Attr("rel"), ref, url); self != url {
			t.leaf("atom:self", self) // as text, since gofeed respells an href
		}
		if rel := e.Attr("rel"); rel == "" || rel == "alternate" {
			url = weburl.WithRoute(url, ref)
		}
		if t.format == RSS && e.Attr("rel") != "" {
			name = "atom:link" // though the feed left out the prefix
		}
		t.leaf(name, url, "href", url, "rel", e.Attr("rel"), "type", e.Attr("type"), "length", e.Attr("length"))
	case "enclosure":
		t.leaf(name, "", "url", t.resolve(base, e.Attr("url")), "type", e.Attr("type"), "length", e.Attr("length"))
	case "title", "dc:title", "summary", "description", "dc:description":
		t.leaf(name, t.html(e))
	case "content", "content:encoded":
		content := t.html(e)
		if content != "" && base != t.url {
			t.resolved += len(base)
			content = `<base href="` + html.EscapeString(base) + `">` + content
		}
		t.leaf(name, content)
	case "guid":
		t.leaf(name, e.Text(), "isPermaLink", strings.ToLower(e.Attr("isPermaLink")))
	case "at:deleted-entry":
		t.leaf(name, "", "ref", e.Attr("ref"), "when", e.Attr("when"))
	case "id":
		t.leaf("atom:id", e.Text()) // as an extension, which gofeed does not rewrite as a URL
	case "pubdate", "published", "issued", "updated", "modified", "atom:published", "atom:updated",
		"dc:date", "dc:issued", "dc:created", "dc:modified",
		"ttl", "hour", "day", "sy:updateperiod", "sy:updatefrequency", "fh:complete":
		t.leaf(name, e.Text())
	}
}

func (t *rewriter) container(name string, e laxml.Element, base string, attributes ...string) {
	t.open(name, attributes)
	if name == "item" && e.Attr("about") != "" {
		t.leaf("guid", e.Attr("about")) // RSS 1.0's form of it
	}
	for child := range e.Children() {
		if t.full() {
			break
		}
		t.copy(child, base)
	}
	t.out.WriteString("</" + name + ">")
}

func (t *rewriter) leaf(name, text string, attributes ...string) {
	t.open(name, attributes)
	t.escape(text)
	t.out.WriteString("</" + name + ">")
}

// open writes a start tag. Attributes alternate between names and values.
func (t *rewriter) open(name string, attributes []string) {
	t.elements++
	t.out.WriteString("<" + name)
	for i := 0; i < len(attributes); i += 2 {
		t.out.WriteString(" " + attributes[i] + `="`)
		t.escape(attributes[i+1])
		t.out.WriteString(`"`)
	}
	t.out.WriteString(">")
}

func (t *rewriter) escape(text string) {
	_ = xml.EscapeText(&t.out, []byte(text)) // a Buffer takes everything
}

// html returns a title, summary or content as HTML, however the feed encoded it.
func (t *rewriter) html(e laxml.Element) string {
	kind, mode := strings.ToLower(e.Attr("type")), strings.ToLower(e.Attr("mode"))
	markup := strings.Contains(kind, "html")
	var asHTML, asXHTML strings.Builder // the text taken as markup, and as text
	hasTags := false
	for child, text := range e.Content() {
		if text == "" {
			var tags strings.Builder
			child.WriteHTML(&tags)
			asHTML.WriteString(tags.String())
			asXHTML.WriteString(tags.String())
			hasTags = true
		} else {
			asHTML.WriteString(text)
			asXHTML.WriteString(html.EscapeString(text))
		}
	}
	content := strings.TrimSpace(asHTML.String())
	// Atom encodes every media type but text and XML.
	if mode == "base64" || strings.Contains(kind, "/") && !strings.HasPrefix(kind, "text/") && !strings.HasSuffix(kind, "xml") {
		decoded, _ := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(content), ""))
		if !utf8.Valid(decoded) {
			return "" // an image or the like
		}
		content, markup = string(decoded), !strings.HasPrefix(kind, "text/plain")
	}
	switch {
	case hasTags && (markup || t.format == Atom):
		return strings.TrimSpace(asXHTML.String())
	case hasTags || markup:
		return content
	case t.format == RSS && e.Name == "title":
		return rssTitleHTML(content)
	case t.format == RSS, kind == "" && e.Name != "title" && endTag().MatchString(content):
		return content
	}
	return textHTML(content)
}
