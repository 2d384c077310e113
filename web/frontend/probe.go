package frontend

import (
	"context"
	"sync"
	"sync/atomic"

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

// ReplicasFind is probe.Options.ReplicasFind. It asks those that count as lost too, as all do just after the daemon's start.
func ReplicasFind(ctx context.Context, c *cluster.Conn, replicas []cluster.Peer, word, route string) bool {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	var lacking atomic.Bool
	var calls sync.WaitGroup
	for _, peer := range replicas {
		if peer.State != cluster.Up && peer.State != cluster.Lost {
			continue
		}
		calls.Go(func() {
			answer, err := cluster.Call[probeAnswer](ctx, c, probeSubject+peer.Name, probeQuestion{word, route})
			if err != nil {
				answer.Healthy = peer.State == cluster.Up && peer.Replica.Healthy
			}
			if answer.Healthy && !answer.Found {
				lacking.Store(true)
			}
		})
	}
	calls.Wait()
	return !lacking.Load()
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
