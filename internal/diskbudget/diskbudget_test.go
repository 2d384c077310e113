package diskbudget

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"freshet/internal/config"
	"freshet/internal/store/storetest"
)

const mib = 1 << 20

func TestRoomIsMadeBeforePagesAreRefused(t *testing.T) {
	for name, test := range map[string]struct {
		usage           Usage
		stopped         bool
		tight, wasteful bool
		problem         string
	}{
		"no budget":            {usage: Usage{Total: 900 * mib, Free: 900, Floor: 100}},
		"half the store free":  {usage: Usage{Store: 200 * mib, StoreFree: 101 * mib}, wasteful: true},
		"but a small store":    {usage: Usage{Store: 20 * mib, StoreFree: 15 * mib}},
		"near the floor":       {usage: Usage{Store: 20 * mib, StoreFree: 3 * mib, Free: 150, Floor: 100}, tight: true, wasteful: true},
		"under the floor":      {usage: Usage{Free: 99, Floor: 100}, tight: true, problem: "disk.min_free"},
		"barely over it again": {usage: Usage{Free: 101, Floor: 100}, stopped: true, tight: true, problem: "disk.min_free"},
		"well over it again":   {usage: Usage{Free: 110, Floor: 100}, stopped: true, tight: true},
		"spare versions":       {usage: Usage{Total: 1100, Versions: 1000, Version: 100, Budget: 1000}, tight: true},
		"no room for a build":  {usage: Usage{Total: 800, Versions: 600, Version: 300, Budget: 1000}, tight: true, problem: "disk.budget"},
	} {
		u := test.usage
		problem := u.problem(test.stopped)
		if u.tight() != test.tight || u.wasteful() != test.wasteful || !strings.Contains(problem.String(), test.problem) || (problem.String() == "") != (test.problem == "") {
			t.Errorf("%s: tight %t, wasteful %t, problem %q", name, u.tight(), u.wasteful(), problem)
		}
	}
}

func TestTheGaugeLeavesOutWhatIsUnfinished(t *testing.T) {
	dir := t.TempDir()
	s, _ := storetest.Open(t, dir)
	data := make([]byte, mib)
	_, _ = rand.Read(data) // a file system may compress
	for _, name := range []string{"versions/a/x", "versions/b/x", "versions/b/y", "versions/.tmp-c/x", ".tmp-store.db", "reports/r"} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	g := gauge{dir: dir, store: s, settings: config.Disk{Budget: config.Size{Bytes: 6 * mib}, MinFree: config.Size{Bytes: 1}}}
	u, err := g.usage()
	if err != nil || u.Total/mib != 4 || u.Versions/mib != 3 || u.Reports/mib != 1 || u.Needed()/mib != 7 || g.problem().String() == "" {
		t.Errorf("%+v, %v", u, err)
	}
	if err := os.RemoveAll(filepath.Join(dir, "versions", "b")); err != nil {
		t.Fatal(err)
	}
	if g.invalidate(); g.problem().String() != "" {
		t.Errorf("with room again: %s", g.problem())
	}
}

func TestTheJournalGivesWayToTheBudget(t *testing.T) {
	for name, test := range map[string]struct {
		usage        Usage
		frozen, open int64
	}{
		"no budget":                  {usage: Usage{Total: 900, Journal: 800}},
		"within the budget":          {usage: Usage{Budget: 1000, Total: 900, Journal: 800}},
		"no room for the next build": {usage: Usage{Budget: 1000, Total: 900, Versions: 200, Version: 100, Journal: 500}, frozen: 50},
		"past the budget":            {usage: Usage{Budget: 1000, Total: 1100, Journal: 500}, frozen: 150, open: 150},
		"others' fault":              {usage: Usage{Budget: 1000, Total: 5000, Journal: 90}},
	} {
		if frozen, open := test.usage.excessJournal(); frozen != test.frozen || open != test.open {
			t.Errorf("%s: %d and %d, want %d and %d", name, frozen, open, test.frozen, test.open)
		}
	}
}
