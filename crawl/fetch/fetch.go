// Package fetch makes every request to a crawled site. Each passes robots.txt, the pauses and the address guard,
// and is in the journal before it leaves.
//
// The fetcher learns its pauses and robots.txt files only from the journal lines that it writes,
// so after a crash it reads those lines again.
package fetch

import (
	"context"
	"errors"
	"net/http"
	"net/http/cookiejar"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/publicsuffix"

	"freshet/crawl/internal/pace"
	"freshet/crawl/internal/writeback"
	"freshet/internal/guard"
	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/weburl"
)

// MaxRedirects bounds a chain of redirects.
const MaxRedirects = 10

// Options are what a fetcher needs.
type Options struct {
	Saved      Saved
	Journal    *journal.Journal
	Guard      *guard.Guard
	Politeness journal.Politeness
	UserAgent  string
	// Anonymous says that the User-Agent names no contact, which keeps us off public addresses.
	Anonymous bool
	// OwnersDelay returns the pause that a host's verified owner has asked for.
	OwnersDelay func(host string) time.Duration
	// Intranet says that crawl.allow_networks is set, so a name may lead to a private address although the operator has not added
	// it.
	Intranet bool
	// Now is the wall clock.
	Now func() time.Time
}

// Pacer says when a request may leave.
type Pacer interface {
	Wait(context.Context, pace.Request) (release func(), err error)
	Revoked(pace.Request) bool
}

// Fetcher makes requests. It is safe for concurrent use.
type Fetcher struct {
	// Pacer is the same as pauses, except in the tests that check the audit against a faulty pacer.
	Pacer Pacer

	opts      Options
	clock     *pace.Clock
	pauses    *pace.Pacer
	transport *http.Transport
	// signedIn keeps connections of its own, so that none was dialled to an address that credentials must not go to.
	signedIn *http.Transport
	budget   budget
	hosts    *writeback.Cache[pace.State]
	robots   *writeback.Cache[RobotsFile]

	// mu makes a decision and its journal line one step, so that the journal's order is the order of events.
	mu             sync.Mutex
	opened         bool // the journal has this process's "opened" line
	halted         bool
	sent           int
	staleBefore    time.Time                // a robots.txt read before this must be read again
	fetchingRobots map[string]chan struct{} // by origin
	redirects      map[string]robotsRedirect
	names          map[name]resolution
}

// Access is what the operator has said about an origin.
type Access struct {
	// Private allows it a private address.
	Private bool
	// Own lifts the pauses: always at a private address, and at a public one until ProvenUntil.
	Own         bool
	ProvenUntil time.Time
}

// Request is a GET, unless it has a Post.
type Request struct {
	URL    string
	Access func(origin string) Access
	// ETag and LastModified make it conditional.
	ETag, LastModified string
	// Header has the headers that a page's script has set, if any.
	Header http.Header
	// PublicOnly refuses a private address, even one that Access or the settings allow.
	PublicOnly bool
	// Accept is asked about the media type before a body is read.
	Accept   func(contentType string) bool
	Priority int
	// Until, unless zero, is when to stop waiting for a turn.
	Until time.Time
	// Lease, unless nil, keeps the body charged to the memory budget after the request has returned.
	Lease *Lease
	// Session, unless nil, makes the request and its redirects signed in. It does so by setting Identity, and Post for a login.
	Session  Session
	Identity *Identity
	Post     *Post
	Overrule Overrule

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
	// IgnoreNoIndex says that the operator's overruling of noindex holds for it.
	IgnoreNoIndex bool
	// Paused is set if the response has paused its host for too long to wait.
	Paused *pace.PausedError
	// Failing says that the host has failed many times in a row.
	Failing bool
}

// Get makes one request, after one for robots.txt if that is needed. It follows no redirect, and needs a Lease.
func (f *Fetcher) Get(ctx context.Context, r Request) (Response, error) {
	if session := r.Session; session != nil {
		r.Session = nil
		return session.Get(ctx, f, r)
	}
	if r.cookies == nil {
		r.cookies = NewJar()
	}
	for {
		r.Lease.Release() // holding memory while waiting for a turn could deadlock with a request that does the reverse
		if _, err := f.ensureRules(ctx, r, false); err != nil {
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
	r.cookies = NewJar()
	for range MaxRedirects + 1 {
		response, err := f.Get(ctx, r)
		target := response.Location()
		if err != nil || target == "" || !follow(response) {
			return response, err
		}
		r.URL = target
	}
	return Response{}, &FailedError{i18n.New("fetch.many_redirects", "limit", MaxRedirects), true}
}

// NewJar returns an empty cookie jar.
func NewJar() http.CookieJar {
	jar, _ := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // it never fails
	return jar
}

// send waits for the request's turn and makes it.
func (f *Fetcher) send(ctx context.Context, r Request) (Response, error) {
	access := r.Access(weburl.Origin(r.URL))
	f.mu.Lock()
	host := weburl.Host(r.URL)
	crawlDelay := f.crawlDelay(host)
	_, _, err := f.allowed(r, access.Own)
	f.mu.Unlock()
	if err != nil {
		return Response{}, err
	}
	addresses, err := f.resolve(ctx, r.URL, access.Private)
	if err != nil {
		return Response{}, err
	}
	if i := slices.IndexFunc(addresses, guard.Private); i >= 0 && r.PublicOnly {
		return Response{}, &guard.RefusedError{Host: weburl.Hostname(r.URL), Address: addresses[i]}
	}
	if r.signedIn() && strings.HasPrefix(r.URL, "http:") && !f.opts.Guard.StaysPrivate(ctx, weburl.Hostname(r.URL), addresses) {
		return Response{}, ErrInClear
	}
	turn := pace.Request{
		Host: host, Address: addresses[0].String(), Priority: r.Priority, CrawlDelay: crawlDelay,
		Own: access.Own && (access.ProvenUntil.After(time.Now()) || guard.Private(addresses[0])),
	}
	release, err := f.await(ctx, turn, r)
	if err != nil {
		return Response{}, err
	}
	defer release()

	sent, rule, err := f.journalSent(r, turn)
	if err != nil {
		return Response{}, err
	}
	response, bytes, failure := f.exchange(ctx, r, addresses)
	r.Lease.keep(int64(len(response.Body)))
	response.URL, response.Address, response.Rule, response.IgnoreNoIndex = r.URL, addresses[0], rule, sent.Overrule.NoIndex
	if err := f.journalDone(ctx, r, sent, &response, bytes, failure); err != nil {
		return Response{}, err
	}
	if failure != nil && ctx.Err() != nil {
		return Response{}, ctx.Err()
	}
	return response, failure
}

// await returns when it is the request's turn and there is room for its response.
func (f *Fetcher) await(ctx context.Context, turn pace.Request, r Request) (release func(), err error) {
	if !r.Until.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, r.Until, ErrLate)
		defer cancel()
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if release, err = f.Pacer.Wait(ctx, turn); err != nil {
		return nil, causeOf(ctx, err)
	}
	if r.Lease.acquire(ctx, f.budget) != nil {
		release()
		return nil, context.Cause(ctx)
	}
	return release, nil
}

// causeOf returns why ctx has ended, if it has, and otherwise err.
func causeOf(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// journalSent makes the last checks and writes the request's "sent" line.
func (f *Fetcher) journalSent(r Request, turn pace.Request) (sent journal.Request, rule string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	rule, overruled, err := f.allowed(r, turn.Own)
	if err != nil {
		return sent, "", err
	}
	if f.crawlDelay(turn.Host) > turn.CrawlDelay || f.Pacer.Revoked(turn) {
		return sent, "", errAgain
	}
	if !f.opened {
		if err := f.write(f.stamp(journal.Request{Kind: journal.Opened, Politeness: &f.opts.Politeness})); err != nil {
			return sent, "", err
		}
	}
	if r.Post != nil {
		if err := r.Post.Sending(); err != nil {
			return sent, "", err
		}
	}
	sent = f.stamp(journal.Request{
		Kind: journal.Sent, URL: r.URL, Address: turn.Address, Own: turn.Own, RobotsFor: r.robotsFor, SignedIn: r.signedIn(), Post: r.Post != nil,
		Overrule: journal.Overrule{Robots: overruled, NoIndex: r.overrule(turn.Own).NoIndex},
	})
	f.sent++
	return sent, rule, f.write(sent)
}

// journalDone writes the request's "done" line.
func (f *Fetcher) journalDone(ctx context.Context, r Request, sent journal.Request, response *Response, bytes int64, failure error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	done := f.stamp(sent)
	done.Kind, done.Status, done.Bytes, done.Took = journal.Done, response.Status, bytes, done.Steady().Sub(sent.Steady())
	done.RetryAfter = response.retryAfter(done.At)
	if failure != nil {
		done.Error = failure.Error()
	}
	// A request that we cancelled ourselves says nothing about the site.
	if failure == nil || (ctx.Err() == nil && !errors.Is(failure, errAgain)) {
		done.Pause, response.Failing = f.pauses.Penalty(done)
		response.Paused = pace.PausedBy(done)
		if done.RobotsFor != "" {
			done.Robots = f.readRobots(r, *response, failure)
		}
	}
	if err := f.write(done); err != nil {
		f.pauses.Observe(done) // the pause holds even so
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
	f.opened = err == nil // after a lost line, a new "opened" line tells the audit that nothing is in flight
	if err == nil {
		f.observe(line)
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
func (f *Fetcher) Close() {
	f.transport.CloseIdleConnections()
	f.signedIn.CloseIdleConnections()
}
