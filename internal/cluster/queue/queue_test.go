package queue

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"freshet/internal/cluster"
	"freshet/internal/cluster/clustertest"
)

var (
	program = cluster.Program{Version: "1.0", Protocol: 1}
	plain   = Class{Ability: cluster.Visit}
	trusted = Class{Ability: cluster.Visit, Trusted: true}
)

// A stall of a busy machine may cause a redelivery at any tick, so only the tests that allow for one use the quick tick.
const (
	quick = 100 * time.Millisecond
	usual = cluster.Heartbeat
)

// rig is a queue on a real server, with a roster that a test sets.
type rig struct {
	*Queue
	t       *testing.T
	servers *clustertest.Servers
	tick    time.Duration
	stop    func()
	// nobody and nobodyTrusted say who is missing from the roster.
	nobody, nobodyTrusted atomic.Bool
}

func (r *rig) HasWorker(_ cluster.Ability, trusted bool) bool {
	return !r.nobody.Load() && (!trusted || !r.nobodyTrusted.Load())
}

func (r *rig) Peers() []cluster.Peer { return nil }

func newRig(t *testing.T, tick time.Duration) *rig {
	t.Parallel()
	r := &rig{t: t, servers: clustertest.Start(t, 1), tick: tick}
	r.startDaemon()
	return r
}

func (r *rig) startDaemon() {
	r.Queue = New(r.servers.Connect(cluster.Daemon), r, program)
	r.Tick = r.tick
	r.stop = sync.OnceFunc(must(r.Start()))
	r.t.Cleanup(r.stop)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type testWorker struct {
	*Worker
	// leave is Ctrl-C, and waits for the end.
	leave func()
}

func (r *rig) startWorker(role cluster.Role, slots int, do func(context.Context, *Task) error, changes ...func(*Worker)) testWorker {
	w := &Worker{
		Conn: r.servers.Connect(role), Program: program, Tick: r.tick, Welcome: func() bool { return true },
		Handlers: []Handler{{Ability: cluster.Visit, Slots: slots, Do: do}},
	}
	for _, change := range changes {
		change(w)
	}
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { w.Run(ctx) })
	r.t.Cleanup(running.Wait)
	return testWorker{w, func() { cancel(); running.Wait() }}
}

func shout(ctx context.Context, t *Task) error { return t.Reply(ctx, bytes.ToUpper(t.Data)) }

// hold keeps a job until the channel is closed, the job is called off or the test ends.
func (r *rig) hold(until <-chan struct{}) func(context.Context, *Task) error {
	return func(ctx context.Context, t *Task) error {
		select {
		case <-until:
			return shout(ctx, t)
		case <-ctx.Done():
		case <-r.t.Context().Done():
		}
		return ErrNotOurs
	}
}

type outcome struct {
	result string
	err    error
}

func (r *rig) submit(ctx context.Context, class Class, data string) <-chan outcome {
	done, q := make(chan outcome, 1), r.Queue
	go func() {
		var lease Lease
		result, err := q.Do(ctx, class, []byte(data), &lease)
		lease.Release()
		done <- outcome{string(result), err}
	}()
	return done
}

func (r *rig) want(done <-chan outcome, result string, err error) {
	r.t.Helper()
	clustertest.Eventually(r.t, "the end of a job", func() bool { return len(done) > 0 })
	if got := <-done; got.result != result || !errors.Is(got.err, err) {
		r.t.Fatalf("got %.40q, %v; want %.40q, %v", got.result, got.err, result, err)
	}
}

func (r *rig) stored(stream string) jetstream.StreamState {
	s, err := r.conn.JetStream.Stream(r.t.Context(), stream)
	if err != nil {
		return jetstream.StreamState{}
	}
	return s.CachedInfo().State
}

func (r *rig) awaitEmpty() {
	r.t.Helper()
	for _, role := range roles {
		clustertest.Eventually(r.t, "an empty stream and bucket", func() bool {
			return r.stored(streamName(role)).Msgs == 0 && r.stored("OBJ_"+bucketName(role)).Bytes < 10<<10 // the marks of deletions
		})
	}
}

func (w testWorker) await(t *testing.T, jobs int) {
	t.Helper()
	clustertest.Eventually(t, fmt.Sprint(jobs, " jobs on a worker"), func() bool { _, n := w.Report(); return n == jobs })
}

func TestJobsOfAnySizeComeBackAndLeaveNothing(t *testing.T) {
	r := newRig(t, usual)
	r.startWorker(cluster.TrustedWorker, 4, shout)
	for _, class := range []Class{plain, trusted} {
		for _, size := range []int{0, 1, maxInline - frameHeader - sealBytes, maxInline, 3 << 20} {
			r.want(r.submit(t.Context(), class, strings.Repeat("a", size)), strings.Repeat("A", size), nil)
		}
	}
	r.awaitEmpty()
	if s := r.Status(); s.ByWorkers != 10 || s.ByDaemon != 0 || s.Waiting != 0 || s.StandIns != nil {
		t.Errorf("status %+v", s)
	}
	if !r.inlineMemory.TryAcquire(inlineBytes) || !r.objectMemory.TryAcquire(MaxBytes+sealBytes) {
		t.Error("memory is still counted")
	}
}

func TestWorkersTakeWhatTheyHaveRoomForAndUrgentJobsPass(t *testing.T) {
	r := newRig(t, usual)
	release := make(chan struct{})
	do := func(ctx context.Context, task *Task) error {
		if task.Class.Urgent {
			return shout(ctx, task)
		}
		return r.hold(release)(ctx, task)
	}
	workers := []testWorker{r.startWorker(cluster.Worker, 3, do), r.startWorker(cluster.Worker, 3, do)}
	var backlog []<-chan outcome
	for i := range 20 {
		backlog = append(backlog, r.submit(t.Context(), plain, fmt.Sprint("job ", i)))
	}
	for _, w := range workers {
		w.await(t, 3)
	}
	r.want(r.submit(t.Context(), Class{Ability: cluster.Visit, Urgent: true}, "pushed"), "PUSHED", nil)
	clustertest.Eventually(t, "the status", func() bool { s := r.Status(); return s.Waiting == 20 && s.Held == 6 })
	close(release)
	for i, done := range backlog {
		r.want(done, fmt.Sprint("JOB ", i), nil)
	}
}

func TestJobOfADeadWorkerIsRedelivered(t *testing.T) {
	r := newRig(t, 4*quick)
	first := r.startWorker(cluster.Worker, 1, r.hold(nil))
	done := r.submit(t.Context(), plain, "otter")
	first.await(t, 1)
	first.Conn.Close()
	r.startWorker(cluster.Worker, 1, shout)
	r.want(done, "OTTER", nil)
}

func TestSecondResultIsDroppedWithItsObject(t *testing.T) {
	r := newRig(t, usual)
	replied := make(chan error, 10)
	r.startWorker(cluster.Worker, 1, func(ctx context.Context, task *Task) error {
		replied <- errors.Join(task.Reply(ctx, []byte("first")), task.Reply(context.WithoutCancel(ctx), make([]byte, 1<<20)))
		return nil
	})
	r.want(r.submit(t.Context(), plain, "otter"), "first", nil)
	if err := <-replied; err != nil {
		t.Fatal(err)
	}
	r.awaitEmpty()
}

func TestLostResultHasTheJobDoneAgain(t *testing.T) {
	r := newRig(t, usual)
	r.startWorker(cluster.Worker, 1, func(ctx context.Context, task *Task) error {
		if task.Delivery == 1 {
			return nil
		}
		return shout(ctx, task)
	})
	r.want(r.submit(t.Context(), plain, "otter"), "OTTER", nil)
}

func TestCancelledJobStopsOnItsWorker(t *testing.T) {
	r := newRig(t, usual)
	w := r.startWorker(cluster.Worker, 1, r.hold(nil))
	ctx, cancel := context.WithCancel(t.Context())
	done := r.submit(ctx, plain, "otter")
	w.await(t, 1)
	cancel()
	r.want(done, "", context.Canceled)
	w.await(t, 0)
	r.awaitEmpty()
}

func TestWorkerDropsTheJobsOfAnEarlierDaemon(t *testing.T) {
	r := newRig(t, usual)
	w := r.startWorker(cluster.Worker, 1, func(ctx context.Context, task *Task) error {
		if string(task.Data) == "new" {
			return shout(ctx, task)
		}
		return r.hold(nil)(ctx, task)
	})
	r.submit(t.Context(), plain, "old")
	r.submit(t.Context(), plain, "old")
	w.await(t, 1)
	r.stop()
	r.startDaemon()
	r.want(r.submit(t.Context(), plain, "new"), "NEW", nil)
	r.awaitEmpty()
}

func TestLeavingWorkerFinishesOneJobAndHandsBackAnother(t *testing.T) {
	r := newRig(t, usual)
	leaving := make(chan struct{})
	w := r.startWorker(cluster.Worker, 2, func(ctx context.Context, task *Task) error {
		if <-leaving; string(task.Data) == "waits" {
			return errors.New("no turn")
		}
		return task.Reply(ctx, []byte("finished"))
	})
	flying, waiting := r.submit(t.Context(), plain, "flies"), r.submit(t.Context(), plain, "waits")
	w.await(t, 2)
	go w.leave()
	clustertest.Eventually(t, "the worker to offer nothing", func() bool { abilities, _ := w.Report(); return abilities == nil })
	close(leaving)
	r.want(flying, "finished", nil)
	r.startWorker(cluster.Worker, 1, shout)
	r.want(waiting, "WAITS", nil)
}

func TestLeavingWorkerDoesNotWaitForADaemonThatIsGone(t *testing.T) {
	t.Parallel()
	leaving, leave := context.WithCancel(t.Context())
	leave()
	w := &Worker{Tick: time.Millisecond, Welcome: func() bool { return false }}
	working, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if w.keepSettling(leaving, working); working.Err() != nil {
		t.Error("it has waited on")
	}
}

func TestJobThatKillsItsWorkersFailsAlone(t *testing.T) {
	r := newRig(t, 4*quick)
	var deaths atomic.Int32
	died, poisonOver := make(chan struct{}, 100), make(chan struct{})
	do := func(ctx context.Context, task *Task) error {
		if string(task.Data) != "poison" {
			return r.hold(poisonOver)(ctx, task)
		}
		if err := task.Risk(ctx); err != nil {
			return err
		}
		task.worker.Conn.Close()
		deaths.Add(1)
		died <- struct{}{}
		return nil
	}
	innocent, poison := r.submit(t.Context(), plain, "otter"), r.submit(t.Context(), plain, "poison")
	for len(poison) == 0 {
		r.startWorker(cluster.Worker, 2, do)
		clustertest.Eventually(t, "a death or the job's end", func() bool { return len(died) > 0 || len(poison) > 0 })
		if len(died) > 0 {
			<-died
		}
	}
	r.want(poison, "", ErrLethal)
	close(poisonOver)
	r.want(innocent, "OTTER", nil)
	if n := deaths.Load(); n > 1+maxTries {
		t.Errorf("%d workers died", n)
	}
}

func TestDaemonDoesNotTakeBackAJobThatKilledAWorker(t *testing.T) {
	r := newRig(t, usual)
	r.startWorker(cluster.Worker, 1, func(ctx context.Context, task *Task) error {
		if task.Delivery == 1 {
			return nil
		}
		if err := task.Risk(ctx); err != nil {
			return err
		}
		task.worker.Conn.Close()
		r.nobody.Store(true)
		return nil
	})
	r.want(r.submit(t.Context(), plain, "poison"), "", ErrLethal)
}

func TestDaemonStandsInAndSaysWhy(t *testing.T) {
	r := newRig(t, usual)
	why := func(part string) {
		t.Helper()
		if s := r.Status().StandIns; len(s) != 1 || !strings.Contains(s[0].Why, part) {
			t.Fatalf("stand-ins %+v, want one with %q", s, part)
		}
	}
	waiting := r.submit(t.Context(), trusted, "otter")
	clustertest.Eventually(t, "the job to be stored", func() bool { return r.stored(streamName(cluster.TrustedWorker)).Msgs == 1 })
	r.nobodyTrusted.Store(true)
	r.want(waiting, "", ErrNoWorker)
	why("cluster.trusted = true")
	r.nobody.Store(true)
	why("no worker is up")

	r.nobody.Store(false)
	r.nobodyTrusted.Store(false)
	if s := r.Status(); s.StandIns != nil || s.ByDaemon != 1 {
		t.Errorf("status %+v", s)
	}
	waiting = r.submit(t.Context(), trusted, "otter")
	r.servers.Nodes[0].Kill()
	r.want(waiting, "", ErrNoWorker)
	why("no NATS server can be reached")
}

func TestWorkGoesOnAfterTheStreamsAreLost(t *testing.T) {
	r := newRig(t, usual)
	done := r.submit(t.Context(), plain, "otter")
	clustertest.Eventually(t, "the job to be stored", func() bool { return r.stored(streamName(cluster.Worker)).Msgs == 1 })
	if err := r.conn.JetStream.DeleteStream(t.Context(), streamName(cluster.Worker)); err != nil {
		t.Fatal(err)
	}
	r.startWorker(cluster.Worker, 1, shout)
	r.want(done, "OTTER", nil)
}

func TestWorkerThatIsRefusedOrIncompatibleTakesNothing(t *testing.T) {
	r := newRig(t, quick)
	r.startWorker(cluster.Worker, 1, shout, func(w *Worker) { w.Program.Protocol++ })
	r.startWorker(cluster.Worker, 1, shout, func(w *Worker) { w.Welcome = func() bool { return false } })
	r.want(r.submit(t.Context(), plain, "otter"), "", ErrNoWorker)
}

func TestUnableWorkerLeavesTheJobToAnother(t *testing.T) {
	r := newRig(t, usual)
	w := r.startWorker(cluster.Worker, 1, func(context.Context, *Task) error { return ErrUnable })
	done := r.submit(t.Context(), plain, "otter")
	clustertest.Eventually(t, "the worker to offer nothing", func() bool { abilities, _ := w.Report(); return abilities == nil })
	r.startWorker(cluster.Worker, 1, shout)
	r.want(done, "OTTER", nil)
}

func TestWorkerThatLacksARightLetsGoOfItsJobs(t *testing.T) {
	r := newRig(t, 4*quick)
	w := r.startWorker(cluster.Worker, 2, r.hold(nil))
	done := r.submit(t.Context(), plain, "otter")
	w.await(t, 1)
	must(0, w.Conn.Publish("freshet.denied", nil))
	clustertest.Eventually(t, "the worker to offer nothing", func() bool { abilities, _ := w.Report(); return abilities == nil })
	r.startWorker(cluster.Worker, 1, shout)
	r.want(done, "OTTER", nil)
}

func TestTrustedJobsAreHiddenFromPlainWorkersAndFromTheDisk(t *testing.T) {
	r := newRig(t, usual)
	const secret = "token=hunter2"
	w := r.startWorker(cluster.Worker, 1, shout)
	large := strings.Repeat(secret, 100_000)
	small, big := r.submit(t.Context(), trusted, secret), r.submit(t.Context(), trusted, large)
	r.want(r.submit(t.Context(), plain, large), strings.ToUpper(large), nil)
	clustertest.Eventually(t, "the jobs to be stored", func() bool { return r.stored(streamName(cluster.TrustedWorker)).Msgs == 2 })
	if w.seal(cluster.TrustedWorker).AEAD != nil {
		t.Error("a plain worker has the key of trusted jobs")
	}
	err := filepath.WalkDir(r.servers.Nodes[0].Dir, func(path string, _ fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(secret)) {
			return fmt.Errorf("%s holds the secret", path)
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}

	stream, objects := streamName(cluster.TrustedWorker), bucketName(cluster.TrustedWorker)
	denied := func(what string, try func(*cluster.Conn) error) {
		c := r.servers.Connect(cluster.Worker)
		_ = try(c)
		clustertest.Eventually(t, "a refusal of "+what, func() bool { return errors.Is(c.Problem(), nats.ErrPermissionViolation) })
	}
	for _, subject := range []string{
		"$JS.API.CONSUMER.MSG.NEXT." + stream + ".visit", "$JS.API.STREAM.MSG.GET." + stream, "$JS.ACK." + stream + ".visit.1.1.1.1.0",
		"$JS.API.DIRECT.GET.OBJ_" + objects, "$JS.API.DIRECT.GET.OBJ_" + objects + ".x", "$O." + objects + ".M.x",
		resultSubject(cluster.TrustedWorker), checkSubject(cluster.TrustedWorker), plain.subject(1),
	} {
		denied(subject, func(c *cluster.Conn) error { return c.Publish(subject, nil) })
	}
	for _, subject := range []string{trusted.subject("*"), resultSubject(cluster.TrustedWorker), "_INBOX.freshet.trusted.>"} {
		denied(subject, func(c *cluster.Conn) error { _, err := c.SubscribeSync(subject); return err })
	}

	r.startWorker(cluster.TrustedWorker, 1, shout)
	r.want(small, strings.ToUpper(secret), nil)
	r.want(big, strings.ToUpper(large), nil)
}
