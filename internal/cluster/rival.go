package cluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
)

// A second daemon on one NATS account, such as one restored from a backup for a trial, would take over the first one's replicas.
// So a daemon answers when asked who is there, and says so unasked, for one that could not ask at its start.
const (
	askDaemonSubject = "freshet.daemon.who"
	daemonSubject    = "freshet.daemon.here."
)

func rivalError(host string) error {
	return fmt.Errorf("another Freshet daemon, on %.64q, uses this NATS account; stop it, or give this one an account of its own or no [cluster]", host)
}

// RefuseRival returns an error if a daemon answers. Call it before Watch.
func RefuseRival(c *Conn) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*Heartbeat)
	defer cancel()
	if host, err := Call[string](ctx, c, askDaemonSubject, struct{}{}); err == nil {
		return rivalError(host)
	}
	return nil
}

// Rivals notices other daemons. The zero value is ready for Watch.
type Rivals struct{ last atomic.Pointer[rival] }

type rival struct {
	host string
	seen time.Time
}

// Watch makes this daemon known, and listens for others, until ctx ends.
func (r *Rivals) Watch(ctx context.Context, c *Conn) error {
	host, _ := os.Hostname() // it is only for the message
	own := daemonSubject + rand.Text()
	heard, err := c.Subscribe(daemonSubject+"*", func(m *nats.Msg) {
		if m.Subject != own {
			r.last.Store(&rival{string(m.Data), time.Now()})
		}
	})
	if err != nil {
		return err
	}
	go func() {
		for ticks := time.Tick(Heartbeat); ctx.Err() == nil; {
			_ = c.Publish(own, []byte(host)) // the next one follows soon
			select {
			case <-ticks:
			case <-ctx.Done():
			}
		}
		_ = heard.Unsubscribe()
	}()
	return Answer(ctx, c, askDaemonSubject, func(string, struct{}) (string, error) { return host, nil })
}

// Problem returns an error while another daemon is heard.
func (r *Rivals) Problem() error {
	if other := r.last.Load(); other != nil && time.Since(other.seen) < LostAfter {
		return rivalError(other.host)
	}
	return nil
}
