package diskbudget

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"freshet/internal/datadir"
)

func TestAFileThatVersionsShareCountsOnce(t *testing.T) {
	const size = 1 << 20
	dir, data := t.TempDir(), make([]byte, size)
	_, _ = rand.Read(data) // which no file system can compress
	in := func(name string) string { return filepath.Join(dir, datadir.Versions, name) }
	err := errors.Join(os.MkdirAll(in("a"), 0o700), os.Mkdir(in("b"), 0o700),
		os.WriteFile(in("a/shared"), data, 0o600), os.Link(in("a/shared"), in("b/shared")),
		os.WriteFile(in("a/own"), data, 0o600), os.WriteFile(in("b/own"), data, 0o600))
	if err != nil {
		t.Fatal(err)
	}
	if u := walk(dir); u.Versions/size != 3 || u.Version/size != 2 || u.Total != u.Versions {
		t.Errorf("%+v", u)
	}
}
