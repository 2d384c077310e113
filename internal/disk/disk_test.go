package disk

import (
	"errors"
	"strings"
	"syscall"
	"testing"
)

func TestAFullDiskIsExplainedOnceAndNothingElseIs(t *testing.T) {
	remote := errors.New("write store.db: " + syscall.ENOSPC.Error())
	if text := Explain(Explain(remote)).Error(); strings.Count(text, "free some space") != 1 || !strings.Contains(text, "store.db") {
		t.Errorf("a full disk: %s", text)
	}
	if err := Explain(syscall.EACCES); err.Error() != syscall.EACCES.Error() {
		t.Errorf("another fault: %v", err)
	}
}
