package daemon

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"freshet/internal/config"
	"freshet/internal/journal"
	"freshet/internal/store"
)

// CheckFolder refuses a data folder that is most likely mistyped: one that is not there, or that holds only other things.
// An empty one was made for Freshet.
func CheckFolder(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil // opening it explains the cause
	}
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return e.Name() == "lost+found" })
	isOurs := func(e os.DirEntry) bool {
		return e.Name() == store.FileName || e.Name() == config.FileName
	}
	if err == nil && (len(entries) == 0 || journal.Exists(filepath.Join(dir, journalFolder)) || slices.ContainsFunc(entries, isOurs)) {
		return nil
	}
	advice := "name yours with --data, or start one with `freshet init`"
	if _, err := os.Stat(serviceFolder); err == nil && dir != serviceFolder {
		advice = "to reach the installed service, add --data " + serviceFolder
	}
	return fmt.Errorf("there is no Freshet data folder at %s; %s", dir, advice)
}
