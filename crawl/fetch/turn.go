package fetch

import (
	"context"
	"net/http"
	"net/netip"
	"time"

	"freshet/crawl/internal/pace"
	"freshet/internal/i18n"
)

const (
	// beginWithin is how long a worker may take to begin a request. The request has pace.Timeout in all, counted from the permit.
	beginWithin = 5 * time.Second
	// PermitLife is how long the Authority waits for a worker's report. By then the permit has run out on any clock.
	PermitLife = pace.Timeout + 2*time.Second
	// maxReportedHeaders bounds the bytes of headers in a worker's report.
	maxReportedHeaders = 32 << 10
)

// Turns says when each request may leave, and is told what came of it. It is the Authority or, on a worker, the way to it.
type Turns interface {
	// Ask returns when it is the request's turn. Each Permit must be reported on.
	Ask(context.Context, Ask) (Permit, error)
	Report(context.Context, Report) (Verdict, error)
}

// Ask describes a request that is ready to leave. A worker has no say in the fields that JSON leaves out.
type Ask struct {
	URL string `json:"url"`
	// RobotsFor is the origin whose robots.txt is sought at URL.
	RobotsFor string `json:"robots_for,omitempty"`
	// Address is where the request would go, unless there is an Obstacle. What robots.txt says comes before that.
	Address  netip.Addr `json:"address,omitzero"`
	Obstacle *Fault     `json:"obstacle,omitempty"`
	SignedIn bool       `json:"signed_in,omitempty"`
	Post     bool       `json:"post,omitempty"`
	// Until, unless zero, is when to stop waiting, on the Authority's clock.
	Until time.Time `json:"until,omitzero"`

	Worker   string   `json:"-"`
	Access   Access   `json:"-"`
	Overrule Overrule `json:"-"`
	Priority int      `json:"-"`
	// Ready waits until the asker can take a turn. Sending, unless nil, is called last of all. An error of either holds the request back.
	Ready   func(context.Context) error `json:"-"`
	Sending func() error                `json:"-"`

	// anew reads a robots.txt whole, even if the last reading is current.
	anew bool
}

// Permit lets one request leave.
type Permit struct {
	// ID is the steady time of its line in the journal, so it outlasts the process.
	ID            int64  `json:"id"`
	Rule          string `json:"rule,omitempty"`
	IgnoreNoIndex bool   `json:"ignore_noindex,omitempty"`
	// Header has the validators and cookies for a robots.txt.
	Header http.Header `json:"header,omitempty"`
	// Age, on a worker, returns the longest that it can be since the permit was given.
	Age func() time.Duration `json:"-"`
}

func (p Permit) age() time.Duration {
	if p.Age == nil {
		return 0
	}
	return p.Age()
}

// Report says what came of a Permit. It has no times: the Authority reads those of the headers on its own clock.
type Report struct {
	Permit int64  `json:"permit"`
	URL    string `json:"url,omitempty"`
	// Unsent says that not a byte of the request has left.
	Unsent bool        `json:"unsent,omitempty"`
	Status int         `json:"status,omitempty"`
	Header http.Header `json:"header,omitempty"`
	Bytes  int64       `json:"bytes,omitempty"`
	// Body is that of a robots.txt.
	Body    []byte       `json:"body,omitempty"`
	Failure i18n.Message `json:"failure,omitzero"`
	// Ours says that we caused the Failure, so it says nothing about the site.
	Ours bool `json:"ours,omitempty"`

	Worker string `json:"-"`
}

// Brief returns the report with only what the Authority reads, given whether it is for a robots.txt.
func (r Report) Brief(robots bool) Report {
	whole := r.Header
	r.Header = nil
	names := []string{"Retry-After", "Date", "Location", "Etag", "Last-Modified", "Cache-Control", "Expires", "Age", "Set-Cookie"}
	if !robots && r.Status != http.StatusTooManyRequests && whole["Retry-After"] == nil {
		r.URL = ""
		return r
	} else if !robots {
		names = names[:2]
	}
	r.Header = http.Header{}
	room := maxReportedHeaders
	for _, name := range names {
		for _, value := range whole[name] {
			if size := len(name) + len(value); size <= room {
				r.Header.Add(name, value)
				room -= size
			}
		}
	}
	return r
}

// Verdict is what a response means for its host.
type Verdict struct {
	// Paused is set if the response has paused its host for too long to wait.
	Paused *pace.PausedError `json:"paused,omitempty"`
	// Failing says that the host has failed many times in a row.
	Failing bool `json:"failing,omitempty"`
}
