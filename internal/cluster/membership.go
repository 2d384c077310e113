package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

const (
	// Heartbeat is how often a peer says hello to the daemon, and LostAfter how long it may be silent.
	Heartbeat = time.Second
	LostAfter = 10 * time.Second

	// helloSubject is followed by the role, so that NATS lets only a trusted worker claim to be one.
	helloSubject = "freshet.hello."
)

type hello struct {
	Identity
	Report Report `json:"report"`
	// Stay is the same from a peer's first hello to its last, which is Leaving.
	Stay    string `json:"stay"`
	Leaving bool   `json:"leaving,omitempty"`
}

// Welcome is the daemon's answer to a hello.
type Welcome struct {
	// Daemon is new at each start of the daemon.
	Daemon string `json:"daemon"`
	// Refusal says why the daemon does not work with this peer.
	Refusal string `json:"refusal,omitempty"`
	// Word is for a replica that is not refused.
	Word *Word `json:"word,omitempty"`
}

// Word is what the daemon says of the state that it publishes for replicas.
type Word struct {
	// Key decrypts what is published.
	Key []byte `json:"key"`
	// Term and Serial name the latest state, which was all that the daemon had Age ago. Serial is 0 until there is one.
	Term   string        `json:"term"`
	Serial uint64        `json:"serial"`
	Age    time.Duration `json:"age"`
	// FilesStuck says that the files which that state names cannot be put in NATS for now.
	FilesStuck bool `json:"files_stuck,omitempty"`
}

// ErrRefused is in the Problem of a peer that the daemon has refused.
var ErrRefused = errors.New("the daemon refuses this process")

var errNoDaemon = errors.New("the daemon does not answer")

// Membership keeps a worker or a replica known to the daemon. Set its fields, then call Run.
type Membership struct {
	Conn     *Conn
	Identity Identity
	Report   func() Report
	// Welcomed, if set, is told of each hello that the daemon has accepted, and of when that was sent.
	Welcomed func(asked time.Time, welcome Welcome)

	mu      sync.Mutex
	greeted bool
	problem error
}

// Run says hello until ctx ends, and then goodbye.
func (m *Membership) Run(ctx context.Context) {
	stay := rand.Text()
	for ticks := time.Tick(Heartbeat); ctx.Err() == nil; {
		asked := time.Now()
		welcome, err := m.greet(ctx, hello{Identity: m.Identity, Stay: stay, Report: m.Report()})
		if ctx.Err() == nil {
			m.note(err)
		}
		if err == nil && m.Welcomed != nil {
			m.Welcomed(asked, welcome)
		}
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
	_, _ = m.greet(context.WithoutCancel(ctx), hello{Identity: m.Identity, Stay: stay, Report: m.Report(), Leaving: true}) // or else it is found lost
}

func (m *Membership) greet(ctx context.Context, h hello) (Welcome, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*Heartbeat)
	defer cancel()
	welcome, err := Call[Welcome](ctx, m.Conn, helloSubject+string(m.Conn.Role), h)
	switch {
	case errors.Is(err, ErrNobody) || errors.Is(err, context.DeadlineExceeded):
		return welcome, errNoDaemon
	case err == nil && welcome.Refusal != "":
		return welcome, fmt.Errorf("%w: %s", ErrRefused, welcome.Refusal)
	}
	return welcome, err
}

// note logs each change.
func (m *Membership) note(problem error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.greeted && fmt.Sprint(problem) == fmt.Sprint(m.problem):
	case problem == nil:
		slog.Info("joined the daemon", "name", m.Identity.Name)
	default:
		slog.Warn("not in touch with the daemon, and trying on", "cause", problem)
	}
	m.greeted, m.problem = true, problem
}

// Greeted reports whether the first hello has been answered, or has failed.
func (m *Membership) Greeted() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.greeted
}

// Problem says why the daemon has not accepted the last hello, or is nil.
func (m *Membership) Problem() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.greeted {
		return errNoDaemon
	}
	return m.problem
}
