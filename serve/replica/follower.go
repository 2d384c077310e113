package replica

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"freshet/index"
	"freshet/internal/atomicfile"
	"freshet/internal/cluster"
	"freshet/internal/config"
	"freshet/internal/datadir"
	"freshet/internal/disk"
	"freshet/internal/notify"
	"freshet/internal/rights"
	"freshet/serve"
)

// Options are what a Follower works with.
type Options struct {
	// Dir is the replica's data folder, which the caller holds. Config is its own, and says how to reach a model's server.
	Dir      string
	Config   config.Config
	Conn     *cluster.Conn
	Identity cluster.Identity
	// ApplySite, if set, is given the publisher's Site: in Open if there is a copy, and at each change, before the pages that came
	// with it. While it fails, no search is answered.
	ApplySite func([]byte) error
	// RequiresSignIn, if set, says what the site does. See Memory.
	RequiresSignIn func() bool
	// Report, if set, may add to what the daemon is told every second.
	Report func(*cluster.Report)

	// Tests replace these.
	now  func() moment
	free func(dir string) (int64, error)
}

// Follower keeps a copy of what the daemon serves, and answers from it. It is safe for concurrent use.
type Follower struct {
	opts       Options
	copy       copyDir
	log        *changeLog
	versions   *versions
	membership *cluster.Membership
	// wake is for the goroutine that follows, and arriving for the one that keeps the time.
	wake, arriving notify.Signal
	key            atomic.Pointer[key]
	// state is nil while there is no copy.
	state atomic.Pointer[state]
	gate  gate
	// away says that the replica may have missed news.
	away atomic.Bool

	// These belong to the goroutine that follows.
	stream   *reader
	saved    head
	savedKey *key

	saving sync.Mutex // held while the silence is written or erased

	mu sync.Mutex
	// applied is the head that visitors get, and looked says that it has been compared with the daemon's since the start.
	applied head
	looked  bool
	// caughtUp is set once the replica has had all that there was, and cleared when the silence has grown too long.
	caughtUp bool
	silence  silence
	// latest is the daemon's last word, and awaited the oldest that is not fulfilled.
	latest, awaited word
	filesStuck      bool
	asking          moment
	following       trouble
	// unsaved is why the disk lacks what is applied, and damage why the log on it is of no use.
	unsaved, damage, siteErr error
	// refusal is the daemon's, until it welcomes the replica.
	refusal error
	// modelProblem is why searches go by words although the version has a model.
	modelProblem string
	changed      chan struct{} // closed at each review
}

// Open reads the copy in the data folder, if there is one. It starts nothing.
func Open(opts Options) (*Follower, error) {
	if opts.now == nil {
		opts.now = now
	}
	if opts.free == nil {
		opts.free = disk.Free
	}
	f := &Follower{opts: opts, copy: copyDir(filepath.Join(opts.Dir, copyFolder)), changed: make(chan struct{})}
	f.wake, f.arriving = notify.New(), notify.New()
	f.log = newChangeLog(f.copy.path(changesFolder), f.noteDamage)
	f.membership = &cluster.Membership{Conn: opts.Conn, Identity: opts.Identity, Report: f.hello, Welcomed: f.welcomed}
	fetcher := &fetcher{conn: opts.Conn, key: &f.key, free: opts.free}
	v := &versions{dir: filepath.Join(opts.Dir, datadir.Versions), copy: f.copy, log: f.log, fetcher: fetcher, changed: f.review, wake: notify.New()}
	v.models = &models{
		opts: &f.opts, fetcher: fetcher, wanted: func() []model { return f.current().models },
		wake: notify.New(), turn: newLock(), stamps: map[string]string{}, vectors: map[string]*heldVectors{},
	}
	v.server = serve.New(serve.Options{
		Dir: v.dir, Changes: f.log, Log: slog.Default(), Curation: f.Curation, Rights: f.Rights, Model: v.models.here,
		Cluster: func() (index.ClusterSettings, error) { return index.ClusterSettings{}, ErrCannot },
		OnUnfit: v.drop, OnFailover: func(string, error) {}, // the server logs it
	})
	f.versions = v
	if err := f.load(); err != nil {
		v.server.Close()
		return nil, datadir.Explain(opts.Dir, err)
	}
	return f, nil
}

func (f *Follower) load() error {
	err := errors.Join(f.copy.create(), atomicfile.Sweep(f.versions.dir), atomicfile.Sweep(filepath.Join(f.opts.Dir, datadir.Models)))
	if err != nil {
		return err
	}
	k, keyErr := readKey(f.copy.path(keyName))
	s, stateErr := f.copy.readState()
	kept, heard, silenceErr := readNumbered[silence](f.copy.path(silenceName))
	f.key.Store(k)
	f.savedKey, f.silence = k, neverHeard(f.opts.now())
	if err := errors.Join(keyErr, stateErr, silenceErr); err != nil || s == nil {
		return err
	}
	if heard {
		f.silence = kept.at(f.opts.now())
	}
	f.state.Store(s)
	f.applied, f.saved, f.siteErr = s.head, s.head, f.applySite(s)
	return errors.Join(f.log.load(s.Log.Revision), f.versions.load())
}

// Run follows the daemon and keeps the search processes, until ctx ends and they are gone.
func (f *Follower) Run(ctx context.Context) {
	conn, v := f.opts.Conn, f.versions
	defer v.server.Close()
	if s := f.state.Load(); s != nil {
		v.want(s.Term, s.versions)
	}
	if news, err := conn.Subscribe(newsSubject, func(*nats.Msg) { f.wake.Notify() }); err == nil { // or the connection is closed
		defer func() { _ = news.Unsubscribe() }()
	}
	defer conn.OnDisconnect(func() { f.away.Store(true) })()
	defer conn.OnConnect(func() {
		f.wake.Notify()
		v.wake.Notify()
		v.models.wake.Notify()
	})()
	var loops sync.WaitGroup
	for _, loop := range []func(context.Context){f.answerQuestions, f.answerRecall, f.keepTime, f.watchModel, f.follow, f.membership.Run, v.run, v.watch} {
		loops.Go(func() { loop(ctx) })
	}
	v.models.run(ctx, v.modelsInUse)
	loops.Wait()
	f.saveSilence()
}

// current returns the zero state if there is no copy.
func (f *Follower) current() *state {
	if s := f.state.Load(); s != nil {
		return s
	}
	return &state{}
}

// Rights returns those that hold now.
func (f *Follower) Rights() *rights.Rules { return f.current().rights }

// Curation returns the one that holds now.
func (f *Follower) Curation() *index.Curation { return f.current().curation }

// Report is the replica's part of a hello.
func (f *Follower) Report() cluster.Report {
	_, unhealthy := f.standing()
	f.mu.Lock()
	own := &cluster.ReplicaReport{Revision: f.applied.Log.Revision, MaxSilence: f.applied.MaxSilence}
	if f.modelProblem != "" {
		own.Notices = []string{"Searches go by words alone, since the model fails: " + f.modelProblem}
	}
	problem := f.troubleNow(false)
	if problem == nil && f.unsaved != nil {
		problem = f.unsaved
	}
	f.mu.Unlock()
	own.Live = f.versions.server.Answering()
	own.Healthy = unhealthy == nil && (own.Live != "" || !f.versions.holdsAny())
	if file := f.versions.fetcher.damaged.Load(); file != nil {
		own.Damaged = file.String()
	}
	report := cluster.Report{Replica: own}
	if unhealthy != nil {
		report.Problem = unhealthy.Detail()
	} else if problem != nil {
		report.Problem = problem.Error()
	}
	return report
}

func (f *Follower) hello() cluster.Report {
	report := f.Report()
	if f.opts.Report != nil {
		f.opts.Report(&report)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.asking = f.opts.now() // the time that the membership gives would miss a suspension
	return report
}

func (f *Follower) welcomed(_ time.Time, welcome cluster.Welcome) {
	w := welcome.Word
	if w == nil {
		return
	}
	if old := f.key.Load(); old == nil || !bytes.Equal(old.secret, w.Key) {
		if k, err := keyOf(w.Key, time.Time{}); err == nil {
			f.key.Store(k)
			f.wake.Notify()
		}
	}
	f.mu.Lock()
	f.latest, f.filesStuck, f.refusal = word{w.Term, w.Serial, f.asking, w.Age}, w.FilesStuck, nil
	// Under a flow of changes the replica may never have the very latest.
	if f.awaited.serial == 0 || f.awaited.term != w.Term {
		f.awaited = f.latest
	}
	if !f.applied.reaches(w.Term, w.Serial) {
		f.wake.Notify()
	}
	f.mu.Unlock()
	f.review()
}

// keepTime lets the silence grow, and keeps it on the disk. It marks the replica as caught up only after that, so that one which
// has been healthy can start again without the daemon.
func (f *Follower) keepTime(ctx context.Context) {
	var savedAt time.Time
	var reported *Unavailable
	for ; ctx.Err() == nil; pause(ctx, cluster.Heartbeat/4, f.arriving) {
		f.review()
		f.mu.Lock()
		arriving := f.isArriving()
		f.mu.Unlock()
		if (arriving || time.Since(savedAt) > min(f.current().MaxSilence/20, time.Minute)) && f.saveSilence() {
			savedAt = time.Now()
		}
		f.mu.Lock()
		f.caughtUp = f.caughtUp || arriving && f.isArriving()
		f.mu.Unlock()
		reported = f.logHealth(reported)
	}
}

// saveSilence reports whether it has written the file. It does not while the disk lacks a part of what is applied.
func (f *Follower) saveSilence() bool {
	f.saving.Lock()
	defer f.saving.Unlock()
	f.mu.Lock()
	s, unsaved := f.silence, f.unsaved
	f.mu.Unlock()
	return unsaved == nil && s.Changes < forever && writeNumbered(f.copy.path(silenceName), s) == nil // an older one errs on the safe side
}
