package crawl

import (
	"context"
	"slices"
	"strings"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/internal/scope"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// maxAliasWait is how long a removal waits to learn where an address leads that we have never visited.
const maxAliasWait = 10 * time.Second

// Aliases returns other URLs under which a removal order's pages are indexed: their redirect targets, their canonical URLs and, if
// the order's URL is not stored, other spellings of it.
func (c *Client) Aliases(ctx context.Context, o store.RemovalOrder) (aliases []string, err error) {
	var visited bool
	err = c.db.View(func(tx crawldb.Tx) error {
		e, _ := tx.Entry(o.URL)
		stored, err := tx.HasPage(o.URL)
		if aliases, visited = destinations(tx, e), stored || !e.Visited.IsZero(); stored || e.Canonical != "" || err != nil {
			return err
		}
		aliases, err = storedSpellings(tx, o.URL)
		return err
	})
	if err != nil {
		return nil, err
	}
	if o.Prefix {
		err = c.db.ViewEach(o.URL, func(tx crawldb.Tx, e frontier.Entry) error {
			if o.Covers(e.URL) {
				aliases = append(aliases, destinations(tx, e)...)
			}
			return nil
		})
	} else if !visited && len(aliases) == 0 {
		aliases, err = c.redirectsOf(ctx, o.URL)
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(aliases))), o.Covers), err
}

// destinations follows the redirects and canonical links that visits have met.
// It stops short of a front page, since that is where sites send their deleted pages.
func destinations(tx crawldb.Tx, e frontier.Entry) (urls []string) {
	for e.Canonical != "" && len(urls) < fetch.MaxRedirects && !scope.FrontPageFor(e.URL, e.Canonical) {
		urls = append(urls, e.Canonical)
		e, _ = tx.Entry(e.Canonical)
	}
	return urls
}

// storedSpellings returns the stored pages whose URLs differ from url only in the scheme, "www." or a final slash.
func storedSpellings(tx crawldb.Tx, url string) (urls []string, err error) {
	path, query, hasQuery := strings.Cut(url[len(weburl.Origin(url)):], "?")
	if hasQuery {
		query = "?" + query
	}
	path = strings.TrimSuffix(path, "/")
	for _, origin := range weburl.SiteOrigins(url) {
		for _, spelling := range []string{origin + path + query, origin + path + "/" + query} {
			stored, err := tx.HasPage(spelling)
			if err != nil {
				return nil, err
			}
			if stored {
				urls = append(urls, spelling)
			}
		}
	}
	return urls, nil
}

// redirectsOf asks a site that we crawl where an address leads. A site that does not answer in time gives no alias.
func (c *Client) redirectsOf(ctx context.Context, url string) (urls []string, err error) {
	if known, err := c.db.KnowsOrigin(weburl.Origin(url)); !known {
		return nil, err
	}
	fetcher, err := c.fetcher.get()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, maxAliasWait)
	defer cancel()
	request := fetch.Request{URL: url, Accept: func(string) bool { return false }, Access: c.db.Sources.Access}
	_, _ = fetcher.Follow(ctx, request, func(hop fetch.Response) bool {
		if scope.FrontPageFor(url, hop.Location()) {
			return false
		}
		urls = append(urls, hop.Location())
		return weburl.Site(hop.Location()) == weburl.Site(url)
	})
	return urls, nil
}
