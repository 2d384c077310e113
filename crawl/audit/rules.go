package audit

import (
	"net/http"
	"time"

	"freshet/crawl/internal/robots"
	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// The limits that no setting changes. They repeat the pacer's on purpose.
const (
	minDelay     = time.Second
	minAfter429  = time.Minute
	maxSlowdown  = time.Minute
	maxRobotsAge = 24 * time.Hour
	maxWait      = 7 * 24 * time.Hour
)

type robotsFile struct {
	Read        time.Time `json:"read"`
	Body        []byte    `json:"body,omitempty"`
	Unreachable bool      `json:"unreachable,omitempty"`
}

// pause is what decides how long a host or an address must be left alone.
type pause struct {
	// From is when the last response ended, and Took how long that response took.
	From time.Time     `json:"from"`
	Took time.Duration `json:"took_ns,omitempty"`
	// Asked is the end of the wait that a 429 or a 503 asked for.
	Asked time.Time `json:"asked,omitzero"`
}

func (p pause) askedUntil() time.Time { return timeutil.Earlier(p.Asked, p.From.Add(maxWait)) }

func (a *Audit) rulesOf(origin string) robots.Rules {
	rules, ok := a.rules[origin]
	if !ok {
		rules = robots.Parse(a.files.Get(origin).Body, a.Politeness.Agent)
		a.rules[origin] = rules
	}
	return rules
}

// breaksRobots says how a request went against robots.txt, if it did.
func (a *Audit) breaksRobots(sent journal.Request) i18n.Message {
	origin := weburl.Origin(sent.URL)
	file := a.files.Get(origin)
	allowed, rule := a.rulesOf(origin).Allowed(sent.URL)
	switch {
	case sent.URL == origin+"/robots.txt" || (sent.RobotsFor != "" && a.Redirected[sent.RobotsFor]):
		return i18n.Message{}
	case file.Read.IsZero():
		return i18n.New("violation.before_robots")
	case file.Unreachable:
		return i18n.New("violation.without_robots")
	case !allowed && (!sent.Own || !sent.Overrule.Robots):
		return i18n.New("violation.forbidden", "rule", rule)
	case sent.Steady().Sub(file.Read) > maxRobotsAge:
		return i18n.New("violation.old_robots")
	}
	return i18n.Message{}
}

// breaksPause says which pause a request cut short, if any.
func (a *Audit) breaksPause(sent journal.Request) (journal.ViolationKind, i18n.Message) {
	at, host := sent.Steady(), weburl.Host(sent.URL)
	last := a.pauses.Get("host " + host)
	if at.Before(last.askedUntil()) {
		return journal.RetryAfterViolation, i18n.New("violation.asked_pause", "early", round(last.askedUntil().Sub(at)))
	}
	hostPause, addressPause := min(a.rulesOf(weburl.Origin(sent.URL)).Delay, maxWait), time.Duration(0)
	if !sent.Own {
		slowdown := min(time.Duration(float64(last.Took)*a.Politeness.DelayFactor), maxSlowdown)
		hostPause, addressPause = max(hostPause, minDelay, a.Politeness.Delay, slowdown), a.Politeness.AddressDelay
	}
	for _, other := range a.InFlight {
		if (hostPause > 0 || other.Worker != sent.Worker) && weburl.Host(other.URL) == host {
			return journal.HostPauseViolation, i18n.New("violation.host_busy", "url", other.URL)
		}
		if addressPause > 0 && !other.Own && other.Address == sent.Address {
			return journal.AddressViolation, i18n.New("violation.address_busy", "url", other.URL)
		}
	}
	if gap := at.Sub(last.From); hostPause > 0 && gap < hostPause {
		return journal.HostPauseViolation, i18n.New("violation.host_pause", "gap", round(gap), "pause", round(hostPause))
	}
	if gap := at.Sub(a.pauses.Get("address " + sent.Address).From); addressPause > 0 && gap < addressPause {
		return journal.AddressViolation, i18n.New("violation.address_pause", "gap", round(gap), "address", sent.Address, "pause", round(addressPause))
	}
	return "", i18n.Message{}
}

// askedUntil returns the end of the wait that a response has asked for, or may have if nobody has seen it.
func askedUntil(line journal.Request) time.Time {
	if line.Lost || line.Status == http.StatusTooManyRequests || (line.Status == http.StatusServiceUnavailable && line.RetryAfter > 0) {
		return line.Steady().Add(max(line.RetryAfter, minAfter429))
	}
	return time.Time{}
}

// lateResponse notes a wait, which counts from when it became known.
func (a *Audit) lateResponse(late journal.Request) {
	key := "host " + weburl.Host(late.URL)
	last := a.pauses.Get(key)
	last.Asked = timeutil.Later(last.askedUntil(), askedUntil(late))
	a.pauses.Set(key, last)
}

func (a *Audit) response(done journal.Request) {
	next := pause{From: done.Steady(), Took: done.Took, Asked: askedUntil(done)}
	if done.Unsent {
		next.Took = 0
	}
	a.startPauses(done, next)

	origin := done.RobotsFor
	if done.Robots == nil {
		if origin != "" && done.Status/100 == 3 {
			a.Redirected[origin] = true
		}
		return
	}
	file := a.files.Get(origin)
	file.Read = done.Steady()
	file.Unreachable = done.Robots.Unreachable != "" || done.Status == http.StatusTooManyRequests || done.Status >= 500
	if !file.Unreachable && !done.Robots.Unchanged {
		file.Body = done.Robots.Body
	}
	a.files.Set(origin, file)
	delete(a.rules, origin)
	delete(a.Redirected, origin)
}

// startPauses notes the pauses that follow a line.
func (a *Audit) startPauses(line journal.Request, next pause) {
	key := "host " + weburl.Host(line.URL)
	next.Asked = timeutil.Later(next.Asked, a.pauses.Get(key).askedUntil())
	a.pauses.Set(key, next)
	if !line.Own {
		a.pauses.Set("address "+line.Address, pause{From: next.From})
	}
}
