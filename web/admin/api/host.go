package api

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"freshet/internal/memnet"
)

// Host serves the API to commands: to this process, and after Listen to others on the data folder's socket.
// It asks for no credentials, since whoever can open that socket could read the store too.
type Host struct {
	ctx    context.Context
	server *http.Server
	pipes  *memnet.Listener

	mu     sync.Mutex
	socket string
	closed bool
}

// NewHost serves handler until Close. When ctx ends, the requests under way are cancelled, and still answered.
func NewHost(ctx context.Context, handler http.Handler) *Host {
	h := &Host{ctx: ctx, pipes: memnet.Listen()}
	h.server = &http.Server{
		BaseContext: func(net.Listener) context.Context { return ctx },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(http.StatusContinue) // see Socket.RoundTrip
			handler.ServeHTTP(w, r)
		}),
	}
	go h.serve(h.pipes)
	return h
}

func (h *Host) serve(listener net.Listener) {
	if err := h.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		slog.Error("commands can no longer reach this process", "error", err)
	}
}

// Listen opens the socket of the data folder dir. Only the process that holds the store's lock may call it.
func (h *Host) Listen(dir string) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		return nil
	}
	listener, err := listen(socketPath(dir))
	if err != nil {
		return fmt.Errorf("open the control socket: %w", err)
	}
	h.socket = socketPath(dir)
	go h.serve(impatientListener{listener, h.ctx})
	return nil
}

// RoundTrip makes a request from this process. It is cancelled by the host's context and not by its own,
// so that an interrupted action can still say how far it came.
func (h *Host) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := context.WithoutCancel(request.Context())
	conn, err := h.pipes.DialContext(ctx, "", "")
	if err != nil {
		return nil, ErrNoHost
	}
	return transportOver(conn).RoundTrip(request.WithContext(ctx))
}

// Close takes no more requests, and waits for those under way.
func (h *Host) Close() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed = true; h.socket != "" {
		_ = os.Remove(h.socket) // the next host replaces one that is left
	}
	return h.server.Shutdown(context.Background())
}

// impatientListener keeps a command that has stopped reading or writing from holding up the end of this process.
// Once ctx has ended, each read or write gets a moment only.
type impatientListener struct {
	net.Listener
	ctx context.Context
}

func (l impatientListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &impatientConn{Conn: conn, ctx: l.ctx}
	c.release = context.AfterFunc(l.ctx, c.hurry)
	return c, nil
}

type impatientConn struct {
	net.Conn
	ctx     context.Context
	release func() bool
}

func (c *impatientConn) hurry() { _ = c.SetDeadline(time.Now().Add(2 * time.Second)) }

func (c *impatientConn) Write(data []byte) (int, error) {
	if c.ctx.Err() != nil { // an action may take longer than that to stop, and is still answered
		c.hurry()
	}
	return c.Conn.Write(data)
}

func (c *impatientConn) Close() error {
	c.release()
	return c.Conn.Close()
}
