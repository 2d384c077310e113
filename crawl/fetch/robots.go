package fetch

import (
	"cmp"
	"context"
	"errors"
	"net/http"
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
	cookies http.CookieJar
}

// Rules returns an origin's rules as last read, unless they never were or could not be.
func (f *Fetcher) Rules(origin string) (Rules, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	file := f.robots.Get(origin)
	return f.parsed(origin), !file.Read.IsZero() && file.Unreachable == ""
}

// ForgetRules has every robots.txt read again before it is next relied on.
func (f *Fetcher) ForgetRules() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.staleBefore = f.clock.Read().Steady
}

// ForgetRulesOf is ForgetRules for one origin. The file is then downloaded in full.
func (f *Fetcher) ForgetRulesOf(origin string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if file := f.robots.Get(origin); !file.Read.IsZero() {
		file.Expires, file.Downloaded = file.Read, time.Time{}
		f.robots.Annotate(origin, file)
	}
}

func (f *Fetcher) parsed(origin string) Rules {
	file := f.robots.Get(origin)
	if file.Read.IsZero() {
		return Rules{}
	}
	if file.rules == nil {
		file.rules = &Rules{robots.Parse(file.Body, f.opts.Politeness.Agent), xxhash.Sum64(file.Body)}
		f.robots.Annotate(origin, file)
	}
	return *file.rules
}

// crawlDelay is the longest of the Crawl-delays in a host's http and https robots.txt, and the delay that its owner has set.
func (f *Fetcher) crawlDelay(host string) time.Duration {
	return max(f.parsed("http://"+host).Delay, f.parsed("https://"+host).Delay, f.opts.OwnersDelay(host))
}

func (f *Fetcher) isFresh(file RobotsFile) bool {
	now := f.clock.Read() // the wall clock counts too, because the steady one stands still while a machine sleeps
	return file.Read.After(f.staleBefore) && now.Steady.Before(file.Expires) && now.Wall().Before(file.Expires.Add(file.Skew))
}

// allowed returns the rule by which a request may be sent now, and whether that is against the rule; or why it may not be sent.
func (f *Fetcher) allowed(r Request, own bool) (rule string, overruled bool, err error) {
	origin := weburl.Origin(r.URL)
	file := f.robots.Get(origin)
	switch {
	case f.halted:
		return "", false, ErrHalted
	case r.robotsFor != "" || f.robots.Err() != nil:
		return "", false, f.robots.Err()
	case !f.isFresh(file):
		return "", false, errAgain
	case file.Unreachable != "":
		return "", false, &UnreachableError{Origin: origin, Cause: file.cause(), Paused: f.pauses.HeldUntil(weburl.Host(r.URL))}
	}
	ok, rule := f.parsed(origin).Allowed(r.URL)
	if !ok && !r.overrule(own).Robots {
		return "", false, &ForbiddenError{rule}
	}
	return rule, !ok, nil
}

// GetRobots reads the robots.txt of a request's origin anew and whole, and returns the last hop's answer.
// What it says holds from then on.
func (f *Fetcher) GetRobots(ctx context.Context, r Request) (Response, error) {
	response, err := f.ensureRules(ctx, r, true)
	f.mu.Lock()
	defer f.mu.Unlock()
	origin := weburl.Origin(r.URL)
	if cause := f.robots.Get(origin).cause(); err == nil && !cause.IsZero() {
		err = &UnreachableError{Origin: origin, Cause: cause}
	}
	return response, err
}

// ensureRules returns once there is a current reading of the robots.txt for a request. One caller fetches; others wait.
// With force, this caller fetches the file even if the last reading is current.
func (f *Fetcher) ensureRules(ctx context.Context, r Request, force bool) (last Response, err error) {
	origin := weburl.Origin(r.URL)
	for err == nil {
		f.mu.Lock()
		file, read, redirect := f.robots.Get(origin), f.fetchingRobots[origin], f.redirects[origin]
		if f.isFresh(file) && (!force || (last.URL != "" && redirect.url == "")) {
			f.mu.Unlock()
			break
		}
		if read != nil {
			f.mu.Unlock()
			select {
			case <-read:
			case <-ctx.Done():
				err = ctx.Err()
			}
			continue
		}
		read = make(chan struct{})
		f.fetchingRobots[origin] = read
		f.mu.Unlock()

		if force {
			file = RobotsFile{} // without validators
		}
		last, err = f.requestRules(ctx, r, file, redirect)
		f.mu.Lock()
		delete(f.fetchingRobots, origin)
		f.mu.Unlock()
		close(read)
	}
	return last, err
}

func (f *Fetcher) requestRules(ctx context.Context, r Request, last RobotsFile, redirect robotsRedirect) (Response, error) {
	origin := weburl.Origin(r.URL)
	r.URL, r.robotsFor, r.ETag, r.LastModified = origin+"/robots.txt", origin, "", ""
	if f.clock.Now().Sub(last.Downloaded) < maxRevalidated {
		r.ETag, r.LastModified = last.ETag, last.LastModified
	}
	r.Identity, r.Post = nil, nil // the file holds for every source of the origin, and goes into the journal
	r.Lease, r.cookies = new(Lease), NewJar()
	defer r.Lease.Release()
	if redirect.url != "" {
		r.URL, r.cookies = redirect.url, redirect.cookies
	}
	response, err := f.send(ctx, r)
	if errors.Is(err, errAgain) {
		return Response{}, nil
	}
	if _, answered := errors.AsType[*FailedError](err); answered {
		return response, nil
	}
	_, refused := errors.AsType[*guard.RefusedError](err)
	_, unreachable := errors.AsType[*UnreachableError](err)
	if redirect.url != "" && (refused || unreachable || errors.Is(err, ErrNoContact)) {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.redirects, origin)
		cause := i18n.New("fetch.robots_redirects", "url", redirect.url, "cause", i18n.FromError(err))
		f.observeRobots(f.stamp(journal.Request{RobotsFor: origin, Robots: unreachableRobots(cause)}))
		return Response{URL: redirect.url}, nil
	}
	return response, err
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
func (f *Fetcher) readRobots(r Request, response Response, failure error) *journal.Robots {
	origin := r.robotsFor
	redirect, last := f.redirects[origin], f.robots.Get(origin)
	delete(f.redirects, origin)
	now := f.opts.Now()
	reading := &journal.Robots{ETag: response.Header.Get("ETag"), LastModified: response.LastModified(now), MaxAge: response.Lifetime(now)}
	switch status := response.Status; {
	case failure != nil:
		return unreachableRobots(i18n.New("fetch.robots_unreadable", "cause", i18n.FromError(failure)))
	case status == http.StatusTooManyRequests || status >= 500 || (status == http.StatusRequestTimeout && last.Downloaded.IsZero() && len(last.Body) == 0):
		return unreachableRobots(i18n.New("fetch.robots_answers", "status", response.StatusLine()))
	case status == http.StatusNotFound || status == http.StatusGone:
		return &journal.Robots{}
	case status == http.StatusNotModified:
		reading.Unchanged = true
		return reading
	case response.Location() != "" && redirect.hops < MaxRedirects:
		f.redirects[origin] = robotsRedirect{response.Location(), redirect.hops + 1, r.cookies}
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

func (f *Fetcher) observeRobots(line journal.Request) {
	file, reading := f.robots.Get(line.RobotsFor), *line.Robots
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
		delay := min(robots.Parse(body, f.opts.Politeness.Agent).Delay, maxRobotsAge)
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
	f.robots.Set(line.RobotsFor, file)
}
