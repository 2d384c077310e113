package release

import (
	"errors"
	"os"
	"strings"
	"testing"

	"freshet/index"
	"freshet/index/indextest"
	"freshet/internal/journal"
	"freshet/internal/store"
)

// outdate closes the engine, and marks each version as an earlier Freshet's.
func (e *engine) outdate() {
	e.close()
	ids, err := e.folder.list()
	e.must(err)
	for _, id := range ids {
		m, err := index.ReadManifest(e.folder.path(id))
		e.must(err)
		m.IndexFormat--
		e.must(m.Write(e.folder.path(id)))
	}
	e.open()
}

func (e *engine) wantOnly(cause Cause) {
	e.t.Helper()
	versions, err := e.Versions()
	e.must(err)
	if ids, _ := e.folder.list(); len(ids) != 1 || versions[0].Status != Live || versions[0].Cause != string(cause) || len(e.journaled(journal.Unfit)) > 0 {
		e.t.Errorf("on the disk: %v; the newest is %+v", ids, versions[0])
	}
}

func TestOutdatedIndexIsRebuiltUnaskedEvenWhileReleasesAreHeld(t *testing.T) {
	t.Parallel()
	e := serving(t, 5, 3)
	e.rollback()
	e.outdate()
	e.buildLock <- struct{}{} // keeps the rebuild back
	e.start()
	_, unanswered := e.Searcher().Search(t.Context(), everyArticle)
	_, unswapped := e.Rollback(t.Context())
	if s := e.State(); !errors.Is(unanswered, index.ErrOutdated) || !s.Outdated || s.Live != "" || unswapped == nil {
		t.Errorf("search: %v; rollback: %v; state %+v", unanswered, unswapped, s)
	}
	e.wantNotice("rebuilding its index")
	e.remove(articleURL(0))
	<-e.buildLock

	eventually(t, "the rebuild", func() bool { return e.State().Live != "" && !e.State().Building })
	e.want(e.State().Live, 4)
	e.wantOnly(Upgrade)
	if s := e.State(); s.Outdated || !s.Held || s.Standby != "" || len(s.Notices) != 1 {
		t.Errorf("%+v", s)
	}
}

func TestUpgradeIsComparedWithThePagesOfTheOutdatedVersion(t *testing.T) {
	t.Parallel()
	e := openEngine(t, t.TempDir())
	e.publish(store.Nightly, articles(0, 7)...)
	e.release()
	// The version lists three pages that the store does not have.
	old := e.current().Live
	m, err := index.ReadManifest(e.folder.path(old))
	e.must(errors.Join(err, os.RemoveAll(e.folder.path(old)), os.Mkdir(e.folder.path(old), 0o700)))
	e.must(index.BuildVersion(t.Context(), e.folder.path(old), m, index.ClusterSettings{}, indextest.NewCorpus(articles(0, 10)...), ""))
	e.outdate()

	e.wantRefusal(journal.LostGate, e.Upgrade(t.Context(), nil), "3 of 10")
	if !e.State().Outdated || !NeedsUpgrade(e.dir) {
		t.Errorf("after a refusal: %+v", e.State())
	}
}

func TestWithoutADaemonUpgradeBuildsOnce(t *testing.T) {
	t.Parallel()
	e := openEngine(t, t.TempDir())
	e.publish(store.Nightly, articles(0, 3)...)
	e.release()
	e.outdate()
	versions, err := e.Versions()
	e.must(err)
	_, unanswered := e.Search(t.Context(), everyArticle)
	if findings := Check(t.Context(), e.dir, e.config); !errors.Is(unanswered, index.ErrOutdated) || !errors.Is(findings[0].Err, index.ErrOutdated) ||
		versions[0].Status != Outdated || !NeedsUpgrade(e.dir) {
		t.Errorf("search: %v; check: %v; version: %+v", unanswered, findings, versions[0])
	}
	e.must(errors.Join(e.Upgrade(t.Context(), nil), e.Upgrade(t.Context(), nil)))
	if result, err := e.Search(t.Context(), everyArticle); err != nil || result.Total != 3 || NeedsUpgrade(e.dir) {
		t.Errorf("%d pages, %v", result.Total, err)
	}
	e.wantOnly(Upgrade)
}

// With nothing to serve, the schedule asks for a first build just as the repair begins.
func TestRebuildIsOneRepairWhoeverAsksFirst(t *testing.T) {
	t.Parallel()
	for _, causes := range [][2]Cause{{First, Repair}, {Repair, First}} {
		e := openEngine(t, t.TempDir())
		e.publish(store.Nightly, articles(0, 3)...)
		e.noteUnfit(e.release(), index.ErrDamaged)

		waiting, second := make(chan struct{}), make(chan Outcome, 1)
		first, err := e.Build(t.Context(), Request{Cause: causes[0], Progress: func(step string) {
			if step != "planning" {
				return
			}
			go func() {
				outcome, _ := e.Build(t.Context(), Request{Cause: causes[1], Progress: func(step string) {
					if strings.HasPrefix(step, "waiting") {
						close(waiting)
					}
				}})
				second <- outcome
			}()
			<-waiting
		}})
		if other := <-second; err != nil || first.Cause != string(Repair) || other.Version != first.Version {
			t.Errorf("%v: %+v, then %+v; %v", causes, first, other, err)
		}
	}
}
