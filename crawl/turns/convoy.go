package turns

import (
	"sync"
	"time"
)

const (
	// A report waits for at most convoyWait, and only if its request was quicker than convoyBelow. Slower ones seldom end together.
	convoyWait  = 2 * time.Millisecond
	convoyBelow = 20 * time.Millisecond
)

// convoys has the requests that run side by side on an own server reported together. The daemon then wakes once for them all, and
// gives the next turns together too.
type convoys struct {
	mu    sync.Mutex
	hosts map[string]*convoy
}

type convoy struct {
	requests int
	arrived  chan struct{}
}

// join notes a request to a host. Call arrive when it has ended. If asked to, that waits briefly for the host's other requests.
func (all *convoys) join(host string) (arrive func(wait bool)) {
	all.mu.Lock()
	defer all.mu.Unlock()
	c := all.hosts[host]
	if c == nil {
		c = &convoy{arrived: make(chan struct{})}
		all.hosts[host] = c
	}
	c.requests++
	return func(wait bool) {
		all.mu.Lock()
		if c.requests--; c.requests == 0 {
			delete(all.hosts, host)
			close(c.arrived)
		}
		all.mu.Unlock()
		if wait {
			select {
			case <-c.arrived:
			case <-time.After(convoyWait):
			}
		}
	}
}
