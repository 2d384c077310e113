package journal

import "time"

// OutsideCheck is one search made from another machine. It is filed under the time that it was made, however late it came.
type OutsideCheck struct {
	At    time.Time `json:"at"`
	Place string    `json:"place"`
	OK    bool      `json:"ok"`
	// Every is how often the checker at Place is meant to check, if that is known.
	Every time.Duration `json:"every_ns,omitempty"`
	// Imported marks the result of another monitor.
	Imported bool `json:"imported,omitempty"`
}

// Stream implements Event.
func (OutsideCheck) Stream() Stream { return "checks" }

// When implements Event.
func (c OutsideCheck) When() time.Time { return c.At }

// Watcher records that an outside checker's token was issued or revoked. Checks are expected while the token is valid.
type Watcher struct {
	At      time.Time `json:"at"`
	Place   string    `json:"place"`
	Revoked bool      `json:"revoked,omitempty"`
}

// Stream implements Event.
func (Watcher) Stream() Stream { return "watchers" }

// When implements Event.
func (w Watcher) When() time.Time { return w.At }
