package chromium

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// maxMessageBytes bounds what a page can make us hold, as by posting a huge body.
const maxMessageBytes = 64 << 20

// ErrLost means that the browser has ended, or has sent a message that is too large.
var ErrLost = errors.New("the browser has ended")

// Session sends commands to the browser or to one of its tabs. It is a cdp.Session, and safe for concurrent use.
//
// It stands in for chromedp's Target, which mirrors a page's DOM, styles and console in our memory, without a bound.
type Session struct {
	conn *conn
	id   target.SessionID
}

// Attached returns the session of a tab that has been attached to.
func (s Session) Attached(id target.SessionID) Session { return Session{s.conn, id} }

// Call sends a command and waits for its result.
func (s Session) Call(ctx context.Context, method string, params, result any) error {
	encoded, err := jsonv2.Marshal(params, chromedp.DefaultMarshalOptions)
	if err != nil {
		return err
	}
	id, replied := s.conn.expect()
	defer s.conn.forget(id)
	// A browser that has stopped reading must not hold up the caller. If the write fails, the browser is lost.
	go s.conn.pipe.Write(ctx, &cdproto.Message{ID: id, SessionID: s.id, Method: cdproto.MethodType(method), Params: encoded}) //nolint:errcheck // as above
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-s.conn.lost:
		return ErrLost
	case reply := <-replied:
		if reply.Error != nil {
			return reply.Error
		}
		return jsonv2.Unmarshal(reply.Result, result, chromedp.DefaultUnmarshalOptions)
	}
}

// Subscribe returns the session's events of one method. There can be one subscriber to each.
// The channel is closed if the subscriber falls far behind, as it does when a page floods it.
func (s Session) Subscribe(method string) (events <-chan jsonv2.Value, cancel func()) {
	const backlog = 4096
	c, key, queue := s.conn, topic{s.id, method}, make(chan jsonv2.Value, backlog)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.subscribers[key] = queue
	return queue, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.subscribers[key] == queue {
			delete(c.subscribers, key)
		}
	}
}

// Lost is closed once the browser has ended.
func (s Session) Lost() <-chan struct{} { return s.conn.lost }

// conn routes the browser's messages to those who wait for them.
type conn struct {
	pipe *chromedp.PipeConn
	lost chan struct{}

	mu          sync.Mutex
	lastID      int64
	calls       map[int64]chan *cdproto.Message
	subscribers map[topic]chan jsonv2.Value
}

type topic struct {
	session target.SessionID
	method  string
}

func newConn(replies io.ReadCloser, commands io.WriteCloser) *conn {
	c := &conn{
		pipe: chromedp.NewPipeConn(&boundedMessages{ReadCloser: replies}, commands), lost: make(chan struct{}),
		calls: map[int64]chan *cdproto.Message{}, subscribers: map[topic]chan jsonv2.Value{},
	}
	go func() {
		defer close(c.lost)
		for {
			var message cdproto.Message
			if c.pipe.Read(context.Background(), &message) != nil {
				return
			}
			c.route(&message)
		}
	}()
	return c
}

func (c *conn) route(message *cdproto.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := topic{message.SessionID, string(message.Method)}
	if replied, waits := c.calls[message.ID]; waits {
		delete(c.calls, message.ID)
		replied <- message
	} else if queue, waits := c.subscribers[key]; waits {
		select {
		case queue <- message.Params:
		default:
			delete(c.subscribers, key)
			close(queue)
		}
	}
}

func (c *conn) expect() (id int64, replied <-chan *cdproto.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	c.calls[c.lastID] = make(chan *cdproto.Message, 1)
	return c.lastID, c.calls[c.lastID]
}

func (c *conn) forget(id int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.calls, id)
}

// boundedMessages fails at a message of more than maxMessageBytes. Each message ends in a zero byte.
type boundedMessages struct {
	io.ReadCloser
	unfinished int
}

func (m *boundedMessages) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	if end := bytes.LastIndexByte(p[:n], 0); end >= 0 {
		m.unfinished = n - end - 1
	} else if m.unfinished += n; m.unfinished > maxMessageBytes {
		return 0, ErrLost
	}
	return n, err
}
