package feed

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

const (
	weekdayPattern = `(?:\pL+\.?(?:,\s*|\s+))?`
	clockPattern   = `(?P<hour>\d\d?):(?P<minute>\d\d?)(?::(?P<second>\d\d?)(?P<fraction>[.,]\d+)?)?\s*(?P<half>[ap]m\b)?`
	zonePattern    = `\s*(?P<zone>[a-z/]*(?:[+-]\d\d?:?(?:\d\d)?)?)(?:\s*\([^)]*\)|\s+[a-z]{3,4})?`
	timePattern    = `(?:(?:t|,?\s+(?:at\s+|-\s+)?)` + clockPattern + `)?` + zonePattern + `$`
	namePattern    = `(?P<month>\pL{3,})\.?`
)

// dateForms are matched against lower-case text. The zone is read apart from the
// rest, because time.Parse takes a name that it does not know for UTC.
var dateForms = []func() *regexp.Regexp{
	// 2003-12-31t10:14:55z
	lazyRegexp(`^(?P<year>\d{4})[-/.](?P<month>\d{1,3})[-/.](?P<day>\d\d?)(?:(?:t|\s+)` + clockPattern + zonePattern + `|z|[+-]\d\d:\d\d)?$`),
	// wed, 31 dec 2003 10:14:55 pst
	lazyRegexp(`^` + weekdayPattern + `(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[\s-]+` + namePattern + `[\s,-]+(?P<year>\d{4}|\d\d)` + timePattern),
	// december 31, 2003 10:14 am
	lazyRegexp(`^` + weekdayPattern + namePattern + `\s+(?P<day>\d\d?)(?:st|nd|rd|th)?,?\s+(?P<year>\d{4})` + timePattern),
	// wed dec 31 10:14:55 +0000 2003
	lazyRegexp(`^` + weekdayPattern + namePattern + `\s+(?P<day>\d\d?)\s+` + clockPattern + zonePattern + `\s+(?P<year>\d{4})$`),
	// 31.12.2003 10:14
	lazyRegexp(`^(?P<day>\d\d?)\.\s?(?P<month>\d\d?)\.\s?(?P<year>\d{4})` + timePattern),
	// 20031231t101455z
	lazyRegexp(`^(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?:t(?P<hour>\d\d):?(?P<minute>\d\d):?(?P<second>\d\d)?` + zonePattern + `)?$`),
	// 2003-12
	lazyRegexp(`^(?P<year>\d{4})(?:-(?P<month>\d\d))?$`),
}

// ParseDate reads a date of a feed or a sitemap, in UTC, or returns the zero time.
// It is exact if it has a time of day and a zone that can mean only one thing.
func ParseDate(written string) (t time.Time, exact bool) {
	written = strings.TrimSpace(written)
	if t, err := time.Parse(time.RFC3339, written); err == nil && t.Year() > 1 && t.UTC().Year() <= 9999 {
		return t.UTC(), true
	}
	if written == "" || len(written) > 100 {
		return time.Time{}, false
	}
	written = strings.ToLower(strings.Join(strings.Fields(written), " "))
	for _, form := range dateForms {
		if m := form().FindStringSubmatch(written); m != nil {
			return assemble(func(part string) string {
				if i := form().SubexpIndex(part); i >= 0 {
					return m[i]
				}
				return ""
			})
		}
	}
	return time.Time{}, false
}

func assemble(part func(name string) string) (t time.Time, exact bool) {
	number := func(name, absent string) int {
		n, _ := strconv.Atoi(cmp.Or(part(name), absent))
		return n
	}
	year, day, hour := number("year", ""), number("day", "1"), number("hour", "0")
	month := cmp.Or(time.Month(number("month", "1")), monthNamed(part("month")))
	if len(part("year")) == 2 {
		year += 1900
		if year < 1970 {
			year += 100
		}
	}
	if half := part("half"); half == "pm" && hour < 12 {
		hour += 12
	} else if half == "am" && hour == 12 {
		hour = 0
	}
	minute, second := number("minute", "0"), number("second", "0")
	t = time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	if t.Month() != month || t.Day() != day || year <= 1 || year == 9999 || hour*60+minute > 24*60 || minute > 59 || second > 60 {
		return time.Time{}, false
	}
	if part("hour") == "" {
		return t, false
	}
	fraction, _ := time.ParseDuration("0" + strings.Replace(part("fraction"), ",", ".", 1) + "s")
	offset, exact := parseZone(part("zone"))
	return t.Add(time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute + time.Duration(second)*time.Second + fraction - offset), exact
}

// monthNames holds the starts of each month's names: in English, and in the languages
// of the servers that format RSS dates in their own locale.
var monthNames = [12]string{
	"jan jän ene gen янв", "feb fév fev фев", "mar mär mrz mrt maa мар", "apr avr abr апр",
	"may mai mag mei maj мая май", "jun juin giu июн", "jul juil lug июл", "aug aoû ago авг",
	"sep set сен", "oct okt ott out окт", "nov ноя", "dec dez déc dic дек",
}

func monthNamed(name string) time.Month {
	for i, starts := range monthNames {
		for start := range strings.FieldsSeq(starts) {
			if strings.HasPrefix(name, start) {
				return time.Month(i + 1)
			}
		}
	}
	return 0
}

// parseZone reads "pst", "+0100", "gmt-01:00" and the like. What it does not know is UTC, and not exact.
func parseZone(zone string) (offset time.Duration, exact bool) {
	if i := strings.IndexAny(zone, "+-"); i >= 0 {
		hours, minutes, ok := strings.Cut(zone[i+1:], ":")
		if !ok && len(hours) > 2 {
			hours, minutes = hours[:len(hours)-2], hours[len(hours)-2:]
		}
		offset, err := time.ParseDuration(zone[i:i+1] + hours + "h0" + minutes + "m")
		if err != nil || offset.Abs() > 14*time.Hour {
			return 0, false
		}
		return offset, true
	}
	for _, z := range zones {
		if strings.Contains(z.names, " "+zone+" ") {
			return time.Duration(z.hours * float64(time.Hour)), z.exact
		}
	}
	return 0, false
}

// zones gives RFC 822's meaning to the names that it defines. Those that
// leave summer time open, or are used in several countries, are not exact.
var zones = []struct {
	names string
	hours float64
	exact bool
}{
	{" z ut utc gmt etc/gmt etc/utc wet ", 0, true},
	{" cet met mez bst west wat ", 1, true},
	{" cest mest mesz eet sast ", 2, true},
	{" eest msk eat ", 3, true},
	{" msd ", 4, true},
	{" pkt ", 5, true},
	{" ist ", 5.5, false},
	{" ict wib ", 7, true},
	{" hkt sgt awst ", 8, true},
	{" jst kst ", 9, true},
	{" acst ", 9.5, true},
	{" aest ", 10, true},
	{" acdt ", 10.5, true},
	{" aedt ", 11, true},
	{" nzst ", 12, true},
	{" nzdt ", 13, true},
	{" adt brt art ", -3, true},
	{" edt ", -4, true},
	{" est cdt ", -5, true},
	{" cst mdt ", -6, true},
	{" mst pdt ", -7, true},
	{" pst akdt ", -8, true},
	{" akst ", -9, true},
	{" hst ", -10, true},
	{" at ast ", -4, false},
	{" et ", -5, false},
	{" ct ", -6, false},
	{" mt ", -7, false},
	{" pt ", -8, false},
}
