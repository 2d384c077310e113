// Package process runs programs and measures them from outside, together with the processes that they start.
package process

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// Command is like exec.CommandContext, but lets the program stop in good order.
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 30 * time.Second
	return cmd
}

// Result is what a program printed and what it cost, in seconds. CPU includes the children that it waited for.
type Result struct {
	Output    string
	CPU, Wall float64
}

// Add counts a further step of the same job.
func (r *Result) Add(step Result) {
	r.Output, r.CPU, r.Wall = r.Output+step.Output, r.CPU+step.CPU, r.Wall+step.Wall
}

// Run runs a command to its end.
func Run(cmd *exec.Cmd) (Result, error) { return run(cmd, func() {}) }

// RunWatched also samples the command's memory, twenty times a second.
func RunWatched(cmd *exec.Cmd, sample func(Family)) (Result, error) {
	return RunWatchedEvery(50*time.Millisecond, cmd, sample)
}

// RunWatchedEvery is RunWatched for a sample that is too costly to take so often.
func RunWatchedEvery(interval time.Duration, cmd *exec.Cmd, sample func(Family)) (Result, error) {
	stop := func() {}
	defer func() { stop() }()
	return run(cmd, func() { stop = Watch(cmd.Process.Pid, interval, sample) })
}

func run(cmd *exec.Cmd, started func()) (Result, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return Result{}, err
	}
	started()
	err := cmd.Wait()
	wall, state := time.Since(start), cmd.ProcessState
	if err != nil {
		err = failure(cmd, err, stderr.String())
	}
	return Result{stdout.String(), (state.UserTime() + state.SystemTime()).Seconds(), wall.Seconds()}, err
}

func failure(cmd *exec.Cmd, err error, stderr string) error {
	const shown = 1000
	return fmt.Errorf("%.200s: %w\n%s", strings.Join(cmd.Args, " "), err, strings.TrimSpace(stderr[max(0, len(stderr)-shown):]))
}

// Need says which package to install if a program is missing.
func Need(program, debianPackage string) error {
	if _, err := exec.LookPath(program); err != nil {
		return fmt.Errorf("%s is missing; install Debian's %s", program, debianPackage)
	}
	return nil
}
