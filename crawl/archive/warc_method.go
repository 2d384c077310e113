package archive

import (
	"net/http"
	"slices"

	"github.com/cespare/xxhash/v2"

	"freshet/crawl/archive/internal/warc"
	"freshet/internal/weburl"
)

// maxOpenRequests bounds the requests whose answers are yet to come. Archivers write the two close together.
const maxOpenRequests = 256

// methodMatcher finds the HTTP method of the request behind each response. Some archivers write the request first and some the
// response, so each response is held until the next one comes.
type methodMatcher struct {
	requests []archivedRequest
	held     *heldAnswer
}

type archivedRequest struct {
	warc.Record
	method string
}

type heldAnswer struct {
	warc.Record
	capture capture
	wanted  bool
	// method is empty until the request is found.
	method string
	// before is the previous value of Reader.latest[key]. It is restored if the method is not GET, so that the response supersedes
	// no earlier capture.
	key    uint64
	before lastCapture
}

func (x *methodMatcher) noteRequest(record warc.Record) {
	request := archivedRequest{record, record.Method()}
	if x.held != nil && x.held.method == "" && warc.Pairs(record, x.held.Record) {
		x.held.method = request.method
		return
	}
	x.requests = append(x.requests[max(0, len(x.requests)+1-maxOpenRequests):], request)
}

func (x *methodMatcher) noteAnswer(f *Reader, record warc.Record) {
	url, _ := weburl.NormalizePage(record.URL) // the capture reports a bad one
	key := xxhash.Sum64String(url)
	x.held = &heldAnswer{Record: record, key: key, before: f.latest[key]}
	for i, request := range slices.Backward(x.requests) {
		if warc.Pairs(request.Record, record) {
			x.held.method, x.requests = request.method, slices.Delete(x.requests, i, i+1)
			return
		}
	}
}

// flush returns the held response. If its request was not found, the method is taken to be GET.
func (x *methodMatcher) flush(f *Reader) (c capture, wanted bool) {
	held := x.held
	if x.held = nil; held == nil {
		return capture{}, false
	}
	if held.method == "" || held.method == http.MethodGet {
		return held.capture, held.wanted
	}
	if f.latest[held.key] = held.before; held.before == (lastCapture{}) {
		delete(f.latest, held.key)
	}
	return capture{ignored: &f.Ignored.NotGET}, true
}
