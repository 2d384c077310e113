// Package bell wakes a loop that waits for work.
package bell

// Bell is heard by one listener, who receives from it. Rings that come while the listener is busy become one.
type Bell chan struct{}

// New returns a bell that has not been rung.
func New() Bell { return make(Bell, 1) }

// Ring never blocks.
func (b Bell) Ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}
