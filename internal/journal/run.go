package journal

import (
	"cmp"
	"time"

	"freshet/internal/i18n"
)

// RunKind says what a Run line records.
type RunKind string

// Each violation is in exactly one Halted line.
const (
	Audited RunKind = "audited" // a run has ended and its requests have been checked
	Halted  RunKind = "halted"
	Resumed RunKind = "resumed"
	// Overruled says that the operator has changed what is overruled for a source.
	Overruled RunKind = "overruled"
)

// Run records a crawl run with its audit, a halt, the end of a halt, or an overruling.
type Run struct {
	At      time.Time `json:"at"`
	Kind    RunKind   `json:"kind"`
	Started time.Time `json:"started,omitzero"`
	// Requests is how many the audit checked.
	Requests int `json:"requests,omitempty"`
	Added    int `json:"added,omitempty"`
	Changed  int `json:"changed,omitempty"`
	Removed  int `json:"removed,omitempty"`

	Violations []Violation `json:"violations,omitempty"`
	// Note is the operator's, on resuming.
	Note string `json:"note,omitempty"`
	// Overrule holds for Source from now on.
	Source   string   `json:"source,omitempty"`
	Overrule Overrule `json:"overrule,omitzero"`
}

// Stream implements Event.
func (Run) Stream() Stream { return "runs" }

// When implements Event.
func (r Run) When() time.Time { return r.At }

// ViolationKind is the rule that a request broke.
type ViolationKind string

// All but RobotsViolation are violations of a pause.
const (
	RobotsViolation     ViolationKind = "robots"
	HostPauseViolation  ViolationKind = "host_pause"
	AddressViolation    ViolationKind = "address_pause"
	RetryAfterViolation ViolationKind = "retry_after"
)

// Violation is a request that should not have been sent.
type Violation struct {
	At     time.Time     `json:"at"`
	Kind   ViolationKind `json:"kind"`
	URL    string        `json:"url"`
	Detail string        `json:"detail"`
	// Reason is Detail as a code. Older lines have none.
	Reason i18n.Message `json:"reason,omitzero"`
}

func (v Violation) String() string { return v.Message().String() }

// Message tells the violation in a clause.
func (v Violation) Message() i18n.Message {
	return i18n.New("violation.request", "url", v.URL, "time", v.At.Format(time.RFC3339Nano), "detail", cmp.Or(v.Reason, i18n.Plain(v.Detail)))
}
