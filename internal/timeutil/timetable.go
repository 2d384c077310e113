package timeutil

import (
	"time"

	"github.com/robfig/cron/v3"
)

// Timetable is a running cron schedule.
type Timetable struct {
	schedule cron.Schedule
	cron     *cron.Cron
}

// StartTimetable calls tick at every time of the schedule, until Stop.
func StartTimetable(schedule cron.Schedule, tick func()) *Timetable {
	t := &Timetable{schedule, cron.New()}
	t.cron.Schedule(schedule, cron.FuncJob(tick))
	t.cron.Start()
	return t
}

// Next returns the coming tick. For an "@every" line only the running cron knows it.
func (t *Timetable) Next() time.Time { return t.cron.Entries()[0].Next }

// After returns the tick that follows the given one.
func (t *Timetable) After(tick time.Time) time.Time { return t.schedule.Next(tick) }

// Stop ends the ticks.
func (t *Timetable) Stop() { <-t.cron.Stop().Done() }
