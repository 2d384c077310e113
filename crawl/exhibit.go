package crawl

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"freshet/crawl/extract"
	"freshet/crawl/fetch"
	"freshet/internal/guard"
	"freshet/internal/weburl"
)

// OwnershipProof is a document that may hold a proof of ownership.
type OwnershipProof struct {
	// Missing says why the site has no such document for us. Body is then empty.
	Missing string
	Body    []byte
	// Tags are the contents of its freshet-verification meta tags.
	Tags []string
}

// FetchOwnershipProof fetches a URL in normal form like any other, through redirects within its host, and stores nothing.
// Typed says that the operator has named its origin. An error, in plain words, means that we cannot tell what is there.
func (c *Crawler) FetchOwnershipProof(ctx context.Context, url string, typed bool) (OwnershipProof, error) {
	fetcher, err := c.door()
	if err != nil {
		return OwnershipProof{}, err
	}
	request := fetch.Request{URL: url, Accept: mayBeDocument, Access: func(origin string) fetch.Access {
		if origin != weburl.Origin(url) {
			return fetch.Access{}
		}
		access := c.sources.access(origin)
		access.Private = access.Private || (typed && guard.Local(weburl.Hostname(url)))
		return access
	}}
	response, err := fetcher.Follow(ctx, request, func(hop fetch.Response) bool { return weburl.Host(hop.Location()) == weburl.Host(url) })
	_, forbidden := errors.AsType[*fetch.ForbiddenError](err)
	_, refused := errors.AsType[*guard.RefusedError](err)
	failed, _ := errors.AsType[*fetch.FailedError](err)
	switch status := response.Status; {
	case refused: // the address that the name leads to is not a visitor's business
		return OwnershipProof{Missing: "it is at a private address"}, nil
	case forbidden || (failed != nil && failed.Refused):
		return OwnershipProof{Missing: err.Error()}, nil
	case errors.Is(err, fetch.ErrNoContact):
		return OwnershipProof{}, errors.New(noContact)
	case err != nil:
		return OwnershipProof{}, err
	case response.Location() != "":
		return OwnershipProof{Missing: "it redirects to another host"}, nil
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		return OwnershipProof{}, fmt.Errorf("it answers %s", response.StatusLine())
	case status != http.StatusOK:
		return OwnershipProof{Missing: "it answers " + response.StatusLine()}, nil
	}
	// What cannot be read as a page has no tags.
	doc, _ := c.parsePage(ctx, extract.Input{URL: response.URL, Header: response.Header, Body: response.Body})
	return OwnershipProof{Body: response.Body, Tags: doc.Verification}, ctx.Err()
}
