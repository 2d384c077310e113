package daemon

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"freshet/crawl"
	"freshet/crawl/source"
	"freshet/internal/backup"
	"freshet/internal/config"
	"freshet/internal/journal"
	"freshet/internal/store"
)

const sourceListName = "sources.json"

// Restored tells what Restore did.
type Restored struct {
	backup.Restored
	// Limited lists the sources that had been limited since the backup, and stay so. LimitsUnknown says that nothing told of those.
	Limited       []source.Config
	LimitsUnknown bool
	// Opened says that sign-in was required, and by the backup's settings is not.
	Opened bool
}

// Restore replaces what is in a data folder with a backup, unless the folder is in use.
func Restore(ctx context.Context, file, dir string) (done Restored, err error) {
	inUse := fmt.Errorf("%s is in use; stop the daemon, then restore", dir)
	if _, found := holder(ctx, dir); found { // the lock would not show a daemon whose store has been deleted
		return done, inUse
	}
	before, _ := config.Load(dir) // damaged settings require nothing
	done.Restored, err = backup.Restore(file, dir, func(unpacked string, removals []journal.Removal) (store.Carried, error) {
		s, err := open(unpacked, config.Default())
		if err != nil {
			return store.Carried{}, err
		}
		carried, err := done.carryOver(s, dir, removals)
		return carried, errors.Join(err, s.close())
	})
	if errors.Is(err, store.ErrLocked) {
		return done, inUse
	}
	after, _ := config.Load(dir) // the build that follows reports it
	done.Opened = before.Auth.Required && !after.Auth.Required
	return done, err
}

// carryOver brings the later limits and removals of the data folder dir into an unpacked backup.
func (r *Restored) carryOver(s *stages, dir string, removals []journal.Removal) (carried store.Carried, err error) {
	sources := s.crawler.Sources
	later, err := crawl.ReadSourceList(filepath.Join(dir, sourceListName))
	r.LimitsUnknown = err != nil && (len(sources.Sites()) > 0 || sources.Rights() != nil)
	if r.Limited, err = sources.CarryLimits(later); err != nil {
		return carried, err
	}
	if carried, err = s.store.CarryOver(removals); err != nil {
		return carried, err
	}
	var dropped []string
	for _, url := range carried.Emptied {
		if later.Has(url) { // such as a folder whose files have all been moved
			continue
		}
		if _, err := sources.Drop(url); err == nil {
			dropped = append(dropped, url)
		} else if !errors.Is(err, crawl.ErrWouldOpen) { // the backup lacks the pattern that allowed the drop
			return carried, err
		}
	}
	carried.Emptied = dropped
	return carried, nil
}
