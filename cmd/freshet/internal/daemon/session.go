package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"time"

	"freshet/internal/config"
	"freshet/internal/datadir"
	"freshet/internal/store"
	"freshet/web/admin/api"
)

const (
	// A command that holds the folder for longer than this answers other commands, as a daemon would.
	listenAfter = time.Second
	// lockTimeout outlasts listenAfter, and a daemon's start or stop.
	lockTimeout = 10 * time.Second
	lockRetry   = 25 * time.Millisecond
)

// IfMissing says what a Session does if there is no data folder.
type IfMissing int

// UseScratch works in a temporary folder, with the default settings.
const (
	Fail IfMissing = iota
	Create
	UseScratch
)

// Session carries a command's requests to the process that holds a data folder. If none does, it holds the folder
// itself, from the first request until Close. It is for one goroutine.
type Session struct {
	Dir       string
	IfMissing IfMissing

	// These are set while this process holds the folder.
	stages  *stages
	host    *api.Host
	listen  *time.Timer
	scratch string
	// summarize ends early if the command is interrupted.
	summarize func() error
	// publish does too. It gives the replicas what has changed.
	publish func()
}

// RoundTrip implements http.RoundTripper.
func (s *Session) RoundTrip(request *http.Request) (response *http.Response, err error) {
	if s.host == nil {
		err = whileLocked(request.Context(), s.Dir, func() error {
			if response, err = api.Socket(s.Dir).RoundTrip(request); !errors.Is(err, api.ErrNoHost) { //nolint:bodyclose // the caller does
				return err
			}
			return s.hold(request.Context())
		})
	}
	if s.host == nil {
		return response, err
	}
	return s.host.RoundTrip(request)
}

// whileLocked repeats try for a short while, as long as it meets the store's lock.
func whileLocked(ctx context.Context, dir string, try func() error) error {
	for deadline := time.Now().Add(lockTimeout); ; time.Sleep(lockRetry) {
		err := try()
		switch {
		case !errors.Is(err, store.ErrLocked):
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case time.Now().After(deadline):
			return fmt.Errorf("another process holds %s and does not answer; stop it, or try again later", dir)
		}
	}
}

func (s *Session) hold(ctx context.Context) (err error) {
	switch missing := datadir.Check(s.Dir); {
	case missing == nil || s.IfMissing == Create:
	case s.IfMissing == UseScratch:
		slog.Info("there is no data folder at " + s.Dir + ", so the default settings are used")
		if s.scratch, err = os.MkdirTemp("", "freshet-check"); err != nil {
			return err
		}
		s.Dir = s.scratch
	default:
		return missing
	}
	cfg, err := config.Load(s.Dir)
	if err != nil {
		return err
	}
	held, err := open(s.Dir, cfg)
	if err != nil {
		return err
	}
	if held.rival != nil {
		slog.Warn("this command reaches no replica", "cause", held.rival)
	}
	operator, err := held.newAdmin(ctx)
	if err != nil {
		return errors.Join(err, held.close())
	}
	host := api.NewHost(ctx, operator.Local())
	s.stages, s.host = held, host
	s.summarize = func() error { return held.reporter.SummarizeWritten(ctx) }
	held.replicas.Begin()
	s.publish = func() {
		if err := held.replicas.Finish(ctx); err != nil {
			slog.Warn("the replicas get this change when the daemon next runs", "cause", err)
		}
	}
	s.listen = time.AfterFunc(listenAfter, func() {
		if err := host.Listen(held.dir); err != nil {
			slog.Warn("other commands cannot reach this one", "error", err)
		}
	})
	return nil
}

// Close lets go of the folder, if this process holds it. It first waits for the commands that it is serving.
func (s *Session) Close() error {
	defer os.RemoveAll(s.scratch) // without one, this does nothing
	if s.host == nil {
		return nil
	}
	_ = s.summarize() // the next reader makes up for it
	s.publish()       // a version may take long, and meanwhile other commands are served
	s.listen.Stop()
	err := s.host.Close()
	s.publish()
	err = errors.Join(err, s.stages.close())
	s.host, s.stages = nil, nil
	return err
}
