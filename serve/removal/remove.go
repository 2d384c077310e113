package removal

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// Finding duplicates that are not indexed yet means scanning the store, and saving a copy of each removed page's text. A removal of
// up to this many pages does that at once. For a larger one, the next build does it before it takes any page.
const maxSweptAtOnce, maxSweptOnFullDisk = 1000, 10

// Removed is the result of Remove.
type Removed struct {
	Removal
	// Pages counts those that left the results, copies included.
	Pages int
	// IndexErr is why the index could not be asked for duplicates. Those on other sites are then not named.
	IndexErr error
}

// Remove takes pages out of the results, with their duplicates on the same site.
func (m *Manager) Remove(ctx context.Context, order store.RemovalOrder) (done Removed, err error) {
	if page.BuiltIn(order.URL) || (!order.Prefix && page.BuiltIn(m.PublicURL.Stored(order.URL))) {
		return done, fmt.Errorf("%s is where Freshet measures its own freshness, and only its control word finds it; it cannot be removed", order.URL)
	}
	order.Segments = order.Prefix
	covered, err := m.Store.Covered(order)
	if err != nil {
		return done, err
	}
	// Look for copies first, while the index still has the pages. If that fails, the removal is made all the same.
	var copies, onSite []store.Copy
	copies, done.IndexErr = m.findCopies(ctx, order, covered)
	for _, c := range copies {
		if weburl.Site(c.URL) == weburl.Site(order.URL) {
			onSite = append(onSite, c)
		} else {
			order.Elsewhere = append(order.Elsewhere, c.URL)
		}
	}
	if done.Pages, err = m.Store.AddOrder(order, onSite...); err != nil {
		return done, err
	}
	swept, err := m.sweep(order, len(covered), done.IndexErr == nil)
	if err != nil {
		err = fmt.Errorf("the removal is in force, but the search for its copies failed; the next build tries again: %w", err)
	}
	done.Pages += swept
	all, listErr := m.List()
	if i := slices.IndexFunc(all, func(r Removal) bool {
		return r.URL == order.URL && r.Prefix == order.Prefix && r.Reason == order.Reason
	}); i >= 0 {
		done.Removal = all[i]
	}
	return done, errors.Join(err, listErr, m.Releaser.CatchUp(ctx)) // searches must follow whatever else failed
}

// RemoveForOwner is Remove at a site owner's request, which may use the reserve of a full disk.
func (m *Manager) RemoveForOwner(ctx context.Context, order store.RemovalOrder) (pages int, err error) {
	err = m.Reserve.Spend(func() error {
		done, err := m.Remove(ctx, order)
		pages += done.Pages
		return err
	})
	return pages, err
}

// findCopies returns the pages outside a removal that are the same as those inside it. On an error it returns those found so far.
func (m *Manager) findCopies(ctx context.Context, order store.RemovalOrder, covered []string) (copies []store.Copy, err error) {
	aliases, err := m.Crawler.Client.Aliases(ctx, order)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, url := range aliases {
		copies, seen[url] = append(copies, store.Copy{URL: url, Alias: true}), true
	}
	groups, err := m.Releaser.Duplicates(ctx, slices.Concat(covered, aliases))
	for _, url := range slices.Concat(groups...) {
		if !seen[url] && !order.Covers(url) {
			copies, seen[url] = append(copies, store.Copy{URL: url}), true
		}
	}
	return copies, err
}

// sweep removes the copies that the index did not name, unless that is better left to the next build.
func (m *Manager) sweep(order store.RemovalOrder, covered int, indexAnswered bool) (pages int, err error) {
	switch {
	case m.Reserve.InUse() && (!indexAnswered || covered > maxSweptOnFullDisk):
		return 0, nil
	case !indexAnswered:
		return m.Store.HideCopies()
	case covered <= maxSweptAtOnce:
		return m.Store.HideUnindexedCopies(order)
	}
	return 0, nil
}
