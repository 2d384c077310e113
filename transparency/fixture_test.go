package transparency

import (
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"freshet/internal/journal"
)

func TestMain(m *testing.M) {
	log.SetOutput(io.Discard)
	m.Run()
}

// installation is a Reporter on a real journal, under a fake clock. It began on 10 January 2000.
type installation struct {
	*Reporter
	t *testing.T
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func simulate(t *testing.T, zone string, test func(*installation)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		in := &installation{&Reporter{opts: Options{Dir: t.TempDir(), Zone: must(time.LoadLocation(zone)), Freeze: func(t time.Time) time.Time { return t.Add(4 * time.Hour) }}}, t}
		in.until("2000-01-10 12:00")
		in.restart(journal.Open)
		test(in)
	})
}

// restart closes nothing first, as after kill -9.
func (in *installation) restart(open func(string) (*journal.Journal, error)) {
	o := in.opts
	o.Journal = must(open(in.path("journal")))
	in.t.Cleanup(func() { _ = o.Journal.Close() })
	in.Reporter = New(o)
}

func (in *installation) path(name string) string { return filepath.Join(in.opts.Dir, name) }

func (in *installation) at(local string) time.Time {
	return must(time.ParseInLocation("2006-01-02 15:04", local, in.opts.Zone))
}

func (in *installation) until(local string) { time.Sleep(time.Until(in.at(local))) }

func (in *installation) check(err error) {
	in.t.Helper()
	if err != nil {
		in.t.Fatal(err)
	}
}

func (in *installation) write(events ...journal.Event) {
	in.t.Helper()
	in.check(in.opts.Journal.Append(events...))
}

func (in *installation) lose(name string) { in.check(os.Remove(in.path("journal/" + name))) }

func (in *installation) report(name string) Report {
	return must(in.Report(in.t.Context(), must(ParseName(name))))
}

// want takes pairs of a figure's key and its value, or a part of the reason why it has none.
func (in *installation) want(name string, pairs ...string) {
	in.t.Helper()
	cells := map[string]Cell{}
	for _, c := range in.report(name).cells() {
		cells[c.Key] = c.Cell
	}
	for i := 0; i < len(pairs); i += 2 {
		c, want := cells[pairs[i]], pairs[i+1]
		reason, absent := strings.CutPrefix(want, NoData+": ")
		if (absent && (c.Text.String() != NoData || !strings.Contains(c.Reason.String(), reason))) || (!absent && c.Text.String() != want) {
			in.t.Errorf("%s: %s is %q (%s), want %s", name, pairs[i], c.Text, c.Reason, want)
		}
	}
}

func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("missing %q in:\n%s", part, text)
		}
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want %q", err, part)
	}
}
