package main

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"freshet/internal/cluster/clustertest"
)

// startNATS runs one server as the tests do: with TLS, from the example configuration. So it needs Go and Freshet's source.
func startNATS(ctx context.Context, dir string) (servers *clustertest.Servers, stop func(), err error) {
	host := &natsHost{ctx: ctx, dir: dir}
	defer func() {
		if cause := recover(); cause != nil {
			host.stop()
			err = fmt.Errorf("start NATS, for which the bench must run in Freshet's source folder: %v", cause)
		}
	}()
	return clustertest.Start(host, 1), host.stop, nil
}

// natsHost has as much of a test as clustertest needs.
type natsHost struct {
	testing.TB
	ctx      context.Context
	dir      string
	cleanups []func()
}

func (h *natsHost) Helper()                           {}
func (h *natsHost) Failed() bool                      { return false }
func (h *natsHost) Context() context.Context          { return h.ctx }
func (h *natsHost) TempDir() string                   { return h.dir }
func (h *natsHost) Cleanup(cleanup func())            { h.cleanups = append(h.cleanups, cleanup) }
func (h *natsHost) Fatal(args ...any)                 { panic(fmt.Sprint(args...)) }
func (h *natsHost) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func (h *natsHost) stop() {
	for _, cleanup := range slices.Backward(h.cleanups) {
		cleanup()
	}
}
