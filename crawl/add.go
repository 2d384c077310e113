package crawl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	settings "freshet/crawl/source"

	"freshet/crawl/frontier"
	"freshet/crawl/internal/scope"
	"freshet/internal/guard"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/textfmt"
	"freshet/internal/weburl"
)

// Addition is a source and its settings.
type Addition = settings.Config

// Added tells what became of an Addition.
type Added struct {
	URL string `json:"url"`
	// Known says that it was a source already, and Changed that its settings are now different.
	Known   bool `json:"known,omitempty"`
	Changed bool `json:"changed,omitempty"`
	// MovedTo is the new domain of a source that the operator has now agreed to follow there.
	MovedTo string `json:"moved_to,omitempty"`
	// Lost is how many of its Pages the new patterns remove.
	Lost  int `json:"lost,omitempty"`
	Pages int `json:"pages,omitempty"`
	// Warning says why it cannot be crawled yet.
	Warning string `json:"warning,omitempty"`
}

// Loss says in words what the new patterns remove.
func (a Added) Loss() string {
	return fmt.Sprintf("the new patterns remove %s of the %s of %s", textfmt.Number(a.Lost), textfmt.Count(a.Pages, "page"), a.URL)
}

// Add adds sources, or changes the settings of those that are there. It fetches nothing. If one is refused, none is added.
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
	moved := map[string]string{}
	for _, s := range c.sources.all() {
		moved[s.MovedTo] = s.URL
	}
	results := make([]Added, len(additions))
	for i, a := range additions {
		s, known := c.sources.find(a.URL)
		if results[i].URL = cmp.Or(s.URL, moved[a.URL], a.URL); !known && moved[a.URL] != "" {
			results[i].MovedTo = a.URL
		}
	}
	if err := c.countLosses(additions, results); err != nil || (len(additions) > 0 && additions[0].Edit.DryRun) {
		return results, err
	}
	var reread []string
	err := c.write(func(tx *store.Tx) error {
		for i, a := range additions {
			rereads, err := c.add(tx, a, &results[i])
			if err != nil {
				return err
			}
			if rereads {
				reread = append(reread, results[i].URL)
			}
		}
		return nil
	})
	if err == nil && len(reread) > 0 {
		err = c.reconsider(reread)
	}
	return results, explainFullDisk(err)
}

// add saves one source, and reports whether its pages must be read again.
func (c *Crawler) add(tx *store.Tx, a Addition, added *Added) (reread bool, err error) {
	s, known := c.sources.get(added.URL)
	if !known {
		s = source{Addition: Addition{URL: a.URL}, Location: a.URL, Scopes: []string{weburl.Folder(a.URL)}}
	}
	a = s.Merge(a)
	changed, reread := a.Compare(s.Addition)
	reread = known && (reread || added.MovedTo != "")
	added.Known, added.Changed = known, reread || (known && changed)
	s.Addition, s.Full = a, s.Full && !reread
	if added.MovedTo != "" {
		s.Agreed, s.MovedTo, s.Closed = added.MovedTo, "", nil
	}
	if c.opts.Config.Bot.Contact == "" && !s.private() && len(c.opts.Config.Crawl.AllowNetworks) == 0 {
		added.Warning = noContact
	}
	if err := c.sources.put(tx, s); err != nil {
		return false, err
	}
	if !known || s.Problem != "" || !frontier.Has(tx, s.Location) {
		return reread, c.plant(tx, s)
	}
	return reread, nil
}

// countLosses notes how many pages each source's new patterns remove. More than half is most likely a typing mistake.
func (c *Crawler) countLosses(additions []Addition, results []Added) error {
	type count struct {
		filter scope.Filter
		*Added
	}
	counts := map[string]count{}
	for i, a := range additions {
		s, known := c.sources.get(results[i].URL)
		if next := s.Merge(a); known && (!slices.Equal(next.Include, s.Include) || !slices.Equal(next.Exclude, s.Exclude)) {
			counts[s.URL] = count{scope.NewFilter(next.Include, next.Exclude), &results[i]}
		}
	}
	if len(counts) == 0 {
		return nil
	}
	err := c.store.View(func(tx *store.Tx) error {
		return tx.Listings("", func(l store.Listing) bool {
			if count, edited := counts[l.Source]; edited && l.Removed == "" {
				count.Pages++
				if !count.filter.Allows(l.URL) {
					count.Lost++
				}
			}
			return true
		})
	})
	for i, result := range results {
		if edit := additions[i].Edit; 2*result.Lost > result.Pages && !edit.Force && !edit.DryRun {
			err = errors.Join(err, fmt.Errorf("%s; nothing was changed. Check them, or give --force", result.Loss()))
		}
	}
	return err
}

// vet brings an addition's URL to normal form, or says why it cannot be followed.
func (c *Crawler) vet(ctx context.Context, a *Addition) (err error) {
	if a.URL, err = weburl.Complete(a.URL); err != nil {
		return err
	}
	if err := a.Validate(); err != nil {
		return fmt.Errorf("%s: %w", a.URL, err)
	}
	switch {
	case page.BuiltIn(a.URL):
		return errBuiltIn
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
