// Package schedule decides when the daemon crawls and when it builds. It does neither itself.
package schedule

import (
	"context"
	"time"

	"github.com/robfig/cron/v3"
)

// Trigger asks a loop for one more round. Requests made during a round become one.
type Trigger chan struct{}

// NewTrigger returns a trigger that has not been pulled.
func NewTrigger() Trigger { return make(Trigger, 1) }

// Pull never blocks.
func (t Trigger) Pull() {
	select {
	case t <- struct{}{}:
	default:
	}
}

// Timetable is a cron schedule that is running.
type Timetable struct {
	schedule cron.Schedule
	cron     *cron.Cron
}

// Start pulls trigger at every tick of the schedule until Stop.
func Start(schedule cron.Schedule, trigger Trigger) *Timetable {
	t := &Timetable{schedule, cron.New()}
	t.cron.Schedule(schedule, cron.FuncJob(trigger.Pull))
	t.cron.Start()
	return t
}

// Next returns the coming tick. For an "@every" line only the running cron knows it.
func (t *Timetable) Next() time.Time { return t.cron.Entries()[0].Next }

// Stop ends the ticks.
func (t *Timetable) Stop() { <-t.cron.Stop().Done() }

// Crawls runs crawl now and at every pull of the trigger, one run at a time, until ctx ends.
// Each run is told to stop just before the timetable's next tick, so that none is skipped.
func Crawls(ctx context.Context, ticks *Timetable, trigger Trigger, crawl func(until time.Time)) {
	for ctx.Err() == nil {
		next := ticks.Next()
		margin := min(5*time.Second, ticks.schedule.Next(next).Sub(next)/10) // for the last answers and the audit
		if until := next.Add(-margin); time.Now().Before(until) {
			crawl(until)
		}
		select {
		case <-trigger:
		case <-ctx.Done():
		}
	}
}
