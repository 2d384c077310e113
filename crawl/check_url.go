package crawl

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"freshet/crawl/check"
	settings "freshet/crawl/source"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/internal/guard"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// checkPatience bounds a check's wait for its turn. The pause itself is never cut.
const checkPatience = 2 * time.Minute

// CheckURL fetches request.Target, which is in normal form, like any other page, and stores nothing of it.
func (c *Crawler) CheckURL(ctx context.Context, request check.Request) (check.Result, error) {
	fetching, cancel := context.WithTimeout(ctx, checkPatience)
	defer cancel()
	response, err := c.fetchAnew(fetching, request.Target)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = fmt.Errorf("no answer in %.0f minutes, which may be a pause that %s asked for; try again later", checkPatience.Minutes(), weburl.Host(request.Target))
	}
	if err != nil {
		return check.Result{}, err
	}
	return check.Fetched(ctx, request, response, c.sourceOf(response.URL).Addition)
}

// Sites returns the settings of the sources that are sites, or may turn out to be.
func (c *Crawler) Sites() settings.Sites {
	sites := settings.Sites{}
	for _, s := range c.sources.all() {
		for _, folder := range s.Scopes {
			if _, taken := sites[folder]; !taken && (s.site() || s.Kind == frontier.Unknown) {
				sites[folder] = s.Addition
			}
		}
	}
	return sites
}

// sourceOf returns the source that has a URL, or would have it. The zero source has no settings.
func (c *Crawler) sourceOf(url string) (s source) {
	var known bool
	_ = c.store.View(func(tx *store.Tx) error { // without its entry, the scopes tell
		e, _, err := frontier.Get(tx, url)
		s, known = c.sources.get(e.Source)
		return err
	})
	if !known {
		s, known = c.sources.owner(url, "")
	}
	if known {
		return s
	}
	// A source that has not been read yet may turn out to be a site.
	for _, other := range c.sources.at(weburl.Origin(url)) {
		unread := other.Kind == frontier.Unknown && strings.HasPrefix(url, weburl.Folder(other.Location))
		if unread && len(other.Location) > len(s.Location) {
			s = other
		}
	}
	return s
}

// fetchAnew is fetchOnce without the memory of a robots.txt that could not be read, since the operator may have mended the cause.
func (c *Crawler) fetchAnew(ctx context.Context, url string) (fetch.Response, error) {
	fetcher, err := c.door()
	if err != nil {
		return fetch.Response{}, err
	}
	origin := weburl.Origin(url)
	if _, known := fetcher.Rules(origin); !known && url != origin+"/robots.txt" {
		if _, err := c.fetchOnce(ctx, origin+"/robots.txt"); err != nil {
			return fetch.Response{}, err
		}
	}
	return c.fetchOnce(ctx, url)
}

// fetchOnce fetches a URL in normal form that the operator has typed, through its redirects, and stores nothing.
// The response may have any status. The errors are in plain words.
func (c *Crawler) fetchOnce(ctx context.Context, url string) (fetch.Response, error) {
	fetcher, err := c.door()
	if err != nil {
		return fetch.Response{}, err
	}
	typed := weburl.Origin(url)
	access := func(origin string) fetch.Access {
		access := c.sources.access(origin)
		// A stranger's redirect must not lead inward, not even to a source.
		inward := guard.Local(weburl.Hostname(url)) || c.sources.access(typed).Private
		access.Private = inward && (access.Private || origin == typed)
		return access
	}
	request := fetch.Request{URL: url, Access: access, Accept: mayBeDocument}
	var response fetch.Response
	if url == typed+"/robots.txt" {
		response, err = fetcher.GetRobots(ctx, request)
	} else {
		response, err = fetcher.Follow(ctx, request, func(fetch.Response) bool { return true })
	}
	switch refused, ok := errors.AsType[*guard.RefusedError](err); {
	case ok:
		err = errors.New(explainRefusal(refused))
	case errors.Is(err, fetch.ErrNoContact):
		err = errors.New(noContact)
	case errors.Is(err, fetch.ErrHalted):
		err = c.haltError()
	}
	return response, err
}
