package daemon

import (
	"context"
	"strings"
	"time"

	"freshet/internal/config"
	"freshet/internal/textfmt"
	"freshet/serve/release"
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
	switch nodes, err := release.CheckCluster(ctx, dir, cfg); {
	case err != nil:
		return []Finding{{"cluster", err.Error(),
			"see to that, and Freshet catches up by itself; or set index.engine = \"bleve\" and run `freshet build` to search without the cluster"}}
	case nodes > 0:
		return []Finding{{Part: "cluster", Text: "it can be searched and written to" + redundancy(nodes, cfg.Index.Replicas)}}
	}
	return nil
}

func redundancy(nodes, replicas int) string {
	clause := ", and has " + textfmt.Count(nodes, "data node")
	if nodes < 2 || replicas == 0 {
		clause += "; without a replica, search would not survive the loss of a node"
	}
	return clause
}
