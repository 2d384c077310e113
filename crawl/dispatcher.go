package crawl

import (
	"context"
	"maps"
	"time"

	"freshet/crawl/internal/crawldb"
	"freshet/internal/timeutil"
)

// dispatcher keeps one goroutine going for each origin that has work.
type dispatcher struct {
	// origins are those that may have work.
	origins *crawldb.OriginSet
	// work returns when an origin has nothing left, or with a time before which it is no use trying again.
	// An error stops the dispatcher.
	work func(ctx context.Context, origin string) (retry time.Time, err error)
	now  func() time.Time
	// onTick is called at each tick, and told whether any origin is being worked on.
	ticks  <-chan time.Time
	onTick func(busy bool)
	// untilIdle stops the dispatcher as soon as none is. Otherwise it runs until its context ends.
	untilIdle bool
}

// run returns the first error of its work, once all of that has ended.
func (d dispatcher) run(ctx context.Context) (failure error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	type ending struct {
		origin string
		retry  time.Time
		err    error
	}
	ended, retried, done := make(chan ending), make(chan string), ctx.Done()
	// An origin that gets more work while it is active or backing off stays pending until that is over.
	pending, active, backingOff := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for {
		maps.Copy(pending, d.origins.Take())
		for origin := range pending {
			if active[origin] || backingOff[origin] || ctx.Err() != nil {
				continue
			}
			delete(pending, origin)
			active[origin] = true
			go func() {
				retry, err := d.work(ctx, origin)
				ended <- ending{origin, retry, err}
			}()
		}
		if len(active) == 0 && (d.untilIdle || ctx.Err() != nil) {
			return failure
		}
		select {
		case <-done:
			done = nil
		case <-d.origins.Grown:
		case <-d.ticks:
			d.onTick(len(active) > 0)
		case origin := <-retried:
			delete(backingOff, origin)
			pending[origin] = true
		case e := <-ended:
			delete(active, e.origin)
			if e.err != nil && failure == nil {
				failure = e.err
				stop()
			}
			if !e.retry.IsZero() {
				backingOff[e.origin] = true
				go sendAfter(ctx, e.retry.Sub(d.now()), retried, e.origin)
			}
		}
	}
}

func sendAfter(ctx context.Context, wait time.Duration, to chan<- string, origin string) {
	if timeutil.Sleep(ctx, wait) == nil {
		select {
		case to <- origin:
		case <-ctx.Done():
		}
	}
}
