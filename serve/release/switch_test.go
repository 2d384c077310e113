package release

import (
	"errors"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"freshet/index"
	"freshet/internal/atomicfile"
	"freshet/internal/journal"
	"freshet/internal/store"
	"freshet/serve"
	"freshet/serve/servetest"
)

// signal reaches the process of a version, whether it was started as a candidate or later.
func (e *engine) signal(version string, signal syscall.Signal) int {
	return servetest.Signal(e.t, serve.Role, e.folder.path(version), signal) +
		servetest.Signal(e.t, serve.Role, e.folder.path(atomicfile.TempPrefix+version), signal)
}

func TestNothingAnswersBeforeTheFirstReleaseAndZeroPagesAreAVersion(t *testing.T) {
	t.Parallel()
	e := serving(t, 0, 0)
	if _, err := e.Searcher().Search(t.Context(), everyArticle); !errors.Is(err, index.ErrNoVersion) {
		t.Errorf("search: %v", err)
	}
	e.want(e.release(), 0)
	if _, err := e.Rollback(t.Context()); err == nil {
		t.Error("rolled back without a standby")
	}
}

func TestNoRequestFailsDuringSwitchesAndRollbacks(t *testing.T) {
	t.Parallel()
	e := serving(t, 20, 1)
	stop := e.load(20)
	var slowest time.Duration
	n := rounds(5, 100)
	for range n {
		before := e.State().Live
		e.want(e.release(), 20)
		began := time.Now()
		e.rollback()
		slowest = max(slowest, time.Since(began))
		e.want(before, 20)
	}
	t.Logf("%d switches and %d rollbacks under %d requests; the slowest rollback took %s", n, n, stop(), slowest)
	e.wantNoLeftovers()
	if ids, _ := e.folder.list(); len(ids) != e.config.Index.Keep {
		t.Errorf("kept %v", ids)
	}
}

func TestRollbackHoldsReleasesUntilAManualBuild(t *testing.T) {
	t.Parallel()
	e := serving(t, 3, 1)
	first := e.State().Live
	e.publish(store.Nightly, article(3))
	second := e.release()

	// The rollback comes while a scheduled build is already running.
	_, err := e.Build(t.Context(), Request{Cause: Scheduled, Progress: func(step string) {
		if step == "switching" {
			e.rollback()
		}
	}})
	if !errors.Is(err, ErrHeld) {
		t.Errorf("the running build: %v", err)
	}
	e.restart()
	e.want(first, 3)
	e.wantNotice("held")
	for _, cause := range []Cause{Scheduled, First, Overlay} {
		if _, err := e.Build(t.Context(), Request{Cause: cause}); !errors.Is(err, ErrHeld) {
			t.Errorf("%s: %v", cause, err)
		}
	}
	if ids, _ := e.folder.list(); !slices.Equal(ids, []string{first, second}) {
		t.Errorf("on the disk: %v", ids)
	}
	e.want(e.release(), 4)
	if s := e.State(); s.Held || s.Standby != first || len(s.Notices) > 0 {
		t.Errorf("after a manual build: %+v", s)
	}
}

func TestStandbyTakesOverFromALiveProcessThatDiesOrHangs(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		for releases, name := range map[int]string{1: "alone", 2: "with a standby"} {
			t.Run(signal.String()+" "+name, func(t *testing.T) {
				t.Parallel()
				e := serving(t, 5, releases)
				live := e.State().Live
				e.remove(articleURL(0))
				stop := e.load(4)
				if e.signal(live, signal) != 1 {
					t.Error("found no live process")
				}
				eventually(t, "the live version to answer again", func() bool {
					return len(e.journaled(journal.Failover)) > 0 && e.server.Answering() == live
				})
				stop()
				e.want(live, 4)
				e.wantNotice("started again")
				e.wantNoLeftovers()
			})
		}
	}
}

func TestRemovalReachesAStandbyThatWasHungAtTheTime(t *testing.T) {
	t.Parallel()
	e := serving(t, 5, 2)
	standby := e.State().Standby
	e.signal(standby, syscall.SIGSTOP)
	e.remove(articleURL(1))
	e.signal(standby, syscall.SIGCONT)
	e.rollback()
	e.want(standby, 4)
}

func TestChangesReachLiveAndStandbyUnasked(t *testing.T) {
	t.Parallel()
	e := serving(t, 2, 2)
	e.publish(store.Fast, article(2))
	eventually(t, "the fresh page to be recorded as searchable", func() bool {
		var l store.Listing
		e.must(e.store.View(func(tx *store.Tx) (err error) {
			l, _, err = tx.Listing(articleURL(2))
			return err
		}))
		return !l.Searchable.IsZero()
	})
	e.want(e.State().Live, 3)
	e.rollback()
	eventually(t, "the standby to show it", func() bool { return e.State().Pages == 3 })
}

func TestChangesDuringEachStepOfABuildAreNotLost(t *testing.T) {
	t.Parallel()
	e := serving(t, 20, 1)
	var want []string
	n := 0
	_, err := e.buildWith("", func() {
		e.remove(articleURL(n))
		e.publish(store.Fast, article(100+n))
		want = append(want, articleURL(100+n))
		n++
	})
	e.must(errors.Join(err, e.CatchUp(t.Context())))
	for ; n < 20; n++ {
		want = append(want, articleURL(n))
	}
	slices.Sort(want)
	for _, then := range []func(){func() {}, e.rollback, e.restart} {
		then()
		if _, got := e.found(); !slices.Equal(got, want) {
			t.Fatalf("found %v, want %v", got, want)
		}
	}
}

func TestTwoBuildsAtOnceTakeTurns(t *testing.T) {
	t.Parallel()
	e := serving(t, 5, 0)
	ids := make([]string, 2)
	var builds sync.WaitGroup
	for i := range ids {
		builds.Go(func() {
			outcome, err := e.Build(t.Context(), Request{Cause: Manual})
			if ids[i] = outcome.Version; err != nil {
				t.Error(err)
			}
		})
	}
	builds.Wait()
	slices.Sort(ids)
	if s := e.State(); s.Standby != ids[0] || s.Live != ids[1] {
		t.Errorf("built %v; state %+v", ids, s)
	}
}

func TestWithoutADaemonTheSameStoryHolds(t *testing.T) {
	t.Parallel()
	e := openEngine(t, t.TempDir())
	e.publish(store.Nightly, articles(0, 4)...)
	first := e.release()
	e.publish(store.Nightly, article(4))
	e.release()
	e.remove(articleURL(0))
	e.publish(store.Fast, articles(5, 7)...)
	e.rollback()
	if left := servetest.Find(t, "", e.dir+"/"); len(left) > 0 {
		t.Errorf("processes %v are running", left)
	}

	searcher, version, err := OpenLive(t.Context(), e.dir, e.config, e.changes)
	e.must(err)
	defer searcher.Close()
	result, err := searcher.Search(t.Context(), everyArticle)
	e.must(err)
	if s := e.State(); version != first || result.Total != 5 || s.Live != first || s.Pages != 5 {
		t.Errorf("version %s has %d pages; state %+v", version, result.Total, s)
	}
}

func TestHoldsIsTheSameWithAndWithoutProcesses(t *testing.T) {
	t.Parallel()
	e := openEngine(t, t.TempDir())
	e.publish(store.Nightly, articles(0, 2)...)
	e.release()
	e.publish(store.Fast, article(2))
	e.publish(store.Nightly, article(3))
	e.remove(articleURL(0))
	for _, then := range []func(){func() {}, e.start} {
		then()
		for n, want := range []uint64{0, 2, 3, 0} {
			if got, ok, err := e.Holds(t.Context(), articleURL(n)); got != want || ok != (want > 0) || err != nil {
				t.Errorf("article %d: revision %d, %t, %v; want %d", n, got, ok, err, want)
			}
		}
	}
}

func TestCompareSaysWhatChangedAndWhy(t *testing.T) {
	t.Parallel()
	e := serving(t, 4, 1)
	edited := article(1)
	edited.Text += " One more sentence."
	e.publish(store.Nightly, edited, article(9))
	e.remove(articleURL(2))
	e.release()
	d, err := e.Compare("standby", "live")
	e.must(err)
	if !slices.Equal(d.Added, []string{articleURL(9)}) || !slices.Equal(d.Changed, []string{articleURL(1)}) ||
		!slices.Equal(d.Removed, []Absent{{articleURL(2), "removed on legal grounds"}}) {
		t.Errorf("%+v", d)
	}
}

func TestIDsGrowWhenTheClockIsSetBack(t *testing.T) {
	now := time.Date(2030, 1, 2, 3, 4, 5, 6e6, time.UTC)
	for want, used := range map[string][]string{
		"20300102-030405.006": {"20300102-030405.005", "junk"},
		"20300102-030405.007": {"20300102-030405.006"},
		"20310101-000001.000": {"20310101-000000.999", "20300601-000000.000"},
	} {
		if got := idAfter(used, now); got != want {
			t.Errorf("after %v: %s, want %s", used, got, want)
		}
	}
}
