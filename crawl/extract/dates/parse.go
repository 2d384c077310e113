package dates

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"freshet/crawl/extract/dom"
)

const (
	monthName = `(\pL{3,12})\.?`
	ordinal   = `(?: ?(?:st|nd|rd|th|er|º|°|-го|-е|\.)|e)?`
)

// A form is one way to write a day, with the places of its parts in the pattern.
type form struct {
	pattern          *regexp.Regexp
	year, month, day int
	// either says that the day and the month may be the other way round.
	either bool
}

var forms = sync.OnceValue(func() []form {
	return []form{
		{regexp.MustCompile(`(?:^|\D)(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)[日일]?`), 1, 2, 3, false},
		{regexp.MustCompile(`(?:^|\D)(\d\d?)` + ordinal + `[ /-]{0,3}(?:de |of )?(\pL{3,12}|[ivx]{1,2})\.?[ ,/-]{0,3}(?:del? )?(\d{4})`), 3, 2, 1, false},
		{regexp.MustCompile(monthName + ` (\d\d?)` + ordinal + ` ?,? ?(\d{4})`), 3, 1, 2, false},
		{regexp.MustCompile(`(?:^|[^\d.]|\D\.)(\d\d?) ?\. ?(\d\d?) ?\. ?(\d{4})`), 3, 2, 1, false},
		{regexp.MustCompile(`(?:^|\D)(\d\d?)\.?[ -]` + monthName + `[ -]['’]?(\d\d)\b(?:[ ,]|$)`), 3, 2, 1, false},
		{regexp.MustCompile(`^((?:19|20)\d\d)(\d\d)(\d\d)(?:$|t|\d{4,6}$)`), 1, 2, 3, false},
		{regexp.MustCompile(`(?:^|[^\w.])(\d\d)\.(\d\d)\.(\d\d)(?:$|[^\w.]|\.$|\. )`), 3, 2, 1, false},
		{regexp.MustCompile(`(?:^|\D)(\d\d?) ?[/|-] ?(\d\d?) ?[/|-] ?(\d{4})`), 3, 2, 1, true},
		{regexp.MustCompile(`(?:^|[^\w/])(\d\d?)/(\d\d?)/(\d\d)(?:$|[^\w/])`), 3, 2, 1, true},
	}
})

var (
	// The form of C's asctime and of date(1).
	yearLast = regexp.MustCompile(`(\pL{3} \d\d?) (\d\d:\d\d:\d\d)( \S+)?? (\d{4})$`)
	clock    = regexp.MustCompile(`^(?:t|,? |,? (?:at|um|à|a las|alle|om|v|o|в) )(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\b\.?)? ?(?:(?:gmt|utc)?([+-]\d\d):?(\d\d)?|([a-z]{3,4})\b)?`)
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
	if found := findAll(yearLast.ReplaceAllString(text, "$1 $4 $2$3"), o); len(found) > 0 {
		return found[0].Time, true
	}
	return time.Time{}, false
}

// A mention is a date at its place in a text.
type mention struct {
	time.Time
	start, end int
}

// findAll returns the dates of a text in lower case, in order.
func findAll(text string, o order) (found []mention) {
	for _, f := range forms() {
		for _, m := range f.pattern.FindAllStringSubmatchIndex(text, -1) {
			part := func(i int) string { return text[m[2*i]:m[2*i+1]] }
			day, month, end := number(part(f.day)), month(part(f.month)), m[len(m)-1]
			switch ambiguous := f.either && day <= 12 && day != month; {
			case month > 12 && f.year == 3 && len(part(f.year)) == 4, ambiguous && (month > 12 || o == monthFirst):
				day, month = month, day
			case ambiguous && o == unknownOrder:
				continue
			}
			if t, ok := calendarDay(number(part(f.year)), month, day); ok {
				found = append(found, mention{withClock(t, text[end:]), m[2], end})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b mention) int { return a.start - b.start })
	end := 0
	return slices.DeleteFunc(found, func(m mention) bool {
		overlaps := m.start < end
		end = max(end, m.end)
		return overlaps
	})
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
