package daemon

import (
	"context"
	"fmt"
	"strings"

	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/transparency"
)

// The operations on legal and owners' removals. Each returns once no search can show the old state.
var (
	Remove    = operation("remove", (*Daemon).remove)
	Reinstate = operation("reinstate", (*Daemon).reinstate)
	Orders    = operation("orders", (*Daemon).orders)
)

// Scope is one URL, or all that begin with it.
type Scope struct {
	URL    string
	Prefix bool
}

func (s Scope) covers(url string) bool {
	return url == s.URL || (s.Prefix && strings.HasPrefix(url, s.URL))
}

// Reinstated is the result of Reinstate.
type Reinstated struct {
	Pages int
	// StillCovered is a wider order that keeps the URL out.
	StillCovered *store.Order
}

func (d *Daemon) remove(ctx context.Context, order store.Order, _ Progress) (int, error) {
	if err := d.refuseControl(order); err != nil {
		return 0, err
	}
	pages, err := d.store.Order(order)
	if err != nil {
		return 0, err
	}
	return pages, d.releaser.CatchUp(ctx)
}

func (d *Daemon) reinstate(ctx context.Context, scope Scope, _ Progress) (Reinstated, error) {
	repealed, pages, err := d.store.Repeal(func(o store.Order) bool { return scope.covers(o.URL) })
	if err != nil {
		return Reinstated{}, err
	}
	done := Reinstated{Pages: pages}
	err = d.store.View(func(tx *store.Tx) error {
		order, ok, err := tx.OrderFor(scope.URL)
		if ok {
			done.StillCovered = &order
		}
		return err
	})
	switch {
	case err != nil:
		return done, err
	case len(repealed) > 0:
		return done, d.releaser.CatchUp(ctx)
	case done.StillCovered != nil:
		return done, fmt.Errorf("%s is removed with everything under %s; reinstate that prefix", scope.URL, done.StillCovered.URL)
	}
	return done, fmt.Errorf("no legal or owner's removal names %s; `freshet remove --list` shows those in force", scope.URL)
}

func (d *Daemon) orders(context.Context, None, Progress) (orders []store.Order, err error) {
	err = d.store.View(func(tx *store.Tx) error {
		orders, err = tx.Orders()
		return err
	})
	return orders, err
}

// secrets are the legal orders in force whose addresses the operator has not chosen to show.
func (d *Daemon) secrets(ctx context.Context) (secrets transparency.Secrets, err error) {
	orders, err := d.orders(ctx, None{}, nil)
	for _, o := range orders {
		if o.Reason == page.Legal && !o.ShowURL {
			secrets = append(secrets, transparency.Secret{URL: o.URL, Prefix: o.Prefix})
		}
	}
	return secrets, err
}
