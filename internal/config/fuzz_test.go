package config

import (
	"testing"
	"time"
)

func FuzzParse(f *testing.F) {
	f.Add(everySetting)
	f.Add("timezone = 'Europe/Prague'\n[schedule]\nbuild = '30 2 * * fri-sun'\n[[gates.queries]]\nquery = “a”\n[disk]\nbudget = 1,5GB")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse([]byte(text)); err != nil && err.Error() == "" {
			t.Error("the error says nothing")
		}
	})
}

func FuzzCron(f *testing.F) {
	for _, line := range []string{"10 1 * * *", "30 2 * 3 fri-sun", "*/7 * 29 2 5-7/2", "@every 5m", "@monthly"} {
		f.Add(line, int64(1774745000))
	}
	var zone Zone
	if err := zone.UnmarshalText([]byte("Europe/Prague")); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, line string, seconds int64) {
		var c Cron
		if c.UnmarshalText([]byte(line)) != nil {
			return
		}
		now := time.Unix(seconds&(1<<32-1), 0)
		if next := c.In(zone).Next(now); !next.IsZero() && !next.After(now) {
			t.Errorf("%q comes at %s, which is not after %s", line, next, now)
		}
	})
}
