// Package release takes a version from its plan through the build and the gates to the switch, and prunes old ones.
//
// A version is built and judged in a temporary folder. It gets its name by one rename and goes live by one write of active.json, so
// a crash at any moment leaves the old version or the new one, whole. If its index is in a cluster, the cluster's alias and indexes
// are then made to agree with the folder.
package release

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"freshet/index"
	"freshet/internal/atomicfile"
	"freshet/internal/config"
	"freshet/internal/journal"
	"freshet/internal/page"
	"freshet/internal/rights"
	"freshet/internal/store"
	"freshet/serve"
)

// Options are what a Releaser works with. Whoever holds the store is the only writer of the versions.
type Options struct {
	// Dir is the data folder.
	Dir     string
	Store   *store.Store
	Journal *journal.Journal
	Config  config.Config
	Log     *slog.Logger
	// Curation and Rights are as in serve.Options.
	Curation func() *index.Curation
	Rights   func() *rights.Rules
}

// Releaser builds versions and decides which one is live. It is safe for concurrent use.
type Releaser struct {
	opts   Options
	folder folder
	server *serve.Server
	// settings starts as opts.Config. Configure replaces it.
	settings atomic.Pointer[config.Config]

	mark         string
	claiming     sync.Mutex    // held while the claim is rewritten
	clusterStale atomic.Bool   // the cluster may not agree with the data folder
	aliasLock    chan struct{} // holds a token while the alias is moved

	ctx  context.Context // ends with Close
	stop context.CancelFunc
	work sync.WaitGroup

	buildLock   chan struct{} // holds a token during a build
	building    atomic.Bool
	lastRelease atomic.Pointer[Outcome] // of this process
	serving     atomic.Bool             // Start was called, so versions have processes

	switching sync.Mutex // held from reading the active versions to changing them
	mu        sync.Mutex
	active    activeVersions
	unfit     map[string]error
	stamps    map[string]string
	failover  journal.Release // the latest
	lastCount pageCount
}

// Open reads which version is live and deletes what a crash left half done. It starts no process.
func Open(opts Options) (*Releaser, error) {
	opts.Log = cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
	r := &Releaser{
		opts: opts, folder: folderIn(opts.Dir),
		buildLock: make(chan struct{}, 1), unfit: map[string]error{}, stamps: map[string]string{},
		aliasLock: make(chan struct{}, 1),
	}
	r.Configure(opts.Config)
	r.clusterStale.Store(true)
	var err error
	if r.active, err = r.folder.readActive(); errors.Is(err, errActiveDamaged) {
		opts.Log.Warn("no version is live until the next build", "error", err)
	} else if err != nil {
		return nil, err
	}
	if err := atomicfile.Sweep(string(r.folder)); err != nil {
		opts.Log.Warn("could not delete an unfinished version", "error", err)
	}
	if err := r.checkManifests(); err != nil {
		return nil, err
	}
	if err := r.openClaim(); err != nil {
		return nil, err
	}
	r.ctx, r.stop = context.WithCancel(context.Background())
	var noVersion error
	if r.outdated() {
		noVersion = index.ErrOutdated
	} else if r.unfit[r.active.Live] != nil {
		noVersion = serve.ErrAllUnfit
	}
	r.server = serve.New(serve.Options{
		Dir: string(r.folder), Changes: opts.Store, Log: opts.Log, Cluster: r.clusterSettings, NoVersion: noVersion, Curation: opts.Curation, Rights: opts.Rights,
		Model: r.Model, OnFailover: r.noteFailover, OnUnfit: r.noteUnfit,
	})
	return r, nil
}

// Start gives live and standby their processes and looks after them until Close.
// It returns once a version answers, or it is clear that none will.
func (r *Releaser) Start(ctx context.Context) error {
	r.switching.Lock()
	r.mu.Lock()
	for id, cause := range r.unfit {
		r.announceUnfit(id, cause)
	}
	r.mu.Unlock()
	r.serving.Store(true)
	r.updateFileStamps(r.current())
	r.updateServer(nil)
	r.switching.Unlock()

	r.work.Go(r.watchFiles)
	r.work.Go(r.repairLoop)
	r.work.Go(r.reconcileLoop)
	// Whatever keeps the versions from answering is in State's notices, and the rest of the daemon can work.
	_ = r.server.Healthy(ctx)
	return ctx.Err()
}

// Close ends a build that is running, and every child process.
func (r *Releaser) Close() error {
	r.stop()
	r.work.Wait()
	r.buildLock <- struct{}{}
	r.server.Close()
	<-r.buildLock
	return nil
}

// Searcher answers visitors.
func (r *Releaser) Searcher() *serve.Server { return r.server }

// CatchUp returns once every search process has applied the change log as it stands.
func (r *Releaser) CatchUp(ctx context.Context) error { return r.server.CatchUp(ctx) }

// Flush is CatchUp that also waits for a slow cluster, and fails if that takes no writes.
func (r *Releaser) Flush(ctx context.Context) error { return r.server.Flush(ctx) }

func (r *Releaser) current() activeVersions {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.active
}

// setActive writes active.json, and then switches visitors to match. The caller holds r.switching.
func (r *Releaser) setActive(next activeVersions, loaded *serve.Process) error {
	if err := r.folder.writeActive(next); err != nil {
		return err
	}
	r.updateFileStamps(next)
	r.mu.Lock()
	r.active = next
	r.mu.Unlock()
	r.updateServer(loaded)
	return nil
}

func (r *Releaser) updateServer(loaded *serve.Process) {
	if live, standby := r.roles(); r.serving.Load() {
		r.server.SetVersions(live, standby, loaded)
	}
}

func (r *Releaser) record(event journal.Release) error {
	event.At = time.Now().UTC()
	return r.opts.Journal.Append(event)
}

// recordOrLog records an event that has happened whether or not the journal can take it.
func (r *Releaser) recordOrLog(event journal.Release) {
	if err := r.record(event); err != nil {
		r.opts.Log.Error("could not journal a release event", "kind", event.Kind, "version", event.Version, "error", err)
	}
}

func (r *Releaser) changes(after uint64) ([]page.Change, error) {
	return r.opts.Store.Changes(after, 256)
}

// replayChanges reads the change log after a revision, batch by batch, and calls apply with each batch.
func replayChanges(after uint64, read func(after uint64) ([]page.Change, error), apply func([]page.Change) error) error {
	for {
		changes, err := read(after)
		if err != nil || len(changes) == 0 || changes[len(changes)-1].Revision <= after {
			return err
		}
		if err := apply(changes); err != nil {
			return err
		}
		after = changes[len(changes)-1].Revision
	}
}
