package crawldb

import (
	"slices"
	"sync"

	"freshet/crawl/visit"
	"freshet/internal/rights"
)

// Rights returns who may see what, as of now.
func (c *Catalog) Rights() *rights.Rules {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.rules()
}

func (c *Catalog) makeRules() *rights.Rules {
	if len(c.audiences) == 0 {
		return nil
	}
	var rules []rights.Rule
	for _, s := range c.byURL {
		rules = append(rules, s.rule())
	}
	for url, audience := range c.audiences {
		if _, followed := c.byURL[url]; !followed {
			rules = append(rules, rights.Rule{Source: url, Audience: audience})
		}
	}
	return rights.NewRules(rules)
}

// noteRights is told of each change to a source. A nil next drops it.
func (c *Catalog) noteRights(old Source, next *Source) {
	if next != nil {
		before, after := old.rule(), next.rule()
		if before.Source == after.Source && slices.Equal(before.Folders, after.Folders) && slices.Equal(before.Audience, after.Audience) {
			return
		}
		if delete(c.audiences, next.URL); after.Audience.Limited() {
			c.audiences[next.URL] = after.Audience
		}
	}
	c.rules = sync.OnceValue(c.makeRules)
}

// rule lets a limited source close its folder before its first visit has shown whether it is a site.
func (s Source) rule() rights.Rule {
	rule := rights.Rule{Source: s.URL, Audience: s.Audience()}
	if s.IsSite() || s.IsFolder() || s.Kind == visit.Unknown && rule.Audience.Limited() {
		rule.Folders = s.Scopes
	}
	return rule
}
