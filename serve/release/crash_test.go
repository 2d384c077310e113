package release

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"freshet/internal/atomicfile"
	"freshet/internal/journal"
	"freshet/internal/store"
	"freshet/serve"
	"freshet/serve/servetest"
)

var steps = []string{"planning", "indexing", "verifying", "warming", "running the gates", "sealing", "switching", "pruning"}

const (
	victimDir  = "FRESHET_TEST_VICTIM_DIR"
	victimStep = "FRESHET_TEST_VICTIM_STEP"
)

func TestKillOfTheDaemonAtEachStepLeavesAWholeVersion(t *testing.T) {
	if dir := os.Getenv(victimDir); dir != "" {
		// This is the daemon to be killed: the test binary, started again below.
		e := openEngine(t, dir)
		e.start()
		e.remove(articleURL(0))
		e.publish(store.Nightly, article(5), article(6))
		_, err := e.buildWith(os.Getenv(victimStep), func() {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {} // until the signal lands
		})
		t.Fatalf("the step never came: %v", err)
	}
	t.Parallel()
	for _, step := range steps {
		t.Run(step, func(t *testing.T) {
			e := openEngine(t, t.TempDir())
			e.publish(store.Nightly, articles(0, 5)...)
			old := e.release()
			e.close()

			victim := exec.Command(os.Args[0], "-test.run=^"+strings.Split(t.Name(), "/")[0]+"$")
			victim.Env = append(os.Environ(), victimDir+"="+e.dir, victimStep+"="+step)
			if out, _ := victim.CombinedOutput(); victim.ProcessState.Exited() {
				t.Fatalf("the daemon was not killed:\n%s", out)
			}
			eventually(t, "the orphans to end", func() bool { return len(servetest.Find(t, "", e.dir+"/")) == 0 })

			e.open()
			e.start()
			if step == "pruning" {
				e.want(e.journaled(journal.Released)[1].Version, 6)
			} else {
				e.want(old, 4)
			}
			e.wantNoLeftovers()
			e.want(e.release(), 6)
		})
	}
}

func TestKillOfEverySearchProcessAtEachStepFailsNoRequest(t *testing.T) {
	t.Parallel()
	for _, step := range steps {
		t.Run(step, func(t *testing.T) {
			e := serving(t, 5, 2)
			old := e.State().Live
			stop := e.load(5)
			outcome, err := e.buildWith(step, func() { servetest.Signal(t, serve.Role, e.dir+"/", syscall.SIGKILL) })
			hitCandidate := slices.Contains([]string{"warming", "running the gates", "sealing", "switching"}, step)
			want := outcome.Version
			if hitCandidate {
				want = old
			}
			if hitCandidate != (err != nil) || e.current().Live != want {
				t.Errorf("live is %s, want %s: %v", e.current().Live, want, err)
			}
			eventually(t, "the live version to answer", func() bool { return e.server.Answering() == want })
			stop()
			e.wantNoLeftovers()
		})
	}
}

// interfere builds while signalling the first process of a role that works on the new version.
func (e *engine) interfere(ctx context.Context, role string, signal syscall.Signal, then func()) error {
	e.publish(store.Nightly, articles(100, 1100)...) // enough to be caught in the act
	old, _ := e.folder.list()
	prefix := e.folder.path(atomicfile.TempPrefix)
	known := servetest.Find(e.t, role, prefix)
	ended := make(chan error, 1)
	go func() {
		_, err := e.Build(ctx, Request{Cause: Manual})
		ended <- err
	}()
	for hit := false; !hit && len(ended) == 0; {
		for _, pid := range servetest.Find(e.t, role, prefix) {
			hit = hit || (!slices.Contains(known, pid) && syscall.Kill(pid, signal) == nil)
		}
	}
	then()
	err := <-ended
	if err == nil {
		e.t.Skip("the build was over before the signal came")
	}
	if now, _ := e.folder.list(); !slices.Equal(now, old) {
		e.t.Errorf("versions %v became %v", old, now)
	}
	e.want(old[0], 5)
	e.wantNoLeftovers()
	return err
}

func TestKillOfTheBuildProcessLeavesTheLiveVersion(t *testing.T) {
	t.Parallel()
	e := serving(t, 5, 1)
	err := e.interfere(t.Context(), buildRole, syscall.SIGKILL, func() {})
	mentions(t, err.Error(), "build-process", "killed", "nothing was switched")
	e.wantNotice("failed")
}

func TestAnInterruptedBuildEndsEvenAHungProcess(t *testing.T) {
	t.Parallel()
	e := serving(t, 5, 1)
	ctx, cancel := context.WithCancel(t.Context())
	if err := e.interfere(ctx, buildRole, syscall.SIGSTOP, cancel); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestACandidateThatHangsIsNotReleased(t *testing.T) {
	t.Parallel()
	e := serving(t, 5, 1)
	old := e.State().Live
	_, err := e.buildWith("running the gates", func() {
		drafts, _ := os.ReadDir(string(e.folder))
		servetest.Signal(t, serve.Role, e.folder.path(drafts[0].Name()), syscall.SIGSTOP)
	})
	if err == nil {
		t.Fatal("it was released")
	}
	mentions(t, err.Error(), "no sign of life")
	e.want(old, 5)
	e.wantNoLeftovers()
}
