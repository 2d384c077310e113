package disk

import (
	"os"
	"syscall"
	"testing"
)

func TestTheReserveIsGivenUpOnlyForWhatFailsWithoutIt(t *testing.T) {
	const size = 64 << 10
	r := NewReserve(t.TempDir())
	kept := func() int64 {
		info, err := os.Stat(r.path())
		if err != nil {
			t.Fatal(err)
		}
		return info.Size()
	}
	if err := r.Keep(size); err != nil {
		t.Fatal(err)
	}
	var seen []int64
	err := r.Spend(func() error {
		if seen = append(seen, kept()); len(seen) == 1 {
			return syscall.EDQUOT
		}
		err := r.Keep(size) // as the housekeeping may at any moment
		seen = append(seen, kept())
		return err
	})
	if err != nil || len(seen) != 3 || seen[0] != size || seen[1] != size/8 || seen[2] != size/8 || kept() != size {
		t.Errorf("%v: the reserve was %v, then %d", err, seen, kept())
	}
}
