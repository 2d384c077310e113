package alert

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"freshet/internal/config"
	"freshet/internal/timeutil"
)

const (
	day = 24 * time.Hour
	// An ended alert is kept for keepEnded. Only the latest maxEnded are, unless a channel has yet to deliver an older one.
	keepEnded = 30 * day
	maxEnded  = 1000
	// maxDetail bounds the text that a stranger's server can put into an alert.
	maxDetail = 600
)

// state is every incident, and what each channel has delivered. It does no I/O and reads no clock.
type state struct {
	Format int `json:"format"`
	// Changes counts the starts and ends so far.
	Changes   int         `json:"changes"`
	Incidents []*incident `json:"troubles"`
	// LastEvent is the time of the latest event of each kind. See Condition.At.
	LastEvent map[Kind]time.Time `json:"heard"`
	Cursors   map[string]*cursor `json:"channels"`
}

type key struct {
	Kind    Kind   `json:"kind"`
	Subject string `json:"subject,omitempty"`
}

// incident is one occurrence of a condition, from its beginning to its end.
type incident struct {
	key
	ID     string    `json:"id"`
	Detail string    `json:"detail"`
	Since  time.Time `json:"since"`
	Gone   time.Time `json:"gone,omitzero"`
	// Recurrences counts the incidents of the same condition that ended in the day before this one.
	Recurrences int `json:"spells,omitempty"`
	// Start is zero until it has lasted long enough, and End until it has been gone for long enough.
	Start change `json:"start,omitzero"`
	End   change `json:"end,omitzero"`
}

type change struct {
	Number int       `json:"number"`
	At     time.Time `json:"at"`
}

func (e *incident) started() bool { return e.Start.Number > 0 }
func (e *incident) ended() bool   { return e.End.Number > 0 }

// observe reports whether there is something new to save. A changed detail alone is not worth a write.
func (s *state) observe(conditions Conditions, now time.Time, settings config.Alerts) (changed bool) {
	current, recurrences := map[key]*incident{}, map[key]int{}
	for _, e := range s.Incidents {
		if !e.ended() {
			current[e.key] = e
		} else if now.Sub(e.End.At) < day {
			recurrences[e.key]++
		}
	}
	present := map[key]bool{}
	for _, kind := range Kinds {
		for _, f := range conditions[kind] {
			if !f.At.IsZero() {
				if f.At.Equal(s.LastEvent[kind]) {
					continue
				}
				s.LastEvent[kind], changed = f.At, true
			}
			k := key{kind, f.Subject}
			if current[k] == nil {
				current[k] = &incident{key: k, ID: strings.ToLower(rand.Text()[:12]), Since: now, Recurrences: recurrences[k]}
				s.Incidents, changed = append(s.Incidents, current[k]), true
			}
			current[k].Detail, present[k] = fmt.Sprintf("%.*s", maxDetail, strings.Join(strings.Fields(f.Detail), " ")), true
		}
	}
	s.Incidents = slices.DeleteFunc(s.Incidents, func(e *incident) (forget bool) {
		if _, checked := conditions[e.Kind]; !checked || e.ended() {
			return false
		}
		before := *e
		switch {
		case present[e.key]:
			if e.Gone = (time.Time{}); !e.started() && now.Sub(e.Since) >= delayToStart(e.Kind, settings) {
				e.Start = s.next(now)
			}
		case !e.started():
			forget = true
		default:
			if e.Gone.IsZero() {
				e.Gone = now
			}
			if now.Sub(e.Gone) >= delayToEnd(e.Kind, e.Recurrences, settings) {
				e.End = s.next(now)
			}
		}
		changed = changed || forget || *e != before
		return forget
	})
	return s.prune(now) || changed
}

func (s *state) next(now time.Time) change {
	s.Changes++
	return change{s.Changes, now}
}

// delayToStart is how long a condition must last to become an alert.
func delayToStart(kind Kind, settings config.Alerts) time.Duration {
	switch {
	case kind == Source:
		return settings.SourceAfter.Duration
	case kindInfos[kind].mustLast:
		return settings.Settle.Duration
	}
	return 0
}

// delayToEnd is how long a condition must be gone for its alert to end. It is four times longer for each recent
// recurrence, so a condition that flaps soon becomes one long alert.
func delayToEnd(kind Kind, recurrences int, settings config.Alerts) time.Duration {
	if recurrences == 0 && kindInfos[kind].endsAtOnce {
		return 0
	}
	return timeutil.Doubled(settings.Settle.Duration, 2*recurrences, day)
}

func (s *state) prune(now time.Time) (pruned bool) {
	delivered, ended, before := s.Changes, 0, len(s.Incidents)
	for _, m := range s.Cursors {
		delivered = min(delivered, m.Delivered)
	}
	for _, e := range s.Incidents {
		if e.ended() {
			ended++
		}
	}
	s.Incidents = slices.DeleteFunc(s.Incidents, func(e *incident) bool {
		forget := e.ended() && (now.Sub(e.End.At) > keepEnded || (ended > maxEnded && e.End.Number <= delivered))
		if forget {
			ended--
		}
		return forget
	})
	return len(s.Incidents) < before
}

// cursor is how far a channel has come.
type cursor struct {
	// Delivered is the number of the last change that the channel has delivered, and Joined of the last change before it was set up.
	Delivered int `json:"told"`
	Joined    int `json:"joined,omitempty"`
	// LastDigest is when it last delivered alerts of a digested kind.
	LastDigest time.Time `json:"crowd,omitzero"`
	// Tried says that an attempt was made with these Settings, and Problem why the last one failed.
	Settings string `json:"settings,omitempty"`
	Tried    bool   `json:"tried,omitempty"`
	Problem  string `json:"problem,omitempty"`
}

// undelivered returns the incidents that have started or ended since a cursor, and when they are due to be sent.
func (s *state) undelivered(m cursor, settings config.Alerts) (incidents []incident, due time.Time) {
	for _, e := range s.Incidents {
		first := e.Start
		if first.Number <= m.Delivered {
			first = e.End
		}
		if first.Number <= m.Delivered || (e.ended() && e.End.Number <= m.Joined) {
			continue
		}
		at := first.At
		if kindInfos[e.Kind].digested {
			at = timeutil.Later(at.Add(settings.Settle.Duration), m.LastDigest.Add(settings.Digest.Duration))
		}
		if incidents = append(incidents, *e); len(incidents) == 1 || at.Before(due) {
			due = at
		}
	}
	return incidents, due
}
