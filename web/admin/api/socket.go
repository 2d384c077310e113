package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"freshet/internal/datadir"
)

// acceptTimeout is how long a process may take to accept a request, so that a frozen daemon cannot hang a command.
const acceptTimeout = 5 * time.Second

// ErrNoHost means that no process accepted a request. Nothing was done, so it is safe to try again.
var ErrNoHost = errors.New("no process answers for this data folder")

func socketPath(dir string) string { return filepath.Join(dir, datadir.Run, "control.sock") }

// Socket sends requests to the process that holds the data folder of this path.
type Socket string

// RoundTrip holds back the body until the host has answered "100 Continue". A host that is closing or frozen
// has therefore either accepted the request or cannot act on it.
func (dir Socket) RoundTrip(request *http.Request) (*http.Response, error) {
	var conn net.Conn
	err := withShortPath(socketPath(string(dir)), func(short string) (err error) {
		conn, err = net.DialTimeout("unix", short, acceptTimeout)
		return err
	})
	if err != nil {
		return nil, ErrNoHost
	}
	var accepted atomic.Bool
	_ = conn.SetReadDeadline(time.Now().Add(acceptTimeout)) // a broken connection fails the exchange too
	ctx := httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{GotFirstResponseByte: func() {
		accepted.Store(true)
		_ = conn.SetReadDeadline(time.Time{})
	}})
	held := request.Clone(ctx)
	if held.Method == http.MethodPost {
		held.Header.Set("Expect", "100-continue")
		// A chunked body is held back even if it is empty.
		body, err := request.GetBody()
		if err != nil {
			return nil, errors.Join(err, conn.Close())
		}
		held.Body, held.ContentLength = io.NopCloser(body), -1
	}
	response, err := transportOver(conn).RoundTrip(held)
	switch {
	case err == nil || ctx.Err() != nil:
		return response, brokenOff(ctx, err)
	case !accepted.Load():
		return nil, ErrNoHost
	}
	return nil, fmt.Errorf("%w; if the daemon is still that of an earlier Freshet, restart it", brokenOff(ctx, err))
}

// transportOver makes one exchange on a connection, and closes it.
func transportOver(conn net.Conn) *http.Transport {
	return &http.Transport{
		DialContext:       func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		DisableKeepAlives: true, DisableCompression: true, ExpectContinueTimeout: 2 * acceptTimeout,
	}
}

// listen opens the socket. It has a folder of its own, which is closed to other users before the socket exists.
func listen(path string) (listener *net.UnixListener, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if err := os.Chmod(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	_ = os.Remove(path) // left by a crash
	err = withShortPath(path, func(short string) error {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: short, Net: "unix"})
		return err
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // it would unlink the short path, which is gone by then
	return listener, os.Chmod(path, 0o600)
}

// withShortPath reaches a deep folder through a temporary symlink: a socket's address holds only about 100 bytes.
func withShortPath(path string, use func(short string) error) error {
	if len(path) <= 100 {
		return use(path)
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	temp, err := os.MkdirTemp("/tmp", "freshet") // TMPDIR may be deep too
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	link := filepath.Join(temp, "d")
	if err := os.Symlink(folder, link); err != nil {
		return err
	}
	return use(filepath.Join(link, filepath.Base(path)))
}
