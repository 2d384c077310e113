// Package monitor reads the results that another uptime monitor exported as CSV. It guesses nothing that could move a figure.
package monitor

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"freshet/internal/textfile"

	"golang.org/x/text/unicode/norm"
)

// Options supply what a file may leave unsaid.
type Options struct {
	// Zone is that of the times that name none.
	Zone *time.Location
	// Dates is "dmy" or "mdy", for dates such as 03/04/2026.
	Dates string

	// only is the abbreviation, such as CET, that Zone was inferred from. A time when that zone uses another one (CEST) is refused.
	only string
}

// Result is one check.
type Result struct {
	Line int
	At   time.Time
	OK   bool
	// Place is empty if the file has no such column.
	Place string
}

// Read returns a file's checks, and how many of its rows say that no check was made.
func Read(data []byte, o Options) (results []Result, unmade int, err error) {
	text, err := textfile.Read(bytes.NewReader(data))
	if err != nil {
		return nil, 0, err
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x1a", "", "\ufeff", "").Replace(norm.NFKC.String(text))
	h, rows, ok := findHeader(text)
	if !ok {
		return nil, 0, errors.New(`no header names a time and a result; the file needs a row such as "time,result,place", then a row for each check`)
	}
	if o, err = o.withZone(h.timeNote); err != nil {
		return nil, 0, err
	}
	zones := map[string]Options{"": o}
	for {
		cells, err := nextRow(rows)
		if errors.Is(err, io.EOF) {
			return results, unmade, nil
		} else if err != nil {
			return nil, 0, err
		}
		if slices.Max(cells) == "" || slices.Equal(cells, h.cells) || strings.HasPrefix(cells[0], "#") {
			continue
		}
		line, _ := rows.FieldPos(0)
		result, made, err := h.read(cells, zones)
		if err != nil {
			return nil, 0, fmt.Errorf("line %d: %w", line, err)
		}
		if result.Line = line; made {
			results = append(results, result)
		} else {
			unmade++
		}
	}
}

func nextRow(rows *csv.Reader) ([]string, error) {
	cells, err := rows.Read()
	for i, cell := range cells {
		cells[i] = strings.Join(strings.Fields(strings.Trim(strings.TrimSpace(cell), `="'`)), " ")
	}
	return cells, err
}

// header holds the index of each column that we read, or -1 if there is none.
type header struct {
	cells                           []string
	time, date, result, place, zone int
	// timeNote is the rest of a heading such as "Time (UTC)".
	timeNote string
}

// The names of each column, the likeliest first: beside a "result", a "status" is the HTTP status.
var (
	timeNames   = []string{"timestamp", "datetime", "dateandtime", "checkedat", "checktime", "at", "createdat", "startedat", "time", "date"}
	resultNames = []string{"ok", "success", "succeeded", "up", "isup", "available", "result", "outcome", "state", "status", "statuscode", "httpstatus", "httpcode", "responsecode"}
	placeNames  = []string{"place", "location", "region", "from", "probe", "country"}
)

// findHeader passes over any titles above the table, and returns a reader that stands after the header.
func findHeader(text string) (header, *csv.Reader, bool) {
	const maxTitleRows = 50
	for _, delimiter := range ",;\t|" {
		rows := csv.NewReader(strings.NewReader(text))
		rows.Comma, rows.FieldsPerRecord, rows.LazyQuotes, rows.TrimLeadingSpace = delimiter, -1, true, delimiter != '\t'
		for range maxTitleRows {
			cells, err := nextRow(rows)
			if err != nil {
				break
			}
			if h := headerOf(cells); h.time >= 0 && h.result >= 0 {
				return h, rows, true
			}
		}
	}
	return header{}, nil, false
}

func headerOf(cells []string) header {
	names, notes := make([]string, len(cells)), make([]string, len(cells))
	for i, cell := range cells {
		cell, notes[i] = splitHeading(cell)
		names[i] = strings.ToLower(strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return r
			}
			return -1
		}, cell))
	}
	column := func(wanted ...string) int {
		for _, name := range wanted {
			if i := slices.Index(names, name); i >= 0 {
				return i
			}
		}
		return -1
	}
	h := header{cells: cells, time: column(timeNames...), date: -1, result: column(resultNames...), place: column(placeNames...), zone: column("timezone", "tz", "utcoffset")}
	if h.time == column("time") {
		h.date = column("date")
	}
	for _, i := range []int{h.date, h.time} {
		if i >= 0 && notes[i] != "" {
			h.timeNote = notes[i]
		}
	}
	return h
}

// read parses one row. Zones caches the options for each value of the zone column. Made is false if the row says that no check was
// made.
func (h header) read(cells []string, zones map[string]Options) (r Result, made bool, err error) {
	if len(cells) <= max(h.time, h.date) || slices.ContainsFunc(cells[min(len(cells), len(h.cells)):], func(c string) bool { return c != "" }) {
		return r, false, fmt.Errorf("the header has %d cells and this row %d; delete it if it is no check, or put quotes around a cell that holds the delimiter", len(h.cells), len(cells))
	}
	cells = append(cells, make([]string, len(h.cells))...) // some programs leave off a row's last, empty cells
	when := cells[h.time]
	if h.date >= 0 {
		when = strings.TrimSuffix(cells[h.date], " 00:00:00") + " " + when
	}
	zone := ""
	if h.zone >= 0 {
		zone = cells[h.zone]
	}
	if _, met := zones[zone]; !met {
		if zones[zone], err = zones[""].withZone(zone); err != nil {
			return r, false, err
		}
	}
	if r.At, err = parseTime(when, zones[zone]); err != nil {
		return r, false, err
	}
	if h.place >= 0 {
		r.Place = cells[h.place]
	}
	r.OK, made, err = parseResult(cells[h.result])
	return r, made, err
}

var (
	successes = []string{"ok", "up", "true", "1", "yes", "y", "success", "successful", "succeeded", "pass", "passed", "available", "online"}
	failures  = []string{"down", "false", "0", "no", "n", "fail", "failed", "failure", "error", "timeout", "timed out", "unavailable", "unreachable", "offline"}
	unmade    = []string{"", "-", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none", "unknown", "paused", "skipped", "pending", "no data"}
)

func parseResult(cell string) (ok, made bool, err error) {
	word := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(cell), ".0"), ".")
	status, _, _ := strings.Cut(word, " ") // as in "503 Service Unavailable"
	isStatus := len(status) == 3 && strings.Trim(status, "0123456789") == ""
	switch {
	case slices.Contains(successes, word) || (isStatus && status[0] == '2'):
		return true, true, nil
	case slices.Contains(failures, word) || (isStatus && strings.ContainsRune("045", rune(status[0]))):
		return false, true, nil
	case slices.Contains(unmade, word):
		return false, false, nil
	}
	return false, false, fmt.Errorf(`the result %q is neither a success nor a failure; write "up" or "down", or leave it empty if no check was made`, cell)
}
