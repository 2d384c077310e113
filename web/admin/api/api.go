// Package api is the client's side of the operator's JSON API: the shapes of its answers, a client, and the Unix socket
// over which commands reach the process that holds the data folder.
package api

import (
	"time"

	"freshet/internal/journal"
	"freshet/serve/replica"
	"freshet/web/admin/describe"
)

// ProgressType is the media type that asks an action to answer with a Job on each line, as it goes.
// Closing the connection then stops the action.
const ProgressType = "application/x-ndjson"

// ErrorTrailer carries a Failure, as JSON, after a download that has failed midway.
const ErrorTrailer = "Freshet-Error"

// Job is the answer of an action whose own result has the type R. A failed one may have lines and a result too.
type Job[R any] struct {
	ID       string              `json:"id"`
	Title    string              `json:"title"`
	State    journal.ActionState `json:"state"`
	Began    time.Time           `json:"began"`
	Progress string              `json:"progress,omitempty"`
	Failure
	// Lines say what was done, and Notes what to know or do next.
	Lines  []string        `json:"lines,omitempty"`
	Notes  []string        `json:"notes,omitempty"`
	Facts  []describe.Fact `json:"facts,omitempty"`
	Result R               `json:"result,omitempty"`
	// Unconfirmed are the replicas that may not have the change yet.
	Unconfirmed []Unconfirmed `json:"unconfirmed_replicas,omitempty"`
}

// Unconfirmed is a replica that has not confirmed a change.
type Unconfirmed = replica.Unconfirmed

// List is one page of a long list.
type List[T any] struct {
	Items []T `json:"items"`
	// Total counts what passes the filter, on all the pages.
	Total int `json:"total"`
	Page  int `json:"page"`
	Pages int `json:"pages"`
}

// Process describes the process that holds a data folder.
type Process struct {
	PID int `json:"pid"`
	// Address is the public URL of a daemon. It is empty for a command that holds the folder.
	Address string `json:"address,omitempty"`
}
