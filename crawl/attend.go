package crawl

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"strings"
	"sync"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/internal/notify"
	"freshet/internal/store"
	"freshet/internal/timeutil"
)

const (
	// attendEvery is how often early visits are audited, and those that met an obstacle are tried again.
	attendEvery = time.Minute
	// claimWait is how soon a hurried URL is looked at again when a run is visiting it.
	claimWait = 100 * time.Millisecond
)

// attendant passes word from the transactions that hurry URLs to the loop that fetches them.
type attendant struct {
	// noted and topicNoted belong to the open transaction.
	noted      []string
	topicNoted bool

	mu      sync.Mutex
	origins map[string]bool
	// woken gives notice of origins, and topics that a hub has been discovered or lost.
	woken, topics notify.Signal
}

func newAttendant() *attendant {
	return &attendant{origins: map[string]bool{}, woken: notify.New(), topics: notify.New()}
}

// committed is called by the writer after each transaction, so that whoever is woken sees what that wrote.
func (a *attendant) committed() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, origin := range a.noted {
		a.origins[origin] = true
		a.woken.Notify()
	}
	if a.topicNoted {
		a.topics.Notify()
	}
	a.noted, a.topicNoted = nil, false
}

func (a *attendant) take() map[string]bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	origins := a.origins
	a.origins = map[string]bool{}
	return origins
}

// RunPriorityQueue makes the visits that Prioritize and Pushed ask for, until ctx ends. They go through the same fetcher as a run's,
// so they keep the same pauses, are audited, and stop while the crawler is halted.
func (c *Crawler) RunPriorityQueue(ctx context.Context) {
	var lanes sync.WaitGroup
	defer lanes.Wait()
	type ending struct {
		origin string
		resume time.Time
	}
	ended, rested, ticks := make(chan ending), make(chan string), time.Tick(attendEvery)
	waiting, active, resting := c.hurriedOrigins(), map[string]bool{}, map[string]bool{}
	unaudited := false
	for {
		for origin := range waiting {
			if active[origin] || resting[origin] {
				continue
			}
			delete(waiting, origin)
			active[origin], unaudited = true, true
			lanes.Go(func() {
				select {
				case ended <- ending{origin, c.attend(ctx, origin)}:
				case <-ctx.Done():
				}
			})
		}
		select {
		case <-ctx.Done():
			return
		case <-c.attendant.woken:
			maps.Copy(waiting, c.attendant.take())
		case origin := <-rested:
			delete(resting, origin)
			waiting[origin] = true
		case e := <-ended:
			delete(active, e.origin)
			if !e.resume.IsZero() {
				resting[e.origin] = true
				lanes.Go(func() { remind(ctx, e.resume.Sub(c.wall()), rested, e.origin) })
			}
		case <-ticks:
			maps.Copy(waiting, c.hurriedOrigins())
			if unaudited {
				unaudited = len(active) > 0
				lanes.Go(c.auditEarlyVisits)
			}
		}
	}
}

func (c *Crawler) auditEarlyVisits() {
	if c.haltError() != nil {
		return // it has been said, and nothing was sent
	}
	if _, err := c.Audit(); err != nil {
		slog.Warn(err.Error())
	}
}

func (c *Crawler) hurriedOrigins() map[string]bool {
	origins := map[string]bool{}
	err := c.store.View(func(tx *store.Tx) error {
		return hurried.Scan(tx, "", func(key, _ string) bool {
			origin, _, _ := strings.Cut(key, " ")
			origins[origin] = true
			return true
		})
	})
	if err != nil {
		slog.Warn("the URLs that wait for an early visit cannot be read", "error", err)
	}
	return origins
}

// attend works through an origin's hurried URLs. If some are left, it returns when to try again.
func (c *Crawler) attend(ctx context.Context, origin string) (resume time.Time) {
	fetcher, err := c.door()
	if err == nil {
		l := &lane{run: &run{Crawler: c, fetcher: fetcher, started: c.wall()}, origin: origin, early: true}
		if resume, err = l.work(ctx); err == nil && resume.IsZero() && l.claimed {
			return c.wall().Add(claimWait)
		}
	}
	switch {
	case errors.Is(err, fetch.ErrHalted) || ctx.Err() != nil:
		return time.Time{} // the next call or tick tries again
	case err != nil:
		slog.Warn("an early visit failed", "origin", origin, "error", explainFullDisk(err))
		return c.wall().Add(attendEvery)
	}
	return timeutil.Earlier(resume, c.wall().Add(attendEvery))
}

// nextHurried claims the origin's most urgent hurried URL.
func (l *lane) nextHurried(ctx context.Context) (entry frontier.Entry, ok bool, err error) {
	for err = ctx.Err(); err == nil; {
		var lapsed string
		if entry, lapsed, err = l.claimHurried(); lapsed == "" {
			return entry, entry.URL != "", err
		}
		err = l.write(func(tx *store.Tx) error {
			if e, _, err := frontier.Get(tx, lapsed); err != nil || e.DueNow() {
				return err
			}
			return unhurry(tx, lapsed)
		})
	}
	return entry, false, err
}

// claimHurried returns an entry, or else a URL that is no longer due, or else nothing.
func (l *lane) claimHurried() (entry frontier.Entry, lapsed string, err error) {
	cramped := l.cramped()
	l.claimsMu.Lock()
	defer l.claimsMu.Unlock()
	l.claimed = false
	err = l.store.View(func(tx *store.Tx) error {
		var free string
		err := hurried.Scan(tx, l.origin+" ", func(_, url string) bool {
			if cramped && needsRoom(tx, url) {
				return true
			}
			if !l.claims[url] {
				free = url
			}
			l.claimed = l.claimed || free == ""
			return free == ""
		})
		e, known, failed := frontier.Get(tx, free)
		if known && e.DueNow() {
			entry, l.claims[free] = e, true
		} else if failed == nil {
			lapsed = free
		}
		return cmp.Or(err, failed)
	})
	return entry, lapsed, err
}
