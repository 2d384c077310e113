package cluster

import "github.com/nats-io/nats.go"

// OnDisconnect calls lost each time that the connection goes down, until stop is called.
func (c *Conn) OnDisconnect(lost func()) (stop func()) { return c.on(nats.RECONNECTING, lost) }

// OnConnect calls back each time that the connection comes up, until stop is called.
func (c *Conn) OnConnect(back func()) (stop func()) { return c.on(nats.CONNECTED, back) }

func (c *Conn) on(status nats.Status, call func()) (stop func()) {
	changes := c.StatusChanged(status)
	go func() {
		for range changes {
			call()
		}
	}()
	return func() { c.RemoveStatusListener(changes) }
}
