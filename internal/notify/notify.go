// Package notify wakes a loop that waits for work.
package notify

// Signal has one listener, who receives from it. Notifications that come while the listener is busy become one.
type Signal chan struct{}

// New returns a signal with no notification waiting.
func New() Signal { return make(Signal, 1) }

// Notify never blocks.
func (s Signal) Notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}
