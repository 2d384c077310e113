package schedule

import "time"

// sourceChange gets a version built soon after a source is added or edited. It is kept across restarts.
type sourceChange struct {
	// At is when the latest change was made, and Revision the store's then. At is zero once the crawl has caught up.
	At       time.Time `json:"at,omitzero"`
	Revision uint64    `json:"revision,omitempty"`
	// Served is set once a run that left a backlog has earned a build. The next is earned by the run that leaves none.
	Served bool `json:"served,omitempty"`
	// Wanted is the revision that the live version should have.
	Wanted uint64 `json:"wanted,omitempty"`
}

// crawlRun is a crawl run that has ended, and the store's revision then.
type crawlRun struct {
	Began    time.Time
	Backlog  bool
	Revision uint64
}

// made notes a change.
func (c *sourceChange) made(now time.Time, revision uint64) {
	*c = sourceChange{At: now, Revision: revision, Wanted: c.Wanted}
}

// ran notes the end of a run. A source that has given nothing yet, perhaps because its server was down, is awaited for a day.
func (c *sourceChange) ran(run crawlRun) {
	knewOfIt := !run.Began.Before(c.At)
	switch {
	case c.At.IsZero():
	case run.Revision == c.Revision:
		if run.Began.Sub(c.At) >= firstDay {
			*c = sourceChange{Wanted: c.Wanted}
		}
	case knewOfIt && !run.Backlog:
		*c = sourceChange{Wanted: run.Revision}
	case !c.Served:
		c.Wanted, c.Served = run.Revision, knewOfIt
	}
}
