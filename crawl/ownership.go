package crawl

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"freshet/crawl/internal/extract"
	"freshet/crawl/internal/fetch"
	"freshet/crawl/internal/frontier"
	"freshet/internal/guard"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// MaxOwnersDelay is the longest pause that can be set for an origin. A longer one belongs in its robots.txt.
const MaxOwnersDelay = time.Minute

// Ownership is what the owners of an origin have proved and asked for.
type Ownership struct {
	// Proven is until when its pages take the fast path, and Operator until when it may be crawled as an own server.
	Proven   time.Time `json:"proven,omitzero"`
	Operator time.Time `json:"operator,omitzero"`
	// Delay is the least pause between requests. It outlives the proof.
	Delay time.Duration `json:"delay_ns,omitempty"`
}

var ownerships = store.NewTable[Ownership]("crawl.ownerships")

func (c *catalog) loadOwnerships(tx *store.Tx) error {
	c.owned = map[string]Ownership{}
	return ownerships.Scan(tx, "", func(origin string, o Ownership) bool {
		c.owned[origin] = o
		return true
	})
}

func (c *catalog) ownership(origin string) Ownership {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.owned[origin]
}

func (c *catalog) ownersDelay(host string) time.Duration {
	return max(c.ownership("http://"+host).Delay, c.ownership("https://"+host).Delay)
}

// Ownership returns what stands for an origin.
func (c *Crawler) Ownership(origin string) Ownership { return c.sources.ownership(origin) }

// AmendOwnership changes what stands for an origin, with effect from the next request.
// Change runs inside the transaction, so that the caller's own records stay in step.
func (c *Crawler) AmendOwnership(origin string, change func(*store.Tx, *Ownership) error) error {
	return explainFullDisk(c.write(func(tx *store.Tx) error {
		o := c.sources.ownership(origin)
		if err := change(tx, &o); err != nil {
			return err
		}
		c.sources.mu.Lock()
		defer c.sources.mu.Unlock()
		c.sources.owned[origin] = o
		return ownerships.Put(tx, origin, o)
	}))
}

// Knows reports whether we follow or hold any URL of an origin. Only such an origin may a visitor have us ask for a proof.
func (c *Crawler) Knows(origin string) (known bool, err error) {
	err = c.store.View(func(tx *store.Tx) error {
		if known = frontier.HasUnder(tx, origin+"/"); known {
			return nil
		}
		return tx.Listings(origin+"/", func(store.Listing) bool {
			known = true
			return false
		})
	})
	return known && !page.BuiltIn(origin+"/"), err
}

// Exhibit is a document that may hold a proof of ownership.
type Exhibit struct {
	// Missing says why the site has no such document for us. Body is then empty.
	Missing string
	Body    []byte
	// Tags are the contents of its freshet-verification meta tags.
	Tags []string
}

// FetchExhibit fetches a URL in normal form like any other, through redirects within its host, and stores nothing.
// Typed says that the operator has named its origin. An error, in plain words, means that we cannot tell what is there.
func (c *Crawler) FetchExhibit(ctx context.Context, url string, typed bool) (Exhibit, error) {
	fetcher, err := c.door()
	if err != nil {
		return Exhibit{}, err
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
		return Exhibit{Missing: "it is at a private address"}, nil
	case forbidden || (failed != nil && failed.Refused):
		return Exhibit{Missing: err.Error()}, nil
	case errors.Is(err, fetch.ErrNoContact):
		return Exhibit{}, errors.New(noContact)
	case err != nil:
		return Exhibit{}, err
	case response.Location() != "":
		return Exhibit{Missing: "it redirects to another host"}, nil
	case status >= http.StatusInternalServerError || status == http.StatusTooManyRequests:
		return Exhibit{}, fmt.Errorf("it answers %s", response.StatusLine())
	case status != http.StatusOK:
		return Exhibit{Missing: "it answers " + response.StatusLine()}, nil
	}
	c.readers <- struct{}{}
	defer func() { <-c.readers }()
	// What cannot be read as a page has no tags.
	doc, _ := extract.Read(ctx, extract.Input{URL: response.URL, Header: response.Header, Body: response.Body})
	return Exhibit{Body: response.Body, Tags: doc.Verification}, ctx.Err()
}
