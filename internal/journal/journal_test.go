package journal

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func write(t *testing.T, dir string, events ...Event) {
	t.Helper()
	j, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(j.Append(events...), j.Close()); err != nil {
		t.Fatal(err)
	}
}

func urlOrDamage(s Step, err error) string {
	if _, damaged := errors.AsType[*DamageError](err); damaged {
		return "damage"
	}
	return s.URL
}

func read(dir string, from, to time.Time) (urls []string) {
	for s, err := range Read[Step](dir, from, to) {
		urls = append(urls, urlOrDamage(s, err))
	}
	return urls
}

func TestFlushesBesideWritesAndChangesOfDayLoseNothing(t *testing.T) {
	dir := t.TempDir()
	j, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	const writers, lines, day = 4, 12, 24 * time.Hour
	var all sync.WaitGroup
	for range writers {
		all.Go(func() {
			for i := range lines {
				if err := j.Append(Step{At: noon.Add(time.Duration(i/4) * day), URL: "a"}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	if err := j.Close(); err != nil {
		t.Fatal(err)
	}
	if got := read(dir, noon, noon.Add(3*day)); !slices.Equal(got, slices.Repeat([]string{"a"}, writers*lines)) {
		t.Errorf("read %v", got)
	}
	for at, m := range j.catalog.checkpoints {
		if info, err := os.Stat(at.path(dir)); err != nil || info.Size() != m.Size {
			t.Errorf("%s is marked at %d bytes: %v, %v", at.name(), m.Size, info, err)
		}
	}
}

func TestReadTakesOneStreamBetweenTwoTimes(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, Step{At: noon.Add(-time.Second), URL: "early"}, Step{At: noon, URL: "a"}, Removal{At: noon, URL: "other"},
		Step{At: noon.Add(24 * time.Hour), URL: "b"}, Step{At: noon.Add(48 * time.Hour), URL: "late"})
	if got := read(dir, noon, noon.Add(48*time.Hour)); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("got %v", got)
	}
}

func TestATornLineSpoilsNoOther(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, Step{At: noon, URL: "a"}, Step{At: noon, URL: "torn"})
	path := fileID{Step{}.Stream(), dayOf(noon)}.path(dir)
	info, err := os.Stat(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, info.Size()-5); err != nil {
		t.Fatal(err)
	}
	write(t, dir, Step{At: noon, URL: "b"})
	if got := read(dir, noon, noon.Add(time.Hour)); !slices.Equal(got, []string{"a", "damage", "b"}) {
		t.Errorf("got %v", got)
	}
}

func TestSinceSeesLinesWrittenAfterTheClockWentBack(t *testing.T) {
	dir := t.TempDir()
	var cursor Cursor
	for _, step := range []Step{{At: noon, URL: "a"}, {At: noon.Add(-24 * time.Hour), URL: "b"}, {At: noon, URL: "c"}} {
		write(t, dir, step)
		var got []string
		var err error
		cursor, err = Since(dir, cursor, func(s Step, err error) { got = append(got, urlOrDamage(s, err)) })
		if err != nil || !slices.Equal(got, []string{step.URL}) {
			t.Errorf("got %v, %v; want only %s", got, err, step.URL)
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, catalogName), []byte(`{"format":99,"stream":"steps","day":"2030-01-01"}`+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "newer Freshet") {
		t.Errorf("got %v", err)
	}
}
