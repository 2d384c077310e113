package datadir

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"freshet/internal/atomicfile"
	"freshet/internal/store"
)

// roleFile says "worker" or "replica" in the folder of one. The daemon's folder has none.
const roleFile = "role"

// Hold takes a folder for a worker or a replica until the result is closed, and marks it as that role's for good.
func Hold(dir, role string) (io.Closer, error) {
	if err := create(dir); err != nil {
		return nil, err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := mark(folder, role); err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}

func mark(folder *os.File, role string) error {
	dir := folder.Name()
	if _, err := os.Lstat(filepath.Join(dir, store.FileName)); err == nil {
		return fmt.Errorf("%s has a store, so it is a daemon's data folder; give the %s one of its own with --data", dir, role)
	}
	known := roleOf(dir)
	if known != "" && known != role {
		return fmt.Errorf("%s is the data folder of a %.20s; give the %s one of its own with --data", dir, known, role)
	}
	switch err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); {
	case errors.Is(err, syscall.EWOULDBLOCK):
		return fmt.Errorf("a %s is already running on %s; give each a folder of its own with --data", role, dir)
	case err != nil:
		return fmt.Errorf("lock %s: %w", dir, err)
	case known == "":
		return Explain(dir, atomicfile.WriteBytes(filepath.Join(dir, roleFile), []byte(role+"\n")))
	}
	return atomicfile.Sweep(dir)
}

func roleOf(dir string) string {
	text, _ := os.ReadFile(filepath.Join(dir, roleFile))
	return strings.TrimSpace(string(text))
}

// refuseRole keeps a command from making a store in the folder of a worker or a replica.
func refuseRole(dir string) error {
	if role := roleOf(dir); role != "" {
		return fmt.Errorf("%s is the data folder of a %.20s, on which only `freshet %.20[2]s` runs; run this command on the daemon's machine, with its folder", dir, role)
	}
	return nil
}
