package probe

import (
	"context"
	"time"

	"freshet/internal/i18n"
)

// replicaGrace is the lag within which a replica is not named as the cause of a delay.
const replicaGrace = 2 * time.Second

var waitedForReplica = i18n.New("probe.was_replica")

// search sets the time at which the word is searchable, once the daemon and every healthy replica return its page.
func (p *Probe) search(ctx context.Context, s *observation) {
	if !s.word.Searchable.IsZero() {
		return
	}
	if !p.finds(ctx, s.word.Text, s.path.route) {
		s.word.onDaemon, s.word.replicaLag = time.Time{}, 0
		return
	}
	if s.word.onDaemon.IsZero() {
		s.word.onDaemon = time.Now()
	}
	everywhere := p.opts.ReplicasFind == nil || p.opts.ReplicasFind(ctx, s.word.Text, s.path.route)
	if s.word.replicaLag = time.Since(s.word.onDaemon); everywhere {
		s.word.Searchable = time.Now()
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
