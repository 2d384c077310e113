package journal

import "time"

// Queries is one end of a period in which searches were counted. A period ends on the hour or at a clean stop.
// Both of its lines carry its start, so a period that lacks the second was ended by a crash.
type Queries struct {
	At time.Time `json:"at"`
	// Until is zero on the line that opens the period.
	Until time.Time `json:"until,omitzero"`
	Total int64     `json:"total,omitempty"`
}

// Stream implements Event.
func (Queries) Stream() Stream { return "queries" }

// When implements Event.
func (q Queries) When() time.Time { return q.At }
