package owners

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"freshet/crawl"
	"freshet/internal/i18n"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

const (
	// optOutNote marks the removals that owners have made themselves. They may lift only those.
	optOutNote = "Opted out by the site's verified owner."
	maxOptOuts = 1000
)

// perform does what a proven owner asks.
func (r *Registry) perform(ctx context.Context, result *Result, form Form) (err error) {
	if form.Action != "" && !r.actions.Take(result.Origin) {
		return &Refusal{i18n.New("owner.too_fast"), true}
	}
	order := store.RemovalOrder{URL: result.Origin + "/", Prefix: true, Reason: page.Owner, Note: optOutNote}
	if slices.Contains([]Action{recrawlPage, optOutPage, optInPage}, form.Action) {
		order.Prefix = false
		if order.URL, err = pageOf(result.Origin, form.Page); err != nil {
			return err
		}
		if order.URL, err = r.opts.Crawler.Sources.PageURL(weburl.WithRoute(order.URL, form.Page)); err != nil {
			return err
		}
	}
	switch form.Action {
	case "":
	case recrawlPage:
		result.Done, err = r.recrawlPage(order.URL)
	case recrawlSite:
		result.Done, err = r.recrawlSite(result.Origin)
	case slowDown:
		result.Done, err = r.slowDown(result.Origin, form.Seconds)
	case showFetches:
		result.Fetches = r.recentFetches(ctx, result.Origin)
	case optOutPage, optOutSite:
		if order.Prefix && !form.Confirmed {
			result.Confirm = form.Action
			return nil
		}
		result.Done, result.NoEffect, err = r.optOut(ctx, order)
	case optInPage, optInSite:
		result.Done, err = r.optIn(ctx, order)
	default:
		err = refuse("owner.unknown_action")
	}
	if err != nil {
		result.Done = i18n.Message{}
	}
	return err
}

// pageOf reads the address of a page of an origin, which may be only its path or lack its scheme.
func pageOf(origin, typed string) (string, error) {
	typed = strings.TrimSpace(typed)
	if scheme, host, _ := strings.Cut(origin, "://"); strings.HasPrefix(strings.ToLower(typed)+"/", host+"/") {
		typed = scheme + "://" + typed
	}
	url, err := weburl.Resolve(origin+"/", typed)
	if err != nil || typed == "" || weburl.Origin(url) != origin {
		return "", refuse("owner.bad_page", "origin", origin)
	}
	return url, nil
}

func (r *Registry) recrawlPage(url string) (done i18n.Message, err error) {
	if order, err := r.removalFor(url); err != nil {
		return done, err
	} else if order.Reason != "" {
		return done, refuse("owner.removed", "url", url, "reason", order.Reason.Explain())
	}
	if err := r.refuseIfBlocked(url); err != nil {
		return done, err
	}
	switch taken, err := r.opts.Crawler.Priority.Add([]string{url}, true); {
	case errors.Is(err, crawl.ErrBusy):
		return done, &Refusal{i18n.New("owner.busy"), true}
	case err == nil && taken == 0:
		return done, refuse("owner.outside", "url", url)
	default:
		return i18n.New("owner.will_fetch", "url", url), err
	}
}

func (r *Registry) recrawlSite(origin string) (done i18n.Message, err error) {
	if err := r.refuseIfHalted(); err != nil {
		return done, err
	}
	if !r.recrawls.Take(origin) {
		return done, &Refusal{i18n.New("owner.just_asked"), true}
	}
	done = i18n.New("owner.will_fetch_site")
	if rule := r.opts.Crawler.Origins.Forbids(origin + "/"); rule != "" {
		done = i18n.New("owner.will_fetch_allowed", "rule", rule)
	}
	return done, r.opts.Crawler.Priority.Recrawl(origin)
}

// refuseIfBlocked refuses to promise a visit that would not be made.
func (r *Registry) refuseIfBlocked(url string) error {
	if rule := r.opts.Crawler.Origins.Forbids(url); rule != "" {
		return refuse("owner.forbidden", "url", url, "rule", rule)
	}
	return r.refuseIfHalted()
}

func (r *Registry) refuseIfHalted() error {
	halted, err := r.opts.Crawler.Auditor.Halted()
	if halted {
		return refuse("owner.halted")
	}
	return err
}

func (r *Registry) slowDown(origin, typed string) (done i18n.Message, err error) {
	most := crawl.MaxOwnersDelay.Seconds()
	seconds, err := strconv.ParseFloat(strings.TrimSpace(typed), 64)
	if err != nil || !(seconds >= 0 && seconds <= most) {
		return done, refuse("owner.bad_seconds", "most", most)
	}
	delay, done := time.Duration(seconds*float64(time.Second)), i18n.New("owner.usual_pauses")
	if delay > 0 {
		done = i18n.New("owner.slowed", "wait", i18n.Duration(delay))
	}
	return done, r.opts.Crawler.Origins.SetDelay(origin, delay)
}

func sameRemoval(a, b store.RemovalOrder) bool {
	return a.URL == b.URL && a.Prefix == b.Prefix && a.Reason == b.Reason
}

func (r *Registry) optOut(ctx context.Context, order store.RemovalOrder) (done i18n.Message, noEffect bool, err error) {
	orders, err := r.removals(weburl.Origin(order.URL))
	switch {
	case err != nil:
		return done, false, err
	// Replacing the operator's removal would let the owner lift it.
	case slices.ContainsFunc(orders, func(o store.RemovalOrder) bool { return sameRemoval(o, order) }):
		return i18n.New("owner.already_out"), false, nil
	case len(orders) >= maxOptOuts && !order.Prefix:
		return done, false, refuse("owner.many_opt_outs", "limit", maxOptOuts)
	}
	visible, partial := r.visiblePages(ctx, order)
	pages, err := r.opts.Remove(ctx, order)
	if partial {
		pages = visible
	}
	if pages == 0 {
		return i18n.New("owner.nothing_left", "scope", scopeOf(order)), true, err
	}
	return i18n.New("owner.opted_out", "count", pages, "scope", scopeOf(order)), false, err
}

// visiblePages counts the pages that an order covers, for a visitor from whom anything is hidden. An order also takes hidden pages and copies.
func (r *Registry) visiblePages(ctx context.Context, order store.RemovalOrder) (pages int, partial bool) {
	hidden := r.opts.Crawler.Sources.Sight(ctx).Hidden
	if hidden == nil {
		return 0, false
	}
	_ = r.opts.Store.View(func(tx *store.Tx) error { // the order itself reports a store that fails
		return tx.Listings(order.URL, func(l store.Listing) bool {
			if (order.Prefix || l.URL == order.URL) && l.Out() == "" && !hidden.Has(l.URL, l.Source) {
				pages++
			}
			return order.Prefix
		})
	})
	return pages, true
}

func scopeOf(order store.RemovalOrder) i18n.Message {
	if order.Prefix {
		return i18n.New("owner.prefix", "url", order.URL)
	}
	return i18n.Plain(order.URL)
}

func (r *Registry) optIn(ctx context.Context, order store.RemovalOrder) (done i18n.Message, err error) {
	repealed, pages, err := r.opts.Store.Repeal(func(o store.RemovalOrder) bool { return sameRemoval(o, order) && o.Note == optOutNote })
	switch {
	case err != nil:
		return done, err
	case len(repealed) == 0:
		return done, refuse("owner.not_opted_out")
	case order.Prefix:
		err = r.opts.Crawler.Priority.Recrawl(weburl.Origin(order.URL))
	default:
		if _, err = r.opts.Crawler.Priority.Add([]string{order.URL}, true); errors.Is(err, crawl.ErrBusy) {
			err = nil // it is visited in its own time
		}
	}
	if visible, partial := r.visiblePages(ctx, order); partial {
		pages = visible
	}
	return i18n.New("owner.opted_in", "count", pages), errors.Join(err, r.opts.CatchUp(ctx))
}

func (r *Registry) removalFor(url string) (order store.RemovalOrder, err error) {
	err = r.opts.Store.View(func(tx *store.Tx) (err error) {
		order, _, err = tx.OrderFor(url)
		return err
	})
	return order, err
}

func (r *Registry) removals(origin string) (removals []store.RemovalOrder, err error) {
	err = r.opts.Store.View(func(tx *store.Tx) (err error) {
		removals, err = tx.Orders()
		return err
	})
	return slices.DeleteFunc(removals, func(o store.RemovalOrder) bool { return !strings.HasPrefix(o.URL, origin+"/") }), err
}

// fillSettings fills in what the owners have asked for so far.
func (r *Registry) fillSettings(result *Result) error {
	result.Delay = r.opts.Crawler.Origins.Ownership(result.Origin).Delay
	orders, err := r.removals(result.Origin)
	for _, o := range orders {
		switch {
		case o.Reason != page.Owner || o.Note != optOutNote:
		case o.Prefix:
			result.SiteOut = true
		default:
			result.PagesOut = append(result.PagesOut, o.URL)
		}
	}
	return err
}
