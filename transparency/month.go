package transparency

import (
	"fmt"
	"time"

	"freshet/internal/i18n"
)

// Month is a month of the calendar, written YYYY-MM. Months compare as strings do.
type Month string

const monthLayout = "2006-01"

// parseMonth reads YYYY-MM.
func parseMonth(text string) (Month, error) {
	if t, err := time.Parse(monthLayout, text); err != nil || t.Year() < 1970 || t.Year() > 9000 {
		return "", fmt.Errorf("%q is not a month; write it as YYYY-MM, such as 2026-03", text)
	}
	return Month(text), nil
}

func monthOf(t time.Time, zone *time.Location) Month { return Month(t.In(zone).Format(monthLayout)) }

func (m Month) first() time.Time {
	t, _ := time.Parse(monthLayout, string(m)) // a Month is made by parseMonth or monthOf
	return t
}

// Name gives "March 2026".
func (m Month) Name() string { return m.Message().String() }

// Message is the Name in any language.
func (m Month) Message() i18n.Message { return i18n.Month(m.first()) }

func (m Month) next() Month     { return monthOf(m.first().AddDate(0, 1, 0), time.UTC) }
func (m Month) previous() Month { return monthOf(m.first().AddDate(0, -1, 0), time.UTC) }
func (m Month) length() int     { return m.first().AddDate(0, 1, -1).Day() }

// dayStart is the first moment of a day of the month. The day after the last gives the month's end.
func (m Month) dayStart(day int, zone *time.Location) time.Time {
	date := m.first().AddDate(0, 0, day-1)
	t := time.Date(date.Year(), date.Month(), date.Day(), 0, 0, 0, 0, zone)
	if t.Day() != date.Day() {
		_, t = t.ZoneBounds() // daylight saving skipped midnight
	}
	return t
}

func (m Month) start(zone *time.Location) time.Time { return m.dayStart(1, zone) }
func (m Month) end(zone *time.Location) time.Time   { return m.next().start(zone) }
