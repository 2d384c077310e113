package track

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"freshet/freshness/internal/syndicate"
	"freshet/internal/page"
	"freshet/internal/rights"
	"freshet/internal/store"
)

// summaryLength is in characters.
const summaryLength = 300

// shownPage is a page as a feed may show it. The page has no URL if it may not be shown.
type shownPage struct {
	page     page.Page
	listing  store.Listing
	identity store.FeedIdentity
}

// shown returns the page that is at a URL or has moved from there, unless it has been removed or may not be shown.
func (h *Hub) shown(hidden *rights.Hidden, url string) (s shownPage, err error) {
	err = h.store.View(func(tx *store.Tx) error {
		l, err := tx.Current(url)
		if err != nil || l.URL == "" || hidden.Has(l.URL, l.Source) {
			return err
		}
		p, ok, err := tx.Shown(l)
		if !ok {
			return err
		}
		s.page, s.listing = p, l
		s.identity, err = identityOf(tx, hidden, l, nil)
		return err
	})
	return s, err
}

func (s shownPage) item() syndicate.Item {
	return syndicate.Item{
		ID: s.identity.ID, URL: s.listing.URL, Title: s.page.Title, Summary: summary(s.page.Content),
		Source: s.listing.Feed, Published: s.page.Published, Updated: s.identity.Searchable,
	}
}

// readPages returns the items of those pages that may be shown now.
func (h *Hub) readPages(ctx context.Context, urls []string) (items []syndicate.Item, err error) {
	hidden := h.sight(ctx).Hidden
	for _, url := range urls {
		s, err := h.shown(hidden, url)
		if err != nil {
			return nil, err
		}
		if s.page.URL != "" {
			items = append(items, s.item())
		}
	}
	return h.withPublicSources(ctx, distinct(items)), nil
}

// distinct keeps the first item with each ID.
func distinct(items []syndicate.Item) []syndicate.Item {
	seen := map[string]bool{}
	return slices.DeleteFunc(items, func(item syndicate.Item) bool {
		again := seen[item.ID]
		seen[item.ID] = true
		return again
	})
}

// withPublicSources cuts the address of each private feed to its origin, and leaves out that of a hidden one.
func (h *Hub) withPublicSources(ctx context.Context, items []syndicate.Item) []syndicate.Item {
	public, sight := map[string]string{"": ""}, h.sight(ctx)
	for i, item := range items {
		if _, done := public[item.Source]; !done {
			if public[item.Source] = ""; !sight.Hides(item.Source) {
				public[item.Source] = h.opts.Crawler.Redactor.PublicFeedURL(item.Source)
			}
		}
		items[i].Source = public[item.Source]
	}
	return items
}

// reread is readPages for the pages of items.
func (h *Hub) reread(ctx context.Context, items []syndicate.Item) ([]syndicate.Item, error) {
	urls := make([]string, len(items))
	for i, item := range items {
		urls[i] = item.URL
	}
	return h.readPages(ctx, urls)
}

// summary is a page's description or its opening, as far as its owner lets us quote it.
func summary(c page.Content) string {
	if c.NoSnippet {
		return ""
	}
	text := c.Text
	if len(c.Unquotable) > 0 {
		text = text[:min(c.Unquotable[0].Start, len(text))]
	}
	if heading, rest, _ := strings.Cut(text, "\n"); strings.HasPrefix(c.Title, heading) {
		text = rest
	}
	return shorten(cmp.Or(c.Description, text), min(summaryLength, cmp.Or(c.MaxSnippet, summaryLength)))
}

// shorten puts a text on one line of at most limit characters, and cuts it between words where it can.
func shorten(text string, limit int) string {
	var line []rune
	for word := range strings.FieldsSeq(text) {
		if len(line) > 0 {
			line = append(line, ' ')
		}
		if line = append(line, []rune(word)...); len(line) <= limit {
			continue
		}
		cut := string(line[:limit-1])
		if space := strings.LastIndexFunc(cut, unicode.IsSpace); space > len(cut)/2 {
			cut = cut[:space]
		}
		return cut + "…"
	}
	return string(line)
}
