// Package control carries the CLI's requests to the process that holds a data folder.
//
// A connection holds one exchange of JSON values: the request, any number of progress
// messages, then the result. Closing the connection cancels the work.
package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
)

// Handler does one named operation. It may return a result beside an error.
type Handler func(ctx context.Context, name string, args json.RawMessage, progress func(string)) (json.RawMessage, error)

type request struct {
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

type reply struct {
	Progress string          `json:"progress,omitempty"`
	Done     bool            `json:"done,omitempty"`
	Result   json.RawMessage `json:"result,omitempty"`
	Error    string          `json:"error,omitempty"`
}

// ErrNobody means that no process is listening, so the request was not made.
var ErrNobody = errors.New("no process answers for this data folder")

// Server answers on a data folder's socket.
type Server struct {
	path     string
	listener *net.UnixListener
	calls    sync.WaitGroup
}

// Listen answers with handle until Close. Only the holder of the store's lock may call it.
func Listen(ctx context.Context, dir string, handle Handler) (*Server, error) {
	listener, err := listen(socketPath(dir), 0o600)
	if err != nil {
		return nil, fmt.Errorf("open the control socket: %w", err)
	}
	s := &Server{path: socketPath(dir), listener: listener}
	s.calls.Go(func() {
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			}
			if err == nil {
				s.calls.Go(func() { answer(ctx, conn, handle) })
			}
		}
	})
	return s, nil
}

// Close takes no more requests and waits for those in progress.
func (s *Server) Close() error {
	_ = os.Remove(s.path)
	err := s.listener.Close()
	s.calls.Wait()
	return err
}

func answer(ctx context.Context, conn net.Conn, handle Handler) {
	defer conn.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var mu sync.Mutex
	send := func(r reply) {
		mu.Lock()
		defer mu.Unlock()
		_ = json.NewEncoder(conn).Encode(r) // a caller who has left needs no answer
	}
	// The greeting tells the caller that its request will be read, however near we are to closing.
	send(reply{})
	var req request
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	if err := json.NewDecoder(conn).Decode(&req); !stop() || err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		cancel()
	}()
	result, err := handle(ctx, req.Name, req.Args, func(line string) { send(reply{Progress: line}) })
	last := reply{Done: true, Result: result}
	if errors.Is(err, context.Canceled) {
		last.Error = "the daemon stopped before it had finished; run the command again"
	} else if err != nil {
		last.Error = err.Error()
	}
	send(last)
}

// Remote returns a Handler that passes each operation to the process that holds dir.
func Remote(dir string) Handler {
	return func(ctx context.Context, name string, args json.RawMessage, progress func(string)) (json.RawMessage, error) {
		conn, replies, err := greet(dir)
		if err != nil {
			return nil, err
		}
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

		err = json.NewEncoder(conn).Encode(request{name, args})
		for err == nil {
			var r reply
			switch err = replies.Decode(&r); {
			case r.Error != "":
				return r.Result, errors.New(r.Error)
			case r.Done:
				return r.Result, nil
			case r.Progress != "":
				progress(r.Progress)
			}
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, fmt.Errorf("the daemon ended before it answered (%w); `freshet status` shows how things stand", err)
	}
}
