package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// Unknown is the state of every peer while no daemon listens for them.
const Unknown State = "unknown"

// Overview is what the operator is told of the cluster.
type Overview struct {
	// Server is the NATS server in use, and Problem what is wrong with NATS.
	Server  string `json:"server,omitempty"`
	Problem string `json:"problem,omitempty"`
	Peers   []Peer `json:"peers"`
	// Jobs is nil while the daemon is down.
	Jobs *Jobs `json:"jobs"`
}

// Jobs is the state of the work queue.
type Jobs struct {
	// Waiting counts the jobs that are out, of which the workers hold Held.
	Waiting int `json:"waiting"`
	Held    int `json:"held"`
	// ByWorkers and ByDaemon count the jobs since the daemon's start.
	ByWorkers int64 `json:"by_workers"`
	ByDaemon  int64 `json:"by_daemon"`
	// StandIns are the kinds of job that the daemon has had to do itself, and still would.
	StandIns []StandIn `json:"stand_ins,omitempty"`
}

// StandIn is a kind of job that no worker does.
type StandIn struct {
	Ability Ability `json:"ability"`
	Trusted bool    `json:"trusted"`
	// Why is a clause for the operator.
	Why string `json:"why"`
}

// Workers returns those among the peers.
func (o Overview) Workers() []Peer {
	return slices.DeleteFunc(slices.Clone(o.Peers), func(p Peer) bool { return !p.Role.Works() })
}

// Replicas returns those among the peers.
func (o Overview) Replicas() []Peer {
	return slices.DeleteFunc(slices.Clone(o.Peers), func(p Peer) bool { return p.Role.Works() })
}

// Well reports whether a peer is known to do its work.
func (p Peer) Well() bool {
	return p.State == Up && p.Problem == "" && (p.Replica == nil || p.Replica.Healthy)
}

// CheckStreams asks JetStream whether it works, and whether every stream has all its copies.
func (c *Conn) CheckStreams(ctx context.Context) error {
	var offline []string
	streams := c.JetStream.ListStreams(ctx)
	for stream := range streams.Info() {
		offline = append(offline, missingServers(stream)...)
	}
	switch err := streams.Err(); {
	case errors.Is(err, ErrNobody), errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return errors.New("JetStream is not turned on in NATS, or not for this account")
	case err != nil:
		return fmt.Errorf("JetStream does not answer, as when fewer than two of three servers are up (%w)", err)
	case offline != nil:
		slices.Sort(offline)
		return fmt.Errorf("NATS works on without its server %s, and may stop if it loses another", strings.Join(slices.Compact(offline), " and "))
	}
	return nil
}

// missingServers goes by silence, since NATS takes minutes to call a server offline that has not said goodbye.
func missingServers(stream *jetstream.StreamInfo) (names []string) {
	if stream.Cluster == nil {
		return nil
	}
	for _, replica := range stream.Cluster.Replicas {
		silence := replica.Active
		if since := stream.Cluster.LeaderSince; silence == 0 && since != nil { // the leader has never heard of it
			silence = stream.TimeStamp.Sub(*since)
		}
		if replica.Offline || silence > LostAfter {
			names = append(names, replica.Name)
		}
	}
	return names
}
