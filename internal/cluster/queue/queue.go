// Package queue carries jobs from the daemon to its workers on JetStream, and their results back.
//
// A job costs the daemon two messages: it publishes the job to a work-queue stream, and receives the result. Neither is
// acknowledged by itself. Once a tick each worker lists the jobs that it holds, and acknowledges those that the daemon is done with.
// So a job stays in the stream until its result has arrived, and the daemon may publish any job again that nobody holds.
package queue

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	mathrand "math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/semaphore"

	"freshet/internal/cluster"
)

const (
	// maxOut is how many jobs of one class are out at once. Any more wait in Do.
	maxOut = 4096
	// inlineBytes bounds the results that have come in messages and are not yet released, and MaxBytes the larger ones.
	inlineBytes = 64 << 20
	// maxTries is how many workers may end in the risky part of a redelivered job.
	maxTries = 2
)

var (
	// ErrNoWorker means that no worker does the job, so the caller is to do it.
	ErrNoWorker = errors.New("no worker can do the job")
	// ErrLethal means that the job seems to end the process that does it, so the caller must not.
	ErrLethal = errors.New("the workers that took the job have ended")
)

// Queue is the daemon's side. It is safe for concurrent use.
type Queue struct {
	// Tick is the unit of its time limits, and must be the same on the workers. Set it before Start.
	Tick time.Duration

	conn    *cluster.Conn
	roster  Roster
	program cluster.Program
	keys    map[cluster.Role][]byte
	seals   map[cluster.Role]seal
	lines   map[Class]*line
	lastID  atomic.Uint64

	inlineMemory, objectMemory *semaphore.Weighted

	mu                  sync.Mutex
	jobs                map[uint64]*job
	byWorkers, byDaemon int64
	health
}

// Roster says which workers are up, as cluster.Roster does.
type Roster interface {
	HasWorker(ability cluster.Ability, trusted bool) bool
	Peers() []cluster.Peer
}

// job is one that is out. Whoever takes it out of Queue.jobs sends its one ending.
type job struct {
	class   Class
	message frame
	ended   chan ending
	// sent is when it was last published, and held when a worker last listed it.
	sent, held time.Time
	// tries counts the workers that have begun its risky part since it was redelivered.
	tries int
}

type ending struct {
	result frame
	lease  Lease
	err    error
}

// Lease counts a result against the daemon's memory. The zero Lease holds nothing.
type Lease struct {
	memory *semaphore.Weighted
	bytes  int64
}

// Release gives back what the lease holds.
func (l *Lease) Release() {
	if l.memory != nil {
		l.memory.Release(l.bytes)
	}
	*l = Lease{}
}

func (l *Lease) acquire(ctx context.Context, memory *semaphore.Weighted, bytes int64) error {
	l.Release()
	err := memory.Acquire(ctx, bytes)
	if err == nil {
		*l = Lease{memory, bytes}
	}
	return err
}

// New returns a queue that hands out no job until Start.
func New(conn *cluster.Conn, roster Roster, program cluster.Program) *Queue {
	q := &Queue{
		Tick: cluster.Heartbeat, conn: conn, roster: roster, program: program,
		keys: map[cluster.Role][]byte{}, seals: map[cluster.Role]seal{}, lines: map[Class]*line{}, jobs: map[uint64]*job{},
		inlineMemory: semaphore.NewWeighted(inlineBytes), objectMemory: semaphore.NewWeighted(MaxBytes + sealBytes),
	}
	q.lastID.Store(mathrand.Uint64() >> 1) // far from the ids of any earlier life
	for _, role := range roles {
		q.keys[role] = make([]byte, keyBytes)
		_, _ = rand.Read(q.keys[role])
		q.seals[role], _ = newSeal(q.keys[role]) // the key has the right size
		for _, class := range classes(role) {
			q.lines[class] = &line{room: make(chan struct{}, maxOut)}
		}
	}
	return q
}

// Start makes the streams and answers the workers, until stop is called.
func (q *Queue) Start() (stop func(), err error) {
	ctx, cancel := context.WithCancel(context.Background())
	// One subscription keeps a worker's results and checks in their order.
	subscription, err := q.conn.Subscribe(workSubjects+"*.*", func(m *nats.Msg) { q.receive(ctx, m) })
	if err != nil {
		cancel()
		return nil, err
	}
	q.mu.Lock()
	q.started, q.connected, q.kept = time.Now(), time.Now(), time.Now()
	q.mu.Unlock()
	var loops sync.WaitGroup
	loops.Go(func() { q.keepStreams(ctx) })
	loops.Go(func() { q.watch(ctx) })
	return func() {
		cancel()
		loops.Wait()
		_ = subscription.Unsubscribe()
	}, nil
}

// Do has a worker do a job, and returns the result. Release the lease once that has been dealt with.
// The error is ErrNoWorker, ErrLethal or that of ctx.
func (q *Queue) Do(ctx context.Context, class Class, data []byte, lease *Lease) ([]byte, error) {
	if q.StandsIn(class) {
		return nil, ErrNoWorker
	}
	result, err := q.do(ctx, class, data, lease)
	if err != nil {
		lease.Release()
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case err == nil:
		q.byWorkers++
		return result, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, ErrLethal):
		return nil, err
	case !errors.Is(err, ErrNoWorker):
		slog.Warn("a job or its result did not get through NATS, so the daemon does the job", "error", err)
	}
	q.byDaemon++
	return nil, ErrNoWorker
}

func (q *Queue) do(ctx context.Context, class Class, data []byte, lease *Lease) ([]byte, error) {
	select {
	case q.lines[class].room <- struct{}{}:
		defer func() { <-q.lines[class].room }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	id, seal, objects := q.lastID.Add(1), q.seals[class.role()], bucket{q.conn, class.role()}
	message := seal.close(id, data)
	if int64(len(message)) > min(maxInline, q.conn.MaxPayload()) && !q.awaitStreams(ctx, class) {
		return nil, ErrNoWorker
	}
	message, err := objects.fit(ctx, message)
	if err != nil {
		return nil, fmt.Errorf("store a large job: %w", err)
	}
	defer objects.discard(message)

	end := q.await(ctx, &job{class: class, message: message, ended: make(chan ending, 1)})
	if lease.Release(); end.err != nil {
		return nil, end.err
	}
	switch *lease = end.lease; end.result.kind() {
	case declined:
		return nil, ErrNoWorker
	case lethal:
		return nil, ErrLethal
	}
	defer objects.discard(end.result)
	body, err := objects.read(ctx, end.result, func(bytes int64) error { return lease.acquire(ctx, q.objectMemory, bytes) })
	if err == nil {
		body, err = seal.open(id, body)
	}
	if err != nil {
		return nil, fmt.Errorf("read a result: %w", err)
	}
	return body, nil
}

// await publishes a job and waits for its ending.
func (q *Queue) await(ctx context.Context, j *job) ending {
	q.mu.Lock()
	q.jobs[j.message.id()] = j
	l, ready := q.lines[j.class], q.ready
	if l.out++; l.out == 1 {
		l.moved = time.Now()
	}
	if ready {
		j.sent = time.Now()
	}
	q.mu.Unlock()
	if ready {
		q.publish(j)
	}
	select {
	case end := <-j.ended:
		return end
	case <-ctx.Done():
		q.mu.Lock()
		q.end(j, ending{err: ctx.Err()})
		q.mu.Unlock()
		return <-j.ended
	}
}

func (q *Queue) publish(j *job) {
	_ = q.conn.Publish(j.class.subject(j.message.id()), j.message) // watch publishes it again
}

// end ends a job, unless it has ended.
func (q *Queue) end(j *job, end ending) {
	if q.jobs[j.message.id()] == j {
		delete(q.jobs, j.message.id())
		q.lines[j.class].out--
		j.ended <- end
	}
}

// takeBack leaves a job to the daemon, unless a worker has ended over it.
func (q *Queue) takeBack(j *job) {
	if j.tries > 0 {
		q.end(j, ending{err: ErrLethal})
	} else {
		q.end(j, ending{err: ErrNoWorker})
	}
}

func (q *Queue) receive(ctx context.Context, m *nats.Msg) {
	for _, role := range roles {
		switch m.Subject {
		case resultSubject(role):
			q.receiveResult(ctx, role, m.Data)
		case checkSubject(role):
			var c check
			if cluster.RepliesToInbox(m) && json.Unmarshal(m.Data, &c) == nil {
				reply, _ := json.Marshal(q.answer(role, c)) // it holds nothing that JSON refuses
				_ = m.Respond(reply)                        // the next tick asks again
			}
		}
	}
}

// receiveResult waits for memory. If that takes long, NATS drops results, and their jobs are done again.
func (q *Queue) receiveResult(ctx context.Context, role cluster.Role, result frame) {
	var lease Lease
	if !result.valid() || lease.acquire(ctx, q.inlineMemory, min(int64(len(result)), inlineBytes)) != nil {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	j := q.jobs[result.id()]
	if j == nil || j.class.role() != role { // a second result, or one for an earlier life
		if lease.Release(); result.kind() == inBucket {
			go bucket{q.conn, role}.discard(result)
		}
		return
	}
	q.lines[j.class].moved = time.Now()
	q.end(j, ending{result: result, lease: lease})
}

func (q *Queue) answer(worker cluster.Role, c check) checked {
	if err := q.program.Accepts(c.Program); err != nil {
		return checked{Refusal: err.Error()}
	}
	reply := checked{Keys: map[cluster.Role][]byte{}}
	for role, key := range q.keys {
		if mayTake(worker, role) {
			reply.Keys[role] = key
		}
	}
	now := time.Now()
	q.mu.Lock()
	defer q.mu.Unlock()
	if j := q.jobs[c.Trying]; j != nil && mayTake(worker, j.class.role()) {
		if j.tries++; j.tries > maxTries {
			q.end(j, ending{err: ErrLethal})
		}
	}
	if j := q.jobs[c.Survived]; j != nil && mayTake(worker, j.class.role()) {
		j.tries = max(0, j.tries-1)
	}
	for _, id := range c.Held {
		if j := q.jobs[id]; j != nil && mayTake(worker, j.class.role()) {
			j.held, q.lines[j.class].moved = now, now
		} else {
			reply.Over = append(reply.Over, id)
		}
	}
	return reply
}
