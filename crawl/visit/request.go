package visit

import (
	"context"
	"slices"

	"freshet/crawl/extract"
	"freshet/crawl/fetch"
	"freshet/crawl/internal/scope"
)

func (a *attempt) request(url string, last Fingerprint) fetch.Request {
	accept := fetch.MayBeDocument
	if a.job.Kind == Page && !a.job.Start {
		accept = func(contentType string) bool { return extract.Readable(url, contentType) }
	}
	var session fetch.Session
	if ticket := a.job.SignIn; ticket != nil {
		session = a.visitor.Keyring.Account(ticket.Source).Session(*ticket)
	}
	return fetch.Request{
		URL: url, ETag: string(last.ETag), LastModified: last.LastModified, Accept: accept,
		Access:   func(origin string) fetch.Access { return a.job.Access[origin] },
		Priority: a.job.Priority, Until: a.job.Until, Lease: a.lease, Session: session, Overrule: a.job.Overrule,
	}
}

// follow asks for the job's own URL.
func (a *attempt) follow(ctx context.Context, follow func(fetch.Response) bool) (fetch.Response, error) {
	r := a.request(a.job.URL, a.job.Last)
	r.Tentative = a.visitor.Tentative
	return a.visitor.Fetcher.Follow(ctx, r, follow)
}

// fetchPage returns a redirect rather than follow it, because a page is listed where it is served.
// The exception is a chain that only hands out a cookie and leads back.
func (a *attempt) fetchPage(ctx context.Context) (err error) {
	url := a.job.URL
	var first fetch.Response
	a.response, err = a.follow(ctx, func(hop fetch.Response) bool {
		if first.URL == "" {
			first = hop
			return setsCookieAndReturns(hop) || a.job.RedirectsBack
		}
		return hop.URL != url && scope.SameSite(url, hop.Location())
	})
	if first.URL != "" && a.response.URL != url && ctx.Err() == nil {
		a.response, err = first, nil // it led elsewhere after all
	}
	a.result.CookieRedirect = first.URL != "" && a.response.Location() == ""
	return err
}

// fetchList follows the redirects of a feed or sitemap, which keeps its address unless it has moved for good.
func (a *attempt) fetchList(ctx context.Context) (err error) {
	a.response, err = a.follow(ctx, func(hop fetch.Response) bool {
		moved := hop.Permanent() && hop.URL == a.job.URL && !setsCookieAndReturns(hop)
		return !moved && a.job.MayFollow(hop.Location())
	})
	return err
}

// MayFollow reports whether the job's Domains allow a redirect to url.
func (j Job) MayFollow(url string) bool {
	return len(j.Domains) == 0 || slices.ContainsFunc(j.Domains, func(domain string) bool { return scope.SameSite(domain, url) })
}

func setsCookieAndReturns(hop fetch.Response) bool {
	return hop.Location() == hop.URL && hop.Header.Get("Set-Cookie") != ""
}
