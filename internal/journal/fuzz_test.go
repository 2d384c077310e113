package journal

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"freshet/internal/formatversion"
)

// Whatever a damaged journal holds, it can be read and checked, and what is written afterwards is found.
func FuzzDamagedFiles(f *testing.F) {
	f.Add([]byte(`{"format":1,"began":"2026-03-01T00:00:00Z"}`+"\n"+`{"format":1,"stream":"actions","day":"2026-03-01","size":5,"crc":1}`+"\n"),
		[]byte(`{"at":"2026-03-01T10:00:00Z","name":"a"}`+"\n{"))
	at := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, catalog, lines []byte) {
		dir := t.TempDir()
		day := fileID{Action{}.Stream(), dayOf(at)}.path(dir)
		if err := errors.Join(os.Mkdir(filepath.Dir(day), 0o700), os.WriteFile(day, lines, 0o600), os.WriteFile(filepath.Join(dir, catalogName), catalog, 0o600)); err != nil {
			t.Fatal(err)
		}
		_, _, _ = Check(dir) // it must not panic
		j, err := Reopen(dir)
		if err == nil {
			err = errors.Join(j.Write(Action{At: at, Name: "the last"}), j.Close())
		}
		if errors.Is(err, formatversion.ErrTooNew) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		var last Action
		for last = range Read[Action](dir, at, at.Add(time.Second)) {
		}
		if last.Name != "the last" {
			t.Errorf("the last line reads as %+v", last)
		}
	})
}
