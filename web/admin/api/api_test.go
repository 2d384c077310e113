package api

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"freshet/internal/disk"
	"freshet/internal/journal"
	"freshet/internal/store"
)

func serve(t *testing.T, ctx context.Context, dir string, handler http.HandlerFunc) *Host {
	t.Helper()
	host := NewHost(ctx, handler)
	t.Cleanup(func() { _ = host.Close() })
	if err := host.Listen(dir); err != nil {
		t.Fatal(err)
	}
	return host
}

// eachWay runs a test over the socket and in process.
func eachWay(t *testing.T, handler http.HandlerFunc, test func(*testing.T, Client)) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("deep", 30)) // too long for a socket's address
	host := serve(t, t.Context(), dir, handler)
	for name, transport := range map[string]http.RoundTripper{"socket": Socket(dir), "in process": host} {
		t.Run(name, func(t *testing.T) { test(t, Client{Transport: transport, Progress: func(string) {}}) })
	}
}

func send[R any](w http.ResponseWriter, job Job[R]) {
	_ = json.NewEncoder(w).Encode(job)
	_ = http.NewResponseController(w).Flush()
}

func TestAnActionGivesItsProgressAndItsResultBesideAnErrorOfTheSameKind(t *testing.T) {
	eachWay(t, func(w http.ResponseWriter, r *http.Request) {
		send(w, Job[int]{State: journal.ActionRunning, Progress: r.FormValue("step")})
		send(w, Job[int]{State: journal.ActionFailed, Result: 7, Failure: FailureOf(fmt.Errorf("page 8: %w", store.ErrDamaged))})
	}, func(t *testing.T, c Client) {
		var steps []string
		c.Progress = func(step string) { steps = append(steps, step) }
		job, err := Post[int](t.Context(), c, "/work", url.Values{"step": {"half way"}})
		if job.Result != 7 || !errors.Is(err, store.ErrDamaged) || !strings.HasPrefix(err.Error(), "page 8: ") || !slices.Equal(steps, []string{"half way"}) {
			t.Errorf("got %+v and %v after %q", job, err, steps)
		}
	})
}

func TestOnlyAnErrorsKindDecidesWhatItIs(t *testing.T) {
	for _, k := range kinds {
		if err := FailureOf(fmt.Errorf("step 2: %w", k.err)).err(); !errors.Is(err, k.err) {
			t.Errorf("%s lost its kind", k.kind)
		}
	}
	if !disk.IsFull(Failure{"no room", FailureOf(syscall.EDQUOT).Kind}.err()) {
		t.Error("a spent quota is not a full disk")
	}
	if errors.Is(FailureOf(errors.New("a page says: "+store.ErrDamaged.Error())).err(), store.ErrDamaged) {
		t.Error("an error was matched by its text")
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestADownloadArrivesWholeOrNamesTheFirstCause(t *testing.T) {
	text := strings.Repeat("water ", 1<<18)
	eachWay(t, func(w http.ResponseWriter, r *http.Request) {
		end := r.FormValue("end")
		w.Header().Set("Trailer", ErrorTrailer)
		_, _ = io.WriteString(w, text)
		switch end {
		case "failure":
			w.Header().Set(ErrorTrailer, `{"error":"refused"}`)
		case "crash":
			panic(http.ErrAbortHandler)
		}
	}, func(t *testing.T, c Client) {
		var got strings.Builder
		if err := c.Download(t.Context(), "/file", nil, &got); err != nil || got.String() != text {
			t.Errorf("received %d of %d bytes: %v", got.Len(), len(text), err)
		}
		if err := c.Download(t.Context(), "/file", nil, fullDisk{}); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("on a full disk: %v", err)
		}
		for end, want := range map[string]string{"failure": "refused", "crash": "the daemon ended"} {
			if err := c.Download(t.Context(), "/file", url.Values{"end": {end}}, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("after a %s: %v", end, err)
			}
		}
	})
}

// untilStopped is an action that reports one step, and then works until it is cancelled.
func untilStopped(stopped chan<- bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		send(w, Job[int]{State: journal.ActionRunning})
		<-r.Context().Done()
		send(w, Job[int]{State: journal.ActionStopped, Result: 3})
		close(stopped)
	}
}

func TestACommandThatLeavesStopsItsAction(t *testing.T) {
	dir, stopped := t.TempDir(), make(chan bool)
	serve(t, t.Context(), dir, untilStopped(stopped))
	ctx, interrupt := context.WithCancel(t.Context())
	if _, err := Post[int](ctx, Client{Socket(dir), func(string) { interrupt() }}, "/work", nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	<-stopped
}

func TestAnActionThatItsHostCutsShortSaysHowFarItCame(t *testing.T) {
	for _, inProcess := range []bool{true, false} {
		ctx, stop := context.WithCancel(t.Context())
		dir := t.TempDir()
		c := Client{serve(t, ctx, dir, untilStopped(make(chan bool))), func(string) { stop() }}
		want := context.Canceled
		if !inProcess {
			ctx, c.Transport, want = t.Context(), Socket(dir), errStopped
		}
		if job, err := Post[int](ctx, c, "/work", nil); job.Result != 3 || !errors.Is(err, want) {
			t.Errorf("in process %t: %+v, %v", inProcess, job, err)
		}
	}
}

// A command tries again after ErrNoHost, so an action could otherwise be done twice.
func TestAHostThatHasNotAcceptedARequestNeverGetsItsFields(t *testing.T) {
	dir := t.TempDir()
	c := Client{Transport: Socket(dir)}
	if _, err := Post[int](t.Context(), c, "/work", nil); !errors.Is(err, ErrNoHost) {
		t.Errorf("with no socket: %v", err)
	}
	listener, err := listen(socketPath(dir))
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	for _, fields := range []url.Values{nil, {"note": {"once"}}} {
		bodyErr := make(chan error, 1)
		go func() {
			conn, err := listener.AcceptUnix()
			if err != nil {
				bodyErr <- nil
				return
			}
			defer conn.Close()
			request, err := http.ReadRequest(bufio.NewReader(conn))
			if _ = conn.CloseWrite(); err == nil {
				_, err = io.ReadAll(request.Body)
			}
			bodyErr <- err
		}()
		if _, err := Post[int](t.Context(), c, "/work", fields); !errors.Is(err, ErrNoHost) || !errors.Is(<-bodyErr, io.ErrUnexpectedEOF) {
			t.Errorf("with the fields %v: %v", fields, err)
		}
	}
}

func TestARouteThatTheDaemonLacksAsksForARestart(t *testing.T) {
	eachWay(t, http.NotFound, func(t *testing.T, c Client) {
		if _, err := Get[int](t.Context(), c, "/new", nil); err == nil || !strings.Contains(err.Error(), "does not know /admin/new") {
			t.Errorf("got %v", err)
		}
	})
}
