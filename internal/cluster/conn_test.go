package cluster

import (
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

func TestOnlyAPrivateAddressIsDialledWithoutTLS(t *testing.T) {
	for address, allowed := range map[string]bool{
		"127.0.0.1:4222": true, "10.0.0.5:4222": true, "[fd00::5]:4222": true, "93.184.216.34:4222": false, "[2606:2800:220:1::1]:4222": false,
	} {
		if err := refusePublic("tcp", address, nil); (err == nil) != allowed || (err != nil && !strings.Contains(err.Error(), "tls://")) {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestAServerIsMissingAlsoIfTheLeaderHasNeverHeardOfIt(t *testing.T) {
	elected := time.Now()
	stream := &jetstream.StreamInfo{Cluster: &jetstream.ClusterInfo{LeaderSince: &elected, Replicas: []*jetstream.PeerInfo{
		{Name: "well", Current: true, Active: time.Second}, {Name: "silent", Active: time.Minute}, {Name: "unheard"},
	}}}
	for after, want := range map[time.Duration]string{time.Second: "silent", time.Minute: "silent unheard"} {
		stream.TimeStamp = elected.Add(after)
		if got := strings.Join(missingServers(stream), " "); got != want {
			t.Errorf("%s after the election: %q, want %q", after, got, want)
		}
	}
}
