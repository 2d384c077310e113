package daemon

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"freshet/crawl"
	"freshet/crawl/source"
	"freshet/internal/backup"
	"freshet/internal/cluster"
	"freshet/internal/config"
	"freshet/internal/journal"
	"freshet/internal/store"
	"freshet/serve/replica"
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
	// Recalled is what a replica has told in place of the folder, and NoRecall why none has. Both are nil if none was needed.
	Recalled *replica.Memory
	NoRecall error
}

// Restore replaces what is in a data folder with a backup, unless the folder is in use.
func Restore(ctx context.Context, file, dir string) (done Restored, err error) {
	inUse := fmt.Errorf("%s is in use; stop the daemon, then restore", dir)
	if _, found := holder(ctx, dir); found { // the lock would not show a daemon whose store has been deleted
		return done, inUse
	}
	before, _ := config.Load(dir) // damaged settings require nothing
	done.Restored, err = backup.Restore(file, dir, func(unpacked string, removals []journal.Removal, sofar backup.Restored) (store.Carried, error) {
		if done.Restored = sofar; sofar.Unknown != "" {
			done.Recalled, done.NoRecall = recall(ctx, unpacked)
		}
		s, err := open(unpacked, config.Default())
		if err != nil {
			return store.Carried{}, err
		}
		carried, err := done.carryOver(s, dir, removals)
		return carried, errors.Join(err, ctx.Err(), s.close())
	})
	if errors.Is(err, store.ErrLocked) {
		return done, inUse
	}
	after, _ := config.Load(dir) // the build that follows reports it
	done.Opened = (before.Auth.Required || done.Recalled != nil && done.Recalled.RequiresSignIn) && !after.Auth.Required
	return done, err
}

// recall asks the replicas of an unpacked backup. It returns neither if that has no cluster.
func recall(ctx context.Context, unpacked string) (*replica.Memory, error) {
	cfg, _ := config.Load(unpacked) // the build that follows reports it
	if !cfg.Cluster.On() {
		return nil, nil
	}
	conn, err := cluster.Connect(cfg, cluster.Daemon)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	memory, err := replica.Recall(ctx, conn, cluster.LostAfter)
	if err != nil {
		return nil, err
	}
	return &memory, nil
}

// carryOver brings the later limits and removals of the data folder dir, or of a replica, into an unpacked backup.
func (r *Restored) carryOver(s *stages, dir string, removals []journal.Removal) (carried store.Carried, err error) {
	sources := s.crawler.Sources
	if m := r.Recalled; m != nil && m.Changed.After(r.Made) {
		if r.Limited, err = sources.CarryRules(m.Rights); err != nil {
			return carried, err
		}
		removals = slices.Concat(m.Orders, removals) // of two lines about an order, the journal's counts
	}
	later, err := crawl.ReadSourceList(filepath.Join(dir, sourceListName))
	r.LimitsUnknown = err != nil && r.Recalled == nil && (len(sources.Sites()) > 0 || sources.Rights() != nil)
	limited, err := sources.CarryLimits(later)
	if r.Limited = append(r.Limited, limited...); err != nil {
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
