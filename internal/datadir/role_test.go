package datadir

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"freshet/internal/store"
)

func TestAFolderServesOneRoleAndOneProcess(t *testing.T) {
	refused := func(err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	dir := filepath.Join(t.TempDir(), "new")
	for range 2 {
		held, err := Hold(dir, "replica")
		if err != nil {
			t.Fatal(err)
		}
		_, err = Hold(dir, "replica")
		refused(err, "a replica is already running")
		held.Close()
	}
	_, err := Hold(dir, "worker")
	refused(err, "is the data folder of a replica")
	refused(Check(dir), "only `freshet replica` runs")
	refused(Create(dir), "only `freshet replica` runs")

	dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, store.FileName), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	_, err = Hold(dir, "worker")
	refused(err, "a daemon's data folder")
	if err := Check(dir); err != nil {
		t.Errorf("the refusal has spoilt the daemon's folder: %v", err)
	}
}
