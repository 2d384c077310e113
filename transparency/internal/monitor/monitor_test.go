package monitor

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func prague(t testing.TB) *time.Location {
	zone, err := time.LoadLocation("Europe/Prague")
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func show(file string, o Options) string {
	results, unmade, err := Read([]byte(file), o)
	if err != nil {
		return "error: " + err.Error()
	}
	var text strings.Builder
	for _, r := range results {
		fmt.Fprintf(&text, "%s %t %s; ", r.At.UTC().Format(time.RFC3339Nano), r.OK, r.Place)
	}
	return fmt.Sprint(text.String(), unmade, " unmade")
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const want = "2026-03-14T13:30:00Z true Oslo; 2026-03-14T14:00:00Z false Oslo; 1 unmade"
	for name, file := range map[string]string{
		"clean":       "time,result,place\n2026-03-14T13:30:00Z,up,Oslo\n2026-03-14T14:00:00Z,down,Oslo\n2026-03-14T14:30:00Z,,Oslo\n",
		"spreadsheet": "\ufeffsep=;\r\nUptime, March\r\n\r\nLocation;Date;Time (UTC);OK;\r\nOslo;14.3.2026;13:30;TRUE;\r\n;;;;\r\nOslo;14.3.2026;14:00;FALSE;\r\nOslo;14.3.2026;14:30;#N/A\r\n",
		"by status":   "Region\tChecked At\tHTTP Status\n Oslo \t1773495000\t200 OK\nOslo\t1773496800000\t0\nOslo\t1773498600\tpaused",
		"two results": "status, \"success\", date, from\r500, 1, \"Mar 14, 2026 2:30 PM +0100\", Oslo\rstatus, success, date, from\r200, 0.0, 3/14/26 9:00 am -05:00, Oslo\r0, null, 2026-03-14 14:30 UTC, Oslo",
	} {
		if got := show(file, Options{}); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestWhatCouldBeReadTwoWaysIsNotGuessed(t *testing.T) {
	inPrague := Options{Zone: prague(t)}
	for _, c := range []struct {
		row  string
		o    Options
		want string
	}{
		{"2026-07-01 12:00,up", Options{}, `line 2: "2026-07-01 12:00" has no offset from UTC; say which time zone`},
		{"2026-07-01 12:00,up", inPrague, "2026-07-01T10:00:00Z"},
		{"2026-07-01 12:00Z,up", inPrague, "2026-07-01T12:00:00Z"},
		{"2026-07-01 12:00 IST,up", inPrague, "no time in Europe/Prague"},
		{"2026-03-29 02:30,up", inPrague, "no time in Europe/Prague"},
		{"2026-10-25 02:30,up", inPrague, "came twice"},
		{"2026-10-25 02:30 CET,up", inPrague, "2026-10-25T01:30:00Z"},
		{"03/04/2026 12:00 AM UTC,up", Options{}, "may be 3 April or 4 March"},
		{"03/04/2026 12:00 AM UTC,up", Options{Dates: "dmy"}, "2026-04-03T00:00:00Z"},
		{"13/04/2026 12:00 UTC,up", Options{Dates: "mdy"}, "not a date with a time"},
		{"2026-02-30 12:00Z,up", Options{}, "not a date with a time"},
		{"2026-07-01,up", inPrague, "not a date with a time"},
		{"2026-07-01 12:00Z,degraded", Options{}, "neither a success nor a failure"},
		{"2026-07-01 12:00Z,302", Options{}, "neither a success nor a failure"},
		{"2026-07-01 12:00Z,up,down", Options{}, "has 2 cells and this row 3"},
	} {
		if got := show("time,result\n"+c.row, c.o); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.row, got, c.want)
		}
	}
}

func TestAHeadingOrAColumnMayNameTheZone(t *testing.T) {
	const winter, summer = "\n2026-01-10 12:00,up", "\n2026-07-10 12:00,up"
	inPrague := Options{Zone: prague(t)}
	for _, c := range []struct {
		file string
		o    Options
		want string
	}{
		{"Time (CET),Result" + winter, Options{}, "2026-01-10T11:00:00Z"},
		{"TIME CEST,RESULT" + summer, Options{}, "2026-07-10T10:00:00Z"},
		{"Time (CET),Result" + summer, Options{}, "the clocks there showed CEST"},
		{"Time (CET),Result" + summer, inPrague, "2026-07-10T10:00:00Z"},
		{"Time (CET/CEST),Result" + summer, Options{}, "2026-07-10T10:00:00Z"},
		{"Time (PST),Result" + winter, inPrague, "check --zone"},
		{"Time (IST),Result" + winter, Options{}, "more than one time zone"},
		{"Time [Asia/Tokyo],Result (up/down)" + winter, Options{}, "2026-01-10T03:00:00Z"},
		{"Time (UTC+05:30),Result" + winter, Options{}, "2026-01-10T06:30:00Z"},
		{"time_utc,result" + winter, inPrague, "2026-01-10T12:00:00Z"},
		{"Time (local),Result" + winter, inPrague, "2026-01-10T11:00:00Z"},
		{"Checked At (local),Result" + winter, Options{}, "say which time zone"},
		{"time,result,time zone" + winter + ",America/New_York", inPrague, "2026-01-10T17:00:00Z"},
	} {
		if got := show(c.file, c.o); !strings.Contains(got, c.want) {
			t.Errorf("%q: got %s, want %s", c.file, got, c.want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("time,result,place\n2026-03-14T13:30:00+01:00,up,Oslo\n")
	f.Add("date;time;status\n14/3/26;2:30 PM CET;503\n")
	o := Options{Zone: prague(f)}
	f.Fuzz(func(t *testing.T, file string) {
		if results, _, err := Read([]byte(file), o); err != nil && results != nil {
			t.Error("a file was read in part")
		}
	})
}
