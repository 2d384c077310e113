// Package outbound makes the requests to hubs and webhooks. Each passes the address guard, is in the journal
// before it leaves, and is bounded in time and size. None follows a redirect.
package outbound

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"time"

	"freshet/internal/cacerts"
	"freshet/internal/guard"
	"freshet/internal/journal"
)

const (
	timeout = 15 * time.Second
	// maxAnswer is far more than a challenge or an error message needs.
	maxAnswer = 64 << 10
)

// Client is safe for concurrent use.
type Client struct {
	Guard     *guard.Guard
	Journal   *journal.Journal
	UserAgent string
}

// Request is one call.
type Request struct {
	// Purpose goes into the journal: a word such as subscribe or deliver.
	Purpose     string
	Method, URL string
	Header      http.Header
	Body        []byte
	// Vouched says that the operator has added the URL's origin, so that it may be private.
	Vouched bool
	// Urgent has the call made even if the journal cannot take it, as an alert about a full disk must be.
	Urgent bool
}

// Response is an answer, with as much of its body as we read.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// OK reports a status of 2xx.
func (r Response) OK() bool { return r.Status/100 == 2 }

// RetryAfter returns the pause that the answer asks for, up to a week, or 0.
func (r Response) RetryAfter() time.Duration {
	const longest, unixTimes = 7 * 24 * time.Hour, 1e9
	asked := r.Header.Get("Retry-After")
	until, err := http.ParseTime(asked)
	switch seconds, unreadable := strconv.ParseUint(asked, 10, 32); {
	case unreadable == nil && seconds < unixTimes:
		return min(time.Duration(seconds)*time.Second, longest)
	case unreadable == nil: // no server means decades, so it is a Unix time
		until = time.Unix(int64(seconds), 0)
	case err != nil:
		return 0
	}
	return min(max(0, time.Until(until)), longest)
}

// Do makes a request. A private address gives a *guard.RefusedError. No error repeats the URL's path or query.
func (c Client) Do(ctx context.Context, r Request) (Response, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no complete answer within %s", timeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(r.Body))
	if err != nil || (request.URL.Scheme != "http" && request.URL.Scheme != "https") || request.URL.Hostname() == "" {
		return Response{}, errors.New("the address is not an http or https URL")
	}
	maps.Copy(request.Header, r.Header)
	request.Header.Set("User-Agent", c.UserAgent)
	addresses, err := c.Guard.Resolve(ctx, request.URL.Hostname(), r.Vouched)
	if err != nil {
		return Response{}, err
	}

	line := journal.Call{
		At: time.Now(), Kind: journal.Sent, Purpose: r.Purpose,
		Origin: request.URL.Scheme + "://" + request.URL.Host, Address: addresses[0].String(),
	}
	if err := c.Journal.Write(line); err != nil && !r.Urgent {
		return Response{}, err
	}
	response, err := c.exchange(request, addresses)
	line.At, line.Kind, line.Status, line.Took = time.Now(), journal.Done, response.Status, time.Since(line.At)
	if err != nil {
		if err = cacerts.Explain(err, guard.CASetting); ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		line.Error = fmt.Sprintf("%.200s", err)
	}
	if journalErr := c.Journal.Write(line); err == nil && !r.Urgent {
		err = journalErr
	}
	return response, err
}

// exchange keeps no connection: one made for a vouched request must not carry a stranger's.
func (c Client) exchange(request *http.Request, addresses []netip.Addr) (Response, error) {
	transport := &http.Transport{
		DialContext: func(ctx context.Context, _, hostPort string) (net.Conn, error) {
			return c.Guard.Connect(ctx, hostPort, addresses)
		},
		TLSClientConfig:   c.Guard.TLS,
		DisableKeepAlives: true, DisableCompression: true, MaxResponseHeaderBytes: maxAnswer, TLSHandshakeTimeout: timeout,
	}
	answer, err := transport.RoundTrip(request)
	if err != nil {
		return Response{}, err
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(io.LimitReader(answer.Body, maxAnswer))
	return Response{answer.StatusCode, answer.Header, body}, err
}

var mention = regexp.MustCompile(`\B@\b`)

// DefuseForChat keeps a stranger's text from mentioning a whole chat room (@channel), or from hiding a link behind other words.
func DefuseForChat(text string) string {
	return strings.NewReplacer("<", "‹", ">", "›", "](", "] (").Replace(mention.ReplaceAllString(text, "@\u200b"))
}
