package chromium

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// The program is a shell, which obeys none of the browser's flags, so only the kernel stands in its way.
func TestAConfinedProgramAndItsChildrenOpenNoNetworkSocket(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash is not on PATH")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	port := listener.Addr().(*net.TCPAddr).Port
	connects := func(protocol string) *exec.Cmd {
		return exec.Command("bash", "-c", fmt.Sprintf(`bash -c ': >/dev/%s/127.0.0.1/%d'; exit`, protocol, port))
	}
	for _, protocol := range []string{"tcp", "udp"} {
		var complaint strings.Builder
		cmd := connects(protocol)
		cmd.Stderr, cmd.Env = &complaint, append(os.Environ(), "LC_ALL=C")
		exited, err := startConfined(cmd)
		if err != nil {
			t.Fatal(err)
		}
		if err := <-exited; err == nil || !strings.Contains(complaint.String(), "socket: Permission denied") {
			t.Errorf("%s: %v, %s", protocol, err, &complaint)
		}
		if err := connects(protocol).Run(); err != nil {
			t.Errorf("%s fails for a program that is not confined: %v", protocol, err)
		}
	}
}

func TestOnlyAnAbandonedFolderIsDeleted(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	var folders [2]*folder
	for i := range folders {
		var err error
		if folders[i], err = newFolder(); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(folders[i].Name(), time.Time{}, time.Now().Add(-time.Hour)); err != nil {
			t.Fatal(err)
		}
	}
	defer folders[0].remove()
	folders[1].Close()
	removeAbandoned()
	if left, _ := filepath.Glob(filepath.Join(os.TempDir(), "*")); len(left) != 1 || left[0] != folders[0].Name() {
		t.Errorf("left: %q, want %s", left, folders[0].Name())
	}
}
