package daemon

import (
	"context"

	"freshet/freshness/probe"
	"freshet/internal/cluster"
	"freshet/transparency"
	"freshet/web/frontend"
)

// describePages returns what the replicas' pages are made from. A command gives them the secrets too, which it may have changed.
func (s *stages) describePages() (func() ([]byte, error), error) {
	describer := &frontend.Describer{
		Config: s.config, Keys: s.keys, AllPublic: s.store.AllPublic, OwnSources: s.crawler.Sources.Own,
	}
	describer.Config.PublicURL = string(s.publicURL)
	return describer.Describe, describer.AnswerSecrets(context.Background(), s.nats) // until the connection is closed
}

// receiveCounts takes the replicas' counts of searches until ctx ends.
func (s *stages) receiveCounts(ctx context.Context) error {
	return cluster.Answer(ctx, s.nats, countsSubject, func(_ string, counts transparency.Counts) (transparency.CountsReceipt, error) {
		return s.reporter.ReceiveCounts(counts)
	})
}

func (s *stages) shareSignOuts(ctx context.Context) {
	if s.nats != nil && s.config.Auth.OIDC.Issuer != "" {
		frontend.ShareSignOuts(ctx, s.nats, &s.keys.SignOuts)
	}
}

func (s *stages) replicasFind(ctx context.Context, word, route string) probe.OnReplicas {
	return frontend.ReplicasFind(ctx, s.nats, s.replicas.MayAnswer(), word, route)
}
