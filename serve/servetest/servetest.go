// Package servetest finds the child processes that work on a test's own folder.
package servetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// Find returns the IDs of the running processes of a role whose folder is, or lies under, dir. Any role matches "".
func Find(tb testing.TB, role, dir string) (pids []int) {
	tb.Helper()
	for pid, args := range commandLines(tb) {
		if strings.Contains(args, role+" "+dir) && strings.Contains(args, "-process "+dir) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// Signal sends a signal to the processes that Find returns, and says how many there were.
func Signal(tb testing.TB, role, dir string, signal syscall.Signal) int {
	tb.Helper()
	pids := Find(tb, role, dir)
	for _, pid := range pids {
		_ = syscall.Kill(pid, signal)
	}
	return len(pids)
}

// commandLines reads /proc where there is one, since a small container has no ps.
func commandLines(tb testing.TB) map[int]string {
	lines := map[int]string{}
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
		args, _ := os.ReadFile(file)
		lines[pid] = strings.ReplaceAll(string(args), "\x00", " ")
	}
	if len(files) > 0 {
		return lines
	}
	out, err := exec.Command("ps", "-axww", "-o", "pid=,args=").Output()
	if err != nil {
		tb.Errorf("list the processes: %v", err)
	}
	for line := range strings.Lines(string(out)) {
		number, args, _ := strings.Cut(strings.TrimSpace(line), " ")
		pid, _ := strconv.Atoi(number)
		lines[pid] = args
	}
	return lines
}
