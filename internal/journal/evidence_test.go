package journal

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const day = 24 * time.Hour

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustOpen(t *testing.T, open func(string) (*Journal, error), dir string) *Journal {
	t.Helper()
	j, err := open(dir)
	must(t, err)
	t.Cleanup(func() { must(t, j.Close()) })
	return j
}

// examine reads the steps of the three days around noon, and gives the gaps' reasons.
func examine(t *testing.T, j *Journal) (urls []string, gaps string, digests []Digest) {
	t.Helper()
	ev, err := Examine(t.Context(), j, noon.Add(-day), noon.Add(day), func(s Step) bool {
		urls = append(urls, s.URL)
		return true
	})
	must(t, err)
	for _, gap := range ev.Gaps {
		gaps += gap.Reason.String()
	}
	return urls, gaps, ev.Digests
}

func edit(change func([]byte) []byte) func(string) error {
	return func(path string) error {
		data, err := os.ReadFile(path)
		return errors.Join(err, os.WriteFile(path, change(data), 0o600))
	}
}

func firstLine(data []byte) []byte { return data[:bytes.IndexByte(data, '\n')+1] }

func TestEveryLossIsAGapAndLaterLinesDoNotHideIt(t *testing.T) {
	catalogOf := func(path string) string { return filepath.Join(path, "..", "..", catalogName) }
	for name, c := range map[string]struct {
		spoil func(path string) error
		want  string
	}{
		"deleted":             {os.Remove, "steps/2026-03-01.jsonl is missing"},
		"emptied":             {edit(func([]byte) []byte { return nil }), "is shorter"},
		"cut at a line's end": {edit(firstLine), "is shorter"},
		"torn":                {edit(func(d []byte) []byte { return d[:len(d)-3] }), "torn line"},
		"torn by a crash":     {edit(func(d []byte) []byte { return append(d, `{"at":"20`...) }), "torn line"},
		"edited":              {edit(func(d []byte) []byte { return bytes.Replace(d, []byte(`"b"`), []byte(`"x"`), 1) }), "differs"},
		"line without a time": {edit(func(d []byte) []byte { return append(d, "{}\n"...) }), "damaged line"},
		"stream deleted":      {func(p string) error { return os.RemoveAll(filepath.Dir(p)) }, "is missing"},
		"journal deleted":     {func(p string) error { return os.RemoveAll(filepath.Dir(filepath.Dir(p))) }, "found missing"},
		"catalog deleted":     {func(p string) error { return os.Remove(catalogOf(p)) }, "found missing"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			write(t, dir, Step{At: noon, URL: "a"}, Step{At: noon, URL: "b"})
			must(t, c.spoil(fileID{"steps", dayOf(noon)}.path(dir)))
			j := mustOpen(t, Reopen, dir)
			if _, gaps, _ := examine(t, j); !strings.Contains(gaps, c.want) {
				t.Errorf("gaps %q, want %q", gaps, c.want)
			}
			must(t, errors.Join(j.Append(slices.Repeat([]Event{Step{At: noon, URL: "c"}}, 5)...), j.Close()))
			if _, gaps, _ := examine(t, mustOpen(t, Reopen, dir)); gaps == "" {
				t.Error("new lines hid the loss")
			}
		})
	}
}

func TestAFileThatTheCatalogLacksIsAGap(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, Step{At: noon, URL: "a"})
	must(t, edit(firstLine)(filepath.Join(dir, catalogName)))
	if _, gaps, _ := examine(t, mustOpen(t, Open, dir)); !strings.Contains(gaps, "not in the catalog") {
		t.Errorf("gaps %q", gaps)
	}
}

func TestQuietDaysAndACrashLeaveNoGap(t *testing.T) {
	dir := t.TempDir()
	crashed, err := Open(dir)
	must(t, err)
	must(t, crashed.Append(Step{At: noon, URL: "a"}))
	must(t, crashed.Write(Step{At: noon, URL: "b"}))
	write(t, dir, Step{At: noon, URL: "c"})
	if urls, gaps, _ := examine(t, mustOpen(t, Reopen, dir)); gaps != "" || !slices.Equal(urls, []string{"a", "b", "c"}) {
		t.Errorf("got %v with gaps %q", urls, gaps)
	}
}

func TestALossUnderARunningWriterIsKeptAndWritingGoesOn(t *testing.T) {
	dir := t.TempDir()
	j := mustOpen(t, Open, dir)
	must(t, j.Append(Step{At: noon, URL: "a"}))
	must(t, os.RemoveAll(dir))
	must(t, errors.Join(j.Append(Step{At: noon, URL: "lost"}), j.Append(Step{At: noon, URL: "b"}), j.Close()))
	if urls, gaps, _ := examine(t, mustOpen(t, Reopen, dir)); !strings.Contains(gaps, "is shorter") || !slices.Equal(urls, []string{"b"}) {
		t.Errorf("got %v with gaps %q", urls, gaps)
	}
}

func TestADigestCoversTheFileUpToTheLastLineUsed(t *testing.T) {
	dir := t.TempDir()
	last := noon.Add(day - time.Second)
	write(t, dir, Step{At: last, URL: strings.Repeat("long", 50_000)}, Step{At: last.Add(time.Second), URL: "after"})
	data, err := os.ReadFile(fileID{"steps", dayOf(last)}.path(dir))
	must(t, err)
	want := Digest{"steps/2026-03-02.jsonl", int64(len(firstLine(data))), fmt.Sprintf("%x", sha256.Sum256(firstLine(data)))}
	if _, _, digests := examine(t, mustOpen(t, Open, dir)); !slices.Equal(digests, []Digest{want}) {
		t.Errorf("got %v, want %v", digests, want)
	}
}

func TestACompressedDayReadsTheSameAndTakesALateLine(t *testing.T) {
	dir := t.TempDir()
	j := mustOpen(t, Open, dir)
	must(t, j.Append(Step{At: noon, URL: "a"}))
	_, _, before := examine(t, j)
	var seen []string
	note := func(s Step, err error) { seen = append(seen, urlOrDamage(s, err)) }
	cursor, err := Since(dir, nil, note)
	must(t, err)

	tidy := func() {
		must(t, j.CompressAndPrune(t.Context(), noon.Add(day), time.Time{}))
		if files, _ := filepath.Glob(filepath.Join(dir, "steps", "*")); len(files) != 1 || filepath.Ext(files[0]) != ".gz" {
			t.Fatalf("files %v", files)
		}
		cursor, err = Since(dir, cursor, note)
		must(t, err)
	}
	tidy()
	if _, gaps, after := examine(t, j); gaps != "" || !slices.Equal(before, after) {
		t.Errorf("digests %v became %v, gaps %q", before, after, gaps)
	}
	must(t, j.Append(Step{At: noon, URL: "late"}))
	tidy()
	want := []string{"a", "late"}
	urls, gaps, _ := examine(t, j)
	if gaps != "" || !slices.Equal(urls, want) || !slices.Equal(seen, want) || !slices.Equal(read(dir, noon, noon.Add(day)), want) {
		t.Errorf("Examine gave %v with gaps %q, and Since %v", urls, gaps, seen)
	}
}

func TestAPrunedDayIsAGapButNoProblem(t *testing.T) {
	dir := t.TempDir()
	j := mustOpen(t, Open, dir)
	must(t, j.Append(Step{At: noon, URL: "a"}, Removal{At: noon}, Step{At: noon.Add(day - time.Second), URL: "b"}))
	must(t, j.CompressAndPrune(t.Context(), noon.Add(day), noon.Add(day)))
	if urls, gaps, _ := examine(t, j); !strings.Contains(gaps, "2026-03-01.jsonl was pruned") || !slices.Equal(urls, []string{"b"}) {
		t.Errorf("got %v with gaps %q", urls, gaps)
	}
	if files, problems, err := Check(dir); files != 2 || len(problems) > 0 || err != nil {
		t.Errorf("Check: %d files, %v, %v; want the removal and the later day", files, problems, err)
	}
	must(t, os.Truncate(fileID{"removals", dayOf(noon)}.path(dir)+compressed, 20))
	if _, problems, _ := Check(dir); len(problems) != 1 {
		t.Errorf("problems %v", problems)
	}
}

func TestTheFirstFormatOfActionsStillReads(t *testing.T) {
	began := time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	var got []Action
	for action, err := range Read[Action]("testdata/format1", began, began.Add(day)) {
		must(t, err)
		got = append(got, action)
	}
	running := Action{At: began, Began: began, Via: ViaConsole, Name: "drop", State: ActionRunning, Subject: "https://example.org/"}
	done := running
	done.At, done.State = began.Add(2*time.Second), ActionDone
	if !slices.Equal(got, []Action{running, done}) {
		t.Errorf("got %+v", got)
	}
	if files, problems, err := Check("testdata/format1"); files != 3 || len(problems) > 0 || err != nil {
		t.Errorf("%d files, with %v and %v", files, problems, err)
	}
}

func TestTheFirstFormatStillReads(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/format1")))
	if urls, gaps, _ := examine(t, mustOpen(t, Reopen, dir)); gaps != "" || !slices.Equal(urls, []string{"a", "b"}) {
		t.Errorf("got %v with gaps %q", urls, gaps)
	}
}
