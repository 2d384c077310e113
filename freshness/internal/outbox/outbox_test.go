package outbox

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"freshet/internal/store"
	"freshet/internal/store/storetest"
)

// office is an outbox on a real store under a fake clock. Answer plays the recipients.
type office struct {
	*Outbox
	t      *testing.T
	began  time.Time
	stop   func()
	answer func(context.Context, Message) Attempt

	mu   sync.Mutex
	sent []sending
}

type sending struct {
	Message
	at time.Duration
}

func simulate(t *testing.T, answer func(context.Context, Message) Attempt, test func(*office)) {
	synctest.Test(t, func(t *testing.T) {
		s, _ := storetest.Open(t, t.TempDir())
		o := &office{Outbox: &Outbox{store: s}, t: t, began: time.Now(), stop: func() {}, answer: answer}
		o.restart()
		defer func() { o.stop() }()
		test(o)
	})
}

func (o *office) restart() {
	o.stop()
	o.Outbox = New(o.store, func(ctx context.Context, m Message) Attempt {
		o.mu.Lock()
		o.sent = append(o.sent, sending{m, time.Since(o.began).Truncate(time.Second)})
		o.mu.Unlock()
		return o.answer(ctx, m)
	})
	ctx, cancel := context.WithCancel(o.t.Context())
	var running sync.WaitGroup
	running.Go(func() { o.check(o.Run(ctx)) })
	o.stop = func() { cancel(); running.Wait() }
	synctest.Wait()
}

func (o *office) check(err error) {
	if err != nil {
		o.t.Error(err)
	}
}

func (o *office) add(to string, items ...string) {
	o.check(o.store.Update(func(tx *store.Tx) error { return o.Add(tx, to, items) }))
	synctest.Wait()
}

// after lets time pass, and returns every attempt so far as "to[items]@time".
func (o *office) after(d time.Duration) (attempts []string) {
	time.Sleep(d)
	synctest.Wait()
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, s := range o.sent {
		attempts = append(attempts, fmt.Sprint(s.To, s.Items, "@", s.at))
	}
	return attempts
}

func (o *office) want(d time.Duration, attempts ...string) {
	o.t.Helper()
	if got := o.after(d); !slices.Equal(got, attempts) {
		o.t.Errorf("attempts: %q\nwant: %q", got, attempts)
	}
}

func (o *office) state(to string) (queue Queue, last LogEntry) {
	o.check(o.store.View(func(tx *store.Tx) error {
		log, err := Log(tx, to, 1)
		o.check(err)
		last = log[0]
		queue, err = QueueOf(tx, to)
		return err
	}))
	return queue, last
}

func takenIf(ok bool) Attempt {
	if ok {
		return Attempt{Outcome: Delivered}
	}
	return Attempt{Outcome: Failed}
}

func TestAFailureIsRepeatedEverMoreSlowlyUnderOneID(t *testing.T) {
	simulate(t, func(_ context.Context, m Message) Attempt { return takenIf(m.Attempts == 3) }, func(o *office) {
		o.add("a", "x")
		time.Sleep(2 * time.Second)
		o.restart()
		o.want(time.Hour, "a[x]@0s", "a[x]@1s", "a[x]@3s", "a[x]@7s")
		if queue, last := o.state("a"); queue != (Queue{}) || last.Outcome != Delivered || last.Try != 4 || last.Delivery != o.sent[0].ID {
			t.Errorf("lane %+v after %+v", queue, last)
		}
	})
}

func TestARecipientThatHangsHoldsUpNobodyAndLosesNothing(t *testing.T) {
	hanging := true
	simulate(t, func(ctx context.Context, m Message) Attempt {
		if m.To == "slow" && hanging {
			<-ctx.Done()
		}
		return takenIf(ctx.Err() == nil)
	}, func(o *office) {
		for _, item := range []string{"x", "y", "z"} {
			o.add("slow", item)
			o.add("quick", item)
		}
		o.stop()
		hanging = false
		o.restart()
		o.want(time.Hour, "slow[x]@0s", "quick[x]@0s", "quick[y]@0s", "quick[z]@0s", "slow[x]@0s", "slow[y z]@0s")
	})
}

func TestAMessageThatIsNeverTakenLetsOthersPassAndIsGivenUp(t *testing.T) {
	simulate(t, func(_ context.Context, m Message) Attempt { return takenIf(m.Items[0] != "bad") }, func(o *office) {
		o.add("a", "bad")
		o.add("a", "good")
		o.want(time.Second, "a[bad]@0s", "a[good]@1s", "a[bad]@1s")
		attempts := len(o.after(MaxAge + 2*longestPause))
		if queue, last := o.state("a"); queue.Waiting != 0 || last.Outcome != GivenUp || attempts < 72 || attempts > 90 {
			t.Errorf("lane %+v after %d attempts and %+v", queue, attempts, last)
		}
		o.add("a", "good")
		if _, last := o.state("a"); last.Outcome != Delivered {
			t.Errorf("afterwards: %+v", last)
		}
	})
}

func TestRetryAfterHoldsThroughARestartAndNewMessages(t *testing.T) {
	simulate(t, func(_ context.Context, m Message) Attempt {
		attempt := takenIf(m.Attempts > 0 || m.Items[0] == "y")
		attempt.RetryAfter = 2 * time.Hour
		return attempt
	}, func(o *office) {
		o.add("a", "x")
		o.restart()
		o.add("a", "y")
		o.want(3*time.Hour, "a[x]@0s", "a[y]@2h0m0s", "a[x]@2h0m0s")
	})
}

func TestALaneIsBoundedAndCanBeCancelled(t *testing.T) {
	simulate(t, func(context.Context, Message) Attempt { return takenIf(false) }, func(o *office) {
		o.stop()
		o.add("a", make([]string, maxWaiting*MaxItems+3)...)
		if queue, last := o.state("a"); queue.Waiting != maxWaiting || last.Outcome != GivenUp || last.Items != 3 {
			t.Errorf("lane %+v after %+v", queue, last)
		}
		o.check(o.store.Update(func(tx *store.Tx) error { return o.Cancel(tx, "a") }))
		o.restart()
		o.want(time.Hour)
	})
}

func TestAMessageOutlivesALongStopOfTheDaemon(t *testing.T) {
	simulate(t, func(context.Context, Message) Attempt { return takenIf(true) }, func(o *office) {
		o.stop()
		o.add("a", "x")
		time.Sleep(100 * time.Hour)
		o.restart()
		o.want(0, "a[x]@100h0m0s")
	})
}
