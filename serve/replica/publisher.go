package replica

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"freshet/index"
	"freshet/internal/cluster"
	"freshet/internal/config"
	"freshet/internal/datadir"
	"freshet/internal/notify"
	"freshet/internal/rights"
	"freshet/internal/store"
)

const (
	// The change log wakes the publisher. For the rest it looks this often, which costs a few comparisons.
	lookEvery = 250 * time.Millisecond
	// checkEvery is how soon it notices that NATS has lost something.
	checkEvery = 2 * time.Second
)

// PublisherOptions are what a Publisher works with. Each function returns what holds now, and must be cheap.
type PublisherOptions struct {
	// Dir is the data folder.
	Dir     string
	Config  config.Config
	Store   *store.Store
	Conn    *cluster.Conn
	Roster  *cluster.Roster
	Program cluster.Program

	// Versions returns those that are fit to serve, where "" is none, and whether any has been released.
	Versions func() (live, standby string, released bool)
	// Rights and Curation return the same pointer until there is a change.
	Rights   func() *rights.Rules
	Curation func() *index.Curation
	// Site, if set, returns whatever else the replicas' pages need. It is asked after the pages that are published with it.
	Site func() ([]byte, error)
}

// Publisher keeps NATS in step with a data folder, while the roster lists a replica. It keeps no record of its own, but compares
// the two, so either may fail or lose its data at any moment. A nil Publisher does nothing.
type Publisher struct {
	// Patience is how long Confirm waits.
	Patience time.Duration

	opts    PublisherOptions
	term    string
	started time.Time
	// running is when Run began. It is nil in a command.
	running atomic.Pointer[time.Time]
	wake    notify.Signal
	files   *uploader
	// began is what a command found.
	began head

	turn lock // held for a round, and guards the fields up to mu
	view view
	out  *outlet

	mu  sync.Mutex
	key *key
	// The latest head was all that there was at the time asOf.
	serial  uint64
	asOf    time.Time
	problem error
}

// NewPublisher contacts nobody, and gives the roster its word for replicas.
func NewPublisher(opts PublisherOptions) *Publisher {
	p := &Publisher{Patience: 5 * time.Second, opts: opts, term: rand.Text(), started: time.Now(), wake: notify.New(), turn: newLock()}
	p.view.opts, p.files = &p.opts, newUploader(p)
	opts.Roster.Word = p.word
	return p
}

// Run publishes each change until ctx ends.
func (p *Publisher) Run(ctx context.Context) {
	if p == nil {
		return
	}
	p.running.Store(new(time.Now()))
	var uploads sync.WaitGroup
	defer uploads.Wait()
	uploads.Go(func() { p.files.run(ctx) })
	defer p.opts.Conn.OnConnect(p.wake.Notify)()
	for withdrawn := false; ctx.Err() == nil; {
		grown, pause := p.opts.Store.Changed(), lookEvery
		if p.wanted() {
			_, _ = p.publish(ctx) // Problem has it
			withdrawn = false
		} else if grown, pause = nil, checkEvery; !withdrawn && p.unwanted() {
			withdrawn = p.withdraw(ctx) == nil
		}
		select {
		case <-grown:
		case <-p.wake:
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	if p.wanted() {
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_, _ = p.publish(last)
	}
}

func (p *Publisher) wanted() bool { return p != nil && len(p.opts.Roster.Replicas()) > 0 }

// hasListened reports that each replica that can has had the time to say hello.
func (p *Publisher) hasListened() bool {
	since := p.running.Load()
	return since != nil && time.Since(*since) > cluster.LostAfter
}

func (p *Publisher) unwanted() bool { return p.hasListened() && !p.wanted() }

// withdraw deletes the stream, once the last replica has been forgotten.
func (p *Publisher) withdraw(ctx context.Context) error {
	if err := p.turn.take(ctx); err != nil {
		return err
	}
	defer p.turn.release()
	p.out = nil
	if err := p.opts.Conn.JetStream.DeleteStream(ctx, streamName); !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	return nil
}

// Begin and Finish take the place of Run in a command that holds the data folder.
func (p *Publisher) Begin() {
	if p.wanted() {
		p.began = p.peek()
	}
}

// Finish publishes what has changed since Begin, or since it was last called. If NATS cannot be reached, it fails at once.
func (p *Publisher) Finish(ctx context.Context) (err error) {
	if !p.wanted() {
		return nil
	}
	before := p.began
	switch p.began = p.peek(); {
	case before.saysSame(p.began):
	case before.Parts[versionsPart] == p.began.Parts[versionsPart]:
		_, err = p.publish(ctx)
	default:
		_, err = p.publishWithFiles(ctx)
	}
	return err
}

// peek returns as much of the head as can be read.
func (p *Publisher) peek() head {
	p.turn <- struct{}{}
	defer p.turn.release()
	now, _ := p.view.look() // publishing reports it
	return now.head
}

// publishWithFiles is publish that also does the uploader's work, where that does not run.
func (p *Publisher) publishWithFiles(ctx context.Context) (head, error) {
	if h, err := p.publish(ctx); err != nil || p.running.Load() != nil {
		return h, err
	}
	if err := p.files.step(ctx); err != nil {
		return head{}, fmt.Errorf("put the version in NATS: %w", err)
	}
	return p.publish(ctx)
}

// publish returns once NATS has all that there is now, but for the files.
func (p *Publisher) publish(ctx context.Context) (head, error) {
	if err := p.turn.take(ctx); err != nil {
		return head{}, explain(p.opts.Conn, err)
	}
	defer p.turn.release()
	asOf := time.Now()
	now, err := p.view.look()
	if err == nil {
		p.files.want(now.versions)
		if err = p.send(ctx, now); err != nil {
			p.out, err = nil, explain(p.opts.Conn, fmt.Errorf("write to NATS: %w", err))
		}
	}
	// Removals go out even without the site. But no replica is told that it has everything.
	err = cmp.Or(err, now.siteErr)

	p.mu.Lock()
	defer p.mu.Unlock()
	if ctx.Err() == nil {
		if p.running.Load() != nil { // a command reports it
			logChange(p.problem, err, "the replicas get no changes", "the replicas get changes again")
		}
		p.problem = err
	}
	if err != nil {
		return head{}, err
	}
	p.serial, p.asOf = p.out.last.Serial, asOf
	return p.out.last, nil
}

func (p *Publisher) send(ctx context.Context, now snapshot) error {
	if !p.opts.Conn.IsConnected() {
		return errors.New("there is no connection")
	}
	k, err := p.loadKey()
	if err != nil {
		return err
	}
	if models := p.files.models.Load(); models != nil {
		now.add(modelsPart, *models)
	}
	now.Term = p.term
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer p.opts.Conn.OnDisconnect(cancel)() // no answer will come
	if p.out != nil {
		if err = p.out.update(ctx, now); err == nil {
			return nil
		}
	}
	if p.out, err = openOutlet(ctx, &p.opts, k, now.Floor, errors.Is(err, errAltered)); err != nil {
		return err
	}
	p.mu.Lock()
	p.out.last.Serial = max(p.out.last.Serial, p.serial)
	p.mu.Unlock()
	return p.out.send(ctx, now)
}

// loadKey makes one if need be. It lies with the operator's credentials, which are in no backup.
func (p *Publisher) loadKey() (*key, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.key != nil {
		return p.key, nil
	}
	path := filepath.Join(p.opts.Dir, datadir.Admin, "replicas.json")
	k, err := readKey(path)
	if k == nil && err == nil {
		if k, err = newKey(); err == nil {
			err = k.write(path)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the replicas' key: %w", err)
	}
	p.key = k
	return k, nil
}

func (p *Publisher) word() *cluster.Word {
	k, err := p.loadKey()
	if err != nil {
		return nil // publishing reports it
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.serial == 0 {
		p.wake.Notify()
	}
	return &cluster.Word{Key: k.secret, Term: p.term, Serial: p.serial, Age: time.Since(p.asOf), FilesStuck: p.files.lastProblem() != nil}
}

// Problem says why the replicas do not get all that the daemon has, or is nil.
func (p *Publisher) Problem() error {
	if !p.wanted() {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return cmp.Or(p.problem, p.files.lastProblem())
}
