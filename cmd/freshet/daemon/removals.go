package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"freshet/index"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
	"freshet/transparency"
)

// The operations on legal and owners' removals. Each returns once no search can show the old state.
var (
	Remove    = operation("remove", (*Daemon).remove)
	Reinstate = operation("reinstate", (*Daemon).reinstate)
	Orders    = operation("orders", (*Daemon).orders)
)

// maxSweptAtOnce is the most pages of an order whose unindexed copies are looked for while the caller waits.
// For a larger one, the next build does it before it takes any page.
// That search stores each page's text again, which a full disk has room for only if they are few.
const maxSweptAtOnce, maxSweptOnFullDisk = 1000, 10

// Scope is one URL, or all under it.
type Scope struct {
	URL    string
	Prefix bool
}

func (s Scope) covers(url string) bool {
	return url == s.URL || (s.Prefix && weburl.Under(url, s.URL))
}

// Removal is an order in force.
type Removal struct {
	store.Order
	// Copies are the pages on its site that it hides without naming them.
	Copies []string `json:"copies,omitempty"`
}

// Scope says what the order names.
func (r Removal) Scope() string {
	if r.Prefix && !r.Segments && !weburl.Under(r.URL+"x", r.URL) {
		return "every address that begins with " + r.URL
	}
	return Scope{r.URL, r.Prefix}.String()
}

// Removed is the result of Remove.
type Removed struct {
	Removal
	// Pages counts those that left the results, copies included.
	Pages int
	// Unasked says why the index could not be asked for the copies on other sites.
	Unasked string
}

func (d *Daemon) remove(ctx context.Context, order store.Order, _ Progress) (done Removed, err error) {
	if err := d.refuseControl(order); err != nil {
		return done, err
	}
	order.Segments = order.Prefix
	covered, err := d.store.Covered(order)
	if err != nil {
		return done, err
	}
	// Copies are looked for first, since the index forgets the page. Whatever fails there, the order is given.
	copies, unasked := d.copiesOf(ctx, order, covered)
	var onSite []store.Copy
	for _, c := range copies {
		if weburl.Site(c.URL) == weburl.Site(order.URL) {
			onSite = append(onSite, c)
		} else {
			order.Elsewhere = append(order.Elsewhere, c.URL)
		}
	}
	if done.Pages, err = d.store.Order(order, onSite...); err != nil {
		return done, err
	}
	var swept int
	if unasked != nil {
		done.Unasked = unasked.Error()
	}
	switch {
	case d.house.reserve.InUse() && (unasked != nil || len(covered) > maxSweptOnFullDisk):
	case unasked != nil:
		swept, err = d.store.Sweep()
	case len(covered) <= maxSweptAtOnce:
		swept, err = d.store.SweepUnindexed(order)
	}
	if err != nil {
		err = fmt.Errorf("the removal is in force, but the search for its copies failed; the next build tries again: %w", err)
	}
	done.Pages += swept
	all, unread := d.orders(ctx, None{}, nil)
	if i := slices.IndexFunc(all, func(r Removal) bool {
		return r.URL == order.URL && r.Prefix == order.Prefix && r.Reason == order.Reason
	}); i >= 0 {
		done.Removal = all[i]
	}
	return done, errors.Join(err, unread, d.releaser.CatchUp(ctx))
}

// copiesOf returns the pages outside an order that are the same as those inside it, as far as it got.
func (d *Daemon) copiesOf(ctx context.Context, order store.Order, covered []string) (copies []store.Copy, err error) {
	aliases, err := d.crawler.Aliases(ctx, order)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, url := range aliases {
		copies, seen[url] = append(copies, store.Copy{URL: url, Alias: true}), true
	}
	groups, err := d.duplicates(ctx, slices.Concat(covered, aliases))
	for _, url := range slices.Concat(groups...) {
		if !seen[url] && !order.Covers(url) {
			copies, seen[url] = append(copies, store.Copy{URL: url}), true
		}
	}
	return copies, err
}

// duplicates returns the groups of pages that a search folds together with any of some URLs.
func (d *Daemon) duplicates(ctx context.Context, urls []string) (groups [][]string, err error) {
	for batch := range slices.Chunk(urls, index.MaxCopiesOf) {
		result, err := d.search(ctx, index.Request{CopiesOf: batch}, nil)
		if err != nil {
			return groups, err
		}
		groups = append(groups, result.Copies...)
	}
	return groups, nil
}

// Repeal names the removals to lift.
type Repeal struct {
	Scope
	// Reason is that of the removals. It may be empty where they all have the same.
	Reason page.Reason
	// Only tells the removal of a page from that of the prefix with the same URL. Empty is both.
	Only Extent
}

// Extent is how much a removal names.
type Extent string

// The extents.
const (
	OnePage     Extent = "page"
	WholePrefix Extent = "prefix"
)

// Extent says whether the order names a page or a prefix.
func (r Removal) Extent() Extent {
	if r.Prefix {
		return WholePrefix
	}
	return OnePage
}

func (r Repeal) lifts(o store.Order) bool {
	return r.covers(o.URL) && r.allows(o) && (r.Only == "" || r.Only == Removal{Order: o}.Extent())
}

func (r Repeal) allows(o store.Order) bool { return r.Reason == "" || r.Reason == o.Reason }

// Reinstated is the result of Reinstate.
type Reinstated struct {
	Pages int
	// StillCovered is another order that keeps the URL out.
	StillCovered *store.Order
}

func (d *Daemon) reinstate(ctx context.Context, r Repeal, _ Progress) (done Reinstated, err error) {
	var named, onCopy []store.Order
	err = d.store.View(func(tx *store.Tx) error {
		all, err1 := tx.Orders()
		hiding, err2 := tx.OrdersOn(r.URL)
		named = slices.DeleteFunc(all, func(o store.Order) bool { return !r.lifts(o) })
		onCopy = slices.DeleteFunc(hiding, func(o store.Order) bool { return o.Covers(r.URL) || !r.allows(o) })
		return errors.Join(err1, err2)
	})
	lifted := named
	if len(named) == 0 {
		lifted = onCopy
	}
	switch {
	case err != nil:
		return done, err
	case slices.ContainsFunc(lifted, func(o store.Order) bool { return o.Reason != lifted[0].Reason }):
		return done, fmt.Errorf("both a legal and an owner's removal apply to %s; say which to lift, with --reason legal or --reason owner", r.Scope)
	case len(named) > 0:
		r.Reason = named[0].Reason // so that an order of the other kind, given this moment, stands
		_, done.Pages, err = d.store.Repeal(r.lifts)
	default:
		done.Pages, err = d.exempt(r.URL, onCopy)
	}
	if err != nil {
		return done, err
	}
	err = d.store.View(func(tx *store.Tx) error {
		order, ok, err := tx.OrderFor(r.URL)
		if ok {
			done.StillCovered = &order
		}
		return err
	})
	switch other := done.StillCovered; {
	case err != nil:
		return done, err
	case len(lifted) > 0:
		return done, d.releaser.CatchUp(ctx)
	case other != nil && !r.allows(*other):
		return done, fmt.Errorf("the removal that keeps %s out has the reason %s, not %s", r.URL, other.Reason, r.Reason)
	case other != nil:
		return done, fmt.Errorf("%s is removed with %s; reinstate that prefix", r.URL, Removal{Order: *other}.Scope())
	}
	return done, fmt.Errorf("no legal or owner's removal names %s; `freshet remove --list` shows those in force", r.URL)
}

func (d *Daemon) exempt(url string, orders []store.Order) (pages int, err error) {
	for _, o := range orders {
		back, err := d.store.Exempt(url, o)
		if err != nil {
			return 0, err
		}
		if back {
			pages++
		}
	}
	return pages, nil
}

func (d *Daemon) orders(context.Context, None, Progress) (removals []Removal, err error) {
	err = d.store.View(func(tx *store.Tx) error {
		orders, err := tx.Orders()
		if err != nil {
			return err
		}
		copies, err := tx.Copies(orders)
		for i, o := range orders {
			removals = append(removals, Removal{o, copies[i]})
		}
		return err
	})
	return removals, err
}

// secrets are the addresses of the orders in force, unless the operator has chosen to show a legal one's.
func (d *Daemon) secrets(ctx context.Context) (secrets transparency.Secrets, err error) {
	removals, err := d.orders(ctx, None{}, nil)
	for _, r := range removals {
		if r.Reason == page.Legal && r.ShowURL {
			continue
		}
		secrets = append(secrets, transparency.Secret{URL: r.URL, Prefix: r.Prefix})
		for _, url := range r.Copies {
			secrets = append(secrets, transparency.Secret{URL: url})
		}
	}
	return secrets, err
}
