package owners

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"freshet/crawl"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/textfmt"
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
		return &Refusal{"That is a lot at once. Try again in a minute.", true}
	}
	order := store.RemovalOrder{URL: result.Origin + "/", Prefix: true, Reason: page.Owner, Note: optOutNote}
	if slices.Contains([]Action{recrawlPage, optOutPage, optInPage}, form.Action) {
		order.Prefix = false
		if order.URL, err = pageOf(result.Origin, form.Page); err != nil {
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
		err = refusef("That is nothing that can be done here.")
	}
	if err != nil {
		result.Done = ""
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
		return "", refusef("Give the address of a page on %s.", origin)
	}
	return url, nil
}

func (r *Registry) recrawlPage(url string) (string, error) {
	if order, err := r.removalFor(url); err != nil {
		return "", err
	} else if order.Reason != "" {
		return "", refusef("%s was %s, so a visit would change nothing.", url, order.Reason.Explain())
	}
	if err := r.refuseIfBlocked(url); err != nil {
		return "", err
	}
	switch taken, err := r.opts.Crawler.Priority.Add([]string{url}, true); {
	case errors.Is(err, crawl.ErrBusy):
		return "", &Refusal{"Too many of your pages are waiting already. Try again later.", true}
	case err == nil && taken == 0:
		return "", refusef("%s is outside the part of your site that this search engine crawls.", url)
	default:
		return url + " will be fetched as soon as your site's pause allows.", err
	}
}

func (r *Registry) recrawlSite(origin string) (string, error) {
	if err := r.refuseIfHalted(); err != nil {
		return "", err
	}
	if !r.recrawls.Take(origin) {
		return "", &Refusal{"The whole site has just been asked for. Try again in an hour, or name a page.", true}
	}
	done := "Your start pages and feeds will be fetched now, and every other page from the next crawl run on."
	if rule := r.opts.Crawler.Origins.Forbids(origin + "/"); rule != "" {
		done = "What your robots.txt allows will be fetched again. As we last read it, it forbids your front page (" + rule + ")."
	}
	return done, r.opts.Crawler.Priority.Recrawl(origin)
}

// refuseIfBlocked refuses to promise a visit that would not be made.
func (r *Registry) refuseIfBlocked(url string) error {
	if rule := r.opts.Crawler.Origins.Forbids(url); rule != "" {
		return refusef("Your robots.txt forbids %s (%s), so we will not fetch it. If you have changed that file, we read it again within a day.", url, rule)
	}
	return r.refuseIfHalted()
}

func (r *Registry) refuseIfHalted() error {
	halted, err := r.opts.Crawler.Auditor.Halted()
	if halted {
		return refusef("Our crawler is halted, and fetches nothing until its operator resumes it. Ask again later.")
	}
	return err
}

func (r *Registry) slowDown(origin, typed string) (string, error) {
	most := crawl.MaxOwnersDelay.Seconds()
	seconds, err := strconv.ParseFloat(strings.TrimSpace(typed), 64)
	if err != nil || !(seconds >= 0 && seconds <= most) {
		return "", refusef("Give a number of seconds from 0 to %.0f. For a longer pause, write a Crawl-delay in your robots.txt.", most)
	}
	delay, done := time.Duration(seconds*float64(time.Second)), "We are back to our usual pauses."
	if delay > 0 {
		done = "From now on we wait at least " + textfmt.Duration(delay) + " between requests."
	}
	return done, r.opts.Crawler.Origins.SetDelay(origin, delay)
}

func sameRemoval(a, b store.RemovalOrder) bool {
	return a.URL == b.URL && a.Prefix == b.Prefix && a.Reason == b.Reason
}

func (r *Registry) optOut(ctx context.Context, order store.RemovalOrder) (done string, noEffect bool, err error) {
	orders, err := r.removals(weburl.Origin(order.URL))
	switch {
	case err != nil:
		return "", false, err
	// Replacing the operator's removal would let the owner lift it.
	case slices.ContainsFunc(orders, func(o store.RemovalOrder) bool { return sameRemoval(o, order) }):
		return "That is opted out already.", false, nil
	case len(orders) >= maxOptOuts && !order.Prefix:
		return "", false, refusef("A site may opt out %d single pages. For more, use robots.txt or noindex.", maxOptOuts)
	}
	pages, err := r.opts.Remove(ctx, order)
	if pages == 0 {
		return "Nothing left the results, because they hold no page at " + order.URL + under(order) +
			". If you have seen it there, copy its address from the results. This one is opted out all the same, in case it appears.", true, err
	}
	return "Opted out: " + textfmt.Count(pages, "page") + " left the results, and we no longer visit " + order.URL + under(order) + ".", false, err
}

func under(order store.RemovalOrder) string {
	if order.Prefix {
		return " or anything under it"
	}
	return ""
}

func (r *Registry) optIn(ctx context.Context, order store.RemovalOrder) (string, error) {
	repealed, pages, err := r.opts.Store.Repeal(func(o store.RemovalOrder) bool { return sameRemoval(o, order) && o.Note == optOutNote })
	switch {
	case err != nil:
		return "", err
	case len(repealed) == 0:
		return "", refusef("No owner has opted that out here. A removal that the operator made is theirs to undo.")
	case order.Prefix:
		err = r.opts.Crawler.Priority.Recrawl(weburl.Origin(order.URL))
	default:
		if _, err = r.opts.Crawler.Priority.Add([]string{order.URL}, true); errors.Is(err, crawl.ErrBusy) {
			err = nil // it is visited in its own time
		}
	}
	return "The opt-out is undone, and " + textfmt.Count(pages, "page") + " came back.", errors.Join(err, r.opts.CatchUp(ctx))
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
