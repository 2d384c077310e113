package i18n

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const day = 24 * time.Hour

// date fills one of the layouts in the section "date". Months names the section that has the months in the form that it needs.
func date(layout, months string, t time.Time) Message {
	args := []any{"day", t.Day(), "month", New(months + "." + strconv.Itoa(int(t.Month()))), "year", strconv.Itoa(t.Year())}
	return New(layout, args...)
}

// Date gives "2 Jan 2006".
func Date(t time.Time) Message { return date("date.short", "month_short", t) }

// LongDate gives "2 January 2006".
func LongDate(t time.Time) Message { return date("date.long", "month_in_date", t) }

// Day gives "2 Jan".
func Day(t time.Time) Message { return date("date.day", "month_short", t) }

// LongDay gives "2 January".
func LongDay(t time.Time) Message { return date("date.day", "month_in_date", t) }

// Month gives "January 2006".
func Month(t time.Time) Message { return date("date.month", "month", t) }

// At adds the time of day to a date.
func At(date Message, clock string) Message { return New("date.at", "date", date, "time", clock) }

// Relative gives "3 hours ago" or "in 5 minutes".
func Relative(t, now time.Time) Message {
	section := "ago."
	if t.After(now) {
		section = "ahead."
	}
	d := now.Sub(t).Abs()
	in := func(name string, unit time.Duration) Message { return New(section+name, "count", int(d/unit)) }
	switch {
	case d < time.Minute:
		return New(section + "moment")
	case d < time.Hour:
		return in("minutes", time.Minute)
	case d < 2*day:
		return in("hours", time.Hour)
	case d < 61*day:
		return in("days", day)
	case d < 730*day:
		return in("months", 30*day)
	}
	return in("years", 365*day)
}

// Duration gives a time in its two largest units: "340 ms", "4.2 s", "6 min 12 s", "1 h 14 min", "2 days 3 h".
func Duration(d time.Duration) Message {
	in := func(unit string, count time.Duration) Message { return New(unit, "count", int64(count)) }
	two := func(first Message, unit string, rest time.Duration) Message {
		if rest == 0 {
			return first
		}
		return Join("list.space", first, in(unit, rest))
	}
	switch {
	case d < time.Millisecond:
		return New("unit.under", "amount", in("unit.ms", 1))
	case d < time.Second:
		return in("unit.ms", d/time.Millisecond)
	case d < 10*time.Second:
		return New("unit.s", "count", math.RoundToEven(d.Seconds()*10)/10)
	case d < time.Minute:
		return in("unit.s", d/time.Second)
	case d < time.Hour:
		return two(in("unit.min", d/time.Minute), "unit.s", d%time.Minute/time.Second)
	case d < day:
		return two(in("unit.h", d/time.Hour), "unit.min", d%time.Hour/time.Minute)
	}
	return two(in("unit.days", d/day), "unit.h", d%day/time.Hour)
}

// Bytes gives a size in decimal units: "1.5 MB".
func Bytes(n int64) Message {
	number, unit, _ := strings.Cut(humanize.Bytes(uint64(n)), " ")
	amount := Plain(number)
	if whole, tenths, ok := strings.Cut(number, "."); ok {
		amount = New("unit.tenths", "whole", whole, "tenths", tenths)
	}
	return New("size."+unit, "amount", amount)
}

// Join puts messages together by a pattern of the section "list". It skips those that say nothing.
func Join(pattern string, parts ...Message) (joined Message) {
	for _, part := range parts {
		if joined.IsZero() {
			joined = part
		} else if !part.IsZero() {
			joined = New(pattern, "first", joined, "second", part)
		}
	}
	return joined
}

// And gives "a, b and c".
func And(parts ...Message) Message { return series("list.and", parts) }

// Or gives "a, b or c".
func Or(parts ...Message) Message { return series("list.or", parts) }

func series(last string, parts []Message) Message {
	n := max(0, len(parts)-1)
	return Join(last, append([]Message{Join("list.comma", parts[:n]...)}, parts[n:]...)...)
}
