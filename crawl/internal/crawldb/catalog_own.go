package crawldb

import (
	"slices"

	"freshet/internal/page"
)

// IsOwn reports whether the source's pages are the operator's own.
func (s Source) IsOwn() bool { return s.Own || s.Folder != "" }

// Own returns the URLs of the sources whose pages are the operator's own, in order.
func (c *Catalog) Own() (urls []string) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for url, s := range c.byURL {
		if s.IsOwn() && !page.BuiltIn(url) {
			urls = append(urls, url)
		}
	}
	slices.Sort(urls)
	return urls
}
