package journal

import (
	"time"

	"freshet/internal/i18n"
)

// RequestKind says what a Request line records.
type RequestKind string

// A request has two lines, so that a crash cannot hide it. To count requests, count the Sent lines.
const (
	Opened RequestKind = "opened" // a process is about to send its first request
	Sent   RequestKind = "sent"   // written before the request leaves
	Done   RequestKind = "done"   // written when its response has ended, or failed
	Late   RequestKind = "late"   // a worker that was given up on has reported a wait after all
)

// Request records one end of a request to a crawled site.
type Request struct {
	At time.Time `json:"at"`
	// Skew is how far the wall clock had jumped in total by then. See Steady.
	Skew time.Duration `json:"skew_ns,omitempty"`
	Kind RequestKind   `json:"kind"`
	// Politeness applies to every request until the next Opened line.
	Politeness *Politeness `json:"manners,omitempty"`
	// Out has, in an Opened line, the steady times of the Sent lines whose requests are still with workers.
	Out []time.Time `json:"out,omitempty"`

	URL     string `json:"url,omitempty"`
	Address string `json:"address,omitempty"`
	// Worker names the worker that made the request. It is empty for one that this machine made.
	Worker string `json:"worker,omitempty"`
	// Own marks a request to one of the operator's own servers.
	Own bool `json:"own,omitempty"`
	// SignedIn marks a request that carried credentials, and Post one that sent a login form.
	SignedIn bool `json:"signed_in,omitempty"`
	Post     bool `json:"post,omitempty"`
	// Overrule says that robots.txt forbade the request, or that a noindex in its answer was to be ignored.
	Overrule Overrule `json:"overrule,omitzero"`
	// RobotsFor is the origin whose robots.txt is being asked for, perhaps at the end of a redirect.
	RobotsFor string `json:"robots_for,omitempty"`

	// Unsent says that the worker did not make the request after all. Lost says that it did not report in time, so nobody knows.
	Unsent bool `json:"unsent,omitempty"`
	Lost   bool `json:"lost,omitempty"`
	// Status is 0 when no answer came. Error says why, or why the body was not read to its end.
	Status int           `json:"status,omitempty"`
	Error  string        `json:"error,omitempty"`
	Bytes  int64         `json:"bytes,omitempty"`
	Took   time.Duration `json:"took_ns,omitempty"`
	// RetryAfter is the wait that the response asked for, and Pause the one that its whole host was then given.
	RetryAfter time.Duration `json:"retry_after_ns,omitempty"`
	Pause      time.Duration `json:"pause_ns,omitempty"`
	// Robots is set when the response settles what the robots.txt of RobotsFor says.
	Robots *Robots `json:"robots,omitempty"`
}

// Overrule is what an operator has overruled on a server of their own.
type Overrule struct {
	Robots  bool `json:"robots,omitempty"`
	NoIndex bool `json:"noindex,omitempty"`
}

// Politeness holds the settings under which requests are made.
type Politeness struct {
	Agent        string        `json:"agent"`
	Delay        time.Duration `json:"delay_ns"`
	AddressDelay time.Duration `json:"address_delay_ns"`
	DelayFactor  float64       `json:"delay_factor"`
}

// Robots is the result of fetching a robots.txt.
type Robots struct {
	// Unreachable says why the file could not be read, which forbids everything.
	Unreachable string `json:"unreachable,omitempty"`
	// Reason is the same as a code. Older lines have none.
	Reason i18n.Message `json:"reason,omitzero"`
	// Unchanged means that the last fetch's body still holds. Otherwise Body is the file, and empty if there is none.
	Unchanged    bool          `json:"unchanged,omitempty"`
	Body         []byte        `json:"body,omitempty"`
	ETag         string        `json:"etag,omitempty"`
	LastModified string        `json:"last_modified,omitempty"`
	MaxAge       time.Duration `json:"max_age_ns,omitempty"`
}

// Stream implements Event.
func (Request) Stream() Stream { return "requests" }

// When implements Event.
func (r Request) When() time.Time { return r.At }

// Steady is the line's time on a clock that is never stepped. Pauses are measured on it.
func (r Request) Steady() time.Time { return r.At.Add(-r.Skew) }

// Began is the steady time of the request's Sent line, which no other request shares.
func (r Request) Began() time.Time { return r.Steady().Add(-r.Took) }

// Forbidden records that robots.txt has begun to forbid a URL.
type Forbidden struct {
	At   time.Time `json:"at"`
	URL  string    `json:"url"`
	Rule string    `json:"rule"`
	Own  bool      `json:"own,omitempty"`
}

// Stream implements Event.
func (Forbidden) Stream() Stream { return "forbidden" }

// When implements Event.
func (f Forbidden) When() time.Time { return f.At }
