package journal

import (
	"time"

	"freshet/internal/page"
)

// RemovalKind says what a Removal line records.
type RemovalKind string

// A removal order or its repeal has one line of its own, then one for each page that it takes out or brings back.
const (
	Ordered     RemovalKind = "ordered"
	Repealed    RemovalKind = "repealed"
	Removed     RemovalKind = "removed"
	Reinstated  RemovalKind = "reinstated"
	Quarantined RemovalKind = "quarantined"
	Accepted    RemovalKind = "accepted"   // the operator overruled the quarantine
	Restricted  RemovalKind = "restricted" // the page asks that less of it be shown, or for less long
)

// Removal records a page that leaves the results, is kept out of them, or returns.
type Removal struct {
	At     time.Time   `json:"at"`
	Kind   RemovalKind `json:"kind"`
	URL    string      `json:"url"`
	Prefix bool        `json:"prefix,omitempty"`
	// Segments says that the prefix ends where a path segment does. Without it, it is matched as text.
	Segments bool `json:"segments,omitempty"`
	// Copies are duplicates that an order hides without naming them. A duplicate that is found later gets another Ordered line.
	Copies []string    `json:"copies,omitempty"`
	Reason page.Reason `json:"reason,omitempty"`
	// Note is the operator's public note, or the fault of a quarantined page.
	Note string `json:"note,omitempty"`
	// ShowURL allows the public report to name the URL of a legal removal.
	ShowURL bool `json:"show_url,omitempty"`
	// Until is a restricted page's unavailable_after.
	Until time.Time `json:"until,omitzero"`
}

// Stream implements Event.
func (Removal) Stream() Stream { return "removals" }

// When implements Event.
func (r Removal) When() time.Time { return r.At }
