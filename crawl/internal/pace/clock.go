package pace

import (
	"sync"
	"time"

	"freshet/internal/timeutil"
)

// Less than this between the two clocks is noise, which would only clutter the journal.
const minSkew = 100 * time.Millisecond

// Clock tells steady time: a monotonic time that starts from the wall clock and then ignores its jumps.
type Clock struct {
	wall func() time.Time

	mu    sync.Mutex
	began time.Time // carries a monotonic reading
	base  time.Time // the steady time at began
	last  Reading
}

// Reading is a steady time, and how far the wall clock was ahead of it.
type Reading struct {
	Steady time.Time     `json:"steady,omitzero"`
	Skew   time.Duration `json:"skew_ns,omitempty"`
}

// Wall returns what the wall clock showed.
func (r Reading) Wall() time.Time { return r.Steady.Add(r.Skew) }

// NewClock returns a clock beside the given wall clock.
func NewClock(wall func() time.Time) *Clock {
	return &Clock{wall: wall, began: time.Now(), base: wall().UTC()}
}

// Continue resumes the steady time of an earlier process from its last reading.
func (c *Clock) Continue(last Reading) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.began, c.base, c.last = time.Now(), timeutil.Later(c.wall().UTC().Add(-last.Skew), last.Steady), last
}

// Now returns the steady time.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.base.Add(time.Since(c.began))
}

// Read returns a reading later than every one before it.
func (c *Clock) Read() Reading {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.last.Steady = timeutil.Later(c.base.Add(time.Since(c.began)), c.last.Steady.Add(1))
	if skew := c.wall().Sub(c.last.Steady); (skew - c.last.Skew).Abs() >= minSkew {
		c.last.Skew = skew.Round(minSkew)
	}
	return c.last
}
