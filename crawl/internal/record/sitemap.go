package record

import (
	"slices"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/scope"
	"freshet/crawl/internal/sitemap"
	"freshet/crawl/visit"
	"freshet/internal/page"
	"freshet/internal/weburl"
)

const (
	// The protocol allows one level of index. Real sites nest a little deeper.
	maxSitemapNesting = 3
	// So many URLs are entered in one transaction.
	sitemapChunk = 2000
)

func (v *Visit) addSitemapItems() error {
	doc := v.result.Sitemap
	for kind, items := range map[visit.Kind][]sitemap.Item{visit.Page: doc.Pages, visit.Sitemap: doc.Children} {
		for chunk := range slices.Chunk(items, sitemapChunk) {
			err := v.db.Update(func(tx crawldb.Tx) error {
				for _, item := range chunk {
					changed, err := v.addSitemapItem(tx, item, kind)
					if err != nil {
						return err
					}
					v.sitemapChanged = v.sitemapChanged || changed
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// addSitemapItem reports whether the item is new or has changed.
func (v *Visit) addSitemapItem(tx crawldb.Tx, item sitemap.Item, kind visit.Kind) (bool, error) {
	host := weburl.Host(item.URL)
	ownHost := host == weburl.Host(v.entry.URL) || host == weburl.Host(v.result.Response.URL)
	s, ok := v.source, ownHost && v.entry.Depth < maxSitemapNesting
	if kind == visit.Page {
		s, ok = v.sourceFor(item.URL)
		ok = ok && (ownHost || v.source.IsSite()) && !scope.Unreadable(item.URL)
	}
	if !ok || item.URL == v.entry.URL {
		return false, nil
	}
	modified := v.plausible(item.Modified)
	child := v.child(item.URL, kind, s)
	child.Route, child.Depth, child.Announced = page.BySitemap, v.entry.Depth+1, modified
	if admitted, err := tx.Admit(child); admitted || err != nil {
		return admitted, err
	}

	if rereading := v.entry.LastBody.Hash == 0; kind == visit.Sitemap && rereading { // then its parts are read again too
		return false, tx.UpdateEntry(item.URL, func(known *frontier.Entry) {
			if known.Kind == visit.Sitemap && known.Parsed && known.Depth > v.entry.Depth && !known.Retired() {
				known.Reread(frontier.Polls)
			}
		})
	}
	if modified.IsZero() {
		return false, nil
	}
	known, ok := tx.Entry(item.URL)
	if !ok || !v.supersedes(modified, known.Announced) {
		return false, nil
	}
	changed := announce(&known, modified)
	return changed, tx.PutEntry(known)
}
