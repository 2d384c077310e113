package monitor

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// headingNote splits a heading such as "Time (CET)", "Time [Europe/Oslo]", "Time UTC+2" or "time_utc" into its name and the rest.
var headingNote = regexp.MustCompile(`^(.*?)(?: ?[(\[](.*)[)\]]|[ _,-]*((?i:utc|gmt)(?: ?[-+][\d:]+)?)|[ _,-]+([A-Z]{2,4}T))$`)

func splitHeading(cell string) (name, note string) {
	m := headingNote.FindStringSubmatch(cell)
	if m == nil {
		return cell, ""
	}
	return m[1], strings.TrimSpace(m[2] + m[3] + m[4])
}

// abbreviated has a zone for each abbreviation that means the same everywhere, unlike CST or IST.
var abbreviated = map[string]string{
	"WET": "Europe/Lisbon", "WEST": "Europe/Lisbon", "CET": "Europe/Berlin", "CEST": "Europe/Berlin",
	"EET": "Europe/Helsinki", "EEST": "Europe/Helsinki", "JST": "Asia/Tokyo", "AEST": "Australia/Sydney", "AEDT": "Australia/Sydney",
	"EST": "America/New_York", "EDT": "America/New_York", "MST": "America/Denver", "MDT": "America/Denver",
	"PST": "America/Los_Angeles", "PDT": "America/Los_Angeles",
}

var (
	abbreviation = regexp.MustCompile(`^[A-Z]{2,4}T$`)
	zoneName     = regexp.MustCompile(`^([A-Z][a-z]+|US)/[A-Z][\w/+-]+$`)
)

// withZone returns the options for times under a label, which a heading or a column of zones gives.
// A label that is no zone, such as "local" or "ms", leaves them as they are.
func (o Options) withZone(label string) (Options, error) {
	upper := strings.ToUpper(label)
	if o.only != "" && label != "" { // a row's own zone overrules the heading's
		o.Zone, o.only = nil, ""
	}
	if offset, ok := parseOffset(upper); ok {
		o.Zone = time.FixedZone(upper, int(offset/time.Second))
		return o, nil
	}
	if zoneName.MatchString(label) {
		zone, err := time.LoadLocation(label)
		if err != nil {
			return o, fmt.Errorf("%q is no time zone that Freshet knows; write one such as Europe/Prague", label)
		}
		o.Zone = zone
		return o, nil
	}
	if upper, _, _ = strings.Cut(upper, "/"); !abbreviation.MatchString(upper) { // as in CET/CEST
		return o, nil
	}
	usual, err := time.LoadLocation(abbreviated[upper]) // UTC for an unknown one
	if err != nil {
		return o, err
	}
	offset, known := offsetOf(upper, usual)
	switch {
	case o.Zone == nil && !known:
		return o, fmt.Errorf("%s may be more than one time zone; say which, such as --zone Asia/Kolkata", label)
	case o.Zone == nil && strings.Contains(label, "/"):
		o.Zone = usual
	case o.Zone == nil:
		o.Zone, o.only = usual, upper
	case !zoneUses(o.Zone, upper, offset, known):
		return o, fmt.Errorf("the file's times are in %s, which %s does not keep; check --zone", label, o.Zone)
	}
	return o, nil
}

// seasons returns a day in January and one in July of this year, to sample a zone with and without summer time.
func seasons(zone *time.Location) []time.Time {
	year := time.Now().Year()
	return []time.Time{time.Date(year, time.January, 1, 0, 0, 0, 0, zone), time.Date(year, time.July, 1, 0, 0, 0, 0, zone)}
}

func offsetOf(abbreviation string, zone *time.Location) (seconds int, ok bool) {
	for _, day := range seasons(zone) {
		if name, offset := day.Zone(); name == abbreviation {
			return offset, true
		}
	}
	return 0, false
}

// zoneUses reports whether a zone has an abbreviation, or its offset if that is known, for a part of the year.
func zoneUses(zone *time.Location, abbreviation string, offset int, known bool) bool {
	for _, day := range seasons(zone) {
		if name, own := day.Zone(); name == abbreviation || (known && own == offset) {
			return true
		}
	}
	return false
}
