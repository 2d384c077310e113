package crawl

import (
	"context"
	"slices"
	"strings"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/scope"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// redirectPatience is how long a removal waits to learn where an address leads that we have never visited.
const redirectPatience = 10 * time.Second

// Aliases returns the URLs outside an order under which its pages are listed:
// where they redirect, their canonical URLs, and other spellings of an address that is not listed itself.
func (c *Crawler) Aliases(ctx context.Context, o store.Order) (aliases []string, err error) {
	var visited bool
	err = c.store.View(func(tx *store.Tx) error {
		e, _, err := frontier.Get(tx, o.URL)
		if err != nil {
			return err
		}
		listed, err := stored(tx, o.URL)
		if err != nil {
			return err
		}
		if visited = listed || !e.Visited.IsZero(); !listed && e.Canonical == "" {
			if aliases, err = listedSpellings(tx, o.URL); err != nil {
				return err
			}
		}
		onward, err := destinations(tx, e)
		aliases = append(aliases, onward...)
		return err
	})
	if err != nil {
		return nil, err
	}
	if o.Prefix {
		err = frontier.Walk(c.store.View, o.URL, func(tx *store.Tx, e frontier.Entry) error {
			if !o.Covers(e.URL) {
				return nil
			}
			onward, err := destinations(tx, e)
			aliases = append(aliases, onward...)
			return err
		})
	} else if !visited && len(aliases) == 0 {
		aliases, err = c.askRedirects(ctx, o.URL)
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(aliases))), o.Covers), err
}

// destinations follows the redirects and canonical links that visits have met. A site's front page is where deleted pages are sent.
func destinations(tx *store.Tx, e frontier.Entry) (urls []string, err error) {
	for e.Canonical != "" && len(urls) < fetch.MaxRedirects && !scope.FrontPageFor(e.URL, e.Canonical) {
		urls = append(urls, e.Canonical)
		if e, _, err = frontier.Get(tx, e.Canonical); err != nil {
			return nil, err
		}
	}
	return urls, nil
}

// listedSpellings returns the stored pages whose URLs differ from url only in the scheme, "www." or a final slash.
func listedSpellings(tx *store.Tx, url string) (urls []string, err error) {
	path, query, hasQuery := strings.Cut(url[len(weburl.Origin(url)):], "?")
	if hasQuery {
		query = "?" + query
	}
	path = strings.TrimSuffix(path, "/")
	for _, origin := range weburl.SiteOrigins(url) {
		for _, spelling := range []string{origin + path + query, origin + path + "/" + query} {
			listed, err := stored(tx, spelling)
			if err != nil {
				return nil, err
			}
			if listed {
				urls = append(urls, spelling)
			}
		}
	}
	return urls, nil
}

// askRedirects asks a site that we crawl where an address leads. A site that does not answer in time names no alias.
func (c *Crawler) askRedirects(ctx context.Context, url string) (urls []string, err error) {
	if known, err := c.Knows(weburl.Origin(url)); !known {
		return nil, err
	}
	fetcher, err := c.door()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, redirectPatience)
	defer cancel()
	request := fetch.Request{URL: url, Accept: func(string) bool { return false }, Access: c.sources.access}
	_, _ = fetcher.Follow(ctx, request, func(hop fetch.Response) bool {
		if scope.FrontPageFor(url, hop.Location()) {
			return false
		}
		urls = append(urls, hop.Location())
		return weburl.Site(hop.Location()) == weburl.Site(url)
	})
	return urls, nil
}
