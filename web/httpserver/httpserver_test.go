package httpserver

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// pipes is a listener in memory, so that synctest's clock runs through its deadlines.
type pipes struct {
	accepted chan net.Conn
	closed   chan struct{}
}

func (p pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.accepted:
		return conn, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p pipes) Close() error   { close(p.closed); return nil }
func (p pipes) Addr() net.Addr { return &net.TCPAddr{} }

func (p pipes) dial() net.Conn {
	client, server := net.Pipe()
	p.accepted <- server
	synctest.Wait()
	return client
}

func withServer(t *testing.T, maxConnections int, test func(*testing.T, pipes)) {
	synctest.Test(t, func(t *testing.T) {
		p := pipes{make(chan net.Conn), make(chan struct{})}
		go func() {
			_ = Serve(t.Context(), p, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if _, err := io.Copy(io.Discard, r.Body); err != nil {
					w.WriteHeader(http.StatusBadRequest)
				}
			}), maxConnections, func(r *http.Request) netip.Addr {
				visitor, _ := netip.ParseAddr(r.Host)
				return visitor
			})
		}()
		t.Cleanup(func() { time.Sleep(time.Minute) })
		test(t, p)
	})
}

const get = "GET / HTTP/1.1\r\nHost: a\r\n\r\n"

// ask returns the status of the answer, or 0 if the connection is closed.
func ask(conn net.Conn, request string) int {
	go func() { _, _ = io.WriteString(conn, request) }()
	answer, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		return 0
	}
	defer answer.Body.Close()
	synctest.Wait()
	return answer.StatusCode
}

func TestNoSlowClientKeepsItsConnection(t *testing.T) {
	for name, test := range map[string]struct {
		begin, drip string
		limit       time.Duration
	}{
		"silent":      {limit: headerTimeout},
		"slow header": {"GET / HTTP/1.1\r\nHost: a\r\nX: ", "x", headerTimeout},
		"slow body":   {"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 1000\r\n\r\n", "x", requestTimeout},
		"never reads": {get, "", answerTimeout},
	} {
		withServer(t, 16, func(t *testing.T, p pipes) {
			conn := p.dial()
			go func() {
				for text := test.begin; text != ""; text = test.drip {
					if _, err := io.WriteString(conn, text); err != nil {
						return
					}
					time.Sleep(time.Second)
				}
			}()
			time.Sleep(test.limit + time.Second)
			_ = conn.SetDeadline(time.Now().Add(time.Millisecond))
			if rest, err := io.ReadAll(conn); err != nil && !errors.Is(err, io.ErrClosedPipe) || strings.Contains(string(rest), "200 OK") {
				t.Errorf("%s: read %q, %v", name, rest, err)
			}
		})
	}
}

func TestAnIdleConnectionIsClosed(t *testing.T) {
	withServer(t, 16, func(t *testing.T, p pipes) {
		conn := p.dial()
		for pause, want := range []int{http.StatusOK, http.StatusOK, 0} {
			time.Sleep(time.Duration(pause) * (idleTimeout - time.Second))
			if got := ask(conn, get); got != want {
				t.Errorf("request %d: status %d", pause, got)
			}
		}
	})
}

func TestOversizedRequestsAreRefused(t *testing.T) {
	withServer(t, 16, func(t *testing.T, p pipes) {
		header := ask(p.dial(), "GET /?"+strings.Repeat("x", 2*maxHeaderBytes)+" HTTP/1.1\r\nHost: a\r\n\r\n")
		body := ask(p.dial(), "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 99999999\r\n\r\n"+strings.Repeat("x", maxBodyBytes+1))
		if header != http.StatusRequestHeaderFieldsTooLarge || body != http.StatusBadRequest {
			t.Errorf("a long header got %d and a long body %d", header, body)
		}
	})
}

// post is a request from one of several visitors, whom the tests tell apart by Host.
func post(visitor, size int) string {
	return fmt.Sprintf("POST / HTTP/1.1\r\nHost: 10.0.0.%d\r\nContent-Length: %d\r\n\r\n%s", visitor, size, strings.Repeat("x", size))
}

// stall sends all of a request but its last byte, and reads whatever is answered.
func stall(p pipes, request string) {
	conn := p.dial()
	go func() { _, _ = io.Copy(io.Discard, conn) }()
	go func() { _, _ = io.WriteString(conn, request[:len(request)-1]) }()
	synctest.Wait()
}

func TestOneVisitorCannotHoldTheWholeAllowance(t *testing.T) {
	withServer(t, 64, func(t *testing.T, p pipes) {
		const push = 8 << 20
		for range sharedBodyBytes / push {
			stall(p, post(1, push))
		}
		if own, other := ask(p.dial(), post(1, push)), ask(p.dial(), post(2, push)); own != http.StatusServiceUnavailable || other != http.StatusOK {
			t.Errorf("beside one visitor's unfinished bodies, another of theirs got %d and someone else's %d", own, other)
		}
	})
}

func TestLargeBodiesShareOneAllowance(t *testing.T) {
	withServer(t, 64, func(t *testing.T, p pipes) {
		for visitor := range sharedBodyBytes / maxBodyBytes {
			stall(p, post(visitor, maxBodyBytes))
		}
		large := post(9, maxBodyBytes)
		if big, small := ask(p.dial(), large), ask(p.dial(), post(9, 100)); big != http.StatusServiceUnavailable || small != http.StatusOK {
			t.Errorf("beside unfinished bodies, a large one got %d and a small one %d", big, small)
		}
		time.Sleep(requestTimeout + time.Second)
		if status := ask(p.dial(), large); status != http.StatusOK {
			t.Errorf("after their time was up, a large one got %d", status)
		}
	})
}

func TestANewcomerTakesThePlaceOfTheStalestConnection(t *testing.T) {
	withServer(t, 2, func(t *testing.T, p pipes) {
		busy, idle := p.dial(), p.dial()
		ask(busy, get)
		newcomer := p.dial()
		if a, b, c := ask(busy, get), ask(newcomer, get), ask(idle, get); a != http.StatusOK || b != http.StatusOK || c != 0 {
			t.Errorf("the busy one got %d, the newcomer %d and the idle one %d", a, b, c)
		}
	})
}
