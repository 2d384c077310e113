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
	// An ended trouble is kept for memory, and the latest maxEnded only, unless a channel has yet to tell of it.
	memory   = 30 * day
	maxEnded = 1000
	// maxDetail bounds the text that a stranger's server can put into an alert.
	maxDetail = 600
)

// ledger is every trouble and what each channel has told. It does no I/O and reads no clock.
type ledger struct {
	Format int `json:"format"`
	// Changes counts the starts and ends so far.
	Changes  int        `json:"changes"`
	Episodes []*episode `json:"troubles"`
	// Heard is the latest momentary finding of each kind.
	Heard map[Kind]time.Time `json:"heard"`
	Marks map[string]*mark   `json:"channels"`
}

type key struct {
	Kind    Kind   `json:"kind"`
	Subject string `json:"subject,omitempty"`
}

// episode is one spell of a trouble.
type episode struct {
	key
	ID     string    `json:"id"`
	Detail string    `json:"detail"`
	Since  time.Time `json:"since"`
	Gone   time.Time `json:"gone,omitzero"`
	// Spells counts those of the same trouble that ended in the day before it.
	Spells int `json:"spells,omitempty"`
	// Start is zero until it has lasted long enough, and End until it has been gone for long enough.
	Start change `json:"start,omitzero"`
	End   change `json:"end,omitzero"`
}

type change struct {
	Number int       `json:"number"`
	At     time.Time `json:"at"`
}

func (e *episode) started() bool { return e.Start.Number > 0 }
func (e *episode) ended() bool   { return e.End.Number > 0 }

// observe takes in a survey. It reports whether there is something new to save: a changed detail alone is not worth a write.
func (l *ledger) observe(survey Survey, now time.Time, settings config.Alerts) (changed bool) {
	current, spells := map[key]*episode{}, map[key]int{}
	for _, e := range l.Episodes {
		if !e.ended() {
			current[e.key] = e
		} else if now.Sub(e.End.At) < day {
			spells[e.key]++
		}
	}
	present := map[key]bool{}
	for _, kind := range Kinds {
		for _, f := range survey[kind] {
			if !f.At.IsZero() {
				if f.At.Equal(l.Heard[kind]) {
					continue
				}
				l.Heard[kind], changed = f.At, true
			}
			k := key{kind, f.Subject}
			if current[k] == nil {
				current[k] = &episode{key: k, ID: strings.ToLower(rand.Text()[:12]), Since: now, Spells: spells[k]}
				l.Episodes, changed = append(l.Episodes, current[k]), true
			}
			current[k].Detail, present[k] = fmt.Sprintf("%.*s", maxDetail, strings.Join(strings.Fields(f.Detail), " ")), true
		}
	}
	l.Episodes = slices.DeleteFunc(l.Episodes, func(e *episode) (forget bool) {
		if _, checked := survey[e.Kind]; !checked || e.ended() {
			return false
		}
		before := *e
		switch {
		case present[e.key]:
			if e.Gone = (time.Time{}); !e.started() && now.Sub(e.Since) >= patience(e.Kind, settings) {
				e.Start = l.next(now)
			}
		case !e.started():
			forget = true
		default:
			if e.Gone.IsZero() {
				e.Gone = now
			}
			if now.Sub(e.Gone) >= calm(e.Kind, e.Spells, settings) {
				e.End = l.next(now)
			}
		}
		changed = changed || forget || *e != before
		return forget
	})
	return l.prune(now) || changed
}

func (l *ledger) next(now time.Time) change {
	l.Changes++
	return change{l.Changes, now}
}

// patience is how long a finding must last to become a trouble.
func patience(kind Kind, settings config.Alerts) time.Duration {
	switch {
	case kind == Source:
		return settings.SourceAfter.Duration
	case natures[kind].fickle:
		return settings.Settle.Duration
	}
	return 0
}

// calm is how long a trouble must be gone to have ended. It is four times longer for each recent spell,
// so one that comes and goes soon becomes one long trouble.
func calm(kind Kind, spells int, settings config.Alerts) time.Duration {
	if spells == 0 && natures[kind].decisive {
		return 0
	}
	return timeutil.Doubled(settings.Settle.Duration, 2*spells, day)
}

func (l *ledger) prune(now time.Time) (pruned bool) {
	told, ended, before := l.Changes, 0, len(l.Episodes)
	for _, m := range l.Marks {
		told = min(told, m.Told)
	}
	for _, e := range l.Episodes {
		if e.ended() {
			ended++
		}
	}
	l.Episodes = slices.DeleteFunc(l.Episodes, func(e *episode) bool {
		forget := e.ended() && (now.Sub(e.End.At) > memory || (ended > maxEnded && e.End.Number <= told))
		if forget {
			ended--
		}
		return forget
	})
	return len(l.Episodes) < before
}

// mark is how far a channel has come.
type mark struct {
	// Told is the last change that it has told, and Joined the last from before it was set up.
	Told   int `json:"told"`
	Joined int `json:"joined,omitempty"`
	// Crowd is when it last told of sources or hubs.
	Crowd time.Time `json:"crowd,omitzero"`
	// Tried says that an attempt was made with these Settings, and Problem why the last one failed.
	Settings string `json:"settings,omitempty"`
	Tried    bool   `json:"tried,omitempty"`
	Problem  string `json:"problem,omitempty"`
}

// untold returns the troubles that have started or ended since a channel's mark, and when it is time to tell of them.
func (l *ledger) untold(m mark, settings config.Alerts) (news []episode, due time.Time) {
	for _, e := range l.Episodes {
		first := e.Start
		if first.Number <= m.Told {
			first = e.End
		}
		if first.Number <= m.Told || (e.ended() && e.End.Number <= m.Joined) {
			continue
		}
		at := first.At
		if natures[e.Kind].crowd {
			at = timeutil.Later(at.Add(settings.Settle.Duration), m.Crowd.Add(settings.Digest.Duration))
		}
		if news = append(news, *e); len(news) == 1 || at.Before(due) {
			due = at
		}
	}
	return news, due
}
