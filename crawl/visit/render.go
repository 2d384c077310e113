package visit

import (
	"context"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"freshet/crawl/fetch"
	"freshet/crawl/render"
	"freshet/internal/weburl"
)

// fetchRoute gets the document that shows a route, which all its routes share.
func (a *attempt) fetchRoute(ctx context.Context) error {
	job, renderer := a.job, a.visitor.Renderer
	var known bool
	if a.response, known = renderer.Shell(job.URL, job.Rendering); !known {
		a.job.URL = weburl.WithoutRoute(job.URL)
		asked, err := a.visitor.Now(), a.fetchPage(ctx)
		if a.job = job; err != nil {
			return err
		}
		if render.Needed(a.response) {
			renderer.KeepShell(job.URL, job.Rendering, a.response, asked)
		}
	}
	a.response.URL = job.URL
	return nil
}

// renderPage reads the page as a browser shows it. It returns an error if the visit stays to do.
func (a *attempt) renderPage(ctx context.Context) error {
	r := &a.result
	a.lease.Release() // the page's own requests may need the room
	if a.job.Start {  // its routes are next
		a.visitor.Renderer.KeepShell(a.job.URL, a.job.Rendering, a.response, r.At)
	}
	p := render.Page{URL: a.job.URL, Scope: a.job.Rendering, Fetcher: a.visitor.Fetcher, Request: a.request(a.job.URL, Fingerprint{})}
	rendered, err := a.visitor.Renderer.Render(ctx, p, a.response)
	if failed, ok := errors.AsType[*render.FailedError](err); ok {
		if *r = r.with(Failed, failed.Cause); failed.NoBrowser {
			r.Outcome = NoBrowser
		}
		return nil
	} else if err != nil {
		return a.classifyError(err)
	}

	// The validators and the lifetime of its HTML say nothing of its data.
	r.Response.Lifetime, r.Response.Fingerprint, r.Missing = 0, a.fingerprintOf(rendered), rendered.Missing
	moved := rendered.Moved
	if a.job.Start && rendered.Left { // a source is a whole document
		moved = weburl.WithoutRoute(moved)
	}
	switch {
	case moved != "" && (rendered.Left || !a.job.Start):
		r.Outcome, r.Location = Redirected, moved
	case r.Response.Fingerprint.Hash == a.job.Last.Hash:
		r.Outcome = Unchanged
	default:
		a.response.Header, a.response.Body = rendered.Header, rendered.HTML
		if a.readPage(ctx); r.Outcome != Parsed {
			return ctx.Err()
		}
		if rendered.LinkSections(a.read); moved != "" { // a router has gone on from the start to its first page
			a.read.Canonical = moved
		}
	}
	return nil
}

func (a *attempt) fingerprintOf(rendered render.Rendered) Fingerprint {
	f := Fingerprint{Reader: a.reader}
	for _, m := range rendered.Missing {
		f.Missing = append(f.Missing, MissingKey(m))
	}
	page := hashOf(fetch.Response{Header: rendered.Header, Body: rendered.HTML})
	f.Hash = xxhash.Sum64String(fmt.Sprint(page, rendered.Moved, f.Missing))
	return f
}

// MissingKey identifies a failure in Fingerprint.Missing.
func MissingKey(m render.Missing) uint32 {
	return uint32(xxhash.Sum64String(fmt.Sprint(m.URL, m.Absent, m.Passing)))
}
