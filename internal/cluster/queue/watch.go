package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"freshet/internal/cluster"
	"freshet/internal/timeutil"
)

// The time limits, in ticks.
const (
	// helloTicks is how long after the daemon's start its jobs wait for a first worker.
	helloTicks = 3
	// absentTicks outlasts the move to another NATS server, and the time between a worker's checks.
	absentTicks = 3
	// ackTicks is how long JetStream waits for a silent worker before it delivers the job to another.
	ackTicks = 10
	// stuckTicks is how long JetStream may fail, or the workers leave a class alone, before the daemon stands in. It outlasts
	// an election, and a redelivery.
	stuckTicks = 30
)

// standInMemory outlasts the time between daily runs. After it, the source that needed a worker may be gone.
const standInMemory = 25 * time.Hour

// line is the state of one class.
type line struct {
	room chan struct{}
	out  int
	// moved is when a worker last held or finished one of its jobs. Until stuck the daemon does them itself.
	moved, stuck time.Time
	// standIn is why the daemon last did one of its jobs. It is empty again once a worker could.
	standIn string
	stoodIn time.Time
}

// health is what the queue knows of NATS.
type health struct {
	// started is zero until Start. connected is when NATS was last reached, and kept when JetStream last worked.
	started, connected, kept time.Time
	reviewed                 time.Time
	// ready says that the streams are there, and trouble why they are not.
	ready   bool
	trouble error
}

// whyNoWorker says why the daemon has to do the jobs of a class itself, or is empty.
func (q *Queue) whyNoWorker(class Class, now time.Time) string {
	starting := now.Sub(q.started) < helloTicks*q.Tick
	switch {
	case q.started.IsZero():
		return "no daemon is running"
	case now.Sub(q.connected) > absentTicks*q.Tick && !q.conn.IsConnected():
		return cmp.Or(q.conn.Problem(), errors.New("NATS cannot be reached")).Error()
	case !q.roster.HasWorker(class.Ability, class.Trusted):
		if starting {
			return ""
		}
		return q.whyNoneIsUp(class)
	case q.trouble != nil && now.Sub(q.kept) > stuckTicks*q.Tick:
		return fmt.Sprintf("JetStream cannot keep the jobs (%v)", q.trouble)
	case now.Before(q.lines[class].stuck):
		return "the workers take no jobs; see their logs"
	}
	return ""
}

func (q *Queue) whyNoneIsUp(class Class) string {
	switch {
	case !q.roster.HasWorker(cluster.Visit, false):
		return "no worker is up and able to work"
	case class.Trusted && !q.roster.HasWorker(cluster.Visit, true):
		return "a source with credentials, a private address, limited pages or a secret in its URL needs a trusted worker; " +
			"on a worker, set cluster.trusted = true and sign in as the NATS user for trusted workers"
	case class.Ability == cluster.Render && class.Trusted:
		return "no trusted worker has a browser; install Chromium on one"
	case class.Ability == cluster.Render:
		return "no worker has a browser; install Chromium on one"
	}
	return "no worker that may take them can " + string(class.Ability)
}

// Workers counts those that are up and may take the jobs of a class.
func (q *Queue) Workers(class Class) (n int) {
	for _, p := range q.roster.Peers() {
		if p.State == cluster.Up && mayTake(p.Role, class.role()) && slices.Contains(p.Worker.Abilities, class.Ability) {
			n++
		}
	}
	return n
}

// HasWorker is a quick Workers(class) > 0.
func (q *Queue) HasWorker(class Class) bool { return q.roster.HasWorker(class.Ability, class.Trusted) }

// StandsIn reports whether the daemon has to do a job of a class itself, and if so counts the job. Do asks it first.
func (q *Queue) StandsIn(class Class) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	why := q.whyNoWorker(class, time.Now())
	if q.noteStandIn(class, why); why != "" {
		q.byDaemon++
	}
	return why != ""
}

func (q *Queue) noteStandIn(class Class, why string) {
	class.Urgent = false
	l := q.lines[class]
	if why != "" && why != l.standIn && !q.started.IsZero() {
		slog.Warn("the daemon does the work itself", "jobs", class.Ability, "cause", why)
	}
	l.standIn, l.stoodIn = why, time.Now()
}

// awaitStreams reports whether the streams are there, once that is known.
func (q *Queue) awaitStreams(ctx context.Context, class Class) bool {
	for {
		q.mu.Lock()
		ready, why := q.ready, q.whyNoWorker(class, time.Now())
		q.mu.Unlock()
		if ready || why != "" || timeutil.Sleep(ctx, q.Tick/10) != nil {
			return ready
		}
	}
}

// watch takes back the jobs that no worker will do, and publishes those again that may have been lost.
func (q *Queue) watch(ctx context.Context) {
	for timeutil.Sleep(ctx, q.Tick/4) == nil {
		for _, j := range q.review(time.Now()) {
			q.publish(j)
		}
	}
}

func (q *Queue) review(now time.Time) (again []*job) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.conn.IsConnected() {
		q.connected = now
	}
	slept := now.Sub(q.reviewed) > absentTicks*q.Tick // so the silence was our own
	q.reviewed = now
	reasons := map[Class]string{}
	for class, l := range q.lines {
		if l.out == 0 {
			continue
		}
		if slept {
			l.moved = now
		} else if now.Sub(l.moved) > stuckTicks*q.Tick {
			l.stuck = now.Add(stuckTicks * q.Tick)
		}
		if reasons[class] = q.whyNoWorker(class, now); reasons[class] != "" {
			q.noteStandIn(class, reasons[class])
		}
	}
	for _, j := range q.jobs {
		switch {
		case now.Sub(j.held) < absentTicks*q.Tick: // a worker that is leaving still finishes it
		case reasons[j.class] != "":
			q.takeBack(j)
		case q.ready && now.Sub(j.sent) > ackTicks*q.Tick:
			j.sent, again = now, append(again, j)
		}
	}
	return again
}

// keepStreams makes the streams, and looks for them again after each new connection, and while jobs stay untaken.
func (q *Queue) keepStreams(ctx context.Context) {
	var connections uint64
	for first := true; ctx.Err() == nil; _ = timeutil.Sleep(ctx, q.Tick/4) {
		before := connections
		if connections = q.conn.Stats().Reconnects; !q.conn.IsConnected() || (connections == before && !q.doubtsStreams(time.Now())) {
			continue
		}
		var err error
		for _, role := range roles {
			if err == nil {
				err = makeStreams(ctx, q.conn, role, ackTicks*q.Tick, first)
			}
		}
		for _, j := range q.noteStreams(err) {
			q.publish(j)
		}
		if first = first && err != nil; err != nil {
			_ = timeutil.Sleep(ctx, q.Tick)
		}
	}
}

func (q *Queue) doubtsStreams(now time.Time) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, l := range q.lines {
		if l.out > 0 && min(now.Sub(l.moved), now.Sub(q.kept)) > absentTicks*q.Tick {
			return true
		}
	}
	return !q.ready
}

// noteStreams returns the jobs to publish now that the streams are known to be there.
func (q *Queue) noteStreams(trouble error) (again []*job) {
	now := time.Now()
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.ready || trouble == nil {
		q.kept = now
	}
	if q.ready, q.trouble = trouble == nil, trouble; trouble != nil {
		return nil
	}
	for _, j := range q.jobs {
		if now.Sub(j.held) > absentTicks*q.Tick {
			j.sent, again = now, append(again, j)
		}
	}
	return again
}

// Status asks nothing of NATS.
func (q *Queue) Status() cluster.Jobs {
	now := time.Now()
	q.mu.Lock()
	defer q.mu.Unlock()
	s := cluster.Jobs{Waiting: len(q.jobs), ByWorkers: q.byWorkers, ByDaemon: q.byDaemon}
	for _, j := range q.jobs {
		if now.Sub(j.held) < absentTicks*q.Tick {
			s.Held++
		}
	}
	for _, role := range roles {
		for _, class := range classes(role) {
			l := q.lines[class]
			if l.standIn == "" || now.Sub(l.stoodIn) > standInMemory {
				continue
			}
			if why := q.whyNoWorker(class, now); why == "" {
				l.standIn = ""
			} else {
				s.StandIns = append(s.StandIns, cluster.StandIn{Ability: class.Ability, Trusted: class.Trusted, Why: why})
			}
		}
	}
	return s
}
