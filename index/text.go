package index

import (
	"context"
	"math"
	"strings"

	"freshet/index/internal/document"
	"freshet/index/internal/engine"
	"freshet/index/query"
	"freshet/index/snippet"
	"freshet/internal/page"
	"freshet/internal/rights"
	"freshet/internal/weburl"
)

// Text is what may be quoted of a page, or of one of its sections.
type Text struct {
	// URL is the page's, and Section the title of the section, if one was asked for.
	URL, Title, Section string
	Text                string
	// These are as in page.Page.
	Source     string
	FromFolder bool
	// Restricted says that the page forbids quoting some or all of it.
	Restricted bool
}

// Text returns the page at a URL in normal form or, if link is the URL of one of its sections, that section.
// It returns nil for a page that no search can find. A link that leads to no section gives the page.
func (v *Version) Text(ctx context.Context, url, link string, hidden *rights.Hidden) (*Text, error) {
	return read(v, hidden, func(index reader) (found *Text, err error) {
		plan, err := index.Plan(ctx, engine.Query{Clauses: query.All{{Node: pagesAt([]string{url}), Occur: query.Must}}, Depth: 1})
		if err != nil {
			return nil, err
		}
		defer plan.Close()
		matches, err := firstMatches(ctx, plan.Full, 1)
		if len(matches) == 0 {
			return nil, err
		}
		found = &Text{URL: matches[0].URL, Title: matches[0].Title, Source: matches[0].Source, FromFolder: matches[0].FromFolder}
		return found, plan.Read(ctx, matches, func(_ int, text engine.Text) error { return found.fill(text, link) })
	})
}

func (t *Text) fill(text engine.Text, link string) (err error) {
	passages, outline := text.Body().AppendPassages(nil), text.Body().Outline()
	span := page.Span{End: math.MaxInt}
	for i := range outline.Len() {
		if s := outline.Section(outline.Part(i)); s.Anchor != "" && weburl.WithAnchor(t.URL, s.Anchor) == link {
			span = page.Span{Start: s.Start, End: s.End}
			if t.Section, err = t.quote(passages, page.Span{Start: s.Start, End: s.TitleEnd}); err != nil {
				return err
			}
			break
		}
	}
	t.Text, err = t.quote(passages, span)
	if limit := text.MaxSnippet(); limit > 0 { // the text begins with the section's title
		whole := t.Text
		t.Section, t.Text = "", snippet.Shorten(t.Text, limit)
		t.Restricted = t.Restricted || t.Text != whole
	}
	return err
}

// quote returns a span of the text without the parts that may not be quoted.
func (t *Text) quote(passages document.Passages, span page.Span) (string, error) {
	var quoted strings.Builder
	for _, p := range passages.Within(span) {
		if p.Description {
			continue
		}
		if p.Unquotable {
			t.Restricted = true
			continue
		}
		text, err := p.Text()
		if err != nil {
			return "", err
		}
		quoted.WriteString(text[max(0, span.Start-p.Offset):min(len(text), span.End-p.Offset)])
	}
	return strings.TrimSpace(quoted.String()), nil
}
