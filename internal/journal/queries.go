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

// ReplicaQueries is the state of one replica's count of searches in the local hour that begins At. The hour's last line counts.
type ReplicaQueries struct {
	At time.Time `json:"at"`
	// Counter is the replica's name, with a part that is new whenever it has lost its counts.
	Counter string `json:"counter"`
	// AwaitedUntil is set while the total has yet to come. It is the latest that the replica may answer without being heard again.
	AwaitedUntil time.Time `json:"awaited_until,omitzero"`
	Total        int64     `json:"total,omitempty"`
	// Short says that a crash of the replica's machine may have lost some of the total.
	Short bool `json:"short,omitempty"`
	// Stopped marks an awaited hour of a replica that was stopped in good order. Total stands unless it has started again unheard.
	Stopped bool `json:"stopped,omitempty"`
}

// Stream implements Event.
func (ReplicaQueries) Stream() Stream { return "replica_queries" }

// When implements Event.
func (q ReplicaQueries) When() time.Time { return q.At }
