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

// The data folder is the truth: the cluster's alias follows active.json, and its indexes follow the versions' folders. So whatever a
// crash or an outage leaves undone in the cluster can be worked out again from the folder.

const (
	// clusterUpdateTimeout is how long a command waits for the cluster. After that, reconcileLoop finishes the job.
	clusterUpdateTimeout = 10 * time.Second
	lastReconcileRetry   = 15 * time.Second
)

// Configure sets the engine, cluster and gates for the builds to come.
func (r *Releaser) Configure(cfg config.Config) { r.settings.Store(&cfg) }

func (r *Releaser) clusterSettings() (index.ClusterSettings, error) {
	return clusterSettings(*r.settings.Load(), r.mark)
}

// ClusterTrouble returns what is wrong with the cluster, if the next build, live or standby depends on one.
// The error may name its nodes, so it is for the operator alone.
func (r *Releaser) ClusterTrouble(ctx context.Context) error {
	nodes, err := r.folder.clusterHealth(ctx, *r.settings.Load(), r.mark, r.current())
	r.noteNodes(nodes)
	if err == nil {
		_, err = r.server.Outage()
	}
	return err
}

// clusterHealth returns the cluster's number of data nodes, or what is wrong with it. It returns 0 if no cluster is in use.
func (f folder) clusterHealth(ctx context.Context, cfg config.Config, mark string, p activeVersions) (nodes int, err error) {
	if len(cfg.Index.URLs) == 0 || (cfg.Index.Engine != config.OpenSearch && !slices.ContainsFunc(p.versions(), f.onCluster)) {
		return 0, nil
	}
	err = WithCluster(cfg, mark, func(c *index.Cluster) (err error) {
		if err := c.Health(ctx); err != nil {
			return err
		}
		nodes, err = f.countNodes(ctx, c)
		return err
	})
	return nodes, err
}

func (f folder) onCluster(id string) bool {
	m, _ := index.ReadManifest(f.path(id))
	return m.OnCluster()
}

// usage returns the disk and heap that an index takes in the cluster. With no index, it has only the nodes' totals.
func (r *Releaser) usage(ctx context.Context, cfg config.Config, name string) (u index.Usage, err error) {
	err = WithCluster(cfg, r.mark, func(c *index.Cluster) error {
		u, err = c.Usage(ctx, name)
		return err
	})
	return u, err
}

// updateCluster runs a step that makes the cluster agree with the folder, even if ctx has ended. If the step fails, reconcileLoop
// retries.
func (r *Releaser) updateCluster(ctx context.Context, step func(context.Context, *index.Cluster) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), clusterUpdateTimeout)
	defer cancel()
	if err := r.withOwnCluster(ctx, step); err != nil {
		r.clusterStale.Store(true)
		r.opts.Log.Warn("the cluster's alias and leftover indexes will be seen to later", "cause", err)
	}
}

func (r *Releaser) withOwnCluster(ctx context.Context, step func(context.Context, *index.Cluster) error) error {
	cfg := *r.settings.Load()
	if _, marked := r.folder.readMark(); !marked || len(cfg.Index.URLs) == 0 {
		return nil
	}
	return WithCluster(cfg, r.mark, func(c *index.Cluster) error { return step(ctx, c) })
}

// reconcileLoop makes the cluster agree with the folder after a start, and after any update that failed.
func (r *Releaser) reconcileLoop() {
	for pause := time.Duration(0); timeutil.Sleep(r.ctx, pause) == nil; {
		if r.clusterStale.Swap(false) && r.withOwnCluster(r.ctx, r.reconcile) != nil {
			r.clusterStale.Store(true)
			pause = min(max(2*pause, watchEvery), lastReconcileRetry)
		} else {
			pause = watchEvery
		}
	}
}

func (r *Releaser) reconcile(ctx context.Context, c *index.Cluster) error {
	err := r.moveAlias(ctx, c)
	select {
	case r.buildLock <- struct{}{}:
		defer func() { <-r.buildLock }()
		return errors.Join(err, r.dropLeftovers(ctx, c))
	default:
		r.clusterStale.Store(true)
		return err
	}
}

// moveAlias puts the alias on the live version's index, or takes it away if that version has none.
func (r *Releaser) moveAlias(ctx context.Context, c *index.Cluster) error {
	// Read the live version under the lock, so that the last to move the alias has seen the latest switch.
	select {
	case r.aliasLock <- struct{}{}:
		defer func() { <-r.aliasLock }()
	case <-ctx.Done():
		return ctx.Err()
	}
	live, _ := r.roles()
	m, _ := index.ReadManifest(r.folder.path(live))
	return c.MoveAlias(ctx, m.Index)
}

// dropLeftovers deletes the indexes that this folder began and that belong to no version. The caller holds buildLock, so none is being built.
func (r *Releaser) dropLeftovers(ctx context.Context, c *index.Cluster) error {
	ids, err := r.folder.list()
	if err != nil {
		return err
	}
	ids = append(ids, r.current().versions()...)
	ids = append(ids, r.folder.vectorsOf(ids)...)
	own, err := r.folder.currentClaim()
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
	if r.settings.Load().Index.Engine != config.OpenSearch && !slices.ContainsFunc(ids, r.folder.onCluster) {
		// No version is on the cluster any more, so forget the cluster. The operator may now shut it down.
		if err := os.Remove(r.folder.path(markFile)); err != nil {
			return err
		}
		return os.RemoveAll(r.folder.path(claimFile))
	}
	return r.updateClaim(func(claimed *claim) {
		claimed.Versions = slices.DeleteFunc(claimed.Versions, func(id string) bool { return !slices.Contains(ids, id) })
	})
}
