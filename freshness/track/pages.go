package track

import (
	"cmp"
	"strings"
	"unicode"

	"freshet/freshness/internal/syndicate"
	"freshet/internal/page"
	"freshet/internal/store"
)

// summaryLength is in characters.
const summaryLength = 300

// shown returns a page with its listing, unless it has been removed or may not be shown.
func (h *Hub) shown(url string) (p page.Page, l store.Listing, ok bool, err error) {
	err = h.store.View(func(tx *store.Tx) (err error) {
		if l, ok, err = tx.Listing(url); ok {
			p, ok, err = tx.Shown(l)
		}
		return err
	})
	return p, l, ok, err
}

// readPages returns the items of those pages that may be shown now.
func (h *Hub) readPages(urls []string) (items []syndicate.Item, err error) {
	for _, url := range urls {
		p, l, ok, err := h.shown(url)
		if err != nil {
			return nil, err
		}
		if ok {
			items = append(items, syndicate.Item{
				ID: url, URL: url, Title: p.Title, Summary: summary(p.Content), Source: l.Feed, Published: p.Published, Updated: l.Searchable,
			})
		}
	}
	return items, nil
}

// reread is readPages for the pages of items.
func (h *Hub) reread(items []syndicate.Item) ([]syndicate.Item, error) {
	urls := make([]string, len(items))
	for i, item := range items {
		urls[i] = item.URL
	}
	return h.readPages(urls)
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
