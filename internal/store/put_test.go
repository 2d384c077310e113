package store

import (
	"slices"
	"testing"
	"time"

	"freshet/internal/journal"
	"freshet/internal/page"
)

func TestAnUnchangedPageIsNotRewritten(t *testing.T) {
	f := newFixture(t)
	got := []Outcome{f.put("a", "River otters.", Nightly), f.put("a", "River otters.", Nightly), f.put("a", "Sea otters.", Nightly)}
	revision, err := f.Revision()
	if f.must(err); !slices.Equal(got, []Outcome{Added, Unchanged, Changed}) || revision != 2 {
		t.Errorf("outcomes %v, revision %d", got, revision)
	}
}

func TestEachStepIsJournalledOnceWithItsTime(t *testing.T) {
	f := newFixture(t)
	found := f.now
	f.put("a", "River otters.", Nightly)
	f.now = f.now.Add(time.Hour)
	f.release()
	f.release()

	steps := lines[journal.Step](f)
	if len(steps) != 3 || steps[0].Step != journal.Found || steps[1].Step != journal.Indexed {
		t.Fatalf("steps: %+v", steps)
	}
	if last := steps[2]; last.Step != journal.Searchable || !last.Found.Equal(found) || !last.At.Equal(f.now) || last.Version != "v" {
		t.Errorf("last step: %+v", last)
	}
}

func TestTheFastPathTakesCheckedPagesUntilTheOverlayIsFull(t *testing.T) {
	f := newFixture(t)
	v := f.release()
	f.put("slow", "Waits for the night.", Nightly)
	f.put("empty", "", Fast)
	for _, name := range []string{"a", "b", "c"} {
		f.put(name, "Fresh news.", Fast)
	}
	f.wantShown(v, "a", "b")

	v = f.release()
	f.put("d", "Fresh news.", Fast)
	f.wantShown(v, "a", "b", "c", "d", "slow")
}

func TestAPageInTheOverlayKeepsItsOnePlace(t *testing.T) {
	f := newFixture(t)
	v := f.release()
	f.put("a", "Fresh news.", Fast)
	f.put("a", "Fresh news, confirmed.", Fast)
	f.put("b", "Fresh news.", Fast)
	f.put("b", "Fresh news, corrected.", Fast)
	if got := f.shown(v); got["a"] != "Fresh news, confirmed." || got["b"] != "Fresh news, corrected." {
		t.Errorf("shown: %v", got)
	}
}

func TestPagesThatMissBothOverlayAndBuildEnterAfterTheRelease(t *testing.T) {
	f := newFixture(t)
	f.put("a", "Fresh news.", Fast)
	f.put("b", "Fresh news.", Fast)
	v := f.release(func() {
		for _, name := range []string{"c", "d", "e", "f"} {
			f.put(name, "Fresh news.", Fast)
		}
		f.remove("c", page.Gone)
	})
	f.wantShown(v, "a", "b", "d", "e")
	f.wantShown(f.release(), "a", "b", "d", "e", "f")
}

func TestTheLogRefusesAReaderItWasTrimmedPast(t *testing.T) {
	f := newFixture(t)
	f.put("a", "Fresh news.", Fast)
	v := f.release()
	f.put("b", "Fresh news.", Fast)
	f.must(f.TrimChanges(v.change))
	f.wantShown(v, "a", "b")
	if _, err := f.Changes(0, 10); err == nil {
		t.Error("a reader was given a log with a gap")
	}
}
