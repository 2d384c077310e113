// Package archive moves pages in and out without crawling: JSON Lines, WARC, and folders of documents.
package archive

import (
	"cmp"
	"slices"

	"freshet/internal/page"
	"freshet/internal/parallel"
	"freshet/internal/store"
)

// Item is what came of one line or file of an import.
type Item struct {
	// Place names the line or file, for a message.
	Place string
	// Err says why it could not be used. The URL of a folder's file is still given, and ends in a slash for a folder.
	Err error
	// Skipped says why a folder's file was not read.
	Skipped string
	// Unread are the keys of a JSON record that Freshet has no use for.
	Unread []string `json:"-"`
	// Folder is the URL at which the page's folder is served, if it came from one.
	Folder string
	// Collection is the one to file the page under, or empty for none. If it is nil, a stored page keeps its own.
	Collection *string

	URL string
	// Page is packed by the reader, on all cores, since that is the cheapest form to send to the daemon. Its Seen is the date of a
	// WARC capture, and is set even if the capture holds no page.
	Page page.Packed
	// Out says why the item removes a page instead of adding one: page.NoIndex; page.Moved for a redirect or a canonical link to
	// another file; page.Gone or page.NotFound from an archive; or page.Dropped for a file that is gone from its folder.
	Out page.Reason
}

// importAhead is how many pages are read while a batch is being stored.
const importAhead = 512

func pageItem(place, url string, content page.Content) Item {
	packed, err := page.Pack(page.Page{URL: url, Content: content, Route: page.ByImport, Backlog: true})
	return Item{Place: place, URL: url, Page: packed, Err: err}
}

// Tally counts what Import did with its pages.
type Tally struct {
	Added, Changed, Unchanged int
	// Quarantined pages are among those above, but fail the page checks.
	Quarantined int
	// Ordered pages are hidden by a legal or owner's removal order. Withdrawn pages were removed by the crawler because their site
	// deleted or forbade them, and only the site can bring them back.
	Ordered, Withdrawn int
	// Outdated captures of an archive are older than what the store knows of their pages.
	Outdated int
	// Removed pages were stored by an earlier import.
	Removed int
}

// Import stores a batch without errors in one transaction, and adds to a tally. It schedules no fetch.
func Import(s *store.Store, batch []Item, tally Tally) (Tally, error) {
	type prepared struct {
		Item
		page store.Prepared
	}
	pages := slices.Collect(parallel.Map(slices.Values(batch), len(batch), func(in Item) (p prepared) {
		if p.Item = in; in.Out == "" {
			p.page, p.Err = store.PreparePacked(in.Page)
		}
		return p
	}))
	after := tally
	err := s.Update(func(tx *store.Tx) error {
		for _, p := range pages {
			if p.Err != nil {
				return p.Err
			}
			if err := after.store(tx, p.Item, p.page); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return tally, err
	}
	return after, nil
}

func (t *Tally) store(tx *store.Tx, in Item, p store.Prepared) error {
	before, known, err := tx.Listing(in.URL)
	crawled := before.Source != ""
	switch {
	case err != nil:
		return err
	case !in.Page.Seen.IsZero() && before.Seen.After(in.Page.Seen):
		t.Outdated++
		return nil
	case in.Out != "":
		if !known || crawled {
			return nil
		}
		removed, err := tx.Remove(in.URL, in.Out)
		if removed {
			t.Removed++
		}
		return err
	case crawled && slices.Contains([]page.Reason{page.Gone, page.NotFound, page.NoIndex, page.Disallowed}, before.Removed):
		t.Withdrawn++
		return nil
	}
	outcome, err := tx.PutImported(p, cmp.Or(store.ImportedFrom(in.Folder), store.FromFile), in.Collection)
	if err != nil {
		return err
	}
	switch outcome {
	case store.Added:
		t.Added++
	case store.Changed:
		t.Changed++
	case store.Unchanged:
		t.Unchanged++
	case store.Hidden:
		t.Ordered++
		return nil
	}
	now, _, err := tx.Listing(in.URL)
	if now.Quarantined() {
		t.Quarantined++
	}
	return err
}
