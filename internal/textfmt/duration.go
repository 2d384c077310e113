package textfmt

import (
	"fmt"
	"time"
)

// Duration gives a time in its two largest units: "340 ms", "4.2 s", "6 min 12 s", "1 h 14 min", "2 days 3 h".
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	two := func(first string, rest time.Duration, unit string) string {
		if rest == 0 {
			return first
		}
		return fmt.Sprintf("%s %d %s", first, rest, unit)
	}
	switch {
	case d < time.Millisecond:
		return "under 1 ms"
	case d < time.Second:
		return fmt.Sprintf("%d ms", d/time.Millisecond)
	case d < 10*time.Second:
		return fmt.Sprintf("%.2g s", d.Seconds())
	case d < time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < time.Hour:
		return two(fmt.Sprintf("%d min", d/time.Minute), d%time.Minute/time.Second, "s")
	case d < day:
		return two(fmt.Sprintf("%d h", d/time.Hour), d%time.Hour/time.Minute, "min")
	}
	return two(Count(int64(d/day), "day"), d%day/time.Hour, "h")
}
