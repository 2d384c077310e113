package release

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"freshet/index"
	"freshet/internal/config"
	"freshet/internal/page"
)

// OpenLive opens the live version of the data folder dir in this process, verified and with the change log replayed.
// If that fails it opens the standby, as the daemon would. changes returns some or all of the entries after a revision.
func OpenLive(ctx context.Context, dir string, cfg config.Config, changes func(after uint64) ([]page.Change, error)) (v index.Version, id string, err error) {
	shelf := shelfIn(dir)
	p, err := shelf.readPointer()
	if err != nil {
		return nil, "", err
	}
	var unfit error
	for _, id := range p.versions() {
		v, m, err := shelf.open(ctx, cfg, p, id)
		if err == nil {
			if err = catchUp(ctx, v, m, changes); err == nil {
				if unfit != nil {
					slog.Warn("searching the standby", "cause", unfit)
				}
				return v, id, nil
			}
			err = errors.Join(err, v.Close())
		}
		unfit = cmp.Or(unfit, withAdvice("cannot search version "+id, err))
	}
	return nil, "", cmp.Or(unfit, index.ErrNoVersion)
}

// withAdvice calls for a new version, unless it is only the cluster that is out.
func withAdvice(what string, err error) error {
	if errors.Is(err, index.ErrUnavailable) {
		return fmt.Errorf("%s: %w", what, err)
	}
	return fmt.Errorf("%s: %w; `freshet build` makes a new one", what, err)
}

func (s shelf) open(ctx context.Context, cfg config.Config, p pointer, id string) (_ index.Version, m index.Manifest, err error) {
	if slices.Contains(p.Ahead, id) {
		return nil, m, errAhead
	}
	if s.inherited(id) {
		return nil, m, errCopied
	}
	var cluster index.ClusterSettings
	if s.onCluster(id) {
		mark, _ := s.readMark()
		if cluster, err = clusterSettings(cfg, mark); err != nil {
			return nil, m, err
		}
	}
	return index.OpenVersion(ctx, s.path(id), cluster)
}

// reach returns why the cluster cannot serve a version that is on it.
func (s shelf) reach(ctx context.Context, cfg config.Config, p pointer, id string) error {
	if !s.onCluster(id) {
		return nil
	}
	v, _, err := s.open(ctx, cfg, p, id)
	if err != nil {
		return err
	}
	return v.Close()
}

// catchUp replays the change log. From the first write that a cluster does not take, it only hides what was removed.
func catchUp(ctx context.Context, v index.Version, m index.Manifest, read func(after uint64) ([]page.Change, error)) error {
	var stalled error
	return replay(m.Change, read, func(changes []page.Change) error {
		if stalled != nil {
			index.Hide(v, changes)
		} else if err := v.Apply(ctx, changes); errors.Is(err, index.ErrUnavailable) {
			stalled = err
			slog.Warn("fresh pages may be missing from the results", "cause", err)
		} else {
			return err
		}
		return nil
	})
}

// Finding is the health of one version. Err is nil for a whole one.
// A finding about the pointer file or the folder itself has no Version.
type Finding struct {
	Version string
	Err     error
}

// Check verifies the pointer file and every version in the data folder dir, oldest first.
// It asks the cluster about each version there, since one may be red and the other whole.
func Check(ctx context.Context, dir string, cfg config.Config) (findings []Finding) {
	shelf := shelfIn(dir)
	p, unread := shelf.readPointer()
	ids, unlisted := shelf.list()
	if err := cmp.Or(unlisted, unread); err != nil {
		findings = append(findings, Finding{Err: err})
	} else if p.Live == "" && len(ids) > 0 {
		findings = append(findings, Finding{Err: fmt.Errorf("versions/%s names no live version; run `freshet build`", pointerName)})
	}
	ids = append(ids, p.versions()...)
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		err := shelf.verify(id)
		if slices.Contains(p.Ahead, id) {
			err = cmp.Or(err, errAhead)
		}
		// A version that is merely kept will not serve again, so its cluster may be gone.
		if err == nil && slices.Contains(p.versions(), id) && shelf.onCluster(id) {
			err = shelf.reach(ctx, cfg, p, id)
		}
		findings = append(findings, Finding{id, err})
	}
	return findings
}

// CheckCluster returns the data nodes of the cluster that the data folder dir depends on, if it does, or what is wrong with that.
func CheckCluster(ctx context.Context, dir string, cfg config.Config) (nodes int, err error) {
	shelf := shelfIn(dir)
	p, _ := shelf.readPointer() // Check reports one that cannot be read
	mark, _ := shelf.readMark()
	return shelf.clusterHealth(ctx, cfg, mark, p)
}
