package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// Schedule says when the daemon does what, in the configured time zone.
type Schedule struct {
	Crawl    Cron `toml:"crawl"`
	Build    Cron `toml:"build"`
	Word     Cron `toml:"word"`
	FastWord Cron `toml:"fast_word"`
	Probe    Cron `toml:"probe"`
	Report   Cron `toml:"report"`
}

func defaultSchedule() Schedule {
	return Schedule{
		Crawl:    MustCron("*/10 * * * *"),
		Build:    MustCron("10 1 * * *"),
		Word:     MustCron("0 0 * * *"),
		FastWord: MustCron("@every 67m"),
		Probe:    MustCron("* * * * *"),
		Report:   MustCron("0 4 1 * *"),
	}
}

// Cron is a five-field cron line, or a descriptor such as "@every 5s".
type Cron struct{ schedule cron.Schedule }

// MustCron parses a line that is written in the program.
func MustCron(line string) Cron {
	var c Cron
	if err := c.UnmarshalText([]byte(line)); err != nil {
		panic(err)
	}
	return c
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Cron) UnmarshalText(text []byte) error {
	fields := strings.Fields(string(text))
	line := strings.Join(fields, " ")
	if strings.Contains(line, "TZ=") {
		return fmt.Errorf("%q names a time zone; set timezone instead", line)
	}
	if every, ok := strings.CutPrefix(line, "@every "); ok {
		if d, err := time.ParseDuration(every); err == nil && d < time.Second {
			return fmt.Errorf("%q is too often; the shortest interval is 1s", line)
		}
	}
	if len(fields) == 5 {
		fields[4] = sundayAsZero(fields[4])
	}
	schedule, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return fmt.Errorf(`%q is not a schedule (%w); write minute, hour, day, month and weekday, such as "10 1 * * *", or "@every 5m"`, line, err)
	}
	if schedule.Next(time.Now()).IsZero() {
		return fmt.Errorf("%q never comes; check its day and month", line)
	}
	c.schedule = schedule
	return nil
}

var (
	weekdays   = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}
	upToSunday = regexp.MustCompile(`^(?:([0-7]|[a-z]{3})-)?(7|sun)(?:/([1-7]))?$`)
)

// sundayAsZero spells out the weekdays that end with Sunday, such as "7" or "fri-sun".
// To crontab Sunday is both 0 and 7, but the library knows only 0.
func sundayAsZero(field string) string {
	parts := strings.Split(strings.ToLower(field), ",")
	for i, part := range parts {
		found := upToSunday.FindStringSubmatch(part)
		if found == nil {
			continue
		}
		from := cmp.Or(found[1], found[2])
		first, err := strconv.Atoi(from)
		if err != nil {
			first = slices.Index(weekdays, from)
		}
		if first < 0 || (first == 0 && found[2] == "sun") {
			continue
		}
		step, _ := strconv.Atoi(cmp.Or(found[3], "1")) // the pattern admits only digits
		var days []string
		for day := first; day <= 7; day += step {
			days = append(days, weekdays[day%7])
		}
		parts[i] = strings.Join(days, ",")
	}
	return strings.Join(parts, ",")
}

// In returns the schedule as it runs in a zone, where daylight saving neither skips nor doubles it.
func (c Cron) In(zone Zone) cron.Schedule {
	spec, ok := c.schedule.(*cron.SpecSchedule)
	if !ok {
		return c.schedule
	}
	const everyHour = 1<<24 - 1
	local := *spec
	if spec.Hour&everyHour == everyHour {
		local.Location = zone.Location // it names no hour, so it keeps its pace through a clock change
		return &local
	}
	local.Location = time.UTC
	return wallSchedule{&local, zone.Location}
}

// wallSchedule fires once for each matching reading of the wall clock: when the clock first reaches or passes it.
type wallSchedule struct {
	readings cron.Schedule // runs on clock readings, which are carried as UTC times
	zone     *time.Location
}

func (s wallSchedule) Next(after time.Time) time.Time {
	after = after.In(s.zone)
	_, offset := after.Zone()
	reading := after.UTC().Add(time.Duration(offset) * time.Second)
	for {
		if reading = s.readings.Next(reading); reading.IsZero() {
			return reading
		}
		if at := s.firstReached(reading); at.After(after) {
			return at
		}
	}
}

// firstReached walks the zone's periods from two days before the reading, which is more than any offset.
func (s wallSchedule) firstReached(reading time.Time) time.Time {
	period := reading.Add(-48 * time.Hour).In(s.zone)
	for {
		_, offset := period.Zone()
		_, end := period.ZoneBounds()
		if !end.IsZero() && !end.After(period) {
			// Where Go derives a zone's periods from its rule, it ends every year after 365 days, a leap year too.
			end = period.Add(time.Hour)
		}
		at := reading.Add(-time.Duration(offset) * time.Second).In(s.zone)
		if at.Before(period) {
			return period // the clock jumped over the reading
		}
		if end.IsZero() || at.Before(end) {
			return at
		}
		period = end
	}
}
