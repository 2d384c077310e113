package release

import (
	"errors"
	"math"
	"slices"
	"time"

	"freshet/index"
)

// DeleteSpareVersions deletes every version but live and standby, to free the disk. It does nothing during a build.
func (r *Releaser) DeleteSpareVersions() (deleted int, err error) {
	select {
	case r.buildLock <- struct{}{}:
		defer func() { <-r.buildLock }()
		defer r.clusterStale.Store(true)
		return r.prune(0, "")
	default:
		return 0, nil
	}
}

// prune keeps live, standby and the newest whole versions up to keep in all, then trims the log below the oldest of them.
// verified is as in index.VerifyBeside.
func (r *Releaser) prune(keep int, verified string) (deleted int, err error) {
	ids, err := r.folder.list()
	if err != nil {
		return 0, err
	}
	inUse := r.current().versions()
	spare := keep - len(inUse)
	oldest := uint64(math.MaxUint64)
	for _, id := range slices.Backward(ids) {
		if !slices.Contains(inUse, id) {
			if spare <= 0 || r.folder.verify(id, verified) != nil {
				if failed := r.folder.discard(id); failed != nil {
					err = errors.Join(err, failed)
				} else {
					deleted++
				}
				continue
			}
			spare--
		}
		m, unread := index.ReadManifest(r.folder.path(id))
		oldest, err = min(oldest, m.Change), errors.Join(err, unread)
	}
	if err != nil || oldest == math.MaxUint64 {
		return deleted, err
	}
	return deleted, r.opts.Store.TrimChanges(oldest)
}

// OldestBuilt returns when the build of the oldest version on the disk began, or now if there is none.
func (r *Releaser) OldestBuilt() (time.Time, error) {
	ids, err := r.folder.list()
	if err != nil || len(ids) == 0 {
		return time.Now(), err
	}
	return time.Parse(idLayout, ids[0])
}
