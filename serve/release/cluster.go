package release

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"freshet/index"
	"freshet/internal/config"
	"freshet/internal/timeutil"
)

// The data folder decides and the cluster follows: its alias follows the pointer, and its indexes the versions' folders.
// Whatever a crash or an outage leaves undone there can therefore be worked out again from the folder.

const (
	// tidyPatience is how long a command waits for the cluster to follow. After that the daemon sees to it.
	tidyPatience  = 10 * time.Second
	lastTidyRetry = 15 * time.Second
)

// Configure sets the engine, cluster and gates for the builds to come.
func (r *Releaser) Configure(cfg config.Config) { r.settings.Store(&cfg) }

func (r *Releaser) clusterSettings() (index.ClusterSettings, error) {
	return clusterSettings(*r.settings.Load(), r.mark)
}

// ClusterTrouble returns what is wrong with the cluster, if the next build, live or standby depends on one.
// The error may name its nodes, so it is for the operator alone.
func (r *Releaser) ClusterTrouble(ctx context.Context) error {
	nodes, err := r.shelf.clusterHealth(ctx, *r.settings.Load(), r.mark, r.current())
	r.noteNodes(nodes)
	if err == nil {
		_, err = r.server.Outage()
	}
	return err
}

// clusterHealth counts no nodes if no cluster is in use.
func (s shelf) clusterHealth(ctx context.Context, cfg config.Config, mark string, p pointer) (nodes int, err error) {
	if len(cfg.Index.URLs) == 0 || (cfg.Index.Engine != config.OpenSearch && !slices.ContainsFunc(p.versions(), s.onCluster)) {
		return 0, nil
	}
	err = WithCluster(cfg, mark, func(c *index.Cluster) (err error) {
		if err := c.Health(ctx); err != nil {
			return err
		}
		nodes, err = s.countNodes(ctx, c)
		return err
	})
	return nodes, err
}

func (s shelf) onCluster(id string) bool {
	m, _ := index.ReadManifest(s.path(id))
	return m.OnCluster()
}

// usage asks the cluster about an index, or with "" about its nodes alone.
func (r *Releaser) usage(ctx context.Context, cfg config.Config, name string) (u index.Usage, err error) {
	err = WithCluster(cfg, r.mark, func(c *index.Cluster) error {
		u, err = c.Usage(ctx, name)
		return err
	})
	return u, err
}

// tidy takes a step that makes the cluster follow, even for a caller that has been interrupted. tend makes up for one that fails.
func (r *Releaser) tidy(ctx context.Context, step func(context.Context, *index.Cluster) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyPatience)
	defer cancel()
	if err := r.onOwnIndexes(ctx, step); err != nil {
		r.untidy.Store(true)
		r.opts.Log.Warn("the cluster's alias and leftover indexes will be seen to later", "cause", err)
	}
}

func (r *Releaser) onOwnIndexes(ctx context.Context, step func(context.Context, *index.Cluster) error) error {
	cfg := *r.settings.Load()
	if _, marked := r.shelf.readMark(); !marked || len(cfg.Index.URLs) == 0 {
		return nil
	}
	return WithCluster(cfg, r.mark, func(c *index.Cluster) error { return step(ctx, c) })
}

// tend makes the cluster follow after a start, and after anything that it has missed.
func (r *Releaser) tend() {
	for pause := time.Duration(0); timeutil.Sleep(r.ctx, pause) == nil; {
		if r.untidy.Swap(false) && r.onOwnIndexes(r.ctx, r.align) != nil {
			r.untidy.Store(true)
			pause = min(max(2*pause, patrolEvery), lastTidyRetry)
		} else {
			pause = patrolEvery
		}
	}
}

func (r *Releaser) align(ctx context.Context, c *index.Cluster) error {
	err := r.moveAlias(ctx, c)
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
		return errors.Join(err, r.dropLeftovers(ctx, c))
	default:
		r.untidy.Store(true)
		return err
	}
}

// moveAlias puts the alias on the live version's index, or takes it away if that version has none.
func (r *Releaser) moveAlias(ctx context.Context, c *index.Cluster) error {
	// Of two callers, the later reads the pointer last and writes last.
	select {
	case r.aliasing <- struct{}{}:
		defer func() { <-r.aliasing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	live, _ := r.roles()
	m, _ := index.ReadManifest(r.shelf.path(live))
	return c.Point(ctx, m.Index)
}

// dropLeftovers deletes the indexes that we have claimed and that belong to no version. The caller holds the turn, so none is being built.
func (r *Releaser) dropLeftovers(ctx context.Context, c *index.Cluster) error {
	ids, err := r.shelf.list()
	if err != nil {
		return err
	}
	ids = append(ids, r.current().versions()...)
	own, err := r.shelf.ownClaim()
	if err != nil {
		return err
	}
	names, err := c.Indexes(ctx)
	if err != nil {
		return err
	}
	for _, id := range own.Versions {
		if name := c.IndexName(id); !slices.Contains(ids, id) && slices.Contains(names, name) {
			err = errors.Join(err, c.Drop(ctx, name))
		}
	}
	if err != nil {
		return err
	}
	if r.settings.Load().Index.Engine != config.OpenSearch && !slices.ContainsFunc(ids, r.shelf.onCluster) {
		// The move back is complete, and the cluster may be taken away.
		return errors.Join(os.Remove(r.shelf.path(markName)), os.RemoveAll(r.shelf.path(claimName)))
	}
	return r.updateClaim(func(claimed *claim) {
		claimed.Versions = slices.DeleteFunc(claimed.Versions, func(id string) bool { return !slices.Contains(ids, id) })
	})
}
