// Package html reads web pages.
package html

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dates"
	"freshet/crawl/extract/dom"
	"freshet/crawl/extract/html/maintext"
	"freshet/crawl/extract/internal/document"
	"freshet/internal/weburl"
)

type reader struct{ *document.Builder }

// Read takes a page's links and directives from all of its markup, and its text from the main part.
func Read(ctx context.Context, b *document.Builder) error {
	r := reader{b}
	var opts maintext.Options
	var err error
	if opts.Select, err = Selector(r.Input.Select); err != nil {
		return err
	}
	if opts.Omit, err = Selector(r.Input.Omit); err != nil {
		return err
	}
	text := r.Text()
	if isXHTML(r.Input, text) {
		text = fromXHTML(text)
	}
	root, err := parse(ctx, text)
	if err != nil {
		return err
	}
	meta := r.scan(root)
	r.DeclaredLang = cmp.Or(meta.lang, meta.tags["content-language"], r.DeclaredLang, meta.tags["og:locale"])
	r.Doc.Description = dom.Tidy(cmp.Or(meta.tags["description"], meta.tags["og:description"], meta.tags["twitter:description"]), document.MaxDescription)
	r.Doc.Title = cmp.Or(meta.title, dom.Tidy(meta.tags["og:title"], document.MaxTitle))

	body := dom.First(root, atom.Body)
	if body == nil {
		return nil // a frameset: its frames are links
	}
	if !meta.isManual() {
		opts.Headline = meta.headline(body)
	}
	r.Doc.Published = dates.Published(dates.Page{
		URL:        r.Input.URL,
		Canonical:  r.Doc.Canonical,
		Scripts:    meta.inlineScripts,
		Headline:   opts.Headline,
		Lang:       strings.ReplaceAll(strings.ToLower(r.DeclaredLang), "_", "-"),
		Meta:       meta.tags,
		LinkedData: meta.linkedData,
		Body:       body,
		Manual:     meta.isManual() || meta.isWiki(),
	})
	opts.Manual, opts.Thread, opts.Article = meta.isManual(), meta.isThread(), meta.isArticle(!r.Doc.Published.IsZero())
	opts.Title, opts.Site = r.Doc.Title, weburl.Site(r.Input.URL)
	main := maintext.Read(body, opts)
	r.Doc.Text, r.Doc.Headings, r.Doc.Unquotable, r.Doc.AsksPassword = main.Text, main.Headings, main.Unquotable, main.AsksPassword
	r.Doc.Outline, r.Doc.Selected = main.Outline, main.Selected
	if r.Doc.Title == "" && len(main.Headings) > 0 {
		r.Doc.Title = main.Headings[0]
	}
	r.Doc.NeedsJavaScript = meta.needsJavaScript(main.Text)
	r.Doc.AsksCaptcha = meta.captcha && len(main.Text) < 80 && len(main.Headings) == 0
	return nil
}

// Selector compiles a CSS selector. An empty one gives nil.
func Selector(css string) (goquery.Matcher, error) {
	if strings.TrimSpace(css) == "" {
		return nil, nil
	}
	selector, err := cascadia.Compile(css)
	if err != nil {
		return nil, fmt.Errorf("%q is not a CSS selector such as \"main, div.content\": %w", css, err)
	}
	return selector, nil
}

var (
	articleType = regexp.MustCompile(`"@type"\s*:\s*\[?\s*"(?:\w*NewsArticle|Article|BlogPosting|Report|Review)"`)
	threadType  = regexp.MustCompile(`"@type"\s*:\s*\[?\s*"(?:DiscussionForumPosting|QAPage|FAQPage|CollectionPage|LiveBlogPosting|TechArticle)"`)
	// These programs do not make articles, whatever their Open Graph tags say.
	threadGenerator = regexp.MustCompile(`(?i)discourse|vbulletin|phpbb`)
	manualGenerator = regexp.MustCompile(`(?i)sphinx|docutils|mkdocs|docusaurus|docbook|asciidoc|antora|doxygen|javadoc|rustdoc|` +
		`vitepress|vuepress|starlight|gitbook|docfx|publican`)
)

func (m *metadata) isManual() bool {
	return manualGenerator.MatchString(m.tags["generator"])
}

func (m *metadata) isWiki() bool {
	return strings.Contains(strings.ToLower(m.tags["generator"]), "wiki")
}

func (m *metadata) isThread() bool {
	return threadGenerator.MatchString(m.tags["generator"]) || slices.ContainsFunc(m.linkedData, threadType.MatchString)
}

// isArticle reports whether the page presents itself as one story, as it also does by showing when it was published.
func (m *metadata) isArticle(dated bool) bool {
	if m.isManual() || m.isWiki() || m.isThread() {
		return false
	}
	kind := strings.ToLower(m.tags["og:type"])
	return strings.Contains(kind, "article") || dated && !strings.Contains(kind, "product") ||
		m.markedAsPost || slices.ContainsFunc(m.linkedData, articleType.MatchString)
}

// needsJavaScript reports whether the page has next to no text, and a script that would supply it.
func (m *metadata) needsJavaScript(text string) bool {
	if !m.scripts || len(text) > 200 {
		return false
	}
	lower := strings.ToLower(text)
	return text == "" && (m.mountPoint || m.asksForScripts || !m.media) ||
		len(text) < 40 && (m.mountPoint && m.asksForScripts || loading.MatchString(lower)) ||
		len(text) < 120 && scriptNotice.MatchString(lower) && !strings.Contains(strings.ToLower(m.title), "javascript")
}

var loading = regexp.MustCompile(`(?m)^(?:loading|please wait|wird geladen|chargement|cargando|загрузка)(?: app| application)?[.… ]*$`)

var scriptNotice = regexp.MustCompile(`(?:enable|requires?|turn on|without|activer|activa|habilit|включите)\S* (?:\S+ )?javascript|` +
	`javascript (?:\S+ ){0,2}(?:required|enabled|disabled|aktivier)`)
