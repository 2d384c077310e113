package health

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"freshet/internal/alert"
	"freshet/internal/cluster"
	"freshet/internal/textfmt"
	"freshet/serve/replica"
	"freshet/web/admin/describe"
	"freshet/web/admin/metrics"
)

// natsTimeout keeps a NATS that does not answer from holding up `status` or the alerts.
const natsTimeout = 3 * time.Second

// CheckNATS asks JetStream now, and then returns Cluster.
func (m *Monitor) CheckNATS(ctx context.Context) *cluster.Overview {
	if m.Roster == nil {
		return nil
	}
	brief, cancel := context.WithTimeout(ctx, natsTimeout)
	defer cancel()
	var problem string
	if err := m.NATS.CheckStreams(brief); err != nil && m.NATS.IsConnected() {
		problem = err.Error()
	}
	if ctx.Err() == nil {
		m.natsProblem.Store(&problem)
	}
	return m.Cluster()
}

// Cluster asks nobody, so it is cheap. It is nil without a cluster.
func (m *Monitor) Cluster() *cluster.Overview {
	if m.Roster == nil {
		return nil
	}
	o := &cluster.Overview{Server: m.NATS.ConnectedUrlRedacted(), Peers: append([]cluster.Peer{}, m.Roster.Peers()...)}
	if err := cmp.Or(m.NATS.Problem(), m.Rivals.Problem()); err != nil {
		o.Problem = err.Error()
	} else if last := m.natsProblem.Load(); last != nil {
		o.Problem = *last
	}
	if !m.Running() {
		for i := range o.Peers {
			o.Peers[i].State = cluster.Unknown
		}
		return o
	}
	// An index in OpenSearch is no fault of NATS, and each replica reports it.
	if err := m.Replicas.Problem(); err != nil && !errors.Is(err, replica.ErrCannot) && o.Problem == "" {
		o.Problem = "the replicas do not get all that the daemon has: " + err.Error()
	}
	o.Jobs = new(m.Jobs.Status())
	return o
}

// clusterConditions returns what is wrong with NATS and the peers.
func (m *Monitor) clusterConditions(o *cluster.Overview) alert.Conditions {
	all := alert.Conditions{alert.NATS: nil, alert.NoWorker: nil, alert.Worker: nil, alert.Replica: nil}
	if o == nil {
		return all
	}
	all[alert.NATS] = condition(describe.Sentence(o.Problem))
	// Just after its start, the daemon has not yet heard from anybody.
	if !m.Running() || time.Since(m.started) < 3*cluster.Heartbeat {
		return alert.Conditions{alert.NATS: all[alert.NATS]}
	}
	for _, p := range o.Peers {
		kind := alert.Replica
		if p.Role.Works() {
			kind = alert.Worker
		}
		if trouble := (describe.Peer{Peer: p}).Trouble(); trouble != "" {
			all[kind] = append(all[kind], alert.Condition{Subject: p.Name, Detail: trouble})
		}
	}
	if m.Config.Cluster.ExpectWorkers {
		all[alert.NoWorker] = condition(standingIn(*o))
	}
	return all
}

// standingIn says why the daemon does jobs itself, if it does.
func standingIn(o cluster.Overview) string {
	if !slices.ContainsFunc(o.Workers(), func(p cluster.Peer) bool { return p.State == cluster.Up }) {
		return "No worker is alive, so the daemon does the work itself."
	}
	var causes []string
	for _, s := range o.Jobs.StandIns {
		if cause := describe.Sentence(s.Why); !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	if causes == nil {
		return ""
	}
	return "The daemon does some jobs itself. " + strings.Join(causes, " ")
}

// clusterNotices are the conditions as they are now. Their alerts wait to see whether they last.
func (m *Monitor) clusterNotices(o *cluster.Overview) (notices []string) {
	all := m.clusterConditions(o)
	for _, c := range slices.Concat(all[alert.NATS], all[alert.NoWorker]) {
		notices = append(notices, c.Detail)
	}
	for _, kind := range []alert.Kind{alert.Replica, alert.Worker} {
		for _, c := range all[kind] {
			notices = append(notices, fmt.Sprintf("The %s %s needs attention. %s", kind, c.Subject, c.Detail))
		}
	}
	return append(notices, replicaNotices(o)...)
}

// replicaNotices are what the replicas that are up say of their own pages.
func replicaNotices(o *cluster.Overview) (notices []string) {
	if o == nil {
		return nil
	}
	for _, p := range o.Replicas() {
		for _, notice := range p.Replica.Notices {
			if p.State == cluster.Up {
				notices = append(notices, "On the replica "+p.Name+": "+notice)
			}
		}
	}
	return notices
}

func (m *Monitor) diagnoseCluster(ctx context.Context) (found []Diagnosis) {
	o := m.CheckNATS(ctx)
	if o == nil {
		return nil
	}
	if o.Problem != "" {
		found = append(found, Diagnosis{"nats", o.Problem, "see to that, and Freshet catches up by itself"})
	} else if m.NATS.Copies() == 1 {
		found = append(found, Diagnosis{Part: "nats", Text: "JetStream answers at " + o.Server + ", a single server"})
	} else {
		found = append(found, Diagnosis{Part: "nats", Text: "JetStream answers at " + o.Server + ", and every stream has all its copies"})
	}
	well := 0
	for _, peer := range o.Peers {
		if p := (describe.Peer{Peer: peer}); p.Well() {
			well++
		} else if trouble := p.Trouble(); trouble != "" {
			found = append(found, Diagnosis{"peer", p.Kind() + " " + p.Name + ": " + trouble,
				"see to that machine, or if it is gone for good, run `freshet cluster forget " + p.Name + "`"})
		}
	}
	if well > 0 {
		found = append(found, Diagnosis{Part: "peers", Text: textfmt.Number(well) + " of " + textfmt.Number(len(o.Peers)) + " healthy"})
	}
	return found
}

func (m *Monitor) readCluster(s *metrics.Readings) error {
	o := m.Cluster()
	if o == nil {
		return nil
	}
	s.Flag("nats_healthy", "Whether NATS is connected, and its streams have all their copies.", o.Problem == "")
	s.Put("jobs_waiting", "Jobs that are out, in the queue or on a worker.", float64(o.Jobs.Waiting))
	for by, n := range map[string]int64{"workers": o.Jobs.ByWorkers, "daemon": o.Jobs.ByDaemon} {
		s.Count("jobs_total", "Jobs that were meant for workers, by who did them.", n, "by", by)
	}
	for _, p := range o.Peers {
		labels := []string{"name", p.Name, "role", string(p.Role)}
		s.Flag("peer_healthy", "Whether a worker or a replica reports, and does its work.", p.Well(), labels...)
		s.Time("peer_last_seen_timestamp_seconds", "When a worker or a replica last reported.", p.Seen, labels...)
		if p.State != cluster.Up { // its last figures say nothing of the present
			continue
		}
		if w := p.Worker; w != nil {
			s.Put("worker_jobs", "Jobs that a worker has under way.", float64(w.Jobs), "name", p.Name)
			s.Count("worker_visits_total", "Visits that a worker has made.", w.Visits, "name", p.Name)
			s.Count("worker_passages_total", "Passages that a worker has embedded.", w.Passages, "name", p.Name)
		}
		if r := p.Replica; r != nil {
			s.Flag("replica_current", "Whether a replica answers from the live version.", r.Live == m.Releaser.State().Live, "name", p.Name)
			s.Count("replica_searches_total", "Visitors' searches on a replica.", r.Searches, "name", p.Name)
		}
	}
	return nil
}
