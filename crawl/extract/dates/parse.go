package dates

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"freshet/crawl/extract/dom"
)

const monthName = `(\pL{3,12})\.?`

// A form is one way to write a day, with the places of its parts in the pattern.
type form struct {
	pattern          *regexp.Regexp
	year, month, day int
}

var forms = sync.OnceValue(func() []form {
	return []form{
		{regexp.MustCompile(`(?:^|\D)(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)[日일]?`), 1, 2, 3},
		{regexp.MustCompile(`(?:^|\D)(\d\d?)(?:st|nd|rd|th|er|º|\.)?[ -]?(?:de |of )?` + monthName + `,?[ -](?:del? )?(\d{4})`), 3, 2, 1},
		{regexp.MustCompile(monthName + ` (\d\d?)(?:st|nd|rd|th)?,? ?(\d{4})`), 3, 1, 2},
		{regexp.MustCompile(`(?:^|[^\d.])(\d\d?)\. ?(\d\d?)\. ?(\d{4})`), 3, 2, 1},
		{regexp.MustCompile(`(?:^|\D)(\d\d?)[ -]` + monthName + `[ -](\d\d)\b(?: |$)`), 3, 2, 1},
		{regexp.MustCompile(`^((?:19|20)\d\d)(\d\d)(\d\d)(?:$|t|\d{4,6}$)`), 1, 2, 3},
	}
})

var (
	// The form of C's asctime and of date(1).
	yearLast = regexp.MustCompile(`(\pL{3} \d\d?) (\d\d:\d\d:\d\d)( \S+)?? (\d{4})$`)
	slashed  = regexp.MustCompile(`(?:^|\D)(\d\d?)[/-](\d\d?)[/-](\d{4})`)
	clock    = regexp.MustCompile(`^(?:t|,? |,? at )(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\b\.?)? ?(?:(?:gmt|utc)?([+-]\d\d):?(\d\d)?|([a-z]{3,4})\b)?`)
)

// Hours east of Greenwich, for the zone names of RFC 822 and a few more that have one meaning.
var zones = map[string]int{
	"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
	"cet": 1, "cest": 2, "eet": 2, "eest": 3, "msk": 3, "jst": 9,
}

// Parse finds a date in a short text, as machines or people write it, with the time and zone
// that follow it. Without a zone it is UTC. It does not guess at 03/04/2021.
func Parse(text string) (time.Time, bool) {
	return parse(text, unknownOrder)
}

// An order says how to read 03/04/2021.
type order int

const (
	unknownOrder order = iota
	dayFirst
	monthFirst
)

func parse(text string, o order) (time.Time, bool) {
	if !strings.ContainsAny(text, "0123456789") {
		return time.Time{}, false
	}
	text = strings.ToLower(dom.Tidy(text, maxDateline))
	text = yearLast.ReplaceAllString(text, "$1 $4 $2$3")
	var first time.Time
	firstAt := len(text)
	for _, f := range forms() {
		m := f.pattern.FindStringSubmatchIndex(text)
		if m == nil || m[0] >= firstAt {
			continue
		}
		part := func(i int) string { return text[m[2*i]:m[2*i+1]] }
		if day, ok := calendarDay(number(part(f.year)), month(part(f.month)), number(part(f.day))); ok {
			first, firstAt = withClock(day, text[m[len(m)-1]:]), m[0]
		}
	}
	if !first.IsZero() {
		return first, true
	}
	return parseSlashed(text, o)
}

func parseSlashed(text string, o order) (time.Time, bool) {
	m := slashed.FindStringSubmatch(text)
	if m == nil {
		return time.Time{}, false
	}
	a, b, year := number(m[1]), number(m[2]), number(m[3])
	switch {
	case a > 12 || a == b || b <= 12 && o == dayFirst:
		return calendarDay(year, b, a)
	case b > 12 || o == monthFirst:
		return calendarDay(year, a, b)
	}
	return time.Time{}, false
}

// calendarDay returns the start of a day, if the calendar has it.
func calendarDay(year, month, day int) (time.Time, bool) {
	if year < 70 {
		year += 2000
	} else if year < 100 {
		year += 1900
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return t, year >= 1900 && year < 9999 && int(t.Month()) == month && t.Day() == day
}

// withClock adds the time of day and the zone with which rest begins, if any.
func withClock(day time.Time, rest string) time.Time {
	m := clock.FindStringSubmatch(rest)
	if m == nil {
		return day
	}
	hour, minute, second := number(m[1]), number(m[2]), number(m[3])
	switch m[4] {
	case "a":
		hour %= 12
	case "p":
		hour = hour%12 + 12
	}
	east := (number(m[5])+zones[m[7]])*60 + number(strings.TrimRight(m[5], "0123456789")+m[6])
	if hour > 23 || minute > 59 || second > 59 || max(east, -east) > 14*60 {
		return day
	}
	zone := time.UTC
	if east != 0 {
		zone = time.FixedZone("", east*60)
	}
	return time.Date(day.Year(), day.Month(), day.Day(), hour, minute, second, 0, zone)
}

// number reads digits that a pattern matched; a part that is absent is 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
