package track

import (
	"cmp"
	"context"
	"slices"
	"time"

	"freshet/internal/rights"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// maxOriginals is how many of a page's earlier copies are looked at.
const maxOriginals = 8

// originals returns, for each page that has any, the duplicates that became searchable before it, the earliest first.
// With late, the pages count as having become searchable just now.
func (h *Hub) originals(ctx context.Context, urls []string, late bool) (map[string][]store.Listing, error) {
	found := map[string][]store.Listing{}
	if len(urls) == 0 {
		return found, nil
	}
	groups, err := h.opts.Copies(ctx, urls)
	if err != nil {
		return nil, err
	}
	unconfirmed := map[string]bool{}
	for _, url := range slices.Concat(groups...) {
		if unconfirmed[url], err = h.opts.Crawler.Feeds.Unconfirmed(url); err != nil {
			return nil, err
		}
	}
	hidden := h.sight(ctx).Hidden
	err = h.store.View(func(tx *store.Tx) error {
		for _, group := range groups {
			members, err := readGroup(tx, group, unconfirmed)
			if err != nil {
				return err
			}
			var earlier, waited []store.Listing
			for _, m := range members {
				asked := slices.Contains(urls, m.URL)
				if asked && late {
					waited = append(waited, m.Listing)
					continue
				}
				if asked {
					found[m.URL] = slices.Clip(earlier)
				}
				if m.eligible && !hidden.Has(m.URL, m.Source) && len(earlier) < maxOriginals {
					earlier = append(earlier, m.Listing)
				}
			}
			for _, l := range waited {
				found[l.URL], earlier = slices.Clip(earlier), append(earlier, l)
			}
		}
		return nil
	})
	return found, err
}

// member is a page in a group of duplicates. Only an eligible one can be the original of the others.
type member struct {
	store.Listing
	eligible bool
}

// readGroup orders duplicates by when they became searchable.
func readGroup(tx *store.Tx, urls []string, unconfirmed map[string]bool) (members []member, err error) {
	now := time.Now()
	for _, url := range urls {
		l, listed, err := tx.Listing(url)
		if err != nil {
			return nil, err
		}
		// A page that always shows the latest post, such as a front page, must not count as the original of every post.
		showcase := l.Reused || l.URL == l.Source || l.URL == weburl.Origin(l.URL)+"/"
		if l.Searchable = cmp.Or(l.Searchable, now); listed {
			members = append(members, member{l, l.Out() == "" && !unconfirmed[url] && !showcase})
		}
	}
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Or(a.Searchable.Compare(b.Searchable), a.Found.Compare(b.Found)) })
	return members, nil
}

// identityOf returns a page's identity in feeds. A duplicate takes the ID of the earliest of its originals.
func identityOf(tx *store.Tx, hidden *rights.Hidden, l store.Listing, originals []store.Listing) (store.FeedIdentity, error) {
	identity, err := visibleIdentity(tx, hidden, l)
	if err != nil {
		return identity, err
	}
	if l.Reused { // it is no longer the page that was a copy
		identity.ID = l.URL
	}
	if identity.ID == l.URL && len(originals) > 0 {
		first, err := visibleIdentity(tx, hidden, originals[0])
		if err != nil {
			return identity, err
		}
		identity.ID = first.ID
	}
	if identity.ID == l.URL {
		return identity, nil
	}
	_, ordered, err := tx.OrderFor(identity.ID)
	if ordered { // a removed URL must not appear even as an ID
		identity.ID = l.URL
	}
	return identity, err
}
