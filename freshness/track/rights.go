package track

import (
	"context"
	"slices"

	"freshet/crawl"
	"freshet/internal/rights"
	"freshet/internal/store"
)

// Keys knows the keys that subscribers may come with.
type Keys interface {
	// Presented returns the ID of the key that a context's request has, or "".
	Presented(ctx context.Context) string
	// Holder returns the visitor that a key stands for now, unless it is revoked.
	Holder(id string) (v rights.Visitor, valid bool, err error)
}

// WebhookVisitor returns the visitor whose pages a webhook with these groups gets. Without any, that is a stranger.
func WebhookVisitor(groups []string) rights.Visitor {
	return rights.Visitor{SignedIn: len(groups) > 0, Groups: groups}
}

func (h *Hub) sight(ctx context.Context) crawl.Sight { return h.opts.Crawler.Sources.Sight(ctx) }

// asSubscriber returns a context with a subscription's rights as of now. One that is no longer allowed gets nothing.
func (h *Hub) asSubscriber(ctx context.Context, sub subscription) (_ context.Context, allowed bool, err error) {
	var v rights.Visitor
	switch {
	case sub.Webhook:
		v, allowed = WebhookVisitor(sub.Groups), true
	case sub.KeyID != "":
		v, allowed, err = h.opts.Keys.Holder(sub.KeyID)
	default:
		allowed = !h.opts.Closed
	}
	return rights.As(ctx, v), allowed, err
}

// subscribersRights returns a function that says what is hidden from a subscription. It works that out once for each.
func (h *Hub) subscribersRights(ctx context.Context) func(id string) *rights.Hidden {
	known := map[string]*rights.Hidden{}
	return func(id string) *rights.Hidden {
		if _, ok := known[id]; !ok {
			sub, _ := h.subs.get(id)
			as, _, _ := h.asSubscriber(ctx, sub) // each delivery checks that it is still allowed
			known[id] = h.sight(as).Hidden
		}
		return known[id]
	}
}

// strangersSight is what outside hubs may be told of.
func (h *Hub) strangersSight() crawl.Sight { return h.sight(context.Background()) }

// hidesPage is for a URL that a page has, or once had. One that is no longer on record may have been in a limited source.
func hidesPage(tx *store.Tx, hidden *rights.Hidden, url string) bool {
	if hidden == nil {
		return false
	}
	l, listed, err := tx.Listing(url)
	return err != nil || !listed || hidden.Has(url, l.Source)
}

// visibleIdentity is a page's FeedIdentity, unless that is taken from a hidden page.
func visibleIdentity(tx *store.Tx, hidden *rights.Hidden, l store.Listing) (store.FeedIdentity, error) {
	identity, err := tx.FeedIdentity(l)
	if identity.ID != l.URL && hidesPage(tx, hidden, identity.ID) {
		identity = store.FeedIdentity{ID: l.URL, Searchable: l.Searchable}
	}
	return identity, err
}

func withoutHidden(listings []store.Listing, hidden *rights.Hidden) []store.Listing {
	return slices.DeleteFunc(slices.Clone(listings), func(l store.Listing) bool { return hidden.Has(l.URL, l.Source) })
}
