package journal

import (
	"slices"
	"time"
)

// ReleaseKind says what a Release line records.
type ReleaseKind string

// A build that is not cut short ends in one of the first four.
const (
	Released    ReleaseKind = "released" // it passed every gate and went live
	Forced      ReleaseKind = "forced"   // it failed a gate and went live on the operator's word
	Refused     ReleaseKind = "refused"  // a gate kept it out
	BuildFailed ReleaseKind = "failed"   // it never got a verdict
	RolledBack  ReleaseKind = "rolled_back"
	Failover    ReleaseKind = "failover" // the live version's process died or hung
	Unfit       ReleaseKind = "unfit"    // a released version turned out damaged, or unreadable to this program
)

// Release records a build's outcome, or a change in which version serves.
type Release struct {
	At      time.Time   `json:"at"`
	Kind    ReleaseKind `json:"kind"`
	Version string      `json:"version"`
	// Previous is the version that was live before a release or a rollback.
	Previous string `json:"previous,omitempty"`

	// Cause is what started the build, and Seconds how long it took, gates included.
	Cause    string    `json:"cause,omitempty"`
	Seconds  float64   `json:"seconds,omitempty"`
	Pages    *int      `json:"pages,omitempty"`
	Verdicts []Verdict `json:"verdicts,omitempty"`
	// Note is the operator's comment. Error describes a failure that no gate's verdict explains.
	Note  string `json:"note,omitempty"`
	Error string `json:"error,omitempty"`
}

// Stream implements Event.
func (Release) Stream() Stream { return "releases" }

// When implements Event.
func (r Release) When() time.Time { return r.At }

// Failed returns the verdicts that went against the version.
func (r Release) Failed() []Verdict {
	return slices.DeleteFunc(slices.Clone(r.Verdicts), func(v Verdict) bool { return v.Passed })
}

// Gate names one check of a version.
type Gate string

// The gates, in the order in which they judge.
const (
	DiskGate        Gate = "disk"
	IntegrityGate   Gate = "integrity"
	QuarantinedGate Gate = "quarantined"
	LostGate        Gate = "lost"
	TitlesGate      Gate = "titles"
	QueriesGate     Gate = "queries"
	LatencyGate     Gate = "latency"
	MemoryGate      Gate = "memory"
	RoomGate        Gate = "room"
	ModelGate       Gate = "model" // only for a version that names one
)

// Unit is what a verdict's value and limit count.
type Unit string

// The units of verdicts.
const (
	Share   Unit = "share"
	Count   Unit = "count"
	Bytes   Unit = "bytes"
	Seconds Unit = "seconds"
)

// Verdict is what one gate said of a version. The manifest holds the same.
type Verdict struct {
	Gate   Gate `json:"gate"`
	Passed bool `json:"passed"`
	// Value is nil when there was nothing to measure; Detail then says why.
	Value  *float64 `json:"value"`
	Limit  float64  `json:"limit"`
	Unit   Unit     `json:"unit"`
	Detail string   `json:"detail"`
	// Pages are the first of the URLs that count against the version.
	Pages []string `json:"pages,omitempty"`
}
