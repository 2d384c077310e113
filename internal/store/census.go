package store

import (
	"maps"
	"slices"
	"strings"
	"time"

	"freshet/internal/rights"
	"freshet/internal/weburl"
)

// Census counts the pages that are not removed, control pages aside.
type Census struct {
	// Sites are in the order of their names.
	Sites       []Site
	Pages       int
	Quarantined int
	// Waiting pages are new or changed since they were last searchable, and would be taken by a build.
	Waiting int
	// Bytes is the packed size of all the pages.
	Bytes int64
}

func (c *Census) add(t tally) {
	c.Pages, c.Quarantined, c.Waiting, c.Bytes = c.Pages+t.pages, c.Quarantined+t.quarantined, c.Waiting+t.waiting, c.Bytes+t.bytes
}

// Census reads the tallies, and the listings of the pages that are in trouble.
func (s *Store) Census() (c Census, err error) {
	err = s.View(func(tx *Tx) error {
		all := tx.tallies("")
		for _, t := range all {
			c.add(t)
		}
		sites, err := tx.countSites(all, "")
		c.Sites = slices.SortedFunc(maps.Values(sites), func(a, b Site) int { return strings.Compare(a.Name, b.Name) })
		return err
	})
	return c, err
}

// CensusWithout is Census for a visitor. If anything is hidden it has no Sites, and it reads the listings of each host
// that is hidden in part.
func (s *Store) CensusWithout(hidden *rights.Hidden) (c Census, err error) {
	if hidden == nil {
		return s.Census()
	}
	divides := hidden.Divides()
	err = s.View(func(tx *Tx) error {
		counted := ""
		for _, t := range tx.tallies("") {
			switch {
			case t.origin == counted, hidden.Sources[t.source]:
			case divides(t.origin):
				counted = t.origin
				for _, part := range tx.countOrigin(t.origin, func(l *Listing) bool { return l.counted() && !hidden.Has(l.URL, l.Source) }) {
					c.add(part)
				}
			case !hidden.Has(t.origin+"/", t.source):
				c.add(t)
			}
		}
		return nil
	})
	return c, err
}

// PagesBySource counts the pages of each source, as a Census does.
func (tx *Tx) PagesBySource() map[string]int {
	pages := map[string]int{}
	for _, t := range tx.tallies("") {
		pages[t.source] += t.pages
	}
	return pages
}

// countSites sums some tallies by site, and adds the trouble of the pages whose URLs begin with prefix.
func (tx *Tx) countSites(of []tally, prefix string) (map[string]Site, error) {
	sites := make(map[string]Site, len(of))
	for _, t := range of {
		if name := t.siteName(); t.pages > 0 {
			s := sites[name]
			sites[name] = Site{Name: name, Pages: s.Pages + t.pages, Quarantined: s.Quarantined + t.quarantined, Challenged: s.Challenged + t.challenged}
		}
	}
	for url := range troubled.Keys(tx, prefix, "") {
		l, _, err := tx.Listing(url)
		if err := ignoreDamage(err); err != nil {
			return nil, err
		}
		if s, ok := sites[l.SiteName()]; ok && l.counted() && tx.inGrace(l) {
			s.countTrouble(l)
			sites[s.Name] = s
		}
	}
	for name, s := range sites {
		if s.Troubled > 0 {
			sites[name] = tx.lookForHealth(s)
		}
	}
	return sites, nil
}

// lookForHealth reads the sound pages of a site in trouble, until it is settled whether the failure is site-wide.
func (tx *Tx) lookForHealth(s Site) Site {
	if !s.SiteWideFailure() || s.mostlyTroubled() {
		return s
	}
	for _, l := range listings.Lenient().Records(tx, weburl.Origin(s.Name)+"/", "") {
		if !l.counted() || tx.inGrace(l) || l.SiteName() != s.Name {
			continue
		}
		if tx.now.Sub(l.Seen) < 24*time.Hour {
			s.healthyToday++
		}
		if !l.Quarantined() && l.Seen.After(s.lastHealthy) {
			s.lastHealthy = l.Seen
		}
		if !s.SiteWideFailure() {
			break
		}
	}
	return s
}

// siteOf counts the page's site as it stood when this transaction first asked.
func (tx *Tx) siteOf(l Listing) (Site, error) {
	name, origin := l.SiteName(), weburl.Origin(l.URL)
	if site, ok := tx.sites[name]; ok {
		return site, nil
	}
	sites, err := tx.countSites(slices.DeleteFunc(tx.tallies(origin+" "), func(t tally) bool { return t.siteName() != name }), origin+"/")
	if tx.sites == nil {
		tx.sites = map[string]Site{}
	}
	tx.sites[name] = sites[name]
	return sites[name], err
}
