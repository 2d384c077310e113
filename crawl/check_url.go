package crawl

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	"freshet/crawl/extract"
	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/internal/guard"
	"freshet/internal/nullable"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// checkPatience bounds a check's wait for its turn. The pause itself is never cut.
const checkPatience = 2 * time.Minute

// ResponseReading is the answer that a URL gave, after any redirects.
type ResponseReading struct {
	URL         string `json:"url"`
	Status      int    `json:"status"`
	ContentType string `json:"content_type"`
}

// CheckURL fetches check.Target, which is in normal form, like any other page, and stores nothing of it.
func (c *Crawler) CheckURL(ctx context.Context, check Check) (Reading, error) {
	fetching, cancel := context.WithTimeout(ctx, checkPatience)
	defer cancel()
	response, err := c.fetchAnew(fetching, check.Target)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = fmt.Errorf("no answer in %.0f minutes, which may be a pause that %s asked for; try again later", checkPatience.Minutes(), weburl.Host(check.Target))
	}
	if err != nil {
		return Reading{}, err
	}
	address, _, _ := strings.Cut(check.Target, "?")
	var r Reading
	switch status := response.Status; {
	case status/100 == 2:
		s := c.sourceOf(response.URL)
		in := extract.Input{URL: response.URL, Header: response.Header, Body: response.Body, Agent: check.Agent, Select: s.Select, Omit: s.Omit}
		if r, err = check.read(ctx, path.Base(address), in); r.Page != nil {
			r.Page.Source, r.Page.LeftOut = nullable.IfZero(s.URL), !s.filter.Allows(response.URL)
		}
	case address == weburl.Origin(address)+"/robots.txt" && (status == http.StatusNotFound || status == http.StatusGone):
		r.Robots = check.robotsReading(nil) // there is no file, so there are no rules
	case address == weburl.Origin(address)+"/robots.txt" && status/100 == 4:
		err = fmt.Errorf("the server answers %s, so the rules that it last gave still hold, if it gave any", response.StatusLine())
	default:
		err = errors.New("the server answers " + response.StatusLine())
	}
	r.Response = &ResponseReading{URL: response.URL, Status: response.Status, ContentType: response.Header.Get("Content-Type")}
	return r, err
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
