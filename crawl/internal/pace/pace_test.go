package pace

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"freshet/crawl/internal/writeback"
	"freshet/internal/journal"
)

// rig is a pacer under a fake clock, with a second between a host's requests and half a second between an address's.
type rig struct {
	*Pacer
	t     *testing.T
	began time.Time
}

func simulate(t *testing.T, test func(rig)) {
	synctest.Test(t, func(t *testing.T) {
		states := writeback.New(func(string) (State, error) { return State{}, nil })
		politeness := journal.Politeness{Delay: time.Second, AddressDelay: time.Second / 2, DelayFactor: 3}
		r := rig{New(states, politeness, NewClock(time.Now)), t, time.Now()}
		r.Start()
		test(r)
	})
}

func line(kind journal.RequestKind, r Request) journal.Request {
	return journal.Request{At: time.Now(), Kind: kind, URL: "http://" + r.Host + "/", Address: r.Address, Own: r.Own}
}

// send makes a request that takes so long and gets that status, as the fetcher would, and returns when it left.
func (r rig) send(request Request, took time.Duration, status int) (time.Duration, error) {
	release, err := r.Wait(r.t.Context(), request)
	if err != nil {
		return 0, err
	}
	defer release()
	left := time.Since(r.began)
	r.Observe(line(journal.Sent, request))
	time.Sleep(took)
	done := line(journal.Done, request)
	done.Status, done.Took = status, took
	done.Pause, _ = r.Penalty(done)
	r.Observe(done)
	return left, nil
}

func (r rig) wantBetween(what string, got, least, most time.Duration) {
	r.t.Helper()
	if got < least || got > most {
		r.t.Errorf("%s after %s, want %s to %s", what, got, least, most)
	}
}

const instant = time.Millisecond

func TestAHostsPauseIsTheLongestThatApplies(t *testing.T) {
	for name, c := range map[string]struct {
		request     Request
		took, pause time.Duration
	}{
		"the setting":                 {Request{}, instant, time.Second},
		"Crawl-delay":                 {Request{CrawlDelay: 7 * time.Second}, instant, 7 * time.Second},
		"a slow response":             {Request{CrawlDelay: 7 * time.Second}, 4 * time.Second, 12 * time.Second},
		"a very slow response":        {Request{}, 29 * time.Second, maxSlowdown},
		"an own server":               {Request{Own: true}, 4 * time.Second, 0},
		"an own server's Crawl-delay": {Request{Own: true, CrawlDelay: 2 * time.Second}, 4 * time.Second, 2 * time.Second},
	} {
		simulate(t, func(r rig) {
			c.request.Host, c.request.Address = "a.test", "11.0.0.1"
			_, _ = r.send(c.request, c.took, http.StatusOK)
			left, _ := r.send(c.request, instant, http.StatusOK)
			r.wantBetween(name, left-c.took, c.pause, c.pause+c.pause/25)
		})
	}
}

func TestAHostThatMustWaitLetsItsNeighboursPass(t *testing.T) {
	simulate(t, func(r rig) {
		slow := Request{Host: "slow.test", Address: "11.0.0.1", CrawlDelay: 10 * time.Second}
		_, _ = r.send(slow, instant, http.StatusOK)
		var waiting sync.WaitGroup
		waiting.Go(func() {
			left, _ := r.send(slow, instant, http.StatusOK)
			r.wantBetween("the slow host", left, 10*time.Second, 11*time.Second)
		})
		synctest.Wait()
		left, _ := r.send(Request{Host: "b.test", Address: "11.0.0.1"}, instant, http.StatusOK)
		r.wantBetween("its neighbour", left, time.Second/2, time.Second/2+instant)
		waiting.Wait()
	})
}

func TestEveryFourthTurnGoesToTheLeastUrgent(t *testing.T) {
	simulate(t, func(r rig) {
		_, _ = r.send(Request{Host: "first.test", Address: "11.0.0.1"}, instant, http.StatusOK)
		served := make(chan int, 6)
		for priority := range cap(served) {
			go func() {
				_, _ = r.send(Request{Host: fmt.Sprint("host", priority), Address: "11.0.0.1", Priority: priority}, instant, http.StatusOK)
				served <- priority
			}()
		}
		var order []int
		for range cap(served) {
			order = append(order, <-served)
		}
		if want := []int{0, 1, 2, 5, 3, 4}; !slices.Equal(order, want) {
			t.Errorf("served in the order %v, want %v", order, want)
		}
	})
}

func TestAnOwnServerGetsFourRequestsAtOnce(t *testing.T) {
	simulate(t, func(r rig) {
		var requests sync.WaitGroup
		for range 2 * ownConnections {
			requests.Go(func() {
				_, _ = r.send(Request{Host: "a.test", Address: "10.0.0.1", Own: true}, time.Second, http.StatusOK)
			})
		}
		requests.Wait()
		r.wantBetween("the last response", time.Since(r.began), 2*time.Second, 2*time.Second)
	})
}

func TestThePauseAfterA429DoublesUntilAGoodAnswer(t *testing.T) {
	simulate(t, func(r rig) {
		request := Request{Host: "a.test", Address: "11.0.0.1"}
		for _, step := range []struct {
			status int
			pause  time.Duration
		}{{429, time.Minute}, {429, 2 * time.Minute}, {429, 4 * time.Minute}, {200, 0}, {429, time.Minute}} {
			if _, err := r.send(request, instant, step.status); err != nil {
				r.t.Fatal(err)
			}
			if step.pause == 0 {
				continue
			}
			answered := time.Now()
			_, err := r.Wait(r.t.Context(), request)
			if paused, ok := errors.AsType[*PausedError](err); !ok || paused.Until.Sub(answered) != step.pause || !r.Revoked(request) {
				r.t.Fatalf("%v, want a pause of %s", err, step.pause)
			}
			time.Sleep(step.pause)
		}
	})
}

func TestFailuresInARowPauseAHostAndThenMarkIt(t *testing.T) {
	simulate(t, func(r rig) {
		request := Request{Host: "a.test", Address: "11.0.0.1"}
		var got []string
		for range failing {
			next := line(journal.Done, request)
			next.Status = http.StatusBadGateway
			got = append(got, fmt.Sprint(r.Penalty(next)))
			_, _ = r.send(request, instant, next.Status)
		}
		if want := []string{"0s false", "0s false", "2s false", "4s false", "8s false", "16s true"}; !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	})
}

func TestARequestThatACrashCutOffCountsAsEndingAtTheRestart(t *testing.T) {
	simulate(t, func(r rig) {
		request := Request{Host: "a.test", Address: "11.0.0.1"}
		r.Observe(line(journal.Sent, request))
		time.Sleep(5 * time.Second)
		r.Start()
		left, _ := r.send(request, instant, http.StatusOK)
		r.wantBetween("the next request", left, 6*time.Second, 6*time.Second+time.Second/25)
	})
}

func TestAWaitEndsWithItsContext(t *testing.T) {
	simulate(t, func(r rig) {
		request := Request{Host: "a.test", Address: "11.0.0.1", CrawlDelay: time.Minute}
		_, _ = r.send(request, instant, http.StatusOK)
		ctx, cancel := context.WithTimeout(r.t.Context(), time.Second)
		defer cancel()
		if _, err := r.Wait(ctx, request); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		synctest.Wait()
		if len(r.queues) > 0 {
			t.Error("an empty queue is kept")
		}
	})
}

func TestSteadyTimeIgnoresASettingOfTheWallClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var step time.Duration
		wall := func() time.Time { return time.Now().Add(step) }
		clock := NewClock(wall)
		first := clock.Read()
		step = -time.Hour
		time.Sleep(time.Second)
		second := clock.Read()
		if second.Steady.Sub(first.Steady) != time.Second || !second.Wall().Equal(wall()) {
			t.Errorf("%+v, then %+v", first, second)
		}
		time.Sleep(time.Second)
		restarted := NewClock(wall)
		if restarted.Continue(second); restarted.Now().Sub(first.Steady) != 2*time.Second {
			t.Errorf("after a restart it is %s", restarted.Now())
		}
	})
}
