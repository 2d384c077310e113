package e2e

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// binary is the program under test, built once.
var binary string

// patience bounds every wait. It is long because only a failing test spends it.
var patience = time.Duration(repeats(180, 1800)) * time.Second

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "freshet-e2e")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "freshet")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "freshet/cmd/freshet")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		// The races worth finding are the daemon's. One that is found gives its process the status 66.
		build.Args = slices.Insert(build.Args, 2, "-race")
		build.Env = append(build.Env, "CGO_ENABLED=1")
		_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	}
	if out, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("build the binary: %v\n%s", err, out))
	}
	m.Run()
}

// install is a data folder and the commands run on it.
type install struct {
	t   *testing.T
	dir string
	// env is added to every command's environment.
	env []string
	// program, workDir and user are the binary under test, the test's folder and its user, unless they are set.
	program, workDir string
	user             *syscall.Credential
}

// newInstall returns an empty data folder with the given lines as its settings.
func newInstall(t *testing.T, settings ...string) *install {
	t.Helper()
	in := &install{t: t, dir: t.TempDir()}
	if len(settings) > 0 {
		in.configure(settings...)
	}
	return in
}

func (in *install) configure(settings ...string) {
	in.t.Helper()
	writeFile(in.t, filepath.Join(in.dir, "freshet.toml"), strings.Join(settings, "\n")+"\n")
}

func (in *install) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, cmp.Or(in.program, binary), args...)
	cmd.Dir, cmd.SysProcAttr = in.workDir, &syscall.SysProcAttr{Credential: in.user}
	cmd.Env = append(append(os.Environ(), "FRESHET_DATA="+in.dir), in.env...)
	return cmd
}

// result is what a finished command left.
type result struct {
	stdout, stderr string
	status         int
}

// try runs a command, whatever its exit status.
func (in *install) try(args ...string) result {
	in.t.Helper()
	ctx, cancel := context.WithTimeout(in.t.Context(), patience)
	defer cancel()
	cmd := in.command(ctx, args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); (err != nil && !exited) || ctx.Err() != nil {
		in.t.Errorf("freshet %s: %v\n%s", strings.Join(args, " "), errors.Join(err, ctx.Err()), &stderr)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// do runs a command that must succeed, and returns its standard output.
func (in *install) do(args ...string) string {
	in.t.Helper()
	return in.exits(0, args...).stdout
}

// exits runs a command that must end with the given status.
func (in *install) exits(status int, args ...string) result {
	in.t.Helper()
	r := in.try(args...)
	if r.status != status {
		in.t.Fatalf("freshet %s: status %d, want %d\n%s%s", strings.Join(args, " "), r.status, status, r.stdout, r.stderr)
	}
	return r
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

// mentions fails unless text holds every one of the parts.
func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("missing %q in:\n%s", part, text)
		}
	}
}

// eventually waits for something that another process does.
func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for: %s", what)
		}
	}
}
