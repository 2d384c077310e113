package fetch

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"freshet/crawl/internal/panics"
	"freshet/crawl/internal/robots"
	"freshet/internal/guard"
	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

const (
	// RFC 9309 lets a copy serve for a day. A site may ask for less, down to an hour.
	maxRobotsAge = 24*time.Hour - time.Minute
	minRobotsAge = time.Hour
	// A robots.txt that cannot be read is tried again after a minute, then at doubling intervals.
	firstRobotsRetry = time.Minute
	lastRobotsRetry  = 3 * time.Hour
	// A server may go on answering 304 after a change, so the file is downloaded in full this often.
	maxRevalidated = 7 * 24 * time.Hour
)

// RobotsFile is an origin's robots.txt as last fetched. Its times are on the steady clock (see pace.Clock).
type RobotsFile struct {
	journal.Robots
	Read    time.Time     `json:"read"`
	Expires time.Time     `json:"expires"`
	Skew    time.Duration `json:"skew_ns,omitempty"`
	// Downloaded is when the file was last sent in full, not just confirmed.
	Downloaded time.Time `json:"whole,omitzero"`
	Failures   int       `json:"failures,omitempty"`

	rules *Rules // parsed on first use
}

// Rules are those of one robots.txt.
type Rules struct {
	robots.Rules
	// Digest tells one file from another.
	Digest uint64
}

// robotsRedirect is where a robots.txt has redirected to. It is kept because the next hop may have to wait for a later run.
type robotsRedirect struct {
	url     string
	hops    int
	cookies Jar
}

// Rules returns an origin's rules as last read, unless they never were or could not be.
func (a *Authority) Rules(origin string) (Rules, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	file := a.robots.Get(origin)
	return a.parsed(origin), !file.Read.IsZero() && file.Unreachable == ""
}

// ForgetRules has every robots.txt read again before it is next relied on.
func (a *Authority) ForgetRules() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.staleBefore = a.clock.Read().Steady
}

// ForgetRulesOf is ForgetRules for one origin. The file is then downloaded in full.
func (a *Authority) ForgetRulesOf(origin string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if file := a.robots.Get(origin); !file.Read.IsZero() {
		file.Expires, file.Downloaded = file.Read, time.Time{}
		a.robots.Annotate(origin, file)
	}
}

func (a *Authority) parsed(origin string) Rules {
	file := a.robots.Get(origin)
	if file.Read.IsZero() {
		return Rules{}
	}
	if file.rules == nil {
		file.rules = &Rules{robots.Parse(file.Body, a.opts.Politeness.Agent), xxhash.Sum64(file.Body)}
		a.robots.Annotate(origin, file)
	}
	return *file.rules
}

// crawlDelay is the longest of the Crawl-delays in a host's http and https robots.txt, and the delay that its owner has set.
func (a *Authority) crawlDelay(host string) time.Duration {
	return max(a.parsed("http://"+host).Delay, a.parsed("https://"+host).Delay, a.opts.OwnersDelay(host))
}

func (a *Authority) isFresh(file RobotsFile) bool {
	now := a.clock.Read() // the wall clock counts too, because the steady one stands still while a machine sleeps
	return file.Read.After(a.staleBefore) && now.Steady.Before(file.Expires) && now.Wall().Before(file.Expires.Add(file.Skew))
}

// allowed returns the rule by which a request may be sent now, and whether that is against the rule; or why it may not be sent.
func (a *Authority) allowed(ask Ask, own bool) (rule string, overruled bool, err error) {
	origin := weburl.Origin(ask.URL)
	file := a.robots.Get(origin)
	switch {
	case a.halted:
		return "", false, ErrHalted
	case ask.RobotsFor != "" || a.robots.Err() != nil:
		return "", false, a.robots.Err()
	case !a.isFresh(file):
		return "", false, &rulesNeeded{a.rulesURL(origin)}
	case file.Unreachable != "":
		return "", false, &UnreachableError{Origin: origin, Cause: file.cause(), Paused: a.pauses.HeldUntil(weburl.Host(ask.URL))}
	}
	ok, rule := a.parsed(origin).Allowed(ask.URL)
	if !ok && !ask.overrule(own).Robots {
		return "", false, &ForbiddenError{rule}
	}
	return rule, !ok, nil
}

// rulesURL returns where an origin's robots.txt is to be asked for next.
func (a *Authority) rulesURL(origin string) string {
	return cmp.Or(a.redirects[origin].url, origin+"/robots.txt")
}

// stateOfRules returns rulesURL, whether the last reading is current and complete, and why it has failed if it has.
func (a *Authority) stateOfRules(origin string) (next string, settled bool, cause i18n.Message) {
	a.mu.Lock()
	defer a.mu.Unlock()
	file := a.robots.Get(origin)
	return a.rulesURL(origin), a.isFresh(file) && a.redirects[origin].url == "", file.cause()
}

// askForRobots lets one caller at a time fetch an origin's robots.txt. The others wait, and then start again.
func (a *Authority) askForRobots(ctx context.Context, ask Ask) (Permit, error) {
	origin := ask.RobotsFor
	a.mu.Lock()
	last, read, redirect := a.robots.Get(origin), a.fetchingRobots[origin], a.redirects[origin]
	if (a.isFresh(last) && !ask.anew) || ask.URL != a.rulesURL(origin) {
		a.mu.Unlock()
		return Permit{}, errAgain
	}
	if read != nil {
		a.mu.Unlock()
		select {
		case <-read:
			return Permit{}, errAgain
		case <-ctx.Done():
			return Permit{}, context.Cause(ctx)
		}
	}
	read = make(chan struct{})
	a.fetchingRobots[origin] = read
	a.mu.Unlock()

	ended := func() { // with mu held
		delete(a.fetchingRobots, origin)
		close(read)
	}
	permit, err := a.grant(ctx, ask, ended)
	if err == nil {
		permit.Header = a.robotsHeader(ask, last, redirect.cookies)
		return permit, nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	defer ended()
	_, refused := errors.AsType[*guard.RefusedError](err)
	_, unreachable := errors.AsType[*UnreachableError](err)
	if redirect.url != "" && (refused || unreachable || errors.Is(err, ErrNoContact)) {
		delete(a.redirects, origin)
		cause := i18n.New("fetch.robots_redirects", "url", redirect.url, "cause", i18n.FromError(err))
		a.observeRobots(a.stamp(journal.Request{RobotsFor: origin, Robots: unreachableRobots(cause)}))
		err = errDeadEnd
	}
	return Permit{}, err
}

// robotsHeader returns the validators of the last reading, and the cookies that the redirects so far have set.
func (a *Authority) robotsHeader(ask Ask, last RobotsFile, jar Jar) http.Header {
	request := http.Request{Header: http.Header{}}
	if !ask.anew && a.clock.Now().Sub(last.Downloaded) < maxRevalidated {
		setValidators(request.Header, last.ETag, last.LastModified)
	}
	if to, err := url.Parse(ask.URL); err == nil {
		for _, cookie := range jar.cookies(to, a.Now()) {
			request.AddCookie(cookie)
		}
	}
	return request.Header
}

func unreachableRobots(why i18n.Message) *journal.Robots {
	return &journal.Robots{Unreachable: why.String(), Reason: why}
}

// cause says why the file could not be read, if it could not.
func (f RobotsFile) cause() i18n.Message { return cmp.Or(f.Reason, i18n.Plain(f.Unreachable)) }

// readRobots says what an answer means for the rules. It returns nil for a redirect that is still to be followed.
//
// RFC 9309 lets any 4xx mean that there are no rules. But a firewall that starts to refuse us must not open what
// the owner has closed, so only 404 and 410 end the last rules.
func (a *Authority) readRobots(origin string, response Response, failure i18n.Message) *journal.Robots {
	redirect, last := a.redirects[origin], a.robots.Get(origin)
	delete(a.redirects, origin)
	now := a.opts.Now()
	reading := &journal.Robots{ETag: response.Header.Get("ETag"), LastModified: response.LastModified(now), MaxAge: response.Lifetime(now)}
	switch status := response.Status; {
	case !failure.IsZero():
		return unreachableRobots(i18n.New("fetch.robots_unreadable", "cause", failure))
	case status == http.StatusTooManyRequests || status >= 500 || (status == http.StatusRequestTimeout && last.Downloaded.IsZero() && len(last.Body) == 0):
		return unreachableRobots(i18n.New("fetch.robots_answers", "status", response.StatusLine()))
	case status == http.StatusNotFound || status == http.StatusGone:
		return &journal.Robots{}
	case status == http.StatusNotModified:
		reading.Unchanged = true
		return reading
	case response.Location() != "" && redirect.hops < MaxRedirects:
		jar := slices.Clone(redirect.cookies)
		if from, err := url.Parse(response.URL); err == nil {
			jar.set(from, (&http.Response{Header: response.Header}).Cookies(), now)
		}
		a.redirects[origin] = robotsRedirect{response.Location(), redirect.hops + 1, jar}
		return nil
	case status/100 == 2:
		isFile, err := isRobotsFile(response)
		if err != nil {
			return unreachableRobots(i18n.New("fetch.robots_unreadable", "cause", i18n.FromError(err)))
		}
		if isFile {
			reading.Body = response.Body
			return reading
		}
	}
	if len(last.Body) == 0 {
		return &journal.Robots{}
	}
	return &journal.Robots{Unchanged: true, MaxAge: minRobotsAge}
}

// isRobotsFile tells a robots.txt from what is served in its place, such as a challenge, a login form or an error message.
func isRobotsFile(response Response) (isFile bool, err error) {
	defer panics.Catch(&err)
	return response.Status != http.StatusAccepted && robots.IsFile(response.Body), nil // firewalls answer 202 while they check
}

func (a *Authority) observeRobots(line journal.Request) {
	file, reading := a.robots.Get(line.RobotsFor), *line.Robots
	if !line.Steady().After(file.Read) {
		return
	}
	lifetime := maxRobotsAge
	if reading.MaxAge > 0 {
		// With a long Crawl-delay, a short life would leave no turn for anything but robots.txt.
		body := reading.Body
		if reading.Unchanged {
			body = file.Body
		}
		delay := min(robots.Parse(body, a.opts.Politeness.Agent).Delay, maxRobotsAge)
		lifetime = min(max(reading.MaxAge, minRobotsAge, 10*delay), maxRobotsAge)
	}
	switch {
	case reading.Unreachable != "": // the last copy is kept for its Crawl-delay, and in case the next answer is 304
		lifetime = timeutil.Doubled(firstRobotsRetry, file.Failures, lastRobotsRetry)
		file.Unreachable, file.Reason = reading.Unreachable, reading.Reason
		file.Failures++
	case reading.Unchanged:
		file.Unreachable, file.Reason, file.Failures = "", i18n.Message{}, 0
	default:
		file = RobotsFile{Robots: reading, Downloaded: line.Steady()}
	}
	file.Read, file.Expires, file.Skew = line.Steady(), line.Steady().Add(lifetime), line.Skew
	a.robots.Set(line.RobotsFor, file)
}
