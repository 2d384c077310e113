package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"freshet/internal/cluster"
	"freshet/internal/timeutil"
)

const (
	// pullBatch is small, so that a burst of jobs spreads over the workers.
	pullBatch = 16
	// pullTicks is how long a request for jobs stays open.
	pullTicks = 2
	// drainTicks is how long a worker that is leaving goes on with its jobs.
	drainTicks = 35
	// maxDeliveries ends a job that kills its workers outside its risky part.
	maxDeliveries = 12
)

// Handler does the jobs of one ability.
type Handler struct {
	Ability cluster.Ability
	// Slots is how many jobs of each class it holds at once, and a quarter of that for an urgent class.
	Slots int
	// Busy, unless zero, is how many jobs in their risky part keep it from taking more, so that a slow worker takes fewer.
	Busy int
	// Do ends with a call of Task.Reply or else returns an error, which leaves the job to the daemon.
	Do func(context.Context, *Task) error
}

// Errors with which a Handler says what is to become of a job.
var (
	// ErrDeclined leaves it to the daemon, as any other error does, and is not logged.
	ErrDeclined = errors.New("the job is left to the daemon")
	// ErrUnable also stops the worker from taking more of that ability.
	ErrUnable = errors.New("the worker takes no more such jobs")
	// ErrNotOurs says that the job is over, or another worker's by now.
	ErrNotOurs = errors.New("the job is no longer this worker's")
)

// Worker is a worker's side. Set its fields, then call Run.
type Worker struct {
	Conn     *cluster.Conn
	Program  cluster.Program
	Handlers []Handler
	// Welcome reports whether the daemon accepts this worker now.
	Welcome func() bool
	// Tick is as in Queue.
	Tick time.Duration

	// trying is held by the one redelivered job that is in its risky part.
	trying chan struct{}
	// busy counts the jobs that have lately begun theirs.
	busy    atomic.Int32
	results outbox
	// pulling ends when the last request for jobs has.
	pulling context.Context

	mu     sync.Mutex
	tasks  map[uint64]*Task
	seals  map[cluster.Role]seal
	unable []cluster.Ability
	// heard says that the daemon has answered the last check.
	heard, leaving bool
}

// isDenied reports whether NATS withholds a right from this worker, which might then hold a job for ever.
func (w *Worker) isDenied() bool { return errors.Is(w.Conn.Problem(), nats.ErrPermissionViolation) }

// Report returns what the worker can do now, and how many jobs are under way.
func (w *Worker) Report() (abilities []cluster.Ability, jobs int) {
	denied := w.isDenied()
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, h := range w.Handlers {
		if !w.leaving && !denied && !slices.Contains(w.unable, h.Ability) {
			abilities = append(abilities, h.Ability)
		}
	}
	for _, t := range w.tasks {
		if t.state == running {
			jobs++
		}
	}
	return abilities, jobs
}

// Run takes jobs until ctx ends. It then waits for those under way, and hands back the ones that have no result.
func (w *Worker) Run(ctx context.Context) {
	working, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	pulling, pulled := context.WithCancel(working)
	w.mu.Lock()
	w.trying, w.pulling, w.tasks = make(chan struct{}, 1), pulling, map[uint64]*Task{}
	w.mu.Unlock()
	w.results.conn = w.Conn

	var checks, pulls, jobs sync.WaitGroup
	checks.Go(func() {
		defer abort()
		w.keepSettling(ctx, working)
	})
	for _, h := range w.Handlers {
		for _, role := range roles {
			for _, class := range classes(role) {
				if class.Ability == h.Ability && mayTake(w.Conn.Role, role) {
					pulls.Go(func() { w.pull(ctx, working, h, class, &jobs) })
				}
			}
		}
	}
	<-ctx.Done()
	w.mu.Lock()
	w.leaving = true
	w.mu.Unlock()
	slog.Info("finishing the jobs that are under way, and handing back the others")
	defer time.AfterFunc(drainTicks*w.Tick, abort).Stop()
	pulls.Wait()
	pulled()
	jobs.Wait()
	abort()
	checks.Wait()
	_ = w.settle(context.WithoutCancel(ctx)) // what stays unsettled is redelivered
	_ = w.Conn.FlushTimeout(w.Tick)
}

// keepSettling returns early if the worker is leaving and the daemon is gone, since nobody would hear how its jobs end.
func (w *Worker) keepSettling(leaving, working context.Context) {
	for pause, heard := time.Duration(0), time.Now(); timeutil.Sleep(working, pause) == nil; {
		switch {
		case w.Welcome() && w.settle(working) == nil:
			pause, heard = w.Tick, time.Now()
		case leaving.Err() != nil && time.Since(heard) > ackTicks*w.Tick:
			return
		default:
			pause = w.Tick / 10
		}
	}
}

// pull takes the jobs of one class while there is room for them.
func (w *Worker) pull(ctx, working context.Context, h Handler, class Class, jobs *sync.WaitGroup) {
	slots := int32(h.Slots)
	if class.Urgent {
		slots = max(1, slots/4)
	}
	var consumer jetstream.Consumer
	var held atomic.Int32
	freed := make(chan struct{}, 1)
	for ctx.Err() == nil {
		room := min(slots-held.Load(), pullBatch)
		if busy := !class.Urgent && h.Busy > 0 && int(w.busy.Load()) >= h.Busy; room == 0 || busy || !w.takes(h.Ability) {
			select {
			case <-freed:
			case <-time.After(w.Tick / 10):
			}
			continue
		}
		var batch jetstream.MessageBatch
		var err error
		if consumer == nil {
			consumer, err = w.Conn.JetStream.Consumer(ctx, streamName(class.role()), class.consumer())
		}
		if err == nil {
			batch, err = consumer.Fetch(int(room), jetstream.FetchMaxWait(pullTicks*w.Tick))
		}
		if err == nil {
			for message := range batch.Messages() {
				held.Add(1)
				jobs.Go(func() {
					w.take(ctx, working, h, class, message)
					held.Add(-1)
					select {
					case freed <- struct{}{}:
					default:
					}
				})
			}
			err = batch.Error()
		}
		if err != nil { // the daemon makes the streams again, and says so if it cannot
			_ = timeutil.Sleep(ctx, w.Tick/4)
		}
	}
}

func (w *Worker) takes(ability cluster.Ability) bool {
	w.mu.Lock()
	able := w.heard && !slices.Contains(w.unable, ability)
	w.mu.Unlock()
	return able && w.Welcome() && !w.isDenied()
}

// take does one job.
func (w *Worker) take(leaving, working context.Context, h Handler, class Class, message jetstream.Msg) {
	metadata, err := message.Metadata()
	job := frame(message.Data())
	if err != nil || !job.valid() {
		_ = message.Term()
		return
	}
	ctx, cancel := context.WithCancel(working)
	defer cancel()
	t := &Task{
		Class: class, Delivery: int(metadata.NumDelivered), Leaving: leaving.Done(),
		worker: w, id: job.id(), message: message, cancel: cancel, refreshed: time.Now(),
	}
	w.mu.Lock()
	if earlier := w.tasks[t.id]; earlier != nil {
		earlier.cancel()
	}
	w.tasks[t.id] = t
	w.mu.Unlock()

	if err = leaving.Err(); err == nil {
		done := w.results.expect()
		err = t.run(ctx, h, job)
		done()
	}
	end := answered
	switch {
	case err == nil:
	case leaving.Err() != nil || errors.Is(err, ErrUnable):
		end = w.handBack(t, h.Ability, err)
	case ctx.Err() != nil || errors.Is(err, ErrNotOurs):
		end = abandoned
	default:
		if !errors.Is(err, ErrDeclined) {
			slog.Warn("a job is left to the daemon", "job", h.Ability, "error", err)
		}
		_ = t.send(newFrame(declined, t.id, nil)) // the next check finds out
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	t.state, t.Data = end, nil
}

// handBack has a job delivered again, once this worker no longer asks for such jobs.
func (w *Worker) handBack(t *Task, ability cluster.Ability, cause error) state {
	if errors.Is(cause, ErrUnable) {
		w.mu.Lock()
		if !slices.Contains(w.unable, ability) {
			w.unable = append(w.unable, ability)
			slog.Error("this worker cannot "+string(ability)+" until it is restarted", "cause", cause)
		}
		w.mu.Unlock()
		_ = timeutil.Sleep(w.pulling, pullTicks*w.Tick)
	} else {
		<-w.pulling.Done()
	}
	_ = t.message.Nak() // or else after ackTicks
	return abandoned
}

// settle lists the jobs to the daemon. It acknowledges those that are over, keeps the running ones in progress,
// and hands back any whose result was lost.
func (w *Worker) settle(ctx context.Context) error {
	if w.isDenied() { // its jobs go to the others, as if it were cut off
		return nats.ErrPermissionViolation
	}
	w.mu.Lock()
	states, held := make(map[*Task]state, len(w.tasks)), make([]uint64, 0, len(w.tasks))
	for id, t := range w.tasks {
		states[t], held = t.state, append(held, id)
	}
	w.mu.Unlock()
	w.results.flush() // or they would seem lost
	reply, err := w.check(ctx, check{Held: held})
	if err != nil {
		return err
	}
	slices.Sort(reply.Over)
	for t, state := range states { // whatever of this is lost, the job is delivered again
		_, over := slices.BinarySearch(reply.Over, t.id)
		switch {
		case over:
			t.cancel()
			_ = t.message.Ack()
		case state == answered:
			_ = t.message.Nak()
		case state == running:
			if time.Since(t.refreshed) > ackTicks*w.Tick/4 {
				t.refreshed = time.Now()
				_ = t.message.InProgress()
			}
			continue
		}
		w.mu.Lock()
		if w.tasks[t.id] == t {
			delete(w.tasks, t.id)
		}
		w.mu.Unlock()
	}
	return nil
}

// check asks the daemon, and takes the keys from its reply.
func (w *Worker) check(ctx context.Context, c check) (reply checked, err error) {
	ctx, cancel := context.WithTimeout(ctx, absentTicks*w.Tick)
	defer cancel()
	c.Program = w.Program
	question, _ := json.Marshal(c) // it holds nothing that JSON refuses
	message, err := w.Conn.RequestWithContext(ctx, checkSubject(w.Conn.Role), question)
	if err == nil {
		err = json.Unmarshal(message.Data, &reply)
	}
	if err == nil && reply.Refusal != "" {
		err = fmt.Errorf("%w: %s", cluster.ErrRefused, reply.Refusal)
	}
	seals := map[cluster.Role]seal{}
	for role, key := range reply.Keys {
		if err == nil {
			seals[role], err = newSeal(key)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.heard = err == nil; w.heard {
		w.seals = seals
	}
	return reply, err
}

func (w *Worker) seal(role cluster.Role) seal {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.seals[role]
}
