package probe

import (
	"context"
	"time"

	"freshet/internal/i18n"
)

// replicaGrace is the lag within which a replica is not named as the cause of a delay.
const replicaGrace = 2 * time.Second

var waitedForReplica, replicaOutOfReach = i18n.New("probe.was_replica"), i18n.New("probe.replica_out_of_reach")

// OnReplicas is what the replicas make of a word. Of two, the greater holds for both.
type OnReplicas int

// A replica is OutOfReach if it cannot be asked, and may be healthy to its visitors.
const (
	Everywhere OnReplicas = iota
	OutOfReach
	Lacking
)

// search sets the time at which the word is searchable, once the daemon and every healthy replica return its page.
func (p *Probe) search(ctx context.Context, s *observation) {
	if !s.word.Searchable.IsZero() {
		return
	}
	if !p.finds(ctx, s.word.Text, s.path.route) {
		s.word.onDaemon, s.word.replicaLag, s.word.outOfReach = time.Time{}, 0, false
		return
	}
	if s.word.onDaemon.IsZero() {
		s.word.onDaemon = time.Now()
	}
	replicas := Everywhere
	if p.opts.ReplicasFind != nil {
		replicas = p.opts.ReplicasFind(ctx, s.word.Text, s.path.route)
	}
	if s.word.replicaLag = time.Since(s.word.onDaemon); replicas == Everywhere {
		s.word.Searchable = time.Now()
	} else {
		s.word.outOfReach = replicas == OutOfReach
	}
}

// nextAskOfReplicas is zero unless the word waits for them alone. It comes soon, or their lag would be measured as a whole tick.
func (w Word) nextAskOfReplicas() time.Time {
	if w.onDaemon.IsZero() || !w.Searchable.IsZero() {
		return time.Time{}
	}
	return time.Now().Add(max(200*time.Millisecond, w.replicaLag/10))
}

// delayByReplica is empty unless a replica has held the word up.
func (w Word) delayByReplica() i18n.Message {
	if w.replicaLag > replicaGrace || w.heldUp.String() == waitedForReplica.String() {
		return waitedForReplica
	}
	return i18n.Message{}
}
