package daemon

import (
	"context"
	"errors"
	"fmt"

	"freshet/internal/backup"
	"freshet/internal/config"
	"freshet/internal/journal"
	"freshet/internal/store"
)

// Restore replaces what is in a data folder with a backup, unless the folder is in use.
func Restore(ctx context.Context, file, dir string) (backup.Restored, error) {
	inUse := fmt.Errorf("%s is in use; stop the daemon, then restore", dir)
	if _, found := holder(ctx, dir); found { // the lock would not show a daemon whose store has been deleted
		return backup.Restored{}, inUse
	}
	done, err := backup.Restore(file, dir, applyRemovals)
	if errors.Is(err, store.ErrLocked) {
		return done, inUse
	}
	return done, err
}

func applyRemovals(dir string, removals []journal.Removal) (store.Carried, error) {
	s, err := open(dir, config.Default())
	if err != nil {
		return store.Carried{}, err
	}
	carried, err := s.store.CarryOver(removals)
	for _, source := range carried.Emptied {
		_, dropErr := s.crawler.Sources.Drop(source)
		err = errors.Join(err, dropErr)
	}
	return carried, errors.Join(err, s.close())
}
