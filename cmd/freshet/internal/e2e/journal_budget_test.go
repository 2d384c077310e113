package e2e

import (
	"crypto/rand"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"freshet/internal/disk"
	"freshet/internal/journal"
)

func TestTheJournalIsKeptWithinTheBudget(t *testing.T) {
	t.Parallel()
	in := newInstall(t, quiet, "[disk]", `budget = "4MB"`)
	j, err := journal.Open(filepath.Join(in.dir, "journal"))
	if err != nil {
		t.Fatal(err)
	}
	for day := range 10 {
		lines := make([]journal.Event, 10_000)
		for i := range lines {
			lines[i] = journal.Forbidden{At: time.Now().AddDate(0, 0, -3-day), URL: "https://example.org/" + rand.Text() + rand.Text() + rand.Text()}
		}
		err = errors.Join(err, j.Append(lines...))
	}
	if err := errors.Join(err, j.Close()); err != nil {
		t.Fatal(err)
	}
	in.start()
	eventually(t, "the folder to fit", func() bool { return disk.Taken(in.dir) < 4e6 })
	if days, _ := filepath.Glob(filepath.Join(in.dir, "journal", "forbidden", "*.gz")); len(days) < 3 {
		t.Errorf("more was deleted than had to be: %v", days)
	}
	mentions(t, in.try("doctor").stdout, "ok   journal")
}
