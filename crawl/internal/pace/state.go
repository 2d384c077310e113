package pace

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

const (
	// Timeout is the longest that a request may take, body included.
	Timeout = 30 * time.Second
	// maxWait is the longest wait that a site can ask for. A longer one is most likely a mistake, and is taken as this.
	maxWait = 7 * 24 * time.Hour
	// A 429 often names no pause. We promise site owners at least a minute.
	minThrottle = time.Minute
	maxThrottle = 6 * time.Hour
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

// State decides when the next request to a host or an address may leave. Its times are on the steady Clock.
type State struct {
	// LastLine is the time of the last journal line, so that observing one twice changes nothing.
	LastLine time.Time `json:"noted"`
	// InFlight is set from a request's "sent" line to its "done" line. If it stays set, the process died.
	InFlight bool          `json:"open,omitempty"`
	Took     time.Duration `json:"took_ns,omitempty"`
	Jitter   float64       `json:"jitter,omitempty"`
	// HeldUntil is the end of a pause for a 429 or for failures, which Why names.
	HeldUntil time.Time    `json:"hold,omitzero"`
	Why       i18n.Message `json:"why,omitzero"`
	// DoubtUntil is the end of the pause after a request that a worker did not report on, and that may have got a 429.
	DoubtUntil time.Time `json:"doubt,omitzero"`
	// Throttles and Failures count the 429s, and the errors, since the last good answer.
	Throttles int `json:"limits,omitempty"`
	Failures  int `json:"failures,omitempty"`
}

// responseEnd is when the last response ended. If a crash lost its "done" line, that is the earlier of its timeout and this
// process's start.
func (r State) responseEnd(started time.Time) time.Time {
	if r.InFlight {
		return r.LastLine.Add(min(Timeout, max(0, started.Sub(r.LastLine))))
	}
	return r.LastLine
}

func throttled(done journal.Request) bool {
	return done.Status == http.StatusTooManyRequests || (done.Status == http.StatusServiceUnavailable && done.RetryAfter > 0)
}

func failed(done journal.Request) bool {
	// A robots.txt that cannot be read has a backoff of its own.
	return done.RobotsFor == "" && (done.Status == 0 || done.Status >= 500 || (done.Status == http.StatusForbidden && !done.Own))
}

// Penalty returns how long a host is paused for a response, and whether the host keeps failing.
func (p *Pacer) Penalty(done journal.Request) (pause time.Duration, keepsFailing bool) {
	host := p.states.Get(hostKey(weburl.Host(done.URL)))
	failures, asked := host.Failures+1, min(done.RetryAfter, maxWait)
	if done.Own {
		failures -= ownAllowance
	}
	switch {
	case throttled(done):
		return max(asked, timeutil.Doubled(minThrottle, host.Throttles, maxThrottle)), false
	case failed(done) && failures >= firstBackoff:
		return max(asked, timeutil.Doubled(2*time.Second, failures-firstBackoff, maxBackoff)), failures >= failing
	case done.Status/100 == 3 && done.Status != http.StatusNotModified:
		return asked, false
	}
	return 0, false
}

// PausedBy returns the pause in a line if it is too long to wait for, or else nil.
func PausedBy(done journal.Request) *PausedError {
	if done.Pause <= maxHoldWait {
		return nil
	}
	return &PausedError{weburl.Host(done.URL), done.At.Add(done.Pause), pauseReason(done)}
}

// HeldUntil returns the end of a pause for a 429 or for failures, or the zero time if none is in force.
func (p *Pacer) HeldUntil(host string) time.Time {
	now, hold := p.clock.Read(), p.host(host).HeldUntil
	if !hold.After(now.Steady) {
		return time.Time{}
	}
	return hold.Add(now.Skew)
}

func pauseReason(done journal.Request) i18n.Message {
	if done.Status == 0 {
		return i18n.New("fetch.keeps_failing", "cause", done.Error)
	}
	answer := i18n.New("fetch.answered", "status", fmt.Sprintf("%d %s", done.Status, http.StatusText(done.Status)))
	if done.RetryAfter > maxWait {
		return i18n.New("fetch.asked_to_wait", "answer", answer, "wait", describeWait(done.RetryAfter))
	}
	return answer
}

// describeWait gives a wait that a site has asked for in words, and says so if it is cut to maxWait.
func describeWait(asked time.Duration) i18n.Message {
	if asked > maxWait {
		return i18n.New("fetch.taken_as_week", "wait", i18n.Duration(asked))
	}
	return i18n.Duration(asked)
}

// host returns what is known of a host's pauses.
func (p *Pacer) host(name string) State {
	r := p.states.Get(hostKey(name))
	r.HeldUntil = timeutil.Earlier(r.HeldUntil, r.LastLine.Add(maxWait))
	return r
}

// Observe learns from a line of the request journal, a new one or one from before a restart.
func (p *Pacer) Observe(line journal.Request) {
	if line.URL == "" {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	at, open := line.Steady(), line.Kind == journal.Sent
	if key := addressKey(line.Address); !line.Own && line.Kind != journal.Late && at.After(p.states.Get(key).LastLine) {
		p.states.Set(key, State{LastLine: at, InFlight: open})
	}
	key := hostKey(weburl.Host(line.URL))
	host := p.host(weburl.Host(line.URL))
	held := at.Before(host.HeldUntil) // a request that was in flight when the pause began must not lengthen the next
	if until := at.Add(min(line.Pause, maxWait)); line.Pause > 0 && until.After(host.HeldUntil) {
		host.HeldUntil, host.Why = until, pauseReason(line)
		p.states.Set(key, host)
	}
	if line.Lost {
		host.DoubtUntil = timeutil.Later(host.DoubtUntil, at.Add(minThrottle))
		p.states.Set(key, host)
	}
	if !at.After(host.LastLine) || (line.Kind == journal.Late && !host.LastLine.IsZero()) {
		return
	}
	host.LastLine, host.InFlight, host.Took, host.Jitter = at, open, line.Took, rand.Float64()*maxJitter
	switch {
	case line.Unsent:
		host.Took = 0
	case open || held || line.Lost:
	case throttled(line):
		host.Throttles++
	case failed(line):
		host.Failures++
	case line.RobotsFor == "":
		host.Throttles, host.Failures = 0, 0
	}
	p.states.Set(key, host)
}

// pauseEnd returns when a host's ordinary pause ends, and its state, which may hold a longer one.
func (p *Pacer) pauseEnd(r Request) (ordinary time.Time, host State) {
	host = p.host(r.Host)
	pause := min(r.CrawlDelay, maxWait)
	if !r.Own {
		pause = max(pause, p.politeness.Delay, min(time.Duration(p.politeness.DelayFactor*float64(host.Took)), maxSlowdown))
	}
	if pause == 0 || host.LastLine.IsZero() {
		return host.DoubtUntil, host
	}
	jitter := time.Duration(host.Jitter * float64(min(pause, time.Hour)))
	return timeutil.Later(host.responseEnd(p.started).Add(pause).Add(jitter), host.DoubtUntil), host
}

func hostKey(host string) string       { return "host " + host }
func addressKey(address string) string { return "address " + address }
