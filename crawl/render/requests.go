package render

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	intercept "github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"freshet/crawl/fetch"
	"freshet/internal/guard"
	"freshet/internal/i18n"
	"freshet/internal/weburl"
)

const (
	// maxLoads is how often a page is served, since some set a cookie and load themselves again.
	maxLoads = 3
	// maxRequests ends a page that asks for the same things, or for refused ones, without end.
	maxRequests = 3000
	// maxHeaderBytes bounds the headers that a script has us send.
	maxHeaderBytes = 8 << 10
)

// kinds are the types of request that are made. Pictures, fonts, media, beacons, frames and prefetches are not among them.
var kinds = map[network.ResourceType]kind{
	network.ResourceTypeScript: script, network.ResourceTypeStylesheet: style, network.ResourceTypeXHR: data, network.ResourceTypeFetch: data,
	network.ResourceTypeOther: script, // a worker's script
}

// handle decides what becomes of a request of the page or of one of its workers, and answers it once it can.
func (a *attempt) handle(ctx context.Context, paused intercept.EventRequestPaused) {
	if a.activity.begin() > maxRequests {
		a.end(&FailedError{Cause: i18n.New("render.many_requests", "limit", maxResources)})
		return
	}
	response, loading := a.decide(paused)
	a.handlers.Go(func() {
		defer a.activity.end()
		if loading != nil {
			a.activity.await(ctx, loading.done)
			if ctx.Err() != nil {
				return
			}
			response = loading.response
		}
		a.answer(ctx, paused, response)
	})
}

// decide returns a response, or a load that will have one. With neither, the request is refused.
func (a *attempt) decide(paused intercept.EventRequestPaused) (fetch.Response, *load) {
	request := paused.Request
	url, err := weburl.Normalize(request.URL)
	header := http.Header{}
	for name, value := range request.Headers {
		header.Set(name, fmt.Sprint(value))
	}
	kind, wanted := kinds[paused.ResourceType]
	switch {
	case err != nil || a.over.Load():
	case paused.ResourceType == network.ResourceTypeDocument && paused.FrameID == a.tab.frame && header.Get("Accept") != "": // a download has none
		return a.navigate(weburl.WithRoute(url, request.URLFragment), request.Method), nil
	case request.Method == http.MethodOptions && header.Get("Access-Control-Request-Method") != "":
		return preflight(header), nil
	case !wanted || isIncidental(paused, header):
	case request.Method != http.MethodGet && request.Method != http.MethodHead:
		a.loader.note(resource{url: url}, Missing{Cause: i18n.New("render.method", "method", fmt.Sprintf("%.10s", request.Method))})
	default:
		return fetch.Response{}, a.loader.start(resource{url, a.forwarded(url, header), kind})
	}
	return fetch.Response{}, nil
}

// isIncidental reports a prefetch, an icon, a service worker or a stream of events.
func isIncidental(paused intercept.EventRequestPaused, header http.Header) bool {
	return header.Get("Sec-Purpose") != "" || header.Get("Service-Worker") != "" || header.Get("Accept") == "text/event-stream" ||
		(paused.ResourceType == network.ResourceTypeOther && strings.HasPrefix(header.Get("Accept"), "image/"))
}

// navigate serves the page itself. It keeps the browser from going anywhere else, and notes where that would have been.
func (a *attempt) navigate(url, method string) fetch.Response {
	a.mu.Lock()
	defer a.mu.Unlock()
	if weburl.WithoutRoute(url) != weburl.WithoutRoute(a.url) {
		a.leavesFor = url
	} else if a.loads++; a.loads <= maxLoads && method == http.MethodGet {
		return a.document
	}
	return fetch.Response{}
}

// preflight answers for the server, which is asked nothing but GET. The response to that must still allow the page to read it.
func preflight(request http.Header) fetch.Response {
	return fetch.Response{Status: http.StatusNoContent, Header: http.Header{
		"Access-Control-Allow-Origin": {request.Get("Origin")}, "Access-Control-Allow-Credentials": {"true"},
		"Access-Control-Allow-Headers": {request.Get("Access-Control-Request-Headers")},
	}}
}

// forwarded returns the headers to send on. Cookies go to the page's own origin alone. So do a script's own headers, such as the
// key of an API, unless the page is public: other servers on a private network count on a preflight to keep those out.
func (a *attempt) forwarded(url string, header http.Header) http.Header {
	own := weburl.Origin(url) == weburl.Origin(a.url)
	kept, size := http.Header{}, 0
	for name, values := range header {
		lower := strings.ToLower(name)
		switch {
		case name == "Accept" || name == "Origin":
		case name == "Cookie" || name == "Referer":
			if !own {
				continue
			}
		// X-HTTP-Method-Override and its like would turn a GET into a change.
		case strings.Contains(lower, "method") || slices.ContainsFunc(ownHeaders, func(start string) bool { return strings.HasPrefix(lower, start) }):
			continue
		case !own && guard.Private(a.document.Address):
			continue
		}
		kept[name], size = values, size+len(name)+len(values[0])
	}
	if size > maxHeaderBytes {
		return http.Header{}
	}
	return kept
}

// ownHeaders are the starts of the names that only the fetcher, or a proxy, may send.
var ownHeaders = []string{
	"user-agent", "sec-", "accept-encoding", "if-", "range", "upgrade", "connection", "host", "te", "transfer-", "content-length",
	"proxy-", "forwarded", "x-forwarded-", "x-real-ip", "x-original-", "x-rewrite-", "cache-control", "pragma",
}

// withheld are the headers that describe the body as it was sent, or have the browser do more than show it.
var withheld = []string{
	"Content-Encoding", "Content-Length", "Transfer-Encoding", "Content-Disposition", "Refresh", "Link", "Alt-Svc",
	"Report-To", "Reporting-Endpoints", "Nel", "Speculation-Rules", "Www-Authenticate", "Strict-Transport-Security", "Critical-Ch",
}

// answer ignores errors: the page may have withdrawn the request, and the end of the browser is noticed elsewhere.
func (a *attempt) answer(ctx context.Context, paused intercept.EventRequestPaused, response fetch.Response) {
	if response.Status == 0 {
		// With any other reason, a refused navigation would replace the page by an error.
		_, _ = cdp.Call(ctx, a.browser, intercept.FailRequest, intercept.FailRequestParams{RequestID: paused.RequestID, ErrorReason: network.ErrorReasonAborted})
		return
	}
	answer := intercept.FulfillRequestParams{RequestID: paused.RequestID, ResponseCode: int64(response.Status), ResponsePhrase: cmp.Or(http.StatusText(response.Status), "Unknown")}
	if paused.Request.Method != http.MethodHead {
		answer.Body = response.Body
	}
	for name, values := range response.Header {
		for _, value := range values {
			if !slices.Contains(withheld, name) {
				answer.ResponseHeaders = append(answer.ResponseHeaders, &intercept.HeaderEntry{Name: name, Value: value})
			}
		}
	}
	a.sending <- struct{}{} // a body takes several times its size until it is sent
	defer func() { <-a.sending }()
	if ctx.Err() != nil {
		return
	}
	if _, err := cdp.Call(ctx, a.browser, intercept.FulfillRequest, answer); err != nil {
		a.answer(ctx, paused, fetch.Response{})
	}
}
