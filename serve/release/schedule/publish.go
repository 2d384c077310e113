package schedule

import (
	"context"

	"freshet/internal/store"
	"freshet/serve/release"
)

// maxPublishedFast is how many pages one call of Publish puts in the overlay. More get a build: the gates should see a change of
// that size, and the overlay costs memory in each search process.
const maxPublishedFast = 1000

// Publish returns once searches show a source's pages as they are stored. If that took a build, it returns the version.
func (s *Scheduler) Publish(ctx context.Context, source string, progress func(string)) (version string, err error) {
	live := s.opts.Releaser.State()
	snapshot := store.Snapshot{Revision: live.Change, At: live.Built}
	pending, err := s.opts.Store.Pending(source, snapshot)
	if err != nil {
		return "", err
	}
	refiled, err := s.opts.Store.Refiled()
	if err != nil {
		return "", err
	}
	needsBuild := refiled > live.Change && !live.Held // only a build moves stored pages to another collection
	published := len(pending) == 0 && !needsBuild
	// While a rollback holds the releases, the overlay is the only way.
	if !published && !needsBuild && live.Live != "" && (len(pending) <= maxPublishedFast || live.Held) {
		if published, err = s.opts.Store.LogPending(pending, snapshot); err != nil {
			return "", err
		}
	}
	if !published {
		outcome, err := s.build(ctx, release.Request{Cause: release.Refresh}, progress)
		if err != nil {
			return "", err
		}
		version = outcome.Version
	}
	return version, s.opts.Releaser.Flush(ctx)
}
