// Package fetch makes every request to a crawled site. Each passes robots.txt, the pauses and the address guard,
// and is in the journal before it leaves.
//
// A Fetcher makes the requests, here or on a worker, and asks the one Authority for a turn before each. The Authority learns its
// pauses and robots.txt files only from the journal lines that it writes, so after a crash it reads those lines again.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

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

// Terms are the Options that hold on every machine.
type Terms struct {
	Agent, UserAgent    string
	Anonymous, Intranet bool
}

// Fetcher makes requests. It is safe for concurrent use.
type Fetcher struct {
	// Authority is nil on a worker.
	*Authority

	turns     Turns
	terms     Terms
	transport *Transport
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
	// Tentative says that another machine will try if this one gets no address or no connection, so that counts nothing against the site.
	Tentative bool

	robotsFor string
	anew      bool
	// cookies last for one chain of redirects, because some sites serve a page only to those who return one.
	cookies *Jar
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
	Verdict
}

// Get makes one request, after one for robots.txt if that is needed. It follows no redirect, and needs a Lease.
func (f *Fetcher) Get(ctx context.Context, r Request) (Response, error) {
	if session := r.Session; session != nil {
		r.Session = nil
		return session.Get(ctx, f, r)
	}
	if r.cookies == nil {
		r.cookies = new(Jar)
	}
	for {
		r.Lease.Release() // holding memory while waiting for a turn could deadlock with a request that does the reverse
		response, err := f.send(ctx, r)
		if needed, ok := errors.AsType[*rulesNeeded](err); ok {
			r.Lease.Release()
			if _, err := f.requestRules(ctx, r, needed.url); err != nil {
				return Response{}, err
			}
		} else if !errors.Is(err, errAgain) {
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
	r.cookies = new(Jar)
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

// GetRobots reads the robots.txt of a request's origin anew and whole, and returns the last hop's answer.
// What it says holds from then on. It needs the Authority.
func (f *Fetcher) GetRobots(ctx context.Context, r Request) (last Response, err error) {
	origin := weburl.Origin(r.URL)
	for r.anew = true; err == nil; {
		next, settled, cause := f.stateOfRules(origin)
		if settled && last.URL != "" {
			if !cause.IsZero() {
				err = &UnreachableError{Origin: origin, Cause: cause}
			}
			break
		}
		last, err = f.requestRules(ctx, r, next)
	}
	return last, err
}

// requestRules makes one request on the way to the robots.txt for r. The Authority reads the answer.
func (f *Fetcher) requestRules(ctx context.Context, r Request, url string) (Response, error) {
	r.URL, r.robotsFor, r.ETag, r.LastModified, r.Header = url, weburl.Origin(r.URL), "", "", nil
	r.Identity, r.Post = nil, nil // the file holds for every source of the origin, and goes into the journal
	r.Lease, r.cookies = new(Lease), new(Jar)
	defer r.Lease.Release()
	response, err := f.send(ctx, r)
	if errors.Is(err, errDeadEnd) {
		return Response{URL: url}, nil
	} else if errors.Is(err, errAgain) {
		return Response{}, nil
	} else if _, answered := errors.AsType[*FailedError](err); answered {
		return response, nil
	}
	return response, err
}

// send asks for the request's turn, makes it, and reports.
func (f *Fetcher) send(ctx context.Context, r Request) (Response, error) {
	ask := Ask{
		URL: r.URL, RobotsFor: r.robotsFor, SignedIn: r.signedIn(), Post: r.Post != nil, Until: r.Until, anew: r.anew,
		Access: r.Access(weburl.Origin(r.URL)), Overrule: r.Overrule, Priority: r.Priority,
		Ready: func(ctx context.Context) error { return r.Lease.acquire(ctx, f.transport.budget) },
	}
	if r.Post != nil {
		ask.Sending = r.Post.Sending
	}
	addresses, err := f.addresses(ctx, r, ask.Access)
	if ctx.Err() != nil {
		return Response{}, context.Cause(ctx)
	} else if unresolved, ok := errors.AsType[*UnreachableError](err); ok && r.Tentative {
		return Response{}, fmt.Errorf("%w: %s", ErrNoConnection, unresolved.Cause)
	} else if ask.Obstacle = FaultOf(err); err == nil {
		ask.Address = addresses[0]
	}
	permit, err := f.turns.Ask(ctx, ask)
	if err != nil {
		return Response{}, err
	}

	response, bytes, failure := f.exchange(ctx, r, addresses, permit)
	r.Lease.keep(int64(len(response.Body)))
	response.URL, response.Address, response.Rule, response.IgnoreNoIndex = r.URL, ask.Address, permit.Rule, permit.IgnoreNoIndex
	report := Report{Permit: permit.ID, URL: r.URL, Status: response.Status, Header: response.Header, Bytes: bytes}
	if r.robotsFor != "" {
		report.Body = response.Body
	}
	if failure != nil {
		report.Failure, report.Ours = i18n.FromError(failure), ctx.Err() != nil || errors.Is(failure, errAgain)
		report.Unsent = errors.Is(failure, errLapsed) || errors.Is(failure, ErrNoConnection)
	}
	if response.Verdict, err = f.turns.Report(ctx, report); err != nil {
		return Response{}, err
	}
	if failure != nil && ctx.Err() != nil {
		return Response{}, ctx.Err()
	}
	return response, failure
}

// addresses returns those that a request may go to.
func (f *Fetcher) addresses(ctx context.Context, r Request, access Access) ([]netip.Addr, error) {
	hostname := weburl.Hostname(r.URL)
	if f.terms.Anonymous && !access.Private && !f.terms.Intranet && !guard.Local(hostname) {
		return nil, ErrNoContact
	}
	addresses, err := f.transport.resolve(ctx, hostname, access.Private)
	if _, refused := errors.AsType[*guard.RefusedError](err); refused {
		return nil, err
	} else if err != nil {
		return nil, &UnreachableError{Origin: weburl.Origin(r.URL), Cause: i18n.New("fetch.unresolved", "cause", i18n.FromError(err))}
	}
	if f.terms.Anonymous && slices.ContainsFunc(addresses, func(a netip.Addr) bool { return !guard.Private(a) }) {
		return nil, ErrNoContact
	}
	if i := slices.IndexFunc(addresses, guard.Private); i >= 0 && r.PublicOnly {
		return nil, &guard.RefusedError{Host: hostname, Address: addresses[i]}
	}
	if r.signedIn() && strings.HasPrefix(r.URL, "http:") && !f.transport.guard.StaysPrivate(ctx, hostname, addresses) {
		return nil, ErrInClear
	}
	return addresses, nil
}

// Close drops the idle connections, and leaves the turns that workers have to the next process.
func (f *Fetcher) Close() {
	f.transport.Close()
	f.close()
}
