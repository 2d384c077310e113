package schedule

import "time"

// sourceChange gets a version built soon after a source is added or edited. It is kept across restarts.
type sourceChange struct {
	// At is when the latest change was made, and Revision the store's revision at that time. At is zero once the crawl has caught
	// up.
	At       time.Time `json:"at,omitzero"`
	Revision uint64    `json:"revision,omitempty"`
	// BuiltEarly is set once a run that left a backlog has asked for a build. Only a run that leaves none asks for another.
	BuiltEarly bool `json:"served,omitempty"`
	// WantedRevision is the revision that the live version should have.
	WantedRevision uint64 `json:"wanted,omitempty"`
}

// crawlRun is a crawl run that has ended, and the store's revision then.
type crawlRun struct {
	Began    time.Time
	Backlog  bool
	Revision uint64
}

// reset starts over at a new change of the sources.
func (c *sourceChange) reset(now time.Time, revision uint64) {
	*c = sourceChange{At: now, Revision: revision, WantedRevision: c.WantedRevision}
}

// crawlEnded notes the end of a run. A source that has given nothing yet, perhaps because its server was down, is awaited for a day.
func (c *sourceChange) crawlEnded(run crawlRun) {
	beganAfter := !run.Began.Before(c.At)
	switch {
	case c.At.IsZero():
	case run.Revision == c.Revision:
		if run.Began.Sub(c.At) >= firstDay {
			*c = sourceChange{WantedRevision: c.WantedRevision}
		}
	case beganAfter && !run.Backlog:
		*c = sourceChange{WantedRevision: run.Revision}
	case !c.BuiltEarly:
		c.WantedRevision, c.BuiltEarly = run.Revision, beganAfter
	}
}
