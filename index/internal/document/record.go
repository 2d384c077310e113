package document

import (
	"cmp"
	"strings"
	"time"

	"freshet/index/analysis"
	"freshet/index/query"
	"freshet/internal/page"
)

// Record is what both engines store of a page and return with each hit.
//
// To add a field, declare it here, set it in newRecord, and put it at the end of fields. The index format
// stays the same: in a record that was stored earlier, the new field reads as zero until the next build.
type Record struct {
	URL      string
	Revision uint64
	// Title is the one to show. Untitled says that we made it up.
	Title    string
	Untitled bool
	Type     page.Type
	// Lang is the code that lang: matches, and AnalyzedAs the language whose stems and stop words apply.
	Lang       string
	AnalyzedAs analysis.Language

	Published, Seen, Searchable, UnavailableAfter time.Time

	MaxSnippet int
	// PageRank is from 0, for a page that nothing links to, up to 1.
	PageRank float32
	// Control is the form of the one word that finds a control page. Other pages have none.
	Control string
	// Collection is empty for a page of none.
	Collection string
	// HasSections says that its Outline has more parts than the top. Linked is as in page.Outline.
	HasSections bool
	Linked      int
	// These are as in page.Page.
	Source              string
	Limited, FromFolder bool
}

// newRecord leaves the language to the analyzer.
func newRecord(s *Source) Record {
	r := Record{
		URL: s.URL, Revision: s.Revision, Type: cmp.Or(s.Type, page.HTML), MaxSnippet: s.MaxSnippet, PageRank: s.PageRank,
		Published: s.Published.UTC(), Seen: s.Seen.UTC(), Searchable: s.Searchable.UTC(), UnavailableAfter: s.UnavailableAfter.UTC(),
	}
	r.Linked = min(max(s.Linked, 0), 100)
	r.Collection, r.Source, r.Limited, r.FromFolder = s.Collection, s.Source, s.Limited, s.FromFolder
	r.Title, r.Untitled = shownTitle(s)
	r.Title = strings.Clone(r.Title) // it may be a slice of the whole text
	if s.Control {
		// No word of a query has a space, so nothing finds a control page that has no word, or several.
		r.Control = cmp.Or(analysis.Key(s.Text), " ")
	}
	return r
}

// fields lists the fields in the order in which they are stored.
func (r *Record) fields() []any {
	return []any{
		&r.URL, &r.Revision, &r.Title, &r.Untitled, (*string)(&r.Type), &r.Lang, (*uint8)(&r.AnalyzedAs),
		&r.Published, &r.Seen, &r.Searchable, &r.UnavailableAfter, &r.MaxSnippet, &r.PageRank, &r.Control, &r.Collection,
		&r.HasSections, &r.Linked, &r.Source, &r.Limited, &r.FromFolder,
	}
}

// Site returns the page's host, with its port if the URL has one.
func (r *Record) Site() string {
	host, _ := query.SplitURL(r.URL)
	return host
}
