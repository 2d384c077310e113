package embedding

import (
	"context"
	"errors"
	"fmt"
	"time"

	"freshet/index"
	"freshet/index/meaning"
	"freshet/internal/textfmt"
	"freshet/internal/timeutil"
)

// mirrorEvery may be long, since searches scan what the cluster lacks.
const mirrorEvery = 10 * time.Second

// mirror copies the live version's vectors to its cluster, until ctx ends. It runs apart, so that no outage holds up the embedding.
func (k *Keeper) mirror(ctx context.Context) {
	var m meaning.Mirror
	defer m.Close()
	for wait := time.Duration(0); timeutil.Sleep(ctx, wait) == nil; {
		live := k.opts.Releaser.LiveVersion()
		if !live.OnCluster() || live.Model == nil {
			_ = m.Close()
			k.nearest.Store(nil)
			wait = mirrorEvery
			continue
		}
		var copied, total int
		err := k.opts.Releaser.WithVectors(live, func(remote meaning.Remote) (err error) {
			copied, total, err = m.Step(ctx, k.opts.Releaser.Model(live.Model).Vectors, remote)
			return err
		})
		if errors.Is(err, index.ErrRed) && wait == lastRetry { // its shard is not coming back
			_ = k.opts.Releaser.DropVectors(ctx, live)
		}
		way := fmt.Sprintf("the cluster's k-NN, which has %s of %s", textfmt.Number(copied), textfmt.Count(total, "vector"))
		switch {
		case err != nil && copied > 0:
			way, wait = way+", and gets no more: "+err.Error(), min(max(2*wait, mirrorEvery), lastRetry)
		case err != nil:
			way, wait = "a scan on this machine: "+err.Error(), min(max(2*wait, mirrorEvery), lastRetry)
		case total == 0:
			way, wait = "", mirrorEvery
		case copied < total:
			wait = 0
		default:
			wait = mirrorEvery
		}
		k.nearest.Store(&way)
	}
}
