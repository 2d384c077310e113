package release

import (
	"errors"
	"math"
	"slices"

	"freshet/index"
)

// prune keeps live, standby and the newest whole versions up to the setting, then trims the log below the oldest of them.
func (r *Releaser) prune() error {
	ids, err := r.shelf.list()
	if err != nil {
		return err
	}
	inUse := r.current().versions()
	spare := r.opts.Config.Index.Keep - len(inUse)
	oldest := uint64(math.MaxUint64)
	for _, id := range slices.Backward(ids) {
		if !slices.Contains(inUse, id) {
			if spare <= 0 || r.shelf.verify(id) != nil {
				err = errors.Join(err, r.shelf.discard(id))
				continue
			}
			spare--
		}
		m, unread := index.ReadManifest(r.shelf.path(id))
		oldest, err = min(oldest, m.Change), errors.Join(err, unread)
	}
	if err != nil || oldest == math.MaxUint64 {
		return err
	}
	return r.opts.Store.TrimChanges(oldest)
}
