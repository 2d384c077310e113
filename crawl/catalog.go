package crawl

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/scope"
	"freshet/internal/guard"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// source is an addition with what crawling it has shown.
type source struct {
	Addition
	Kind frontier.Kind `json:"kind,omitempty"`
	// Location is where its URL leads by now.
	Location string `json:"location"`
	// Scopes are the folders of a site, the current one last.
	Scopes []string `json:"scopes"`
	// Feed is the main feed that a site's start page last named.
	Feed string `json:"feed,omitempty"`
	// Problem says what went wrong on the last visit to Location.
	Problem string `json:"problem,omitempty"`
	// MovedTo is the address on another domain that Location redirects to. Agreed is the last that the operator has accepted.
	MovedTo string   `json:"moved_to,omitempty"`
	Agreed  string   `json:"agreed,omitempty"`
	Closed  *closure `json:"closed,omitempty"`
	// Barren says why none of its pages can be found, although it is crawled.
	Barren string `json:"barren,omitempty"`
	// Full says that a page has been left out for the budget's sake.
	Full bool `json:"full,omitempty"`

	filter scope.Filter
}

func (s source) site() bool { return s.Kind == frontier.Page }

// private reports whether the operator has vouched for the source's origin.
func (s source) private() bool { return s.Own || guard.Local(weburl.Hostname(s.URL)) }

var sourceTable = store.NewTable[source]("crawl.sources")

// catalog is the table of sources, held in memory because every link is checked against it.
type catalog struct {
	mu         sync.RWMutex
	byURL      map[string]source
	byScope    groups // sites only
	byOrigin   groups
	aggregates map[string]bool
	owned      map[string]Ownership // by origin
}

// groups files the URLs of sources under keys.
type groups map[string][]string

func (g groups) set(key, url string, member bool) {
	g[key] = slices.DeleteFunc(g[key], func(other string) bool { return other == url })
	if member {
		g[key] = append(g[key], url)
	} else if len(g[key]) == 0 {
		delete(g, key)
	}
}

func (c *catalog) load(tx *store.Tx) error {
	all, err := sourceTable.All(tx, "")
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byURL, c.byScope, c.byOrigin, c.aggregates = map[string]source{}, groups{}, groups{}, map[string]bool{}
	for _, s := range all {
		c.file(s, true)
	}
	return c.loadOwnerships(tx)
}

// file enters a source in the indexes, or takes it out.
func (c *catalog) file(s source, present bool) {
	delete(c.byURL, s.URL)
	delete(c.aggregates, s.URL)
	if present {
		s.filter = scope.NewFilter(s.Include, s.Exclude)
		c.byURL[s.URL] = s
		if s.Aggregate {
			c.aggregates[s.URL] = true
		}
	}
	for _, folder := range s.Scopes {
		c.byScope.set(folder, s.URL, present && s.site())
	}
	c.byOrigin.set(weburl.Origin(s.URL), s.URL, present)
	c.byOrigin.set(weburl.Origin(s.Location), s.URL, present)
	c.byOrigin.set(weburl.Origin(cmp.Or(s.Agreed, s.URL)), s.URL, present)
}

// put and delete are called inside Crawler.write, which loads the catalog again if the transaction fails.
func (c *catalog) put(tx *store.Tx, s source) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.file(c.byURL[s.URL], false)
	c.file(s, true)
	return sourceTable.Put(tx, s.URL, s)
}

func (c *catalog) delete(tx *store.Tx, url string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.file(c.byURL[url], false)
	return sourceTable.Delete(tx, url)
}

// amend changes a source, unless it has been dropped.
func (c *catalog) amend(tx *store.Tx, url string, change func(*source)) error {
	s, ok := c.get(url)
	if !ok {
		return nil
	}
	change(&s)
	return c.put(tx, s)
}

func (c *catalog) get(url string) (source, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	s, ok := c.byURL[url]
	return s, ok
}

// find returns the source that was added as url, or has moved there.
func (c *catalog) find(url string) (source, bool) {
	if s, ok := c.get(url); ok {
		return s, true
	}
	for _, s := range c.at(weburl.Origin(url)) {
		if s.Location == url {
			return s, true
		}
	}
	return source{}, false
}

func (c *catalog) pick(urls func() []string) (picked []source) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, url := range urls() {
		picked = append(picked, c.byURL[url])
	}
	return picked
}

// all returns the operator's sources.
func (c *catalog) all() []source {
	return c.pick(func() []string { return slices.DeleteFunc(slices.Sorted(maps.Keys(c.byURL)), page.BuiltIn) })
}

func (c *catalog) aggregated() []source {
	return c.pick(func() []string { return slices.Sorted(maps.Keys(c.aggregates)) })
}

// at returns the sources that were added at an origin, or have moved there.
func (c *catalog) at(origin string) []source {
	return c.pick(func() []string { return c.byOrigin[origin] })
}

// owner returns the site with the narrowest scope that holds url, other than the one named.
func (c *catalog) owner(url, except string) (source, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	origin := len(weburl.Origin(url))
	for folder := weburl.Folder(url); len(folder) > origin; folder = folder[:strings.LastIndexByte(folder[:len(folder)-1], '/')+1] {
		for _, site := range c.byScope[folder] {
			if site != except {
				return c.byURL[site], true
			}
		}
	}
	return source{}, false
}

// access returns what the operator has said of an origin by adding it. A redirect that leads there says nothing.
func (c *catalog) access(origin string) (access fetch.Access) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for _, url := range c.byOrigin[origin] {
		if strings.HasPrefix(url, origin+"/") {
			access.Private, access.Own = true, access.Own || c.byURL[url].Own
		}
		access.Private = access.Private || strings.HasPrefix(c.byURL[url].Agreed, origin+"/")
	}
	access.Proven = c.owned[origin].Operator.After(time.Now())
	access.Private = access.Own || (access.Private && guard.Local(weburl.Hostname(origin)))
	return access
}

// accessFor is access for the URLs that a source leads to. A stranger's feed cannot aim us at the operator's own servers.
func (c *catalog) accessFor(s source) func(origin string) fetch.Access {
	return func(origin string) fetch.Access {
		if !s.private() && !c.access(weburl.Origin(s.URL)).Private {
			return fetch.Access{}
		}
		return c.access(origin)
	}
}
