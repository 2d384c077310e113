// Package child runs this program again as a process that cannot outlive its parent or hang unnoticed.
//
// A child inherits three things. Its standard input is a pipe that closes when the parent ends, however it ends.
// Its standard output carries a heartbeat. Descriptor 3 is a socket to the parent, which needs no path.
package child

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	beatEvery = 250 * time.Millisecond
	// A child that nobody waits on may be starved or swapped out for a while.
	defaultSilenceLimit = time.Minute
)

// Process is a running child, as its parent sees it.
type Process struct {
	Conn net.Conn

	role         string
	cmd          *exec.Cmd
	heartbeat    heartbeat
	silenceLimit atomic.Int64
	done         chan struct{}

	ending sync.Once
	cause  error
}

// Start runs the program with role as its command, which must lead to Main.
func Start(role string, args ...string) (*Process, error) {
	p := &Process{role: role, done: make(chan struct{})}
	p.SetSilenceLimit(defaultSilenceLimit)
	stderr := new(firstLine)
	if err := p.start(args, stderr); err != nil {
		return nil, fmt.Errorf("start a %s: %w", role, err)
	}
	go p.watch()
	go func() {
		_ = p.cmd.Wait()
		p.Kill(fmt.Errorf("the %s ended (%s)", role, cmp.Or(stderr.String(), p.cmd.ProcessState.String())))
		close(p.done)
	}()
	return p, nil
}

func (p *Process) start(args []string, stderr *firstLine) error {
	program, err := executable()
	if err != nil {
		return err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return err
	}
	defer ours.Close()
	defer theirs.Close()
	if p.Conn, err = net.FileConn(ours); err != nil {
		return err
	}
	p.cmd = &exec.Cmd{
		Path: program, Args: append([]string{os.Args[0], p.role}, args...),
		Stdout: &p.heartbeat, Stderr: stderr, ExtraFiles: []*os.File{theirs},
		// In a group of its own the child misses the terminal's Ctrl-C, and the system ends it if it is orphaned while stopped.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	if _, err = p.cmd.StdinPipe(); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		return errors.Join(err, p.Conn.Close())
	}
	return nil
}

// executable returns this very program, even if an upgrade has replaced its file meanwhile.
func executable() (string, error) {
	const self = "/proc/self/exe"
	path, err := os.Executable()
	if running, unknown := os.Stat(self); unknown == nil {
		if named, gone := os.Stat(path); gone != nil || !os.SameFile(running, named) {
			return self, nil
		}
	}
	return path, err
}

func socketPair() (ours, theirs *os.File, err error) {
	// Darwin has no SOCK_CLOEXEC, so no other child may be forked until the flag is set.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "child"), os.NewFile(uintptr(fds[1]), "parent"), nil
}

// watch kills a silent child. It counts missed heartbeats and not time, so that a machine waking from sleep kills nothing.
func (p *Process) watch() {
	ticker := time.NewTicker(beatEvery)
	defer ticker.Stop()
	for {
		select {
		case <-p.done:
			return
		case <-ticker.C:
		}
		if silenceLimit := p.silenceLimit.Load(); p.heartbeat.missed.Add(1)*int64(beatEvery) > silenceLimit {
			p.Kill(fmt.Errorf("the %s gave no sign of life for %s", p.role, time.Duration(silenceLimit)))
		}
	}
}

// SetSilenceLimit sets how long the child may be silent before it is killed.
func (p *Process) SetSilenceLimit(d time.Duration) { p.silenceLimit.Store(int64(d)) }

// LowerPriority puts the child's priority below the calling thread's, and makes it the first to be killed if memory runs out.
func (p *Process) LowerPriority() {
	// On Linux a priority belongs to one thread; only naming the group reaches them all.
	_ = syscall.Setpriority(syscall.PRIO_PGRP, p.cmd.Process.Pid, niceness(0)+5)
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", p.cmd.Process.Pid), []byte("800"), 0)
}

// niceness returns the nice value of a process; 0 is this one.
func niceness(pid int) int {
	value, _ := syscall.Getpriority(syscall.PRIO_PROCESS, pid)
	if runtime.GOOS == "linux" {
		return 20 - value // its system call avoids negative results
	}
	return value
}

// Kill ends the child. The first cause given is what Wait returns.
func (p *Process) Kill(cause error) {
	p.ending.Do(func() {
		p.cause = cause
		_ = p.cmd.Process.Kill()
		_ = p.Conn.Close()
	})
}

// Wait returns why the child ended, once it has.
func (p *Process) Wait() error {
	<-p.done
	return p.cause
}

type heartbeat struct{ missed atomic.Int64 }

func (p *heartbeat) Write(beats []byte) (int, error) {
	p.missed.Store(0)
	return len(beats), nil
}

// firstLine keeps the line that says why a child failed, without the stack dump after it.
type firstLine struct{ text []byte }

func (f *firstLine) Write(b []byte) (int, error) {
	const enough = 1000
	f.text = append(f.text, b[:min(len(b), enough-len(f.text))]...)
	return len(b), nil
}

func (f *firstLine) String() string {
	line, _, _ := strings.Cut(string(f.text), "\n")
	return line
}
