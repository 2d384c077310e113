package pace

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"freshet/internal/journal"
	"freshet/internal/store"
	"freshet/internal/textfmt"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

const (
	// Timeout is the longest that a request may take, body included.
	Timeout = 30 * time.Second
	// MaxWait is the longest wait that a site can ask for. A longer one is most likely a mistake, and is taken as this.
	MaxWait = 7 * 24 * time.Hour
	// A 429 often names no pause. We promise site owners at least a minute.
	minLimited = time.Minute
	maxLimited = 6 * time.Hour
	// One slow response must not silence a host for long.
	maxSlowdown = time.Minute
	maxJitter   = 0.04

	// From the third failure in a row the pauses double, and from the sixth the host is Failing.
	firstBackoff = 3
	failing      = 6
	maxBackoff   = time.Hour
	// An own server has several requests in flight, which one hiccup fails together.
	ownAllowance = 2 * ownConnections
)

// rest is what decides the next request to a host or an address. Its times are steady.
type rest struct {
	// Noted is the time of the last line, so that reading one twice changes nothing.
	Noted time.Time `json:"noted"`
	// Open is set from a request's first line to its second. If it stays set, the process died.
	Open   bool          `json:"open,omitempty"`
	Took   time.Duration `json:"took_ns,omitempty"`
	Jitter float64       `json:"jitter,omitempty"`

	// Hold is the end of a pause given for the reason Why.
	Hold time.Time `json:"hold,omitzero"`
	Why  string    `json:"why,omitempty"`
	// Limits and Failures count the 429s, and the errors, since the last good answer.
	Limits   int `json:"limits,omitempty"`
	Failures int `json:"failures,omitempty"`
}

// end is when the last response ended, at the latest.
func (r rest) end(born time.Time) time.Time {
	if r.Open {
		return r.Noted.Add(min(Timeout, max(0, born.Sub(r.Noted))))
	}
	return r.Noted
}

func limited(done journal.Request) bool {
	return done.Status == http.StatusTooManyRequests || (done.Status == http.StatusServiceUnavailable && done.RetryAfter > 0)
}

func failed(done journal.Request) bool {
	// A robots.txt that cannot be read has a backoff of its own.
	return done.RobotsFor == "" && (done.Status == 0 || done.Status >= 500 || (done.Status == http.StatusForbidden && !done.Own))
}

// Penalty returns the pause that a response earns its host, and whether the host keeps failing.
func (p *Pacer) Penalty(done journal.Request) (pause time.Duration, keepsFailing bool) {
	host := p.rests.Get(hostKey(weburl.Host(done.URL)))
	failures, asked := host.Failures+1, min(done.RetryAfter, MaxWait)
	if done.Own {
		failures -= ownAllowance
	}
	switch {
	case limited(done):
		return max(asked, timeutil.Doubled(minLimited, host.Limits, maxLimited)), false
	case failed(done) && failures >= firstBackoff:
		return max(asked, timeutil.Doubled(2*time.Second, failures-firstBackoff, maxBackoff)), failures >= failing
	case done.Status/100 == 3 && done.Status != http.StatusNotModified:
		return asked, false
	}
	return 0, false
}

// PausedBy returns the pause in a line if it is too long to wait for, or else nil.
func PausedBy(done journal.Request) *PausedError {
	if done.Pause <= holdPatience {
		return nil
	}
	return &PausedError{weburl.Host(done.URL), done.At.Add(done.Pause), why(done)}
}

// HeldUntil returns the end of the pause that a host has asked for or earned, or the zero time if none is in force.
func (p *Pacer) HeldUntil(host string) time.Time {
	now, hold := p.clock.Read(), p.host(host).Hold
	if !hold.After(now.Steady) {
		return time.Time{}
	}
	return hold.Add(now.Skew)
}

func why(done journal.Request) string {
	if done.Status == 0 {
		return "it keeps failing: " + done.Error
	}
	answer := fmt.Sprintf("it answered %d %s", done.Status, http.StatusText(done.Status))
	if done.RetryAfter > MaxWait {
		return answer + " and asked for a wait of " + Describe(done.RetryAfter)
	}
	return answer
}

// Describe gives a wait that a site has asked for in words, and says so if it is cut to MaxWait.
func Describe(asked time.Duration) string {
	if asked > MaxWait {
		return textfmt.Duration(asked) + " (which is taken as a week)"
	}
	return textfmt.Duration(asked)
}

// host returns what is known of a host's pauses.
func (p *Pacer) host(name string) rest {
	r := p.rests.Get(hostKey(name))
	r.Hold = timeutil.Earlier(r.Hold, r.Noted.Add(MaxWait))
	return r
}

// Note learns from a line of the request journal, a new one or one from before a restart.
func (p *Pacer) Note(line journal.Request) {
	if line.URL == "" {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	at, open := line.Steady(), line.Kind == journal.Sent
	if key := addressKey(line.Address); !line.Own && at.After(p.rests.Get(key).Noted) {
		p.rests.Set(key, rest{Noted: at, Open: open})
	}
	key := hostKey(weburl.Host(line.URL))
	host := p.host(weburl.Host(line.URL))
	held := at.Before(host.Hold) // the answer to a request that was already in flight is no news
	if until := at.Add(min(line.Pause, MaxWait)); line.Pause > 0 && until.After(host.Hold) {
		host.Hold, host.Why = until, why(line)
		p.rests.Set(key, host)
	}
	if !at.After(host.Noted) {
		return
	}
	host.Noted, host.Open, host.Took, host.Jitter = at, open, line.Took, rand.Float64()*maxJitter
	switch {
	case open || held:
	case limited(line):
		host.Limits++
	case failed(line):
		host.Failures++
	case line.RobotsFor == "":
		host.Limits, host.Failures = 0, 0
	}
	p.rests.Set(key, host)
}

// ready returns when a host's ordinary pause ends, and when any that it was given does.
func (p *Pacer) ready(a Ask) (ordinary time.Time, host rest) {
	host = p.host(a.Host)
	pause := min(a.CrawlDelay, MaxWait)
	if !a.Own {
		pause = max(pause, p.manners.Delay, min(time.Duration(p.manners.DelayFactor*float64(host.Took)), maxSlowdown))
	}
	if pause == 0 || host.Noted.IsZero() {
		return time.Time{}, host
	}
	return host.end(p.born).Add(pause).Add(time.Duration(host.Jitter * float64(min(pause, time.Hour)))), host
}

func hostKey(host string) string       { return "host " + host }
func addressKey(address string) string { return "address " + address }

// Save writes the pauses to the store.
func (p *Pacer) Save(tx *store.Tx) error { return p.rests.Save(tx) }

// Saved is called once the transaction of Save has committed.
func (p *Pacer) Saved() { p.rests.Saved() }
