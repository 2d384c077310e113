package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"freshet/cmd/freshet/internal/control"
	"freshet/internal/config"
	"freshet/internal/journal"
	"freshet/internal/store"
)

const (
	// A command that holds the folder for longer than this answers other commands, as a daemon would.
	hostAfter = time.Second
	// lockPatience outlasts hostAfter, and a daemon's start or stop.
	lockPatience = 10 * time.Second
	lockRetry    = 25 * time.Millisecond
)

// Client reaches a data folder: through the process that holds it, or else by holding it. It is for one goroutine.
type Client struct {
	dir      string
	progress Progress

	// host is set inside a running daemon, for its console.
	host *Daemon
	via  journal.Via

	held        *Daemon
	stopHosting func() error
	// scratch stands in for a data folder that is not there, until Close.
	scratch string
}

// NewClient returns a client that connects at its first call.
func NewClient(dir string, progress Progress) *Client { return &Client{dir: dir, progress: progress} }

func (c *Client) call(ctx context.Context, name string, args json.RawMessage, progress Progress) (result json.RawMessage, err error) {
	if c.host != nil {
		return c.host.perform(ctx, c.via, name, args, progress)
	}
	if c.held == nil {
		err = whileLocked(ctx, c.dir, func() error {
			if result, err = control.Remote(c.dir)(ctx, name, args, progress); !errors.Is(err, control.ErrNobody) {
				return err
			}
			return c.hold(ctx, name)
		})
	}
	if c.held == nil {
		return result, err
	}
	return c.held.handle(ctx, name, args, progress)
}

// whileLocked repeats try for a short while as long as it meets the store's lock.
func whileLocked(ctx context.Context, dir string, try func() error) error {
	for deadline := time.Now().Add(lockPatience); ; time.Sleep(lockRetry) {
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

// founding are the operations that may start an installation.
var founding = []string{Add.name, Import.name, Imports.name, Sites.name}

// hold opens the data folder for an operation.
func (c *Client) hold(ctx context.Context, operation string) (err error) {
	switch missing := CheckFolder(c.dir); {
	case missing == nil || slices.Contains(founding, operation):
	case operation == Check.name:
		slog.Info("there is no data folder at " + c.dir + ", so the default settings are used")
		if c.scratch, err = os.MkdirTemp("", "freshet-check"); err != nil {
			return err
		}
		c.dir = c.scratch
	default:
		return missing
	}
	cfg, err := config.Load(c.dir)
	if err != nil {
		return err
	}
	d, err := open(c.dir, cfg)
	if err != nil {
		return err
	}
	hosting := make(chan *control.Server, 1)
	timer := time.AfterFunc(hostAfter, func() {
		server, err := control.Listen(ctx, c.dir, d.handle)
		if err != nil {
			slog.Warn("other commands cannot reach this one", "error", err)
		}
		hosting <- server
	})
	c.held, c.stopHosting = d, func() error {
		if timer.Stop() {
			return nil
		}
		if server := <-hosting; server != nil {
			return server.Close()
		}
		return nil
	}
	return nil
}

// Close lets go of the folder, if this process held it.
func (c *Client) Close() error {
	defer os.RemoveAll(c.scratch) // without one, this does nothing
	if c.held == nil {
		return nil
	}
	d := c.held
	c.held = nil
	return errors.Join(c.stopHosting(), d.close())
}
