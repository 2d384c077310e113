package schedule

import "time"

// SourceChange is what spares a source that was added or edited the wait for the night. It is kept across restarts.
type SourceChange struct {
	// At is when the latest change was made, and Revision the store's then. At is zero once the crawl has caught up.
	At       time.Time `json:"at,omitzero"`
	Revision uint64    `json:"revision,omitempty"`
	// Served is set once a run that left a backlog has earned a build. The next is earned by the run that leaves none.
	Served bool `json:"served,omitempty"`
	// Wanted is the revision that the live version should have.
	Wanted uint64 `json:"wanted,omitempty"`
}

// Run is a crawl run that has ended, and the store's revision then.
type Run struct {
	Began    time.Time
	Backlog  bool
	Revision uint64
}

// Made notes a change.
func (c *SourceChange) Made(now time.Time, revision uint64) {
	*c = SourceChange{At: now, Revision: revision, Wanted: c.Wanted}
}

// Ran notes the end of a run. A source that has given nothing yet, perhaps because its server was down, is awaited for a day.
func (c *SourceChange) Ran(run Run) {
	knewOfIt := !run.Began.Before(c.At)
	switch {
	case c.At.IsZero():
	case run.Revision == c.Revision:
		if run.Began.Sub(c.At) >= firstDay {
			*c = SourceChange{Wanted: c.Wanted}
		}
	case knewOfIt && !run.Backlog:
		*c = SourceChange{Wanted: run.Revision}
	case !c.Served:
		c.Wanted, c.Served = run.Revision, knewOfIt
	}
}
