package visit

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"freshet/crawl/extract"
	"freshet/crawl/extract/directives"
	"freshet/crawl/fetch"
	"freshet/crawl/internal/panics"
	"freshet/crawl/render"
	"freshet/crawl/signin"
	"freshet/internal/guard"
	"freshet/internal/i18n"
	"freshet/internal/weburl"
)

// Visitor makes visits. It is safe for concurrent use.
type Visitor struct {
	Fetcher  *fetch.Fetcher
	Parser   *Parser
	Renderer *render.Renderer
	Keyring  *signin.Keyring
	// Agent is our product token, for the rules that address one bot.
	Agent string
	Now   func() time.Time

	// BeforeReading, if set, is called before a body is parsed. An error ends the visit.
	BeforeReading func(context.Context, Body) error
	// Interruption, if set, says whether a request was withheld for a reason of our own. The result would then blame the site.
	Interruption func() error
	// Tentative has a visit end with fetch.ErrNoConnection if the job's URL cannot be reached, since the fault may be this machine's.
	Tentative bool
}

// Visit does a job. An error means that it could not be done now and stays to do: ctx or the job's time has run out,
// fetching is halted, or the journal cannot be written.
//
// The lease counts the result against the fetcher's memory. Release it once the result has been dealt with.
func (v *Visitor) Visit(ctx context.Context, job Job, lease *fetch.Lease) (Result, error) {
	a := attempt{visitor: v, job: job, lease: lease, reader: ReaderOf(job.Options)}
	if job.Last.Reader != a.reader {
		a.job.Last = Fingerprint{} // the same body may now give a better page
	}
	err := a.run(ctx)
	if err == nil && v.Interruption != nil {
		err = v.Interruption()
	}
	if err == nil && a.read != nil {
		err = a.pack()
	}
	if errors.Is(err, panics.Err) {
		a.result.At = v.Now()
		return a.result.with(ReaderFailed, i18n.FromError(err)), nil
	}
	return a.result, err
}

// attempt is one visit under way.
type attempt struct {
	visitor  *Visitor
	job      Job
	lease    *fetch.Lease
	reader   string
	response fetch.Response
	read     *extract.Document
	result   Result
}

func (r Result) with(outcome Outcome, problem i18n.Message) Result {
	r.Outcome, r.Problem = outcome, problem
	return r
}

func (a *attempt) run(ctx context.Context) (err error) {
	defer panics.Catch(&err)
	switch {
	case weburl.HasRoute(a.job.URL):
		err = a.fetchRoute(ctx)
	case a.job.Kind == Page:
		err = a.fetchPage(ctx)
	default:
		err = a.fetchList(ctx)
	}
	a.noteResponse()
	if err != nil {
		return a.classifyError(err)
	}

	r, last := &a.result, a.job.Last
	answer := i18n.New("fetch.answers", "status", a.response.StatusLine())
	switch status := a.response.Status; {
	case a.response.Location() != "":
		r.Outcome, r.Location, r.Permanent = Redirected, a.response.Location(), a.response.Permanent() && a.response.URL == a.job.URL
		r.Location = weburl.WithRoute(r.Location, a.job.URL) // as a browser does
	case status == http.StatusNotModified && (len(last.ETag) > 0 || last.LastModified != ""),
		status/100 == 2 && r.Response.Fingerprint.Hash == last.Hash:
		r.Outcome = Unchanged
	case status == http.StatusOK || status == http.StatusNonAuthoritativeInfo:
		if err := a.parse(ctx); r.Outcome != Parsed {
			return cmp.Or(err, ctx.Err()) // a parser that was interrupted has not judged the document
		}
	case status == http.StatusForbidden && a.job.Kind == Page:
		if err := a.beforeReading(ctx); err != nil {
			return err
		}
		*r = r.with(Denied, answer)
		a.detectChallenge(ctx)
		return ctx.Err()
	default:
		*r = r.with(outcomeOf(a.response), answer)
	}
	return nil
}

// pack puts the page that was read into the result.
func (a *attempt) pack() (err error) {
	defer panics.Catch(&err)
	if a.job.SignIn != nil {
		signin.DropSignOutLinks(a.read)
	}
	doc, unfit := newDocument(a.job, *a.read)
	if unfit != nil {
		a.result = a.result.with(Unreadable, i18n.FromError(unfit))
	} else {
		a.result.Document = doc
	}
	return nil
}

// outcomeOf classifies a response that holds no document.
func outcomeOf(response fetch.Response) Outcome {
	switch response.Status {
	case http.StatusGone:
		return Gone
	case http.StatusNotFound:
		return NotFound
	case http.StatusNoContent:
		return Unreadable
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden, http.StatusUnavailableForLegalReasons:
		return Denied
	case http.StatusTooManyRequests:
		return Throttled
	case http.StatusServiceUnavailable:
		if response.Header.Get("Retry-After") != "" {
			return Throttled
		}
	}
	return Failed
}

// classifyError turns the fetcher's errors about the URL or its host into a result, and returns any other.
func (a *attempt) classifyError(err error) error {
	r := &a.result
	var forbidden *fetch.ForbiddenError
	var refused *guard.RefusedError
	var failed *fetch.FailedError
	switch r.Problem = i18n.FromError(err); {
	case errors.As(err, &forbidden):
		r.Outcome, r.Response.Rule = Forbidden, forbidden.Rule
	case errors.As(err, new(*signin.Error)):
		r.Outcome = NotSignedIn
	case errors.As(err, &refused):
		r.Outcome, r.Problem = PrivateAddress, fetch.ExplainRefusal(refused)
	case errors.Is(err, fetch.ErrNoContact):
		r.Outcome = NoContact
	case errors.As(err, &failed) && failed.Refused:
		r.Outcome = Unreadable
	case failed != nil:
		r.Outcome = Failed
	case errors.As(err, &r.Unreachable):
		r.Outcome = Unreachable
	case errors.As(err, &r.Pause):
		r.Outcome = Paused
	default:
		return err
	}
	return nil
}

func (a *attempt) noteResponse() {
	now, response := a.visitor.Now(), a.response
	a.result.At, a.result.Pause, a.result.HostFailing = now, response.Paused, response.Failing
	a.result.Response = Response{
		URL: response.URL, Address: response.Address, Status: response.Status, ContentType: response.Header.Get("Content-Type"),
		Rule: response.Rule, Lifetime: response.Lifetime(now), Robots: directives.FromHeader(response.Header, a.visitor.Agent),
		Fingerprint: Fingerprint{LastModified: response.LastModified(now), Hash: hashOf(response), Reader: a.reader},
	}
	if a.job.Options.IgnoreNoIndex = response.IgnoreNoIndex; response.IgnoreNoIndex {
		a.result.Response.Robots.NoIndex = false
	}
	if etag := response.Header.Get("ETag"); etag != "" {
		a.result.Response.Fingerprint.ETag = []byte(etag)
	}
}

func hashOf(response fetch.Response) uint64 {
	h := xxhash.New()
	for _, name := range []string{"Content-Type", "X-Robots-Tag", "Link", "Refresh"} {
		_, _ = h.WriteString(strings.Join(response.Header.Values(name), "\n") + "\n")
	}
	_, _ = h.Write(response.Body)
	return h.Sum64()
}
