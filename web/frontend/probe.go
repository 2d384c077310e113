package frontend

import (
	"context"
	"slices"
	"sync"

	"freshet/freshness/probe"
	"freshet/internal/cluster"
	"freshet/web"
)

// probeSubject is followed by a replica's name.
const probeSubject = "freshet.probe."

// probeQuestion holds a control word, which is public. No visitor's query is ever sent.
type probeQuestion struct {
	Word  string `json:"word"`
	Route string `json:"route"`
}

type probeAnswer struct {
	Healthy bool `json:"healthy"`
	Found   bool `json:"found"`
}

// ReplicasFind is probe.Options.ReplicasFind, for the replicas that may be answering visitors.
func ReplicasFind(ctx context.Context, c *cluster.Conn, replicas []cluster.Peer, word, route string) probe.OnReplicas {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	each := make([]probe.OnReplicas, len(replicas))
	var calls sync.WaitGroup
	for i, peer := range replicas {
		calls.Go(func() {
			switch answer, err := cluster.Call[probeAnswer](ctx, c, probeSubject+peer.Name, probeQuestion{word, route}); {
			case err == nil && answer.Healthy && !answer.Found:
				each[i] = probe.Lacking
			case err != nil && peer.Replica.Healthy && (peer.State == cluster.Up || !c.IsConnected()): // without NATS, all look lost
				each[i] = probe.OutOfReach
			}
		})
	}
	calls.Wait()
	return slices.Max(append(each, probe.Everywhere))
}

// AnswerProbe searches for the control words that the daemon asks about, until ctx ends.
func (p *Pages) AnswerProbe(ctx context.Context) error {
	return cluster.Answer(ctx, p.opts.Conn, probeSubject+p.opts.Name, func(_ string, q probeQuestion) (probeAnswer, error) {
		if p.ready() != nil || p.copy.Healthy(ctx) != nil {
			return probeAnswer{}, nil
		}
		now := p.current.Load()
		return probeAnswer{true, probe.FoundBy(ctx, web.Internal(now.handler), now.Settings.PublicURL, q.Word, q.Route)}, nil
	})
}
