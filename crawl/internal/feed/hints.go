package feed

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Hints is what a feed says about when to ask for it.
type Hints struct {
	// MinInterval is the longer of ttl and the syndication module's period.
	MinInterval time.Duration
	// SkipHours and SkipDays are in UTC.
	SkipHours []int
	SkipDays  []time.Weekday
}

// Next returns the first moment, at or after t, that is in no skipped hour or day.
func (h Hints) Next(t time.Time) time.Time {
	next := t
	for range 7 * 24 {
		if utc := next.UTC(); !slices.Contains(h.SkipHours, utc.Hour()) && !slices.Contains(h.SkipDays, utc.Weekday()) {
			return next
		}
		next = next.Truncate(time.Hour).Add(time.Hour)
	}
	return t
}

const (
	day  = 24 * time.Hour
	year = 365 * day
)

func parseTTL(minutes string) time.Duration {
	n, _ := strconv.ParseInt(minutes, 10, 64) // 0 if it is no number
	return time.Duration(min(max(n, 0), int64(100*year/time.Minute))) * time.Minute
}

// parsePeriod reads sy:updatePeriod and sy:updateFrequency, which is how often in that period.
func parsePeriod(period, frequency string) time.Duration {
	var length time.Duration
	switch strings.ToLower(period) {
	case "hourly":
		length = time.Hour
	case "daily":
		length = day
	case "weekly":
		length = 7 * day
	case "monthly":
		length = 30 * day
	case "yearly":
		length = year
	case "":
		if frequency != "" {
			length = day
		}
	}
	times, _ := strconv.Atoi(frequency)
	return length / time.Duration(max(times, 1))
}

// parseHours ignores a list that skips every hour, as parseDays does one of every day.
func parseHours(written []string) (hours []int) {
	for _, w := range written {
		if n, err := strconv.Atoi(w); err == nil && 0 <= n && n <= 24 && !slices.Contains(hours, n%24) {
			hours = append(hours, n%24) // 24 is an old spelling of midnight
		}
	}
	if len(hours) == 24 {
		return nil
	}
	return hours
}

func parseDays(written []string) (days []time.Weekday) {
	for d := range time.Weekday(7) {
		if slices.ContainsFunc(written, func(w string) bool { return strings.EqualFold(w, d.String()) }) {
			days = append(days, d)
		}
	}
	if len(days) == 7 {
		return nil
	}
	return days
}
