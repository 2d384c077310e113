package crawldb

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/internal/scope"
	"freshet/internal/guard"
	"freshet/internal/page"
	"freshet/internal/rights"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// Catalog holds the sources in memory, because every link is checked against them.
type Catalog struct {
	mu         sync.RWMutex
	byURL      map[string]Source
	byScope    urlIndex // sites only
	byOrigin   urlIndex
	aggregates map[string]bool
	ownerships map[string]Ownership
	// privileged caches the Access of each origin that may be private. It is nil until it is needed, and is replaced, never changed.
	privileged map[string]fetch.Access
	// audiences holds those of the limited sources, the dropped ones too. rules is made anew after each change that may alter them.
	audiences map[string]rights.Audience
	rules     func() *rights.Rules
}

// urlIndex lists the URLs of sources under keys.
type urlIndex map[string][]string

func (x urlIndex) set(key, url string, member bool) {
	x[key] = slices.DeleteFunc(x[key], func(other string) bool { return other == url })
	if member {
		x[key] = append(x[key], url)
	} else if len(x[key]) == 0 {
		delete(x, key)
	}
}

func (c *Catalog) load(tx *store.Tx) error {
	all, err := sources.All(tx, "")
	if err != nil {
		return err
	}
	audiences, err := tx.Audiences()
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.audiences, c.rules = audiences, sync.OnceValue(c.makeRules)
	c.byURL, c.byScope, c.byOrigin, c.aggregates = map[string]Source{}, urlIndex{}, urlIndex{}, map[string]bool{}
	c.ownerships, c.privileged = map[string]Ownership{}, nil
	for _, s := range all {
		c.index(s, true)
	}
	return ownerships.Scan(tx, "", func(origin string, o Ownership) bool {
		c.ownerships[origin] = o
		return true
	})
}

// index enters a source in the maps, or takes it out.
func (c *Catalog) index(s Source, present bool) {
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
		c.byScope.set(folder, s.URL, present && s.IsSite())
	}
	for _, url := range []string{s.URL, s.Location, cmp.Or(s.Agreed, s.URL)} {
		c.byOrigin.set(weburl.Origin(url), s.URL, present && !s.IsFolder()) // a folder's address allows no request
	}
}

// replace puts next in the place of the source at url. Nil deletes it.
func (c *Catalog) replace(url string, next *Source) {
	c.mu.Lock()
	defer c.mu.Unlock()
	old, known := c.byURL[url]
	if !known || next == nil || next.Own != old.Own || next.Agreed != old.Agreed {
		c.privileged = nil
	}
	c.noteRights(old, next)
	c.index(old, false)
	if next != nil {
		c.index(*next, true)
	}
}

// Get returns the source that was added as url.
func (c *Catalog) Get(url string) (Source, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	s, ok := c.byURL[url]
	return s, ok
}

// Find returns the source that was added as url, or has moved there.
func (c *Catalog) Find(url string) (Source, bool) {
	if s, ok := c.Get(url); ok {
		return s, true
	}
	for _, s := range c.At(weburl.Origin(url)) {
		if s.Location == url {
			return s, true
		}
	}
	return Source{}, false
}

// All returns the operator's sources, in the order of their URLs.
func (c *Catalog) All() []Source {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.lookUp(slices.DeleteFunc(slices.Sorted(maps.Keys(c.byURL)), page.BuiltIn))
}

// At returns the sources that were added at an origin, or have moved there.
func (c *Catalog) At(origin string) []Source {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.lookUp(c.byOrigin[origin])
}

func (c *Catalog) aggregated() []Source {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.lookUp(slices.Sorted(maps.Keys(c.aggregates)))
}

func (c *Catalog) lookUp(urls []string) (found []Source) {
	for _, url := range urls {
		found = append(found, c.byURL[url])
	}
	return found
}

// SiteFor returns the site with the narrowest scope that holds url, other than any that are named.
func (c *Catalog) SiteFor(url string, except ...string) (Source, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for folder := range weburl.Folders(url) {
		for _, site := range c.byScope[folder] {
			if !slices.Contains(except, site) {
				return c.byURL[site], true
			}
		}
	}
	return Source{}, false
}

// Ownership returns what is known of an origin's owners.
func (c *Catalog) Ownership(origin string) Ownership {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.ownerships[origin]
}

func (c *Catalog) setOwnership(origin string, o Ownership) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ownerships[origin], c.privileged = o, nil
}

// OwnersDelay returns the pause that a host's owners have asked for.
func (c *Catalog) OwnersDelay(host string) time.Duration {
	return max(c.Ownership("http://"+host).Delay, c.Ownership("https://"+host).Delay)
}

// Access returns what the operator has allowed an origin by adding it. A redirect that leads there allows nothing.
func (c *Catalog) Access(origin string) fetch.Access {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.access(origin)
}

func (c *Catalog) access(origin string) fetch.Access {
	var named, own bool
	for _, url := range c.byOrigin[origin] {
		added := strings.HasPrefix(url, origin+"/")
		named = named || added || strings.HasPrefix(c.byURL[url].Agreed, origin+"/")
		own = own || (added && c.byURL[url].Own)
	}
	return fetch.Access{Private: own || (named && guard.Local(weburl.Hostname(origin))), Own: own, ProvenUntil: c.ownerships[origin].Operator}
}

// AccessFrom returns the Access of the origins that a source may lead to. A public source gets none,
// so that a stranger's feed cannot aim us at the operator's own servers. The map must not be changed.
func (c *Catalog) AccessFrom(s Source) map[string]fetch.Access {
	if !s.Private() && !c.Access(weburl.Origin(s.URL)).Private {
		return nil
	}
	return c.Privileged()
}

// Privileged returns the Access of every origin that may be private. The map must not be changed.
func (c *Catalog) Privileged() map[string]fetch.Access {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.privileged == nil {
		c.privileged = map[string]fetch.Access{}
		for origin := range c.byOrigin {
			if access := c.access(origin); access.Private {
				c.privileged[origin] = access
			}
		}
	}
	return c.privileged
}
