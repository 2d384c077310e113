package datadir

import (
	"fmt"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// CheckOwner refuses to let root write into the data folder of a service's user, who could not open what root left there.
func CheckOwner(dir string) error {
	info, err := os.Stat(dir)
	if err != nil || os.Geteuid() != 0 {
		return nil
	}
	// Only a private folder is taken for a service's: a shared volume often has some other owner.
	uid := info.Sys().(*syscall.Stat_t).Uid
	if uid == 0 || info.Mode().Perm()&0o077 != 0 {
		return nil
	}
	owner, err := user.LookupId(strconv.Itoa(int(uid)))
	if err != nil {
		return nil
	}
	return fmt.Errorf("%s belongs to %s, who could not open what root writes there; start the service first, or put `sudo -u %[2]s` before the command", dir, owner.Username)
}
