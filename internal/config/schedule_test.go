package config

import (
	"strings"
	"testing"
	"time"
)

func zone(t *testing.T, name string) Zone {
	t.Helper()
	var z Zone
	if err := z.UnmarshalText([]byte(name)); err != nil {
		t.Fatal(err)
	}
	return z
}

func TestADailyJobRunsOnceOnEveryDayOfTheYear(t *testing.T) {
	// Between them these zones skip and repeat midnight, 01:10 and 02:30, by an hour or by half of one.
	for _, name := range []string{"UTC", "Europe/London", "Europe/Prague", "America/New_York", "America/Havana", "America/Santiago", "Australia/Lord_Howe"} {
		for _, line := range []string{"10 1 * * *", "30 2 * * *", "0 0 * * *", "10 2 * * *"} {
			z := zone(t, name)
			schedule := MustCron(line).In(z)
			at := time.Date(2025, 12, 31, 12, 0, 0, 0, z.Location)
			for day := 1; day <= 365; day++ {
				if at = schedule.Next(at); at.In(z.Location).YearDay() != day {
					t.Fatalf("%q in %s: run %d is at %s", line, name, day, at)
				}
			}
		}
	}
}

func TestClockChanges(t *testing.T) {
	for _, c := range []struct{ why, line, after, want string }{
		{"a skipped time runs when the clock jumps", "10 1 * * *", "2026-03-28T12:00:00Z", "2026-03-29T01:00:00Z"},
		{"a repeated time runs at its first reading", "10 1 * * *", "2026-10-24T12:00:00Z", "2026-10-25T00:10:00Z"},
		{"and not at its second, even after a restart", "10 1 * * *", "2026-10-25T01:05:00Z", "2026-10-26T01:10:00Z"},
		{"the crawl keeps its pace in the repeated hour", "*/10 * * * *", "2026-10-25T00:55:00Z", "2026-10-25T01:00:00Z"},
		{"and over the skipped one", "*/10 * * * *", "2026-03-29T00:55:00Z", "2026-03-29T01:00:00Z"},
	} {
		after, err := time.Parse(time.RFC3339, c.after)
		if err != nil {
			t.Fatal(err)
		}
		if got := MustCron(c.line).In(zone(t, "Europe/London")).Next(after).UTC().Format(time.RFC3339); got != c.want {
			t.Errorf("%s: got %s, want %s", c.why, got, c.want)
		}
	}
}

// The machine's zone files list each period up to 2037, and the embedded ones only give a rule.
func TestADailyJobRunsThroughTheEndOfALeapYear(t *testing.T) {
	for _, name := range []string{"Europe/Prague", "America/New_York", "Australia/Sydney"} {
		for _, year := range []int{2028, 2040} {
			z := zone(t, name)
			at := time.Date(year, 12, 28, 12, 0, 0, 0, z.Location)
			for day := 29; day <= 35; day++ {
				want := time.Date(year, 12, day, 1, 10, 0, 0, z.Location)
				if at = MustCron("10 1 * * *").In(z).Next(at); !at.Equal(want) {
					t.Fatalf("%s: got %s, want %s", name, at, want)
				}
			}
		}
	}
}

func TestSundayIsBothZeroAndSeven(t *testing.T) {
	for field, want := range map[string]string{
		"7": "Sun", "0": "Sun", "SUN": "Sun", "1,7": "Mon Sun", "5-7": "Fri Sat Sun", "Sat-Sun": "Sat Sun",
		"1-7/2": "Mon Wed Fri Sun", "2-7/2": "Tue Thu Sat", "0-7": "Mon Tue Wed Thu Fri Sat Sun",
	} {
		schedule := MustCron("0 12 * * " + field).In(zone(t, "UTC"))
		monday := time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
		var days []string
		for at := schedule.Next(monday); at.Before(monday.AddDate(0, 0, 7)); at = schedule.Next(at) {
			days = append(days, at.Format("Mon"))
		}
		if got := strings.Join(days, " "); got != want {
			t.Errorf("%s: got %s, want %s", field, got, want)
		}
	}
}
