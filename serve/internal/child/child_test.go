package child

import (
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "echo":
		Main(func(parent net.Conn) error {
			_, err := io.Copy(parent, parent)
			return err
		})
	case "fail":
		Main(func(net.Conn) error { return errors.New("no space left\nand a second line") })
	}
	m.Run()
}

func start(t *testing.T, role string) *Process {
	t.Helper()
	p, err := Start(role)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		p.Kill(nil)
		_ = p.Wait()
	})
	return p
}

func TestWaitGivesTheChildsOwnReason(t *testing.T) {
	if err := start(t, "fail").Wait(); err == nil || !strings.HasSuffix(err.Error(), "(no space left)") {
		t.Error(err)
	}
}

func TestYieldCountsFromTheParentsPriority(t *testing.T) {
	p := start(t, "echo")
	p.LowerPriority()
	if ours, theirs := niceness(0), niceness(p.cmd.Process.Pid); theirs < min(ours+5, 19) {
		t.Errorf("we are at nice %d and the child at %d", ours, theirs)
	}
}
