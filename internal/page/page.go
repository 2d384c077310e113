// Package page holds what every stage agrees a page is.
package page

import (
	"time"

	"freshet/internal/i18n"
)

// Type is the kind of document that a page was read from.
type Type string

// The types that more than the extractor must know. Its table of formats has them all. Their values are what `filetype:` matches.
const (
	HTML Type = "html"
	PDF  Type = "pdf"
	Text Type = "txt"
)

// Route is how a page came to our notice.
type Route string

// The routes by which pages are found.
const (
	ByLink    Route = "link"
	BySitemap Route = "sitemap"
	ByFeed    Route = "feed"
	ByPush    Route = "push"
	ByImport  Route = "import"
)

// Content is what a document says, and what its owner allows us to show of it.
type Content struct {
	Type        Type     `json:"type"`
	Title       string   `json:"title"`
	Description string   `json:"description,omitempty"`
	Headings    []string `json:"headings,omitempty"`
	// Text is the main text, headings included, with a newline between blocks.
	Text string `json:"text"`
	Outline
	// Lang is a lower-case ISO 639 code without a region, or empty when unknown.
	Lang      string    `json:"lang,omitempty"`
	Published time.Time `json:"published,omitzero"`
	Links     []Link    `json:"links,omitempty"`

	// NoSnippet forbids any excerpt. MaxSnippet caps one, in characters; 0 sets no cap.
	NoSnippet  bool `json:"no_snippet,omitempty"`
	MaxSnippet int  `json:"max_snippet,omitempty"`
	// Unquotable lists, in order, the parts of Text that may match but never be shown.
	Unquotable       []Span    `json:"unquotable,omitempty"`
	UnavailableAfter time.Time `json:"unavailable_after,omitzero"`

	// NameOnly says why a file's text was not read. Its name and its folders then stand in Text.
	NameOnly i18n.Message `json:"name_only,omitzero"`
	// Selected says that the operator's selector chose the text, so no part of it is taken for the site's template.
	Selected bool `json:"selected,omitempty"`

	// NeedsJavaScript marks a shell that shows its text only in a browser.
	NeedsJavaScript bool `json:"needs_javascript,omitempty"`
	// AsksPassword marks a page whose main part holds a password field.
	AsksPassword bool `json:"asks_password,omitempty"`
	// AsksCaptcha marks a page that holds a CAPTCHA or a firewall's check, and next to nothing else.
	AsksCaptcha bool `json:"asks_captcha,omitempty"`
}

// Link is a link from a page, with its target in normal form.
type Link struct {
	URL  string `json:"url"`
	Text string `json:"text,omitempty"`
	// NoRank is set by rel=nofollow, ugc or sponsored: neither rank nor anchor text passes.
	NoRank bool `json:"no_rank,omitempty"`
}

// Span is the bytes from Start up to End of a text.
type Span struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// Page is a document at its canonical URL.
type Page struct {
	URL string `json:"url"`
	Content

	// Source is the URL of the source that the page belongs to; an import has none.
	Source string `json:"source,omitempty"`
	// Collection is the one that its source or its import files it under, if any.
	Collection string `json:"collection,omitempty"`
	// Limited says that not everyone may see its source's pages. It guides a build, and decides nobody's rights.
	Limited bool `json:"limited,omitempty"`
	// FromFolder says that it was imported from a folder, which makes it the operator's own. It is kept in the page's listing.
	FromFolder bool `json:"from_folder,omitempty"`
	// Feed is the URL of the feed that announced the page, if one did.
	Feed  string `json:"feed,omitempty"`
	Route Route  `json:"route,omitempty"`
	// Backlog marks a page that was already there when its source was added, so it does not count as new.
	Backlog bool `json:"backlog,omitempty"`
	// Public marks a page that the crawler got from a public address. It is kept in the page's listing.
	Public bool `json:"-"`
	// Control marks a control page: its Text is the one word that finds it, and it is in no count.
	Control bool `json:"control,omitempty"`
	// Found is when we first learnt of the URL, and Seen when the site last served or confirmed it.
	Found time.Time `json:"found,omitzero"`
	Seen  time.Time `json:"seen,omitzero"`
	// Searchable is when the page first became searchable. Until then it is the time at which the store hands the page to the index.
	Searchable time.Time `json:"searchable,omitzero"`
	// Revision is given by the store. Of two copies of a page, the higher one is the newer.
	Revision uint64 `json:"revision,omitempty"`
	// Stamp is as in Entry. Only the pages that a build reads have one.
	Stamp uint64 `json:"-"`
}

// Entry is what a build learns of a page without reading it.
type Entry struct {
	URL string
	// Stamp changes whenever the page would be indexed differently. Zero means that the page must be read in any case.
	Stamp            uint64
	Seen, Searchable time.Time
}

// Change is an entry of the change log. It overrules any copy of its page with a lower revision.
type Change struct {
	Revision uint64 `json:"revision"`
	URL      string `json:"url"`
	// Page is the copy to show from now on. Nil takes the page out of the results.
	Page *Page `json:"page,omitempty"`
}

// Expired reports whether a page's UnavailableAfter, which is zero for most, has come by now.
func Expired(unavailableAfter, now time.Time) bool {
	return !unavailableAfter.IsZero() && !now.Before(unavailableAfter)
}
