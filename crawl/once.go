package crawl

import (
	"context"
	"errors"

	"freshet/crawl/internal/fetch"
	"freshet/internal/guard"
	"freshet/internal/weburl"
)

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
