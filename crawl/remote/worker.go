package remote

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"

	"freshet/crawl/extract"
	"freshet/crawl/fetch"
	"freshet/crawl/render"
	"freshet/crawl/turns"
	"freshet/crawl/visit"
	"freshet/internal/cacerts"
	"freshet/internal/cluster"
	"freshet/internal/cluster/queue"
	"freshet/internal/config"
	"freshet/internal/guard"
	"freshet/internal/outbound"
)

const (
	// visitSlots is as many responses as a daemon has on the wire.
	visitSlots = 256
	// renderSlots are for each browser. A page gives up its browser while it waits for a slow request.
	renderSlots = 4
)

// Worker does visits in `freshet worker`. It is safe for concurrent use.
type Worker struct {
	// Visits counts those that have had a result.
	Visits atomic.Int64
	// Network resolves and dials, and is the machine's own if nil. Set it before the first job.
	Network guard.Network

	conn    *cluster.Conn
	name    string
	config  config.Config
	proxy   *guard.Proxy
	parser  *visit.Parser
	leaving context.Context
	closing sync.WaitGroup

	mu       sync.Mutex
	settings settings
	tools    *tools
}

// tools are made for one setup.
type tools struct {
	client   *turns.Client
	renderer *render.Renderer
	users    sync.WaitGroup
}

// NewWorker returns the worker with a name. Once leaving has ended, it asks for no more turns.
// Of its own settings it uses those about its machine: the proxy and the browsers.
func NewWorker(leaving context.Context, conn *cluster.Conn, name string, cfg config.Config) (*Worker, error) {
	proxy, err := outbound.Proxy(cfg)
	return &Worker{conn: conn, name: name, config: cfg, proxy: proxy, parser: visit.NewParser(extract.Reader{}), leaving: leaving}, err
}

// Handlers are for the queue. It renders if it finds a browser.
func (w *Worker) Handlers() []queue.Handler {
	handlers := []queue.Handler{{Ability: cluster.Visit, Slots: visitSlots, Busy: 2 * runtime.GOMAXPROCS(0), Do: w.do}}
	if render.CheckInstalled(w.config.Render) == nil {
		handlers = append(handlers, queue.Handler{Ability: cluster.Render, Slots: renderSlots * w.config.Render.Browsers, Do: w.do})
	}
	return handlers
}

// Close lets the last reports go out, and ends the browsers. Call it after the last job has returned.
func (w *Worker) Close() {
	w.retire(w.tools)
	w.closing.Wait()
}

func (w *Worker) retire(t *tools) {
	if t != nil {
		w.closing.Go(func() {
			t.users.Wait()
			t.renderer.Close()
			t.client.Close()
		})
	}
}

// prepare returns settings that are no older than a version, and their tools. The caller is counted among the users of those.
func (w *Worker) prepare(ctx context.Context, needed version) (settings, *tools, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.settings.Version.covers(needed) {
		ctx, cancel := context.WithTimeout(ctx, cluster.LostAfter)
		defer cancel()
		told, err := cluster.Call[settings](ctx, w.conn, settingsSubject+string(w.conn.Role), struct{}{})
		if err != nil {
			return told, nil, fmt.Errorf("ask for the daemon's settings: %w", err)
		}
		if w.tools == nil || !reflect.DeepEqual(told.Setup, w.settings.Setup) {
			next, err := w.newTools(told.Setup)
			if err != nil {
				return told, nil, err
			}
			w.retire(w.tools)
			w.tools = next
		}
		w.settings = told
	}
	w.tools.users.Add(1)
	return w.settings, w.tools, nil
}

func (w *Worker) newTools(s setup) (t *tools, err error) {
	g := guard.New(s.Networks, w.Network)
	if g.TLS, err = cacerts.Trust(s.Authorities); err != nil {
		return nil, err
	}
	g.Proxy = w.proxy
	client, browsers := turns.NewClient(turns.Over(w.conn), w.name, g), w.config.Render
	context.AfterFunc(w.leaving, client.Drain)
	browsers.Timeout.Duration, browsers.Memory.Bytes = s.RenderTimeout, s.RenderMemory
	return &tools{client: client, renderer: render.New(browsers, client.Now)}, nil
}

func (w *Worker) do(ctx context.Context, t *queue.Task) error {
	err := w.visit(ctx, t)
	switch {
	case errors.Is(err, fetch.ErrStale):
		return queue.ErrNotOurs
	case errors.Is(err, fetch.ErrHalted), errors.Is(err, fetch.ErrLate): // the daemon meets the same at once
		return queue.ErrDeclined
	}
	return err
}

func (w *Worker) visit(ctx context.Context, t *queue.Task) error {
	h, job, err := decodeJob(t.Data)
	if err != nil {
		return err
	}
	if h.Machine != "" && h.Machine != thisMachine() {
		return queue.ErrDeclined
	}
	told, tools, err := w.prepare(ctx, h.Settings)
	if err != nil {
		return err
	}
	defer tools.users.Done()
	if h.Privileged {
		job.Access = told.Access
	}
	visitor, err := tools.client.Visitor(ctx, h.Pass, uint64(t.Delivery))
	if err != nil {
		return err
	}
	var file *visit.Body
	visitor.Parser, visitor.Renderer, visitor.Tentative = w.parser, tools.renderer, true
	visitor.BeforeReading = func(ctx context.Context, body visit.Body) error {
		if told.Converter {
			file = &body
		}
		return t.Risk(ctx)
	}
	var lease fetch.Lease
	defer lease.Release()
	result, err := visitor.Visit(ctx, job, &lease)
	switch {
	case err != nil:
		return err
	case result.Outcome == visit.NoBrowser:
		return fmt.Errorf("%s; %w", result.Problem, queue.ErrUnable)
	case !result.NeedsConverter():
		file = nil
	}
	data, err := encodeResult(result, file)
	if err != nil {
		return err
	}
	w.Visits.Add(1)
	return t.Reply(ctx, data)
}
