package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"freshet/internal/atomicfile"
	"freshet/internal/config"
	"freshet/internal/formatversion"
)

const (
	rosterFormat = 1
	maxPeers     = 1000
	// SaveEvery bounds how much older a saved Peer.Seen is than the true one.
	SaveEvery = time.Minute
	// nameHeld is how long after its last hello a process keeps its name from another.
	nameHeld = 3 * Heartbeat
)

// State is how the daemon sees a peer.
type State string

// The states. A worker that stops is forgotten. A replica is not, since it keeps its copy of the pages.
const (
	Up      State = "up"
	Lost    State = "lost"
	Stopped State = "stopped"
	Refused State = "refused" // Report.Problem says why
)

// Peer is a worker or a replica, as it last reported.
type Peer struct {
	Identity
	Role  Role      `json:"role"`
	State State     `json:"state"`
	Seen  time.Time `json:"seen"`
	Report
}

type rosterFile struct {
	Format int    `json:"format"`
	Peers  []Peer `json:"peers"`
}

// Roster lists the peers that have joined. It is kept in a file, so that one that is away is still missed after a restart.
type Roster struct {
	// Instance is new at each start of the daemon.
	Instance string
	// Now is the clock.
	Now func() time.Time
	// Word, if set before Listen, supplies that of a replica's Welcome.
	Word func() *Word

	file    string
	program Program
	saving  sync.Mutex

	mu    sync.Mutex
	peers map[string]Peer
	saved time.Time
	// ended has the stays that are over. After a stall, a hello may be handled later than the goodbye that followed it.
	ended map[string]bool
}

// OpenRoster reads the file, if there is one. Until they say hello again, its peers are lost.
func OpenRoster(file string, program Program) (*Roster, error) {
	var stored rosterFile
	switch err := atomicfile.ReadJSON(file, &stored); {
	case stored.Format > rosterFormat:
		return nil, formatversion.TooNew(file, stored.Format, rosterFormat)
	case err != nil && !errors.Is(err, os.ErrNotExist):
		slog.Warn("the list of workers and replicas cannot be read; each is listed again when it next reports", "file", file, "error", err)
		stored.Peers = nil
	}
	r := &Roster{Instance: rand.Text(), Now: time.Now, file: file, program: program, peers: map[string]Peer{}, ended: map[string]bool{}}
	for _, p := range stored.Peers {
		if p.State != Stopped {
			p.State = Lost
		}
		r.peers[p.Name] = p
	}
	return r, nil
}

// Listen answers the peers' hellos until ctx ends.
func (r *Roster) Listen(ctx context.Context, c *Conn) error {
	return Answer(ctx, c, helloSubject+"*", func(subject string, h hello) (Welcome, error) {
		welcome := Welcome{Daemon: r.Instance}
		role := Role(strings.TrimPrefix(subject, helloSubject))
		changed, refusal := r.admit(role, h)
		if refusal != nil {
			welcome.Refusal = refusal.Error()
		} else if role == Replica && r.Word != nil {
			welcome.Word = r.Word()
		}
		if changed && ctx.Err() == nil {
			if err := r.save(); err != nil {
				slog.Warn("could not save the list of workers and replicas", "error", err)
			}
		}
		return welcome, nil
	})
}

// admit notes a hello, and reports whether the file is now out of date.
func (r *Roster) admit(role Role, h hello) (changed bool, refusal error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.Now()
	last, known := r.peers[h.Name]
	if r.ended[h.Stay] {
		return false, errors.New("it has left")
	} else if h.Leaving {
		if len(r.ended) >= maxPeers {
			clear(r.ended)
		}
		r.ended[h.Stay] = true
	}
	switch {
	case !config.PeerName.MatchString(h.Name) || (!role.Works() && role != Replica):
		return false, errors.New("its name or its role is not valid")
	case !known && len(r.peers) >= maxPeers:
		return false, fmt.Errorf("%d workers and replicas are listed; drop those that are gone with `freshet cluster forget`", maxPeers)
	case known && last.Role.Works() != role.Works(), last.State == Up && last.Instance != h.Instance && now.Sub(last.Seen) < nameHeld:
		return false, fmt.Errorf("another process has the name %s; if this lasts, give each its own cluster.name", h.Name)
	case h.Leaving && role.Works():
		delete(r.peers, h.Name)
		return true, nil
	}
	p := Peer{Identity: h.Identity, Role: role, State: Up, Seen: now, Report: h.Report}
	if role.Works() {
		p.Worker, p.Replica = cmp.Or(p.Worker, &WorkerReport{}), nil
	} else {
		p.Worker, p.Replica = nil, cmp.Or(p.Replica, &ReplicaReport{})
	}
	if refusal = r.program.Accepts(h.Program); refusal != nil {
		p.State, p.Problem = Refused, refusal.Error()
	}
	if h.Leaving {
		p.State = Stopped
	}
	r.peers[p.Name] = p
	return p.State != last.State || p.Instance != last.Instance || now.Sub(r.saved) > SaveEvery, refusal
}

func (r *Roster) save() error {
	r.saving.Lock()
	defer r.saving.Unlock()
	r.mu.Lock()
	r.saved = r.Now()
	r.mu.Unlock()
	return atomicfile.WriteJSON(r.file, rosterFile{rosterFormat, r.Peers()})
}

// Peers returns all, by name.
func (r *Roster) Peers() []Peer {
	r.mu.Lock()
	defer r.mu.Unlock()
	all := slices.SortedFunc(maps.Values(r.peers), func(a, b Peer) int { return strings.Compare(a.Name, b.Name) })
	for i, p := range all {
		all[i].State = r.state(p)
	}
	return all
}

func (r *Roster) state(p Peer) State {
	if p.State != Stopped && r.Now().Sub(p.Seen) > LostAfter {
		return Lost
	}
	return p.State
}

// Replicas returns those among Peers, in whatever state.
func (r *Roster) Replicas() []Peer {
	return slices.DeleteFunc(r.Peers(), func(p Peer) bool { return p.Role != Replica })
}

// HasWorker reports whether a worker is up that has an ability and, if that is asked for, is trusted.
func (r *Roster) HasWorker(ability Ability, trusted bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.peers {
		if p.Worker != nil && r.state(p) == Up && (!trusted || p.Role == TrustedWorker) && slices.Contains(p.Worker.Abilities, ability) {
			return true
		}
	}
	return false
}

// ErrUnknownPeer and ErrPeerUp are why Forget may fail.
var (
	ErrUnknownPeer = errors.New("no worker or replica has that name")
	ErrPeerUp      = errors.New("it is running, so it would be listed again at once; stop it first")
)

// Forget drops a peer that is gone for good.
func (r *Roster) Forget(name string) error {
	if err := r.drop(name); err != nil {
		return fmt.Errorf("forget %s: %w", name, err)
	}
	return r.save()
}

func (r *Roster) drop(name string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	p, known := r.peers[name]
	if !known {
		return ErrUnknownPeer
	}
	if state := r.state(p); state == Up || state == Refused {
		return ErrPeerUp
	}
	delete(r.peers, name)
	return nil
}
