package daemon

import (
	"context"
	"strings"
	"time"

	"freshet/cmd/freshet/internal/release"
	"freshet/index"
	"freshet/internal/config"
	"freshet/internal/words"
)

// healthPatience keeps a cluster that swallows requests from holding up `status` or `doctor`.
const healthPatience = 10 * time.Second

// clusterTrouble says in a sentence what is wrong with the cluster, if one is in use. It may name the nodes.
func (d *Daemon) clusterTrouble(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, healthPatience)
	defer cancel()
	err := d.releaser.ClusterTrouble(ctx)
	if err == nil {
		return ""
	}
	text := err.Error()
	if rest, ok := strings.CutPrefix(text, "the "); ok {
		text = "The " + rest
	}
	return text + "."
}

func examineCluster(ctx context.Context, dir string, cfg config.Config) []Finding {
	ctx, cancel := context.WithTimeout(ctx, healthPatience)
	defer cancel()
	switch used, err := release.CheckCluster(ctx, dir, cfg); {
	case err != nil:
		return []Finding{{"cluster", err.Error(),
			"see to that, and Freshet catches up by itself; or set index.engine = \"bleve\" and run `freshet build` to search without the cluster"}}
	case used:
		return []Finding{{Part: "cluster", Text: "it can be searched and written to" + redundancy(ctx, cfg)}}
	}
	return nil
}

// redundancy says what a green cluster does not: replicas shrink to the nodes that are left.
func redundancy(ctx context.Context, cfg config.Config) (clause string) {
	_ = release.WithCluster(cfg, release.NewMark(), func(c *index.Cluster) error {
		u, err := c.Usage(ctx, "")
		if err != nil {
			return err // it was well a moment ago, and the versions are checked next
		}
		if clause = ", and has " + words.Count(u.Nodes, "data node"); u.Nodes < 2 || cfg.Index.Replicas == 0 {
			clause += "; without a replica, search would not survive the loss of a node"
		}
		return nil
	})
	return clause
}
