package web

import (
	"testing"
	"time"

	"freshet/internal/journal"
	"freshet/transparency"
)

// openReporter gives a new installation that freezes a month as soon as it is over.
func openReporter(t *testing.T, dir string, zone *time.Location) (*transparency.Reporter, *journal.Journal) {
	t.Helper()
	j, err := journal.Open(dir + "/journal")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { j.Close() })
	return transparency.New(transparency.Options{Dir: dir, Journal: j, Zone: zone, Freeze: func(t time.Time) time.Time { return t }}), j
}

func newReports(t *testing.T) Reports {
	t.Helper()
	reporter, _ := openReporter(t, t.TempDir(), time.UTC)
	return reporter
}
