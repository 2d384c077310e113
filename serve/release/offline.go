package release

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"

	"freshet/index"
	"freshet/internal/config"
	"freshet/internal/page"
)

// OpenLive opens the live version of the data folder dir in this process, verified and with the change log replayed.
// If that fails it opens the standby, as the daemon would. changes returns some or all of the entries after a revision.
func OpenLive(ctx context.Context, dir string, cfg config.Config, changes func(after uint64) ([]page.Change, error)) (v *index.Version, id string, err error) {
	versions := folderIn(dir)
	p, err := versions.readActive()
	if err != nil {
		return nil, "", err
	}
	firstErr := index.ErrNoVersion
	for i, id := range p.versions() {
		v, err := versions.openCurrent(ctx, cfg, p, id, changes)
		if err == nil {
			if i > 0 {
				slog.Warn("searching the standby", "cause", firstErr)
			}
			return v, id, nil
		}
		if i == 0 {
			firstErr = withAdvice("cannot search version "+id, err)
		}
	}
	return nil, "", firstErr
}

// openCurrent opens a version and replays the change log. From the first write that a cluster does not take, it only hides what was removed.
func (f folder) openCurrent(ctx context.Context, cfg config.Config, p activeVersions, id string, read func(after uint64) ([]page.Change, error)) (*index.Version, error) {
	v, m, err := f.open(ctx, cfg, p, id)
	if err != nil {
		return nil, err
	}
	if err := v.UseModel(f.path(id), index.ModelIn(filepath.Dir(string(f)), cfg, m.Model)); err != nil {
		return nil, errors.Join(err, v.Close())
	}
	stalled := false
	err = replayChanges(m.Change, read, func(changes []page.Change) error {
		if stalled {
			return v.Hide(changes)
		}
		err := v.Apply(ctx, changes)
		if stalled = errors.Is(err, index.ErrUnavailable); stalled {
			slog.Warn("fresh pages may be missing from the results", "cause", err)
			return nil
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(err, v.Close())
	}
	return v, nil
}

// withAdvice adds the advice to build a new version, unless the cause is only an outage of the cluster.
func withAdvice(what string, err error) error {
	if errors.Is(err, index.ErrUnavailable) {
		return fmt.Errorf("%s: %w", what, err)
	}
	return fmt.Errorf("%s: %w; `freshet build` makes a new one", what, err)
}

func (f folder) open(ctx context.Context, cfg config.Config, p activeVersions, id string) (_ *index.Version, m index.Manifest, err error) {
	if slices.Contains(p.Ahead, id) {
		return nil, m, errAhead
	}
	if f.belongsToOriginal(id) {
		return nil, m, errCopied
	}
	var cluster index.ClusterSettings
	if f.onCluster(id) {
		mark, _ := f.readMark()
		if cluster, err = clusterSettings(cfg, mark); err != nil {
			return nil, m, err
		}
	}
	return index.OpenVersion(ctx, f.path(id), cluster)
}

// checkOnCluster returns why the cluster cannot serve a version that is on it.
func (f folder) checkOnCluster(ctx context.Context, cfg config.Config, p activeVersions, id string) error {
	if !f.onCluster(id) {
		return nil
	}
	v, _, err := f.open(ctx, cfg, p, id)
	if err != nil {
		return err
	}
	return v.Close()
}

// NeedsUpgrade reports whether the live version of the data folder dir has an index of an older format. See Releaser.Upgrade.
func NeedsUpgrade(dir string) bool {
	versions := folderIn(dir)
	p, _ := versions.readActive() // whoever opens the version reports what is wrong with these files
	m, err := index.ReadManifest(versions.path(p.Live))
	return err == nil && m.CheckFormat() != nil
}

// Finding is the health of one version. Err is nil if it is intact. A finding about active.json or the folder itself has no Version.
type Finding struct {
	Version string
	Err     error
}

// Check verifies active.json and every version in the data folder dir, oldest first. It asks the cluster about each version there,
// since one index may be red and the other healthy.
func Check(ctx context.Context, dir string, cfg config.Config) (findings []Finding) {
	versions := folderIn(dir)
	p, unread := versions.readActive()
	ids, unlisted := versions.list()
	if err := errors.Join(unlisted, unread); err != nil {
		findings = append(findings, Finding{Err: err})
	} else if p.Live == "" && len(ids) > 0 {
		findings = append(findings, Finding{Err: fmt.Errorf("versions/%s names no live version; run `freshet build`", activeFile)})
	}
	ids = append(ids, p.versions()...)
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		err := versions.verify(id, "")
		if err == nil && slices.Contains(p.Ahead, id) {
			err = errAhead
		}
		// A version that is merely kept will not serve again, so its cluster may be gone.
		if err == nil && slices.Contains(p.versions(), id) && versions.onCluster(id) {
			err = versions.checkOnCluster(ctx, cfg, p, id)
		}
		findings = append(findings, Finding{id, err})
	}
	return findings
}

// CheckCluster returns the number of data nodes in the cluster that the data folder dir depends on, if any, or what is wrong with
// it.
func CheckCluster(ctx context.Context, dir string, cfg config.Config) (nodes int, err error) {
	versions := folderIn(dir)
	p, _ := versions.readActive() // Check reports an unreadable file
	mark, _ := versions.readMark()
	return versions.clusterHealth(ctx, cfg, mark, p)
}
