package extract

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
	"freshet/crawl/extract/maintext"
	"freshet/crawl/internal/decode"
)

func (r *reader) readHTML(ctx context.Context) error {
	var opts maintext.Options
	var err error
	if opts.Select, err = compile(r.in.Select); err != nil {
		return err
	}
	if opts.Omit, err = compile(r.in.Omit); err != nil {
		return err
	}
	root, err := parse(ctx, decode.HTML(r.in.Body, r.in.Header.Get("Content-Type")))
	if err != nil {
		return err
	}
	facts := r.survey(root)
	r.declaredLang = cmp.Or(facts.lang, facts.meta["content-language"], r.declaredLang, facts.meta["og:locale"])
	r.doc.Description = dom.Tidy(cmp.Or(facts.meta["description"], facts.meta["og:description"], facts.meta["twitter:description"]), maxDescription)
	r.doc.Title = cmp.Or(facts.title, dom.Tidy(facts.meta["og:title"], maxTitle))

	body := dom.First(root, atom.Body)
	if body == nil {
		return nil // a frameset: its frames are links
	}
	r.doc.Published = dates.Published(dates.Page{
		URL:        r.in.URL,
		Lang:       strings.ReplaceAll(strings.ToLower(r.declaredLang), "_", "-"),
		Meta:       facts.meta,
		LinkedData: facts.linkedData,
		Body:       body,
		Manual:     facts.isManual(),
	})
	opts.Article, opts.Title = facts.isArticle(), r.doc.Title
	main := maintext.Read(body, opts)
	r.doc.Text, r.doc.Headings, r.doc.Unquotable, r.doc.AsksPassword = main.Text, main.Headings, main.Unquotable, main.AsksPassword
	if r.doc.Title == "" && len(main.Headings) > 0 {
		r.doc.Title = main.Headings[0]
	}
	r.doc.NeedsJavaScript = facts.isShell(main.Text)
	return nil
}

// CheckSelector says what is wrong with a CSS selector, if anything. An empty one selects nothing.
func CheckSelector(css string) error {
	_, err := compile(css)
	return err
}

func compile(css string) (goquery.Matcher, error) {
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
	threadGenerator = regexp.MustCompile(`(?i)wiki|discourse|vbulletin|phpbb`)
	manualGenerator = regexp.MustCompile(`(?i)sphinx|docutils|mkdocs|docusaurus|docbook|asciidoc|antora|doxygen|javadoc|rustdoc|` +
		`vitepress|vuepress|starlight|gitbook|docfx|publican`)
)

func (f *facts) isManual() bool {
	return manualGenerator.MatchString(f.meta["generator"])
}

// isArticle reports whether the page presents itself as one story.
func (f *facts) isArticle() bool {
	if f.isManual() || threadGenerator.MatchString(f.meta["generator"]) || slices.ContainsFunc(f.linkedData, threadType.MatchString) {
		return false
	}
	return strings.Contains(strings.ToLower(f.meta["og:type"]), "article") || f.meta["article:published_time"] != "" ||
		f.markedAsPost || slices.ContainsFunc(f.linkedData, articleType.MatchString)
}

// isShell reports whether the page has next to no text, and a script that would supply it.
func (f *facts) isShell(text string) bool {
	if !f.scripts || len(text) > 200 {
		return false
	}
	lower := strings.ToLower(text)
	return text == "" && (f.mountPoint || f.asksForScripts || !f.media) ||
		len(text) < 40 && (f.mountPoint && f.asksForScripts || loading.MatchString(lower)) ||
		len(text) < 120 && scriptNotice.MatchString(lower) && !strings.Contains(strings.ToLower(f.title), "javascript")
}

var loading = regexp.MustCompile(`(?m)^(?:loading|please wait|wird geladen|chargement|cargando|загрузка)(?: app| application)?[.… ]*$`)

var scriptNotice = regexp.MustCompile(`(?:enable|requires?|turn on|without|activer|activa|habilit|включите)\S* (?:\S+ )?javascript|` +
	`javascript (?:\S+ ){0,2}(?:required|enabled|disabled|aktivier)`)
