// Package disk tells how much room is left, and when an error means that there is none.
package disk

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
)

// Free returns the bytes that an ordinary user can still write on dir's file system.
func Free(dir string) (int64, error) {
	var fs syscall.Statfs_t
	if err := syscall.Statfs(dir, &fs); err != nil {
		return 0, fmt.Errorf("measure the free space in %s: %w", dir, err)
	}
	return int64(fs.Bavail * uint64(fs.Bsize)), nil
}

// Explain adds what to do to an error that came from a full disk, unless it already says so.
func Explain(err error) error {
	if !IsFull(err) || strings.Contains(err.Error(), "free some") {
		return err
	}
	return fmt.Errorf("the disk is full; free some space and run the command again (%w)", err)
}

// IsFull reports whether err came from a full disk, a spent quota or a limit on file size.
func IsFull(err error) bool {
	for _, cause := range []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG} {
		// bbolt and child processes pass on some causes only as text.
		if errors.Is(err, cause) || (err != nil && strings.Contains(err.Error(), cause.Error())) {
			return true
		}
	}
	return false
}
