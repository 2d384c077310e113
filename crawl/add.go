package crawl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"freshet/crawl/internal/extract"
	"freshet/crawl/internal/frontier"
	"freshet/internal/guard"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// Addition is a site, feed or sitemap to follow, and how.
type Addition struct {
	URL string `json:"url"`
	// Trusted pages take the fast path. An Own server gets no pause but those that it asks for.
	Trusted bool `json:"trusted,omitempty"`
	Own     bool `json:"own,omitempty"`
	// Aggregate marks one feed for all the blogs of a server.
	Aggregate bool `json:"aggregate,omitempty"`
	// Relay passes the new entries of the feed, or of the site's main feed, to the subscribers of our hub.
	Relay bool `json:"relay,omitempty"`
	// Include and Exclude are patterns for the URLs of pages.
	Include []string `json:"include,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
	// Select and Omit are CSS selectors for the main text, and for what to leave out of it.
	Select string `json:"select,omitempty"`
	Omit   string `json:"omit,omitempty"`
	// Budget is the most pages that the source may have; 0 takes crawl.page_budget.
	Budget int `json:"budget,omitempty"`
}

// readsAlike reports whether two additions get the same pages out of the same responses.
func (a Addition) readsAlike(b Addition) bool {
	return slices.Equal(a.Include, b.Include) && slices.Equal(a.Exclude, b.Exclude) &&
		a.Select == b.Select && a.Omit == b.Omit && a.Budget == b.Budget && a.Aggregate == b.Aggregate
}

// Added tells what became of an Addition.
type Added struct {
	URL string `json:"url"`
	// Known says that it was a source already, and Changed that its settings are now different.
	Known   bool `json:"known,omitempty"`
	Changed bool `json:"changed,omitempty"`
	// Warning says why it cannot be crawled yet.
	Warning string `json:"warning,omitempty"`
}

// Add adds sources, or replaces the settings of those that are there. It fetches nothing. If one is refused, none is added.
func (c *Crawler) Add(ctx context.Context, additions []Addition) ([]Added, error) {
	additions = slices.Clone(additions)
	var refusals []error
	for i := range additions {
		if err := c.vet(ctx, &additions[i]); err != nil {
			refusals = append(refusals, err)
		}
	}
	if len(refusals) > 0 {
		return nil, errors.Join(refusals...)
	}

	var results []Added
	var reread []string
	err := c.write(func(tx *store.Tx) error {
		for _, a := range additions {
			s, known := c.sources.find(a.URL)
			if !known {
				s = source{Addition: a, Location: a.URL, Scopes: []string{weburl.Folder(a.URL)}}
			}
			a.URL = s.URL
			added := Added{URL: a.URL, Known: known, Changed: !s.readsAlike(a) || s.Trusted != a.Trusted || s.Own != a.Own}
			if added.Changed {
				reread, s.Full = append(reread, a.URL), false
			}
			added.Changed = added.Changed || s.Relay != a.Relay // which is no reason to read anything again
			s.Addition = a
			if c.opts.Config.Bot.Contact == "" && !s.private() && len(c.opts.Config.Crawl.AllowNetworks) == 0 {
				added.Warning = noContact
			}
			results = append(results, added)
			if err := c.sources.put(tx, s); err != nil {
				return err
			}
			if !known || s.Problem != "" {
				if err := c.plant(tx, s); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err == nil && len(reread) > 0 {
		err = c.reconsider(reread)
	}
	return results, explainFullDisk(err)
}

// vet brings an addition's URL to normal form, or says why it cannot be followed.
func (c *Crawler) vet(ctx context.Context, a *Addition) (err error) {
	if a.URL, err = weburl.Complete(a.URL); err != nil {
		return err
	}
	for _, selector := range []string{a.Select, a.Omit} {
		if selector != "" {
			if err := extract.CheckSelector(selector); err != nil {
				return fmt.Errorf("%s: %w", a.URL, err)
			}
		}
	}
	switch {
	case page.BuiltIn(a.URL):
		return errBuiltIn
	case a.Budget < 0:
		return fmt.Errorf("%s: the budget is %d; give a number of pages", a.URL, a.Budget)
	case slices.ContainsFunc(slices.Concat(a.Include, a.Exclude), func(p string) bool { return strings.TrimSpace(p) == "" }):
		return fmt.Errorf("%s: an empty pattern would match every page; write one such as /archive/ or *.pdf$", a.URL)
	case !a.Own || c.sources.access(weburl.Origin(a.URL)).Proven:
		return nil
	}
	const rule = "--own lifts the pauses, so it is only for a server at a private address, or one that `freshet verify` has proved yours"
	hostname := weburl.Hostname(a.URL)
	addresses, err := c.guard.Resolve(ctx, hostname, true)
	if err != nil {
		return fmt.Errorf("%s: %s, and %s cannot be resolved (%w); check the name, or add it without --own", a.URL, rule, hostname, err)
	}
	for _, address := range addresses {
		if !guard.Private(address) {
			return fmt.Errorf("%s: %s, and %s is public; add it without --own", a.URL, rule, address)
		}
	}
	return nil
}

// plant makes a source's own URL due.
func (c *Crawler) plant(tx *store.Tx, s source) error {
	e, known, err := frontier.Get(tx, s.URL)
	if err != nil {
		return err
	}
	if !known {
		e = frontier.Entry{URL: s.URL, Route: page.ByLink, Backlog: true, Found: c.wall()}
		if _, err := c.spend(tx, s); err != nil {
			return err
		}
	}
	e.Source, e.Start, e.Depth, e.Hops, e.Barren, e.Canonical = s.URL, true, 0, 0, 0, ""
	e.Reread(frontier.Urgent)
	return c.put(tx, e)
}

// reconsider applies new settings to the URLs that sources already have.
func (c *Crawler) reconsider(urls []string) error {
	changed := map[string]bool{}
	for _, url := range urls {
		changed[url] = true
	}
	err := frontier.Walk(c.write, "", func(tx *store.Tx, e frontier.Entry) error {
		s, ok := c.sources.get(e.Source)
		switch {
		case !changed[e.Source] || !ok || e.Due.IsZero():
			return nil
		case e.Kind != frontier.Page || e.Start:
			e.Reread(frontier.Polls)
		case s.filter.Allows(e.URL) && e.Visited.IsZero():
			e.Reread(frontier.Backlog)
		case s.filter.Allows(e.URL): // not among the backlog, which waits while the disk is short
			e.Reread(frontier.Revisits)
		default:
			return cmp.Or(c.refund(tx, e), c.forget(tx, e))
		}
		return c.put(tx, e)
	})
	return cmp.Or(err, c.write(c.uncover))
}
