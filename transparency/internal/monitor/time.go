package monitor

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

var (
	unixTime = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d{10})(?:\.?(\d{1,9}))?$`) })
	// clockTime splits a time into its date, hour, minute, second, fraction, half of the day and zone.
	clockTime = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(.+?),?(?: AT |[ T])(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)? ?([AP]M)? ?(.*)$`)
	})
	numericDate = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d{1,2})([-/.]) ?(\d{1,2})[-/.] ?(\d{4}|\d\d)$`) })
)

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // a pattern has vouched for them, and none is 0
	return n
}

func nanoseconds(fraction string) int { return number((fraction + "000000000")[:9]) }

func parseTime(cell string, o Options) (time.Time, error) {
	if m := unixTime().FindStringSubmatch(cell); m != nil {
		return time.Unix(int64(number(m[1])), int64(nanoseconds(m[2]))), nil
	}
	notATime := fmt.Errorf("%q is not a date with a time; write it such as 2026-03-31T14:30:00Z, or delete the row if it is no check", cell)
	m := clockTime().FindStringSubmatch(strings.ToUpper(cell))
	if m == nil {
		return time.Time{}, notATime
	}
	date, err := parseDate(m[1], o.Dates)
	if err != nil {
		return time.Time{}, err
	}
	hour, minute, second := number(m[2]), number(m[3]), number(m[4])
	if date.IsZero() || hour > 23 || minute > 59 || second > 59 || (m[6] != "" && hour > 12) {
		return time.Time{}, notATime
	}
	if m[6] != "" {
		hour %= 12
	}
	if m[6] == "PM" {
		hour += 12
	}
	// The clock's reading is carried as a UTC time until its zone is settled.
	reading := time.Date(date.Year(), date.Month(), date.Day(), hour, minute, second, nanoseconds(m[5]), time.UTC)
	if offset, ok := parseOffset(m[7]); ok {
		return reading.Add(-offset), nil
	}
	at, err := resolveLocalTime(cell, reading, m[7], o.Zone)
	if err != nil || o.only == "" || m[7] != "" {
		return at, err
	}
	if name, _ := at.In(o.Zone).Zone(); name != o.only {
		return time.Time{}, fmt.Errorf("the file says %s, but at %q the clocks there showed %s; if its times follow them, give a zone such as --zone %s, and otherwise head the column with its offset, such as \"Time (UTC+1)\"", o.only, cell, name, o.Zone)
	}
	return at, nil
}

var dateLayouts = []string{"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2 Jan 2006", "2-Jan-2006", "2-Jan-06", "2 January 2006",
	"Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "Mon, 2 Jan 2006", "Monday, January 2, 2006"}

// parseDate returns the zero time if the text is not a date, and an error if it is ambiguous.
func parseDate(text, order string) (time.Time, error) {
	for _, layout := range dateLayouts {
		if date, err := time.Parse(layout, text); err == nil {
			return date, nil
		}
	}
	m := numericDate().FindStringSubmatch(text)
	if m == nil {
		return time.Time{}, nil
	}
	year := m[4]
	if len(year) == 2 {
		year = "20" + year
	}
	dayFirst, _ := time.Parse("2 1 2006", m[1]+" "+m[3]+" "+year)
	monthFirst, _ := time.Parse("1 2 2006", m[1]+" "+m[3]+" "+year)
	switch {
	case order == "mdy":
		return monthFirst, nil
	case order == "dmy" || m[2] == ".":
		return dayFirst, nil
	case dayFirst.IsZero() || monthFirst.IsZero() || dayFirst.Equal(monthFirst):
		return cmp.Or(dayFirst, monthFirst), nil
	}
	return time.Time{}, fmt.Errorf("%q may be %s or %s; say which with --dates dmy or --dates mdy", text, dayFirst.Format("2 January"), monthFirst.Format("2 January"))
}

// parseOffset reads a zone that needs no table: Z, UTC, +02:00, GMT+2, or "+0200 CEST".
func parseOffset(zone string) (time.Duration, bool) {
	if zone == "Z" || zone == "UTC" || zone == "GMT" {
		return 0, true
	}
	signed, _, _ := strings.Cut(strings.TrimLeft(zone, "UTCGM "), " ")
	if len(signed) == 2 {
		signed = signed[:1] + "0" + signed[1:]
	}
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if t, err := time.Parse(layout, signed); err == nil {
			_, seconds := t.Zone()
			return time.Duration(seconds) * time.Second, true
		}
	}
	return 0, false
}

// resolveLocalTime converts a wall-clock reading in a zone to an instant, and fails if there are two or none. An abbreviation, such
// as CEST, must be the zone's own.
func resolveLocalTime(cell string, reading time.Time, abbreviation string, zone *time.Location) (time.Time, error) {
	if zone == nil {
		return time.Time{}, fmt.Errorf("%q has no offset from UTC; say which time zone the file is in, such as --zone UTC or --zone Europe/Prague", cell)
	}
	var found time.Time
	for _, near := range []time.Time{reading.AddDate(0, 0, -1), reading.AddDate(0, 0, 1)} {
		name, offset := near.In(zone).Zone()
		at := reading.Add(-time.Duration(offset) * time.Second)
		if _, actual := at.In(zone).Zone(); actual != offset || (abbreviation != "" && abbreviation != strings.ToUpper(name)) {
			continue
		}
		if !found.IsZero() && !found.Equal(at) {
			return time.Time{}, fmt.Errorf("%q came twice in %s, when the clocks went back; add its offset, or export the results in UTC", cell, zone)
		}
		found = at
	}
	if found.IsZero() {
		return found, fmt.Errorf("%q is no time in %s; check --zone", cell, zone)
	}
	return found, nil
}
