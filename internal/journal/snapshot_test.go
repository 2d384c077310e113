package journal

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// copyOf opens a snapshot, in the course of which meanwhile is called once, before the first file is read.
func copyOf(t *testing.T, j *Journal, meanwhile func()) *Journal {
	t.Helper()
	dir := t.TempDir()
	must(t, j.Snapshot(func(name string, size int64, r io.Reader) error {
		meanwhile()
		meanwhile = func() {}
		data, err := io.ReadAll(r)
		if err != nil || int64(len(data)) != size {
			t.Errorf("%s has %d of %d bytes: %v", name, len(data), size, err)
		}
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		return os.WriteFile(filepath.Join(dir, name), data, 0o600)
	}))
	return mustOpen(t, Reopen, dir)
}

func TestASnapshotIsWholeWhateverHappensMeanwhile(t *testing.T) {
	j := mustOpen(t, Open, t.TempDir())
	must(t, j.Append(Step{At: noon.Add(-day), URL: "a"}, Step{At: noon, URL: "b"}))
	for _, c := range []struct {
		meanwhile func()
		want      []string
	}{
		{func() { must(t, j.CompressAndPrune(t.Context(), noon.Add(day), time.Time{})) }, []string{"a", "b"}},
		{func() { must(t, j.Append(Step{At: noon.Add(-day), URL: "late"}, Step{At: noon, URL: "c"})) }, []string{"a", "b", "c"}},
	} {
		if urls, gaps, _ := examine(t, copyOf(t, j, c.meanwhile)); !slices.Equal(urls, c.want) || gaps != "" {
			t.Errorf("the copy has %q and the gaps %q, want %q", urls, gaps, c.want)
		}
	}

	must(t, os.Remove(fileID{"steps", dayOf(noon)}.path(j.dir)))
	if _, gaps, _ := examine(t, copyOf(t, j, func() {})); !strings.Contains(gaps, "is missing") {
		t.Errorf("the copy hides a loss: %q", gaps)
	}
}
