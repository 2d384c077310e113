package crawl

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"freshet/crawl/check"
	"freshet/crawl/fetch"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/render"
	"freshet/internal/i18n"
	"freshet/internal/quality"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

const (
	// renderedVisits are under way at once on an own server, for each browser. More would only wait, ahead of pushed pages.
	renderedVisits = 2
	// maxShellSample is how many of a source's empty pages are looked at, for one that needs scripts.
	maxShellSample = 20
	// maxRenderWait bounds how long `freshet check` waits for the pauses between a page's requests.
	maxRenderWait = 10 * time.Minute
)

func isRendered(s crawldb.Source) bool { return s.Render }

// Renders reports whether any source is rendered.
func (ss *Sources) Renders() bool { return slices.ContainsFunc(ss.db.Sources.All(), isRendered) }

// adviseRendering says what to do if the page at url is a shell that its source does not render.
func adviseRendering(tx crawldb.Tx, s crawldb.Source, url string) i18n.Message {
	if p, _, _ := tx.Page(url); s.Render || !p.NeedsJavaScript { // a damaged page is reported elsewhere
		return i18n.Message{}
	}
	return i18n.New("source.needs_scripts", "example", url, "url", s.URL)
}

// shellFinder finds, for each source, a page that needs scripts.
type shellFinder map[string][]string

func (f shellFinder) see(l store.Listing) {
	if l.Fault == quality.Empty && l.Removed == "" && len(f[l.Source]) < maxShellSample {
		f[l.Source] = append(f[l.Source], l.URL)
	}
}

func (f shellFinder) advice(tx crawldb.Tx, s crawldb.Source) string {
	for _, url := range f[s.URL] {
		if advice := adviseRendering(tx, s, url); !advice.IsZero() {
			return advice.String()
		}
	}
	return ""
}

// checkRendered is Check for a page that is read in a browser. No earlier response is used.
func (c *Client) checkRendered(ctx context.Context, request check.Request, typed fetch.Request, response fetch.Response, s crawldb.Source) (check.Result, error) {
	fetcher, err := c.fetcher.get()
	if err != nil {
		return check.Result{}, err
	}
	p := render.Page{
		URL: weburl.WithRoute(response.URL, request.Route), Fetcher: fetcher, Request: typed,
		Scope: render.Scope{Source: "check " + rand.Text(), Since: c.db.Now()},
	}
	p.Request.Access, p.Request.Until = c.accessFrom(request.Target), time.Now().Add(maxRenderWait)
	rendered, err := c.renderer.Render(ctx, p, response)
	switch {
	case errors.Is(err, fetch.ErrLate):
		return check.Result{}, fmt.Errorf("the pauses between its requests come to more than %.0f minutes", maxRenderWait.Minutes())
	case errors.Is(err, fetch.ErrHalted):
		return check.Result{}, c.auditor.haltError()
	case err != nil:
		return check.Result{}, err
	}
	response.URL, response.Header, response.Body = p.URL, rendered.Header, rendered.HTML
	result, err := check.Fetched(ctx, request, response, s.Config)
	if result.Page != nil {
		result.Page.Rendering = check.RenderingOf(rendered)
	}
	return result, err
}
