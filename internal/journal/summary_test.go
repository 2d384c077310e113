package journal

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

// counter counts steps through summaries.
type counter struct {
	t       *testing.T
	j       *Journal
	written int
}

// write adds lines of a kilobyte. A few lie outside the time that is counted.
func (c *counter) write(lines int) {
	var steps []Event
	for range lines {
		c.written++
		steps = append(steps, Step{At: noon.Add(time.Duration(c.written%7) * time.Hour), URL: fmt.Sprint(strings.Repeat("u", 1000), c.written)})
	}
	must(c.t, c.j.Append(steps...))
}

func (c *counter) read(care Care) (steps, decoded int, ev Evidence) {
	z := Summarizer[Step, int]{"count", func(n *int, _ Step) { *n, decoded = *n+1, decoded+1 }}
	ev, err := z.Read(c.t.Context(), c.j, noon.Add(-day), noon.Add(5*time.Hour), care, func(_ time.Time, n *int) { steps += *n })
	must(c.t, err)
	return steps, decoded, ev
}

// wantAsAfresh returns how many lines were decoded, and whether there is a gap.
func (c *counter) wantAsAfresh(care Care) (decoded int, gap bool) {
	c.t.Helper()
	steps, decoded, ev := c.read(care)
	wantSteps, _, want := c.read(Afresh)
	if steps != wantSteps || !reflect.DeepEqual(ev, want) {
		c.t.Errorf("got %d steps and %+v, want %d and %+v", steps, ev, wantSteps, want)
	}
	return decoded, len(ev.Gaps) > 0
}

func TestASummarySparesTheLinesThatItCovers(t *testing.T) {
	dir := t.TempDir()
	c := &counter{t: t, j: mustOpen(t, Open, dir)}
	for _, lines := range []int{70, 1400, 70, 0, 700} {
		c.write(lines)
		if decoded, gap := c.wantAsAfresh(Quick); decoded != lines*5/7 || gap {
			t.Errorf("%d lines were counted after %d more; gap: %t", decoded, lines, gap)
		}
	}
	c.write(7)
	c.j = mustOpen(t, Open, dir) // as after kill -9, when the catalog lags behind the file
	c.wantAsAfresh(Quick)
	c.write(70)
	c.wantAsAfresh(Quick)
	must(t, c.j.CompressAndPrune(t.Context(), noon.Add(day), time.Time{}))
	if decoded, gap := c.wantAsAfresh(Careful); decoded > 0 || gap {
		t.Errorf("%d lines were counted after compression; gap: %t", decoded, gap)
	}

	saved, _ := filepath.Glob(filepath.Join(dir, summaryFolder, "*"))
	must(t, edit(func(data []byte) []byte { return data[:len(data)-1] })(saved[0]))
	if decoded, _ := c.wantAsAfresh(Quick); decoded == 0 {
		t.Error("a damaged summary was used")
	}
	must(t, c.j.CompressAndPrune(t.Context(), noon.Add(day), noon.Add(day)))
	if exists(saved[0]) {
		t.Error("a pruned day keeps its summary")
	}
}

func TestASummaryHidesNoLoss(t *testing.T) {
	altered := edit(func(data []byte) []byte { return bytes.Replace(data, []byte("uu"), []byte("vv"), 1) })
	for name, spoil := range map[string]func(string) error{
		"lost": os.Remove, "altered": altered, "cut short": edit(firstLine),
		"torn":    edit(func(data []byte) []byte { return append(data, "{"...) }),
		"damaged": edit(func(data []byte) []byte { return bytes.Replace(data, []byte("{"), []byte("["), 1) }),
	} {
		for _, lines := range []int{70, 1400} {
			t.Run(fmt.Sprint(name, lines), func(t *testing.T) {
				c := &counter{t: t, j: mustOpen(t, Open, t.TempDir())}
				c.write(lines)
				must(t, c.j.Close())
				path := fileID{"steps", dayOf(noon)}.path(c.j.dir)
				must(t, os.Chtimes(path, noon, noon)) // the edit may come within one tick of the file system's clock
				c.read(Quick)
				must(t, spoil(path))
				for range 3 {
					if _, gap := c.wantAsAfresh(Quick); !gap {
						t.Error("there is no gap")
					}
					c.write(70)
				}
			})
		}
	}

	c := &counter{t: t, j: mustOpen(t, Open, t.TempDir())}
	c.write(1400)
	c.read(Quick)
	must(t, altered(fileID{"steps", dayOf(noon)}.path(c.j.dir)))
	c.write(70)
	c.read(Quick)
	for _, care := range []Care{Careful, Quick} {
		if _, gap := c.wantAsAfresh(care); !gap {
			t.Error("an edit is hidden by later lines")
		}
	}
}
