package visit

import (
	"context"
	"errors"
	"net/http"

	"freshet/crawl/fetch"
	"freshet/crawl/internal/panics"
	"freshet/internal/i18n"
)

// Body is what reading a response takes.
type Body struct {
	Header http.Header
	Data   []byte
	// IgnoreNoIndex is as in fetch.Response.
	IgnoreNoIndex bool
}

func (a *attempt) beforeReading(ctx context.Context) error {
	if a.visitor.BeforeReading == nil {
		return nil
	}
	return a.visitor.BeforeReading(ctx, Body{a.response.Header, a.response.Body, a.response.IgnoreNoIndex})
}

// NeedsConverter reports whether a file is found by its name alone, because the visitor had no Tika server.
func (r Result) NeedsConverter() bool {
	return r.Outcome == Parsed && r.Document != nil && r.Document.NameOnly == i18n.New("read.needs_tika")
}

// Convert reads the body of such a result again, and returns what this visitor would have found. It makes no request to the site.
func (v *Visitor) Convert(ctx context.Context, job Job, result Result, body Body) (Result, error) {
	job.Options.IgnoreNoIndex, result.Document = body.IgnoreNoIndex, nil
	a := attempt{visitor: v, job: job, response: fetch.Response{Header: body.Header, Body: body.Data}, result: result}
	if a.readPage(ctx); a.read == nil {
		return a.result, ctx.Err()
	}
	if err := a.pack(); errors.Is(err, panics.Err) {
		return a.result.with(ReaderFailed, i18n.FromError(err)), nil
	}
	return a.result, nil
}
