package daemon

import (
	"path/filepath"

	"freshet/crawl/extract"
	"freshet/index"
	"freshet/internal/cluster"
	"freshet/internal/datadir"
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
	}
	return nil
}
