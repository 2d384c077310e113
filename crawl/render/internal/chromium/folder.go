package chromium

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const folderPattern = "freshet-browser-*"

// folder is the temporary home of one browser. It is locked while in use, so that one left by a killed process can be told apart.
type folder struct{ *os.File }

func newFolder() (*folder, error) {
	removeAbandoned()
	path, err := os.MkdirTemp("", folderPattern)
	if err != nil {
		return nil, err
	}
	return lockFolder(path)
}

func lockFolder(path string) (*folder, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &folder{file}, nil
}

func removeAbandoned() {
	paths, _ := filepath.Glob(filepath.Join(os.TempDir(), folderPattern))
	for _, path := range paths {
		info, err := os.Lstat(path)
		// A new folder may be about to be locked.
		if err != nil || time.Since(info.ModTime()) < time.Minute || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
			continue
		}
		if abandoned, err := lockFolder(path); err == nil {
			abandoned.remove()
		}
	}
}

// remove reports no error, because the next start deletes what is left.
func (f *folder) remove() {
	_ = os.RemoveAll(f.Name())
	_ = f.Close()
}
