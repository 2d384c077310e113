package crawl

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"freshet/crawl/check"
	"freshet/crawl/extract"
	"freshet/crawl/fetch"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/render"
	"freshet/crawl/signin"
	"freshet/crawl/visit"
	"freshet/internal/guard"
	"freshet/internal/i18n"
	"freshet/internal/weburl"
)

// maxCheckWait bounds how long `freshet check` waits for the host's pause to end. The pause itself is never shortened.
const maxCheckWait = 2 * time.Minute

// Client fetches single URLs on demand and stores nothing of them. Its requests obey robots.txt and the pauses like any other.
type Client struct {
	db       *crawldb.DB
	fetcher  *lazyFetcher
	parser   *visit.Parser
	keyring  *signin.Keyring
	renderer *render.Renderer
	auditor  *Auditor
}

// Check shows how request.Target, which is in normal form, is read.
func (c *Client) Check(ctx context.Context, request check.Request) (check.Result, error) {
	typed, err := c.requestFor(request)
	if err != nil {
		return check.Result{}, err
	}
	fetching, cancel := context.WithTimeout(ctx, maxCheckWait)
	defer cancel()
	response, err := c.getRetryingRobots(fetching, typed)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = fmt.Errorf("no answer in %.0f minutes, which may be a pause that %s asked for; try again later", maxCheckWait.Minutes(), weburl.Host(request.Target))
	}
	if err != nil {
		return check.Result{}, err
	}
	s, err := crawldb.Read(c.db, func(tx crawldb.Tx) crawldb.Source { return tx.SourceOf(response.URL) })
	if err != nil {
		return check.Result{}, err
	}
	request.Reader = c.parser.Reader
	s.IgnoreNoIndex = response.IgnoreNoIndex
	if s.Render = s.Render || request.Render; s.Render && render.Needed(response) {
		return c.checkRendered(ctx, request, typed, response, s)
	}
	return check.Fetched(ctx, request, response, s.Config)
}

// requestFor returns the request that the target's source would make, with the credentials that are to be tried or else its own.
func (c *Client) requestFor(asked check.Request) (fetch.Request, error) {
	s, err := crawldb.Read(c.db, func(tx crawldb.Tx) crawldb.Source { return tx.SourceOf(asked.Target) })
	request := fetch.Request{URL: asked.Target, Overrule: s.Overrule()}
	if asked.Credentials != nil {
		ticket := signin.Ticket{Source: asked.Target, Start: asked.Target, Since: c.db.Now()}
		request.Session = signin.NewAccount(asked.Target, *asked.Credentials).Session(ticket)
	} else if ticket := s.Ticket(c.db.Now()); ticket != nil {
		request.Session = c.keyring.Account(s.URL).Session(*ticket)
	}
	return request, err
}

// getRetryingRobots first asks again for a robots.txt that could not be read, since the operator may have mended the cause.
func (c *Client) getRetryingRobots(ctx context.Context, request fetch.Request) (fetch.Response, error) {
	origin := weburl.Origin(request.URL)
	_, known, err := c.fetcher.rules(origin)
	if err != nil {
		return fetch.Response{}, err
	}
	if !known && request.URL != origin+"/robots.txt" {
		if _, err := c.get(ctx, fetch.Request{URL: origin + "/robots.txt"}); err != nil {
			return fetch.Response{}, err
		}
	}
	return c.get(ctx, request)
}

// get fetches a URL in normal form that the operator has typed, through its redirects.
// The response may have any status. The errors are in plain words.
func (c *Client) get(ctx context.Context, request fetch.Request) (response fetch.Response, err error) {
	fetcher, err := c.fetcher.get()
	if err != nil {
		return response, err
	}
	url := request.URL
	typed := weburl.Origin(url)
	request.Accept, request.Access = fetch.MayBeDocument, c.accessFrom(url)
	if url == typed+"/robots.txt" {
		response, err = fetcher.GetRobots(ctx, request)
	} else {
		response, err = fetcher.Follow(ctx, request, func(fetch.Response) bool { return true })
	}
	switch refused, ok := errors.AsType[*guard.RefusedError](err); {
	case ok:
		err = fetch.ExplainRefusal(refused).Err()
	case errors.Is(err, fetch.ErrNoContact):
		err = fetch.NoContactAdvice.Err()
	case errors.Is(err, fetch.ErrHalted):
		err = c.auditor.haltError()
	}
	return response, err
}

// accessFrom returns the access of the origins that a URL leads to, which the operator has typed.
func (c *Client) accessFrom(url string) func(origin string) fetch.Access {
	typed := weburl.Origin(url)
	// A public site's redirect must not lead to a private address, not even to that of a source.
	typedIsPrivate := guard.Local(weburl.Hostname(url)) || c.db.Sources.Access(typed).Private
	return func(origin string) fetch.Access {
		access := c.db.Sources.Access(origin)
		access.Private = typedIsPrivate && (access.Private || origin == typed)
		return access
	}
}

// OwnershipProof is a document that may hold a proof of ownership.
type OwnershipProof struct {
	// Missing says why the site has no such document for us. Body is then empty.
	Missing i18n.Message
	Body    []byte
	// Tags are the contents of its freshet-verification meta tags.
	Tags []string
}

// OwnershipProof fetches a URL in normal form, through redirects within its host. Typed says that the operator has named
// its origin. An error, in plain words, means that we cannot tell what is there.
func (c *Client) OwnershipProof(ctx context.Context, url string, typed bool) (OwnershipProof, error) {
	fetcher, err := c.fetcher.get()
	if err != nil {
		return OwnershipProof{}, err
	}
	request := fetch.Request{URL: url, Accept: fetch.MayBeDocument, Access: func(origin string) fetch.Access {
		if origin != weburl.Origin(url) {
			return fetch.Access{}
		}
		access := c.db.Sources.Access(origin)
		access.Private = access.Private || (typed && guard.Local(weburl.Hostname(url)))
		return access
	}}
	response, err := fetcher.Follow(ctx, request, func(hop fetch.Response) bool { return weburl.Host(hop.Location()) == weburl.Host(url) })
	_, forbidden := errors.AsType[*fetch.ForbiddenError](err)
	_, refused := errors.AsType[*guard.RefusedError](err)
	failed, _ := errors.AsType[*fetch.FailedError](err)
	switch status := response.Status; {
	case refused: // a visitor is not told which address that is
		return OwnershipProof{Missing: i18n.New("fetch.private")}, nil
	case forbidden || (failed != nil && failed.Refused):
		return OwnershipProof{Missing: i18n.FromError(err)}, nil
	case errors.Is(err, fetch.ErrNoContact):
		return OwnershipProof{}, fetch.NoContactAdvice.Err()
	case err != nil:
		return OwnershipProof{}, err
	case response.Location() != "":
		return OwnershipProof{Missing: i18n.New("fetch.other_host")}, nil
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		return OwnershipProof{}, i18n.NewError("fetch.answers", "status", response.StatusLine())
	case status != http.StatusOK:
		return OwnershipProof{Missing: i18n.New("fetch.answers", "status", response.StatusLine())}, nil
	}
	// What cannot be read as a page has no tags.
	doc, _ := c.parser.Page(ctx, extract.Input{URL: response.URL, Header: response.Header, Body: response.Body})
	return OwnershipProof{Body: response.Body, Tags: doc.Verification}, ctx.Err()
}
