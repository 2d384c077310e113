package crawl

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"freshet/crawl/frontier"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// AwaitScope brings forward the first visit to each new source that may hold one of the URLs, and waits for it:
// only that visit tells a site, which has a scope, from a feed. It reports whether all were made before ctx ended.
func (c *Crawler) AwaitScope(ctx context.Context, urls []string) (bool, error) {
	for asked := false; ; asked = true {
		unread, err := c.unread(urls)
		for i := 0; i < len(unread) && !asked && err == nil; i++ {
			_, err = c.Prioritize([]string{unread[i].Location}, false)
		}
		if err != nil || len(unread) == 0 {
			return err == nil, err
		}
		if timeutil.Sleep(ctx, claimWait) != nil {
			return false, nil
		}
	}
}

// unread returns the sources that have had no visit, and in whose folder lies a URL that no site holds.
func (c *Crawler) unread(urls []string) (unread []source, err error) {
	homeless := map[string][]string{} // by origin
	for _, url := range urls {
		if _, held := c.sources.owner(url, ""); !held && !page.BuiltIn(url) {
			homeless[weburl.Origin(url)] = append(homeless[weburl.Origin(url)], url)
		}
	}
	err = c.store.View(func(tx *store.Tx) (err error) {
		for origin, urls := range homeless {
			slices.Sort(urls)
			for _, s := range c.sources.at(origin) {
				folder := weburl.Folder(s.Location)
				if i, _ := slices.BinarySearch(urls, folder); s.Kind != "" || i == len(urls) || !strings.HasPrefix(urls[i], folder) {
					continue
				}
				start, _, failed := frontier.Get(tx, s.Location)
				if err = cmp.Or(err, failed); start.DueNow() && start.Visited.IsZero() {
					unread = append(unread, s)
				}
			}
		}
		return err
	})
	return unread, err
}
