package release

import (
	"os"
	"path/filepath"
	"testing"

	"freshet/index"
	"freshet/internal/journal"
	"freshet/internal/store"
)

func (e *engine) manifest(version string) index.Manifest {
	e.t.Helper()
	m, err := index.ReadManifest(e.folder.path(version))
	e.must(err)
	return m
}

// rot flips a bit in the text of a version's segment, and leaves the file's size and time as they were.
func (e *engine) rot(version string, segment int) {
	e.t.Helper()
	path := filepath.Join(e.folder.path(version), e.manifest(version).Segments[segment].Path(), "text")
	e.switching.Lock() // which keeps the watch on the files from seeing the time change
	defer e.switching.Unlock()
	info, err := os.Stat(path)
	e.must(err)
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	e.must(err)
	defer f.Close()
	last := make([]byte, 1)
	_, err = f.ReadAt(last, info.Size()-1)
	e.must(err)
	_, err = f.WriteAt([]byte{last[0] ^ 1}, info.Size()-1)
	e.must(err)
	e.must(os.Chtimes(path, info.ModTime(), info.ModTime()))
}

func TestReleaseIndexesWhatChangedUnlessItIsToBeFull(t *testing.T) {
	t.Parallel()
	e := serving(t, 20, 1)
	if m := e.manifest(e.release()); m.Indexed != 0 || len(m.Segments) != 1 {
		t.Errorf("with no change: %+v", m)
	}
	e.publish(store.Nightly, articles(20, 22)...)
	e.remove(articleURL(3))
	next := e.release()
	if m := e.manifest(next); m.Indexed != 2 || len(m.Segments) != 2 || m.Segments[0].Deleted != 1 {
		t.Errorf("with three changes: %+v", m)
	}
	e.want(next, 21)
	full, err := e.Build(t.Context(), Request{Cause: Manual, Full: true})
	e.must(err)
	if m := e.manifest(full.Version); m.Indexed != 21 || len(m.Segments) != 1 {
		t.Errorf("in full: %+v", m)
	}
}

func TestScrubFindsADamagedSharedSegmentAndOnlyThatIsRebuilt(t *testing.T) {
	t.Parallel()
	e := serving(t, 20, 1)
	e.publish(store.Nightly, articles(20, 23)...)
	e.release()
	live := e.release()
	e.rot(live, 1)
	e.switching.Lock()
	e.scrub()
	e.switching.Unlock()
	e.awaitRepair(live, 23)
	if m, unfit := e.manifest(e.State().Live), e.journaled(journal.Unfit); m.Indexed != 3 || len(unfit) != 2 {
		t.Errorf("indexed %d pages, and journalled %+v", m.Indexed, unfit)
	}
}

func TestVersionWhoseSegmentABuildFoundDamagedIsNoStandby(t *testing.T) {
	t.Parallel()
	e := serving(t, 5, 2)
	e.rot(e.State().Live, 0)
	next := e.release()
	if e.want(next, 5); e.State().Standby != "" || len(e.journaled(journal.Unfit)) != 2 {
		t.Errorf("state %+v, journal %+v", e.State(), e.journaled(journal.Unfit))
	}
}
