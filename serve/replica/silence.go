package replica

import (
	"time"
)

// forever stands for a time that is not known. Sums of it do not overflow.
const forever = 100 * 365 * 24 * time.Hour

// moment is a reading of this machine's two clocks. The wall clock may be set back. The time since boot may not, and goes on
// during a suspension, but ends with the boot.
type moment struct {
	Wall   time.Time     `json:"wall"`
	Boot   string        `json:"boot"`
	Uptime time.Duration `json:"uptime"`
}

func now() moment {
	boot, uptime := sinceBoot()
	return moment{time.Now().Round(0), boot, uptime}
}

// since believes the clock that says more.
func (m moment) since(before moment) time.Duration {
	wall := min(m.Wall.Sub(before.Wall), forever)
	switch {
	case m.Boot == before.Boot && m.Uptime >= before.Uptime:
		return max(wall, m.Uptime-before.Uptime)
	case wall < 0:
		return forever
	}
	return max(wall, m.Uptime)
}

// silence is how long before a moment a replica last knew that it had all the daemon's changes, and its live version too.
type silence struct {
	At      moment        `json:"at"`
	Changes time.Duration `json:"changes"`
	Version time.Duration `json:"version"`
}

func neverHeard(at moment) silence { return silence{at, forever, forever} }

// at returns the silence as it is later.
func (s silence) at(later moment) silence {
	passed := later.since(s.At)
	return silence{later, min(s.Changes+passed, forever), min(s.Version+passed, forever)}
}

// versionLimit is how long a replica may take to get a new version, which lacks pages that no change removes.
// A short max_silence must not stop all replicas while they fetch the same release.
func versionLimit(maxSilence time.Duration) time.Duration { return max(maxSilence, time.Hour) }

// word is the daemon's: a replica that has the head was caught up when the hello was asked, but for age.
type word struct {
	term   string
	serial uint64
	asked  moment
	age    time.Duration
}

func (s silence) renewed(w word, onLive bool) silence {
	age := min(w.age, forever) + s.At.since(w.asked)
	if s.Changes = min(s.Changes, age); onLive {
		s.Version = min(s.Version, age)
	}
	return s
}
