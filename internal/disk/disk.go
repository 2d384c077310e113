// Package disk tells how much room is left, and when an error means that there is none.
package disk

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Free returns the bytes that an ordinary user can still write on dir's file system.
func Free(dir string) (int64, error) {
	free, _, err := Space(dir)
	return free, err
}

// Space is Free, with the size of the whole file system.
func Space(dir string) (free, capacity int64, err error) {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(dir, &stat); err != nil {
		return 0, 0, fmt.Errorf("measure the free space in %s: %w", dir, err)
	}
	return int64(stat.Bavail * uint64(stat.Bsize)), int64(stat.Blocks * uint64(stat.Bsize)), nil
}

// Taken returns the room that some files or folders take together, as du counts it: a file with several names counts once.
// What vanishes or cannot be read counts as nothing.
func Taken(paths ...string) (bytes int64) {
	linked := map[[2]uint64]bool{} // by device and inode
	count := func(_ string, info os.FileInfo, err error) error {
		if err == nil {
			stat := info.Sys().(*syscall.Stat_t)
			file := [2]uint64{uint64(stat.Dev), stat.Ino} //nolint:unconvert // Dev is narrower on darwin
			if !linked[file] {
				bytes += stat.Blocks * 512
			}
			if stat.Nlink > 1 {
				linked[file] = true
			}
		}
		return nil
	}
	for _, path := range paths {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
		_ = filepath.Walk(path, count)
	}
	return bytes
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
