// Package fetch is the one door to the web. Every request passes robots.txt, the pauses and the address guard,
// and is in the journal before it leaves.
//
// All that the fetcher remembers it learns from the lines that it writes, so after a crash it reads them again.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/net/publicsuffix"

	"freshet/crawl/internal/ledger"
	"freshet/crawl/internal/pace"
	"freshet/internal/guard"
	"freshet/internal/journal"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// MaxRedirects bounds a chain of redirects.
const MaxRedirects = 10

// Options are what a fetcher needs.
type Options struct {
	Store      *store.Store
	Journal    *journal.Journal
	Guard      *guard.Guard
	Politeness journal.Politeness
	UserAgent  string
	// Anonymous says that the User-Agent names no contact, which keeps us off public addresses.
	Anonymous bool
	// OwnersDelay returns the pause that a host's verified owner has asked for.
	OwnersDelay func(host string) time.Duration
	// Intranet says that names may lead to private addresses without anyone vouching for them.
	Intranet bool
	Wall     func() time.Time
}

// Turns says when a request may leave.
type Turns interface {
	Wait(context.Context, pace.Ask) (release func(), err error)
	Revoked(pace.Ask) bool
}

// Fetcher makes requests. It is safe for concurrent use.
type Fetcher struct {
	// Turns is the pacer. The proof of the audit puts a faulty one here.
	Turns Turns

	opts      Options
	clock     *pace.Clock
	pacer     *pace.Pacer
	transport *http.Transport
	budget    budget
	robots    *ledger.Ledger[robotsFile]

	// mu makes a decision and its line one step, so that the journal's order is the order of events.
	mu      sync.Mutex
	opened  bool
	halted  bool
	sent    int
	stale   time.Time                // a robots.txt read before this must be read again
	reading map[string]chan struct{} // origins whose robots.txt is being fetched
	detours map[string]detour
	names   map[name]resolution
}

// Access is what the operator has said about an origin.
// Own holds at a public address only while it is Proven to be the operator's.
type Access struct{ Private, Own, Proven bool }

// Request is a GET.
type Request struct {
	URL    string
	Access func(origin string) Access
	// ETag and LastModified make it conditional.
	ETag, LastModified string
	// Accept is asked about the media type before a body is read.
	Accept   func(contentType string) bool
	Priority int
	// Until, unless zero, is when to stop waiting for a turn.
	Until time.Time
	// Lease, unless nil, keeps the body counted after the request has returned.
	Lease *Lease

	robotsFor string
	// cookies last for one chain of redirects, because some sites serve a page only to those who return one.
	cookies http.CookieJar
}

// Response is an answer, with its body decompressed.
type Response struct {
	URL     string
	Address netip.Addr
	Status  int
	Header  http.Header
	Body    []byte
	// Rule is the line of robots.txt that allowed the request, if one did.
	Rule string
	// Paused is set if the response has earned its host a pause too long to wait for.
	Paused *pace.PausedError
	// Failing says that the host has failed many times in a row.
	Failing bool
}

// The reasons, beside the error types, for which no request is made.
var (
	ErrHalted    = errors.New("the crawler is halted")
	ErrNoContact = errors.New("no contact is set")
	ErrLate      = errors.New("the time ran out before the host's turn came")

	// errAgain sends a request back to the start: its connection broke, or the rules changed while it waited.
	errAgain = errors.New("the request waits for another turn")
)

// ForbiddenError means that robots.txt forbids a URL.
type ForbiddenError struct{ Rule string }

func (e *ForbiddenError) Error() string { return fmt.Sprintf("robots.txt forbids it (%s)", e.Rule) }

// UnreachableError means that nothing may be fetched from an origin for now.
type UnreachableError struct {
	Origin, Cause string
	// Paused is the end of the pause that its host is under, if any.
	Paused time.Time
}

func (e *UnreachableError) Error() string { return e.Origin + " cannot be reached: " + e.Cause }

// FailedError means that a request was sent and brought nothing usable.
type FailedError struct {
	Cause string
	// Refused says that the fault is in the document: its type, size or encoding.
	Refused bool
}

func (e *FailedError) Error() string { return e.Cause }

// get makes one request, after one for robots.txt if that is needed. It follows no redirect.
func (f *Fetcher) get(ctx context.Context, r Request) (Response, error) {
	for {
		r.Lease.Release() // nobody may hold memory while waiting for a turn, which another may hold while waiting for memory
		if _, err := f.learnRules(ctx, r, false); err != nil {
			return Response{}, err
		}
		if response, err := f.send(ctx, r); !errors.Is(err, errAgain) {
			return response, err
		}
	}
}

// Follow makes a request and follows its redirects, for as long as follow agrees. Each hop is a request like any other.
// With a *FailedError it returns as much of the response as there was.
func (f *Fetcher) Follow(ctx context.Context, r Request, follow func(Response) bool) (Response, error) {
	if r.Lease == nil {
		r.Lease = new(Lease)
		defer r.Lease.Release()
	}
	r.cookies = newJar()
	for range MaxRedirects + 1 {
		response, err := f.get(ctx, r)
		target := response.Location()
		if err != nil || target == "" || !follow(response) {
			return response, err
		}
		r.URL = target
	}
	return Response{}, &FailedError{fmt.Sprintf("it redirects more than %d times", MaxRedirects), true}
}

func newJar() http.CookieJar {
	jar, _ := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // it never fails
	return jar
}

// send waits for the request's turn and makes it.
func (f *Fetcher) send(ctx context.Context, r Request) (Response, error) {
	f.mu.Lock()
	host := weburl.Host(r.URL)
	crawlDelay := f.crawlDelay(host)
	_, err := f.permit(r)
	f.mu.Unlock()
	if err != nil {
		return Response{}, err
	}
	access := r.Access(weburl.Origin(r.URL))
	addresses, err := f.resolve(ctx, r.URL, access.Private)
	if err != nil {
		return Response{}, err
	}
	ask := pace.Ask{
		Host: host, Address: addresses[0].String(), Priority: r.Priority, CrawlDelay: crawlDelay,
		Own: access.Own && (access.Proven || guard.Private(addresses[0])),
	}
	release, err := f.await(ctx, ask, r)
	if err != nil {
		return Response{}, err
	}
	defer release()

	sent, rule, err := f.begin(r, ask)
	if err != nil {
		return Response{}, err
	}
	response, bytes, failure := f.exchange(ctx, r, addresses)
	r.Lease.keep(int64(len(response.Body)))
	response.URL, response.Address, response.Rule = r.URL, addresses[0], rule
	if err := f.end(ctx, r, sent, &response, bytes, failure); err != nil {
		return Response{}, err
	}
	if failure != nil && ctx.Err() != nil {
		return Response{}, ctx.Err()
	}
	return response, failure
}

// await returns when it is the request's turn and there is room for its response.
func (f *Fetcher) await(ctx context.Context, ask pace.Ask, r Request) (release func(), err error) {
	if !r.Until.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, r.Until, ErrLate)
		defer cancel()
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if release, err = f.Turns.Wait(ctx, ask); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	if r.Lease.acquire(ctx, f.budget) != nil {
		release()
		return nil, context.Cause(ctx)
	}
	return release, nil
}

// begin makes the last checks and writes the request's first line.
func (f *Fetcher) begin(r Request, ask pace.Ask) (sent journal.Request, rule string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if rule, err = f.permit(r); err != nil {
		return sent, "", err
	}
	if f.crawlDelay(ask.Host) > ask.CrawlDelay || f.Turns.Revoked(ask) {
		return sent, "", errAgain
	}
	if !f.opened {
		if err := f.write(f.stamp(journal.Request{Kind: journal.Opened, Politeness: &f.opts.Politeness})); err != nil {
			return sent, "", err
		}
	}
	sent = f.stamp(journal.Request{Kind: journal.Sent, URL: r.URL, Address: ask.Address, Own: ask.Own, RobotsFor: r.robotsFor})
	f.sent++
	return sent, rule, f.write(sent)
}

// end writes the request's second line.
func (f *Fetcher) end(ctx context.Context, r Request, sent journal.Request, response *Response, bytes int64, failure error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	done := f.stamp(sent)
	done.Kind, done.Status, done.Bytes, done.Took = journal.Done, response.Status, bytes, done.Steady().Sub(sent.Steady())
	done.RetryAfter = response.retryAfter(done.At)
	if failure != nil {
		done.Error = failure.Error()
	}
	// What we broke off ourselves says nothing about the site.
	if failure == nil || (ctx.Err() == nil && !errors.Is(failure, errAgain)) {
		done.Pause, response.Failing = f.pacer.Penalty(done)
		response.Paused = pace.PausedBy(done)
		if done.RobotsFor != "" {
			done.Robots = f.readRobots(r, *response, failure)
		}
	}
	if err := f.write(done); err != nil {
		f.pacer.Note(done) // the pause holds even so
		return err
	}
	if done.Pause > 0 {
		return f.opts.Journal.Sync()
	}
	return nil
}

func (f *Fetcher) stamp(line journal.Request) journal.Request {
	reading := f.clock.Read()
	line.At, line.Skew = reading.Wall(), reading.Skew
	return line
}

func (f *Fetcher) write(line journal.Request) error {
	err := f.opts.Journal.Write(line)
	f.opened = err == nil // after a lost line, the audit must hear that nothing is in flight
	if err == nil {
		f.note(line)
	}
	return err
}

// Requests returns how many requests this process has made.
func (f *Fetcher) Requests() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.sent
}

// Halt stops all requests, or lets them go again.
func (f *Fetcher) Halt(halted bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.halted = halted
}

// Close drops the idle connections.
func (f *Fetcher) Close() { f.transport.CloseIdleConnections() }
