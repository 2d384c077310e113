package cluster

import (
	"crypto/rand"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"freshet/internal/config"
)

// Protocol numbers the messages between the roles, and what they keep in NATS.
const Protocol = 1

// Program is a build of Freshet, as far as its peers depend on it. Its JSON never changes, so that any two can refuse each other.
type Program struct {
	Version   string `json:"version"`
	Protocol  int    `json:"protocol"`
	Extractor int    `json:"extractor"`
	Index     int    `json:"index"`
}

// Accepts says why the daemon's program cannot work with a peer's, or is nil.
func (daemon Program) Accepts(peer Program) error {
	for _, part := range []struct {
		what         string
		theirs, ours int
	}{{"protocol", peer.Protocol, daemon.Protocol}, {"extractor", peer.Extractor, daemon.Extractor}, {"index format", peer.Index, daemon.Index}} {
		if part.theirs != part.ours {
			return fmt.Errorf("it runs Freshet %.40s with %s %d, and the daemon runs Freshet %s with %s %d; install the same version on both",
				peer.Version, part.what, part.theirs, daemon.Version, part.what, part.ours)
		}
	}
	return nil
}

// Identity is who a worker or a replica is.
type Identity struct {
	Name string `json:"name"`
	// Instance is new at each start.
	Instance string  `json:"instance"`
	Program  Program `json:"program"`
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9]+`)

// NewIdentity returns that of the process that runs on a data folder. Its default name lasts through restarts.
func NewIdentity(dir string, settings config.Cluster, program Program) (Identity, error) {
	id := Identity{Name: settings.Name, Instance: rand.Text(), Program: program}
	if id.Name != "" {
		return id, nil
	}
	host, err := os.Hostname()
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return id, fmt.Errorf("make up a name (%w); set cluster.name", err)
	}
	short, _, _ := strings.Cut(host, ".")
	id.Name = strings.TrimLeft(fmt.Sprintf("%.48s-%06x", notInName.ReplaceAllString(short, "-"), crc32.ChecksumIEEE([]byte(host+dir))>>8), "-")
	return id, nil
}

// Report is what a peer says of itself every second. The part for its role is set.
type Report struct {
	// Problem says why it does not do its work, if it does not.
	Problem string         `json:"problem,omitempty"`
	Worker  *WorkerReport  `json:"worker,omitempty"`
	Replica *ReplicaReport `json:"replica,omitempty"`
}

// Ability is a kind of job that a worker can do.
type Ability string

// The abilities.
const (
	Visit  Ability = "visit"
	Render Ability = "render"
	Embed  Ability = "embed"
)

// WorkerReport is a worker's part of its Report.
type WorkerReport struct {
	Abilities []Ability `json:"abilities"`
	// Jobs are under way now. Visits and Passages count what it has done since its start.
	Jobs     int   `json:"jobs"`
	Visits   int64 `json:"visits"`
	Passages int64 `json:"passages"`
}

// ReplicaReport is a replica's part of its Report.
type ReplicaReport struct {
	// Listen is where it serves the pages.
	Listen string `json:"listen"`
	// Healthy is what its /healthz says, except that it is no fault to lack a version before the daemon has one.
	Healthy bool `json:"healthy"`
	// Live is the version that it answers from, and Revision how far it has applied the change log.
	Live     string `json:"live"`
	Revision uint64 `json:"revision"`
	// Searches counts those of visitors since its start.
	Searches int64 `json:"searches"`
	// Notices are sentences about what is wrong with its sign-in, its proxy or its certificate.
	Notices []string `json:"notices,omitempty"`
	// MaxSilence is the limit that it last got from the daemon.
	MaxSilence time.Duration `json:"max_silence,omitempty"`
	// Damaged names a file that it has got from NATS, and found damaged.
	Damaged string `json:"damaged,omitempty"`
}
