package turns

import (
	"context"
	"runtime"
	"strconv"
	"sync"

	"github.com/nats-io/nats.go"

	"freshet/internal/cluster"
)

// Link sends a message to the Desk, and returns the answer to just that message.
type Link func(ctx context.Context, message []byte) ([]byte, error)

// Over returns the link through NATS. It lasts as long as the connection.
func Over(c *cluster.Conn) Link {
	l := &natsLink{conn: c, to: subject + string(c.Role), inbox: c.NewInbox() + ".", asked: map[string]chan<- received{}}
	if _, err := c.Subscribe(l.inbox+"*", l.receive); err != nil {
		return func(context.Context, []byte) ([]byte, error) { return nil, err }
	}
	return l.request
}

// natsLink sends the messages that come at about the same moment in one write, so that the daemon wakes once for them.
// The library's Request writes each by itself.
type natsLink struct {
	conn      *cluster.Conn
	to, inbox string

	mu     sync.Mutex
	number uint64
	asked  map[string]chan<- received // by the subject of the answer
	unsent []*nats.Msg
}

type received struct {
	answer []byte
	err    error
}

func (l *natsLink) request(ctx context.Context, message []byte) ([]byte, error) {
	done := make(chan received, 1)
	l.mu.Lock()
	l.number++
	m := &nats.Msg{Subject: l.to, Reply: l.inbox + strconv.FormatUint(l.number, 10), Data: message}
	l.asked[m.Reply], l.unsent = done, append(l.unsent, m)
	first := len(l.unsent) == 1
	l.mu.Unlock()
	if first {
		runtime.Gosched() // for the others
		l.send()
	}
	select {
	case r := <-done:
		return r.answer, r.err
	case <-ctx.Done():
		l.end(m.Reply, received{})
		return nil, ctx.Err()
	}
}

func (l *natsLink) send() {
	l.mu.Lock()
	burst := l.unsent
	l.unsent = nil
	l.mu.Unlock()
	for _, m := range burst {
		if err := l.conn.PublishMsg(m); err != nil {
			l.end(m.Reply, received{err: err})
		}
	}
}

func (l *natsLink) receive(m *nats.Msg) {
	if len(m.Data) == 0 { // the server's word that no daemon listens
		l.end(m.Subject, received{err: cluster.ErrNobody})
	} else {
		l.end(m.Subject, received{answer: m.Data})
	}
}

func (l *natsLink) end(reply string, r received) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if done := l.asked[reply]; done != nil {
		delete(l.asked, reply)
		done <- r
	}
}
