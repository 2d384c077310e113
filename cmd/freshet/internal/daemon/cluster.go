package daemon

import (
	"context"
	"path/filepath"

	"freshet/crawl/extract"
	"freshet/index"
	"freshet/internal/cluster"
	"freshet/internal/cluster/queue"
	"freshet/internal/datadir"
	"freshet/serve/embedding"
	"freshet/serve/replica"
)

// Program is this build, as its peers compare it with theirs.
var Program = cluster.Program{Version: Version, Protocol: cluster.Protocol, Extractor: extract.Version, Index: index.Format}

// openCluster leaves nats and roster nil if there is no cluster, or if it is another daemon's.
func (s *stages) openCluster() (err error) {
	if !s.config.Cluster.On() {
		return nil
	}
	if s.roster, err = cluster.OpenRoster(filepath.Join(s.dir, datadir.Peers), Program); err != nil {
		return err
	}
	if s.nats, err = cluster.Connect(s.config, cluster.Daemon); err != nil {
		return err
	}
	if s.rival = cluster.RefuseRival(s.nats); s.rival != nil {
		s.nats.Close()
		s.nats, s.roster = nil, nil
		return nil
	}
	s.jobs = queue.New(s.nats, s.roster, Program)
	return nil
}

func (s *stages) openReplicas() error {
	if s.nats == nil {
		return nil
	}
	describe, err := s.describePages()
	s.replicas = replica.NewPublisher(replica.PublisherOptions{
		Dir: s.dir, Config: s.config, Store: s.store, Conn: s.nats, Roster: s.roster, Program: Program,
		Versions: s.releaser.Serving, Rights: s.crawler.Sources.Rights, Curation: s.curation.Current, Site: describe,
	})
	return err
}

func (s *stages) embeddingWorkers() *embedding.Workers {
	if s.jobs == nil {
		return nil
	}
	return &embedding.Workers{Conn: s.nats, Jobs: s.jobs, Confidential: s.crawler.Secrecy.Confidential}
}

// startJobs hands work to the workers, if there is a cluster. It outlasts the daemon's loops, so that it hears how their last
// requests went.
func (s *stages) startJobs() (stop func(), err error) {
	if s.jobs == nil {
		return func() {}, nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	var stopQueue func()
	if err = s.crawler.UseWorkers(ctx, s.nats, s.jobs); err == nil {
		stopQueue, err = s.jobs.Start()
	}
	if err != nil {
		cancel()
		return nil, err
	}
	return func() {
		cancel()
		stopQueue()
	}, nil
}
