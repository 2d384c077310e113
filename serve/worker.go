package serve

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"net"
	"runtime"
	"strings"
	"sync"
	"time"

	"freshet/index"
	"freshet/serve/internal/priority"
)

// Role is the hidden command of a search process. The program must answer it by passing Work to child.Main.
const Role = "search-process"

// maxSearch ends a search whose caller set no deadline.
const maxSearch = 15 * time.Second

// worker is the inside of a search process.
type worker struct {
	dir     string
	version *index.Version // set by the first call, which the daemon awaits before any other
	replies *gob.Encoder
	// searchSlots bounds the searches under way, so that a flood cannot starve the heartbeat and the change log.
	searchSlots chan struct{}
	idle        chan func()
	cancels     sync.Map // of context.CancelFunc, by call ID
	// lastCuration belongs to the goroutine that reads the calls.
	lastCuration *index.Curation
}

// Work answers the daemon's calls from the version in dir, until the daemon hangs up.
func Work(daemon net.Conn, dir string) error {
	// A small index has a small heap, which Go would collect every few queries. This ballast is never touched, so it
	// takes no memory itself. Raising GOGC instead would multiply the heap of a large index too.
	defer runtime.KeepAlive(make([]byte, 64<<20))
	w := &worker{dir: dir, replies: gob.NewEncoder(daemon), searchSlots: make(chan struct{}, 4*runtime.GOMAXPROCS(0)), idle: make(chan func())}
	for range cap(w.searchSlots) {
		go func() {
			for job := range w.idle {
				job()
			}
		}()
	}
	for calls := gob.NewDecoder(daemon); ; {
		c := new(call)
		if err := calls.Decode(c); err != nil {
			return fmt.Errorf("read a call: %w", err)
		}
		w.accept(c)
	}
}

func (w *worker) accept(c *call) {
	if c.Op == opCancel {
		if cancel, ok := w.cancels.Load(c.ID); ok {
			cancel.(context.CancelFunc)()
		}
		return
	}
	if c.SameCuration {
		c.Request.Curation = w.lastCuration
	}
	w.lastCuration = cmp.Or(c.Request.Curation, w.lastCuration)
	ctx, cancel := context.WithCancel(context.Background())
	w.cancels.Store(c.ID, cancel)
	job := func() {
		r := &reply{ID: c.ID}
		if answer := func() { r.Failure = failureOf(w.answer(ctx, c, r)) }; c.LowPriority {
			priority.Low(answer)
		} else {
			answer()
		}
		w.cancels.Delete(c.ID)
		cancel()
		if err := w.replies.Encode(r); err != nil {
			_ = w.replies.Encode(&reply{ID: c.ID, Failure: failureOf(err)})
		}
	}
	// Prefer an idle goroutine, whose stack has grown already.
	select {
	case w.idle <- job:
	default:
		go job()
	}
}

func (w *worker) answer(ctx context.Context, c *call, r *reply) (err error) {
	defer func() {
		// One bad query must not end the process. The panic's value might quote the query, so only its location is reported.
		if recover() != nil {
			err = fmt.Errorf("the search process panicked in %s", panicSite())
		}
	}()
	if c.Op.forVisitor() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, maxSearch)
		defer cancel()
		select {
		case w.searchSlots <- struct{}{}:
			defer func() { <-w.searchSlots }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	switch v := w.version; c.Op {
	case opSearch:
		r.Result, err = v.Search(ctx, c.Request)
	case opSuggest:
		r.Texts, err = v.Suggest(ctx, c.Request)
	case opSummary:
		r.Summary = new(index.Summary)
		*r.Summary, err = v.Summary(ctx, c.Request.Hidden)
		for _, values := range r.Summary.Counts.Lists() {
			*values = (*values)[:min(len(*values), c.N)]
		}
	case opCounts:
		r.Counts, err = v.Counts(ctx, c.Request.Curation, c.Request.Hidden)
	case opHolds:
		r.Revision, r.Held, err = v.Holds(ctx, c.Text, c.Request.Hidden)
	case opOpen:
		r.Manifest = new(index.Manifest)
		if w.version, *r.Manifest, err = index.OpenVersion(ctx, w.dir, *c.Cluster); err == nil {
			err = w.version.UseModel(w.dir, c.Model)
		}
	case opText:
		r.Text, err = v.Text(ctx, c.Text, c.Link, c.Request.Hidden)
	case opCheckModel:
		err = v.CheckModel(ctx)
	case opApply:
		err = v.Apply(ctx, c.Changes)
	case opHide:
		err = v.Hide(c.Changes)
	case opCheck:
		brief, cancel := context.WithTimeout(ctx, clusterTimeout)
		defer cancel()
		_, err = v.Search(brief, checkRequest)
	case opWarm:
		err = v.Warm(ctx)
	case opSamples:
		r.Samples, err = v.Samples(ctx, c.N)
	case opQueries:
		r.Texts, err = v.Queries(ctx, c.N)
	case opMemory:
		r.Memory, err = ownMemory()
	}
	return err
}

// panicSite names the first function of this program on the stack of a panic that is being recovered.
func panicSite() string {
	var stack [16]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(3, stack[:])])
	for {
		if frame, more := frames.Next(); !more || strings.HasPrefix(frame.Function, "freshet/") {
			return fmt.Sprintf("%s, line %d", frame.Function, frame.Line)
		}
	}
}
