package release

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"freshet/index"
	"freshet/internal/config"
	"freshet/internal/journal"
	"freshet/internal/page"
	"freshet/internal/store"
	"freshet/internal/timeutil"
	"freshet/serve"
)

func emptyPages(site string, n int) (pages []page.Page) {
	for i := range n {
		pages = append(pages, page.Page{URL: fmt.Sprintf("%s/empty%d", site, i), Content: page.Content{Type: page.HTML}})
	}
	return pages
}

func (e *engine) wantRefusal(gate journal.Gate, err error, parts ...string) {
	e.t.Helper()
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok || len(refusal.Failed()) != 1 || refusal.Failed()[0].Gate != gate {
		e.t.Fatalf("want a refusal by %s alone, got: %v", gate, err)
	}
	mentions(e.t, err.Error(), parts...)
	versions, err := e.Versions()
	if err != nil || versions[0].Status != Refused || versions[0].ID != refusal.Version {
		e.t.Errorf("the history begins with %+v: %v", versions[0], err)
	}
	e.wantNotice(string(gate))
}

func TestARefusalLeavesTheLiveVersionAndForceGoesOnTheRecord(t *testing.T) {
	t.Parallel()
	for gate, c := range map[journal.Gate]struct {
		spoil func(*engine)
		says  string
	}{
		journal.MemoryGate:      {func(e *engine) { e.settings.Load().Gates.MaxMemory.Bytes = 1 << 20 }, "the limit is 1.0 MiB"},
		journal.LatencyGate:     {func(e *engine) { e.settings.Load().Gates.MaxLatency.Duration = 1 }, "the limit is 1ns"},
		journal.QuarantinedGate: {func(e *engine) { e.publish(store.Nightly, emptyPages("https://example.org", 9)...) }, "https://example.org/empty0"},
		journal.QueriesGate: {func(e *engine) {
			e.settings.Load().Gates.Queries = []config.GateQuery{{Query: "no1", URLs: []string{"example.org/001", articleURL(2)}}}
		}, "1 of the 2 results"},
	} {
		t.Run(string(gate), func(t *testing.T) {
			t.Parallel()
			e := serving(t, 6, 1)
			live := e.State().Live
			c.spoil(e)
			_, err := e.Build(t.Context(), Request{Cause: Manual})
			e.wantRefusal(gate, err, c.says, "--force")
			e.want(live, 6)
			e.wantNoLeftovers()

			if _, err := e.Build(t.Context(), Request{Cause: Manual, Force: true, Note: " "}); err == nil {
				t.Error("forced without a note")
			}
			outcome, err := e.Build(t.Context(), Request{Cause: Manual, Force: true, Note: "I know"})
			e.must(err)
			e.want(outcome.Version, 6)
			m, err := index.Verify(e.folder.path(outcome.Version))
			e.must(err)
			if forced := e.journaled(journal.Forced); !m.Forced || m.Note != "I know" || len(m.Verdicts) != 9 ||
				len(forced) != 1 || forced[0].Note != "I know" || forced[0].Failed()[0].Gate != gate {
				t.Errorf("manifest %+v\njournal %+v", m, forced)
			}
		})
	}
}

func TestOneBrokenSiteDoesNotBlockTheOthers(t *testing.T) {
	t.Parallel()
	e := serving(t, 6, 0)
	e.publish(store.Nightly, emptyPages("https://broken.example", 12)...)
	e.want(e.release(), 6)
}

func TestRemovingEveryPageIsNoLoss(t *testing.T) {
	t.Parallel()
	e := serving(t, 6, 1)
	e.must(e.store.Update(func(tx *store.Tx) (err error) {
		for n := 0; n < 6 && err == nil; n++ {
			_, err = tx.Remove(articleURL(n), []page.Reason{page.Gone, page.Moved, page.Dropped}[n%3])
		}
		return err
	}))
	e.want(e.release(), 0)
}

func TestPagesThatTheStoreLostAreNotReleasedAway(t *testing.T) {
	t.Parallel()
	e := openEngine(t, t.TempDir())
	e.publish(store.Nightly, articles(0, 10)...)
	e.release()
	e.close()
	e.must(os.Remove(filepath.Join(e.dir, store.FileName)))
	e.open()
	e.publish(store.Nightly, articles(0, 7)...)
	_, err := e.Build(t.Context(), Request{Cause: Manual})
	e.wantRefusal(journal.LostGate, err, "3 of 10", "30%", articleURL(7), articleURL(9))

	// The old version missed removals from this store, so it must not answer, however many revisions follow.
	e.publish(store.Nightly, articles(20, 40)...)
	e.restart()
	if _, _, err := OpenLive(t.Context(), e.dir, e.config, e.changes); !errors.Is(err, errAhead) {
		t.Errorf("open: %v", err)
	}
	if result, err := e.Search(t.Context(), everyArticle); !errors.Is(err, serve.ErrAllUnfit) {
		t.Errorf("a search must fail, and not just find nothing: %+v, %v", result, err)
	}
}

// meddled is a real candidate whose searches pass through a test's hands.
type meddled struct {
	candidate
	search func(context.Context, index.Request) (index.Result, error)
}

func (m meddled) Search(ctx context.Context, r index.Request) (index.Result, error) {
	return m.search(ctx, r)
}

func TestACandidateThatAnswersWronglyIsRefused(t *testing.T) {
	t.Parallel()
	e := serving(t, 20, 1)
	real, err := e.server.Load(t.Context(), e.folder.path(e.State().Live))
	e.must(err)
	b := &build{Releaser: e.Releaser, config: e.config, candidate: real, pageList: e.visiblePages(e.State().Live)}
	b.plan, err = e.store.Plan()
	e.must(err)
	verdicts, err := b.runGates(t.Context(), meddled{real, func(ctx context.Context, r index.Request) (index.Result, error) {
		r.Query = "no7"
		return real.Search(ctx, r)
	}})
	e.must(err)
	if err := b.judge(verdicts...); err == nil {
		t.Fatal("it passed")
	} else {
		mentions(t, err.Error(), "19 of 20 sampled pages", articleURL(0))
	}
}

func TestTitlesFullOfOperatorsStillFindTheirPages(t *testing.T) {
	t.Parallel()
	e := serving(t, 0, 0)
	for n, title := range []string{
		`-v and --verbose`, `site:example.com explained`, `"Quoted (and unbalanced`, `To be OR not`, `C++ & C#`,
		`os.path.join(a, *p)`, `The Who`, `Что нового?`, `東京の天気`, `before:2020 after:2021`, `“Smart” quotes — dashes`,
	} {
		p := article(n)
		p.Title = title
		e.publish(store.Nightly, p)
	}
	outcome, err := e.Build(t.Context(), Request{Cause: Manual})
	e.must(err)
	v := outcome.Verdicts[slices.IndexFunc(outcome.Verdicts, func(v journal.Verdict) bool { return v.Gate == journal.TitlesGate })]
	if v.Value == nil || *v.Value != 0 {
		t.Errorf("%s: %v", v.Detail, v.Pages)
	}
}

// paced is a candidate on the fake clock whose every search takes what pace says.
type paced struct {
	candidate
	pace func() time.Duration
}

func (paced) Queries(_ context.Context, n int) ([]string, error) { return make([]string, n), nil }

func (p paced) Search(ctx context.Context, _ index.Request) (index.Result, error) {
	return index.Result{}, timeutil.Sleep(ctx, p.pace())
}

func TestLatencyGateTellsABusyMomentFromASlowVersion(t *testing.T) {
	for slowFor, passes := range map[time.Duration]bool{0: true, 10 * time.Second: true, 24 * time.Hour: false} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			v, err := latencyGate(t.Context(), paced{pace: func() time.Duration {
				if time.Since(began) < slowFor {
					return time.Minute
				}
				return time.Millisecond
			}}, maxTimed, 200*time.Millisecond)
			if err != nil || v.Passed != passes {
				t.Errorf("slow for %s: %+v, %v", slowFor, v, err)
			}
		})
	}
}
