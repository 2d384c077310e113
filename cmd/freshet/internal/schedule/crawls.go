// Package schedule decides when the daemon crawls and when it builds. It does neither itself.
package schedule

import (
	"context"
	"time"

	"github.com/robfig/cron/v3"

	"freshet/internal/notify"
)

// Timetable is a cron schedule that is running.
type Timetable struct {
	schedule cron.Schedule
	cron     *cron.Cron
}

// Start rings due at every tick of the schedule until Stop.
func Start(schedule cron.Schedule, due notify.Signal) *Timetable {
	t := &Timetable{schedule, cron.New()}
	t.cron.Schedule(schedule, cron.FuncJob(due.Notify))
	t.cron.Start()
	return t
}

// Next returns the coming tick. For an "@every" line only the running cron knows it.
func (t *Timetable) Next() time.Time { return t.cron.Entries()[0].Next }

// Stop ends the ticks.
func (t *Timetable) Stop() { <-t.cron.Stop().Done() }

// Crawls runs crawl now and whenever due rings, one run at a time, until ctx ends.
// Each run is told to stop just before the timetable's next tick, so that none is skipped.
func Crawls(ctx context.Context, ticks *Timetable, due notify.Signal, crawl func(until time.Time)) {
	for ctx.Err() == nil {
		next := ticks.Next()
		margin := min(5*time.Second, ticks.schedule.Next(next).Sub(next)/10) // for the last answers and the audit
		if until := next.Add(-margin); time.Now().Before(until) {
			crawl(until)
		}
		select {
		case <-due:
		case <-ctx.Done():
		}
	}
}
