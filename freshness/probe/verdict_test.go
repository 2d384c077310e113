package probe

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"freshet/internal/journal"
)

func TestAReplicaThatLagsIsNamedAsTheCause(t *testing.T) {
	published := time.Date(2026, 3, 9, 0, 0, 0, 0, time.UTC)
	s := situation{Conditions: Conditions{Version: "v1"}, path: &controlPage{name: journal.FastPath}, runningSince: published.Add(-time.Hour)}
	for _, c := range []struct {
		lag               time.Duration
		found, outOfReach bool
		verdict           journal.ProbeVerdict
		blamed            bool
	}{
		{time.Second, true, false, journal.Kept, false},
		{time.Minute, true, false, journal.Kept, true},
		{time.Minute, false, false, "", false},
		{FastPromise, true, false, journal.Missed, true},
		{FastPromise, false, false, journal.Missed, true},
		{time.Minute, true, true, journal.Kept, true},
		{time.Minute, false, true, "", false},
		{FastPromise, true, true, journal.Unmeasured, true},
		{FastPromise, false, true, journal.Unmeasured, true},
	} {
		w := Word{Published: published, onDaemon: published.Add(time.Minute), replicaLag: c.lag, outOfReach: c.outOfReach}
		asked := w.onDaemon.Add(c.lag)
		if c.found {
			w.Searchable = asked
		}
		if verdict, cause := s.judge(w, asked); verdict != c.verdict || strings.Contains(cause.String(), "replica") != c.blamed {
			t.Errorf("%+v: %q, %q", c, verdict, cause)
		}
	}
}

func TestVerdicts(t *testing.T) {
	midnight := time.Date(2026, 3, 9, 0, 0, 0, 0, time.UTC)
	at := func(minutes int) time.Time { return midnight.Add(time.Duration(minutes) * time.Minute) }
	const nextDay = 24 * 60
	found, indexed := Steps{Found: at(1)}, Steps{Found: at(1), Indexed: at(5)}
	type change = func(*situation)
	fast := func(s *situation) { s.path.name = journal.FastPath }
	for name, c := range map[string]struct {
		steps    Steps
		replaced bool
		asked    int
		changes  []change
		verdict  journal.ProbeVerdict
		cause    string
	}{
		"on its way":                       {steps: found, asked: nextDay - 1},
		"in time":                          {steps: Steps{at(1), at(71), at(74)}, asked: 74, verdict: journal.Kept},
		"the next evening":                 {steps: Steps{at(1), at(71), at(2*nextDay - 1)}, asked: 2*nextDay - 1, verdict: journal.Kept},
		"two days":                         {steps: found, asked: 2 * nextDay, verdict: journal.Missed, cause: "no build has run"},
		"replaced unfound":                 {replaced: true, asked: nextDay, verdict: journal.Missed, cause: "no crawl run"},
		"replaced during its build":        {indexed, true, nextDay, []change{func(s *situation) { s.Building = true }}, "", ""},
		"replaced before its build had it": {found, true, nextDay, []change{func(s *situation) { s.Building = true }}, journal.Missed, "under way"},
		"held":                             {found, true, nextDay, []change{func(s *situation) { s.Held = true }}, journal.Missed, "rollback"},
		"failed build": {found, true, nextDay, []change{func(s *situation) {
			s.failedBuild = journal.Release{At: at(70), Kind: journal.BuildFailed, Error: "/srv/data is full"}
		}}, journal.Missed, "failed."},
		"refused before it was found": {found, true, nextDay, []change{func(s *situation) {
			s.failedBuild = journal.Release{At: at(-60), Kind: journal.Refused}
		}}, journal.Missed, "no build has run"},
		"lost by the search":      {indexed, true, nextDay, nil, journal.Missed, "does not return"},
		"no version":              {found, true, nextDay, []change{func(s *situation) { s.Version = "" }}, journal.Unmeasured, "no version"},
		"halted across a restart": {Steps{}, true, nextDay, []change{func(s *situation) { s.Halted, s.runningSince = true, at(600) }}, journal.Missed, "halted"},
		"fast in time":            {Steps{at(9), at(9), at(15)}, false, 15, []change{fast}, journal.Kept, ""},
		"fast but late":           {Steps{at(9), at(9), at(16)}, false, 16, []change{fast}, journal.Missed, "only after"},
		"fast and full":           {found, false, 15, []change{fast, func(s *situation) { s.OverlayFull = true }}, journal.Missed, "is full"},
		"fast and down":           {Steps{at(1), at(1), at(40)}, false, 40, []change{fast, func(s *situation) { s.runningSince = at(40) }}, journal.Unmeasured, "not running"},
	} {
		s := situation{Conditions: Conditions{Version: "v1"}, path: &controlPage{name: journal.NightlyPath, zone: time.UTC}, runningSince: at(-1)}
		for _, change := range c.changes {
			change(&s)
		}
		w := Word{Published: midnight, Steps: c.steps}
		if c.replaced {
			w.replaced = at(nextDay)
		}
		if verdict, cause := s.judge(w, at(c.asked)); verdict != c.verdict || !strings.Contains(cause.String(), c.cause) {
			t.Errorf("%s: %q because %q; want %q because %q", name, verdict, cause, c.verdict, c.cause)
		}
	}
}

func TestWordsCanBeSaidAndDoNotRepeat(t *testing.T) {
	syllables, seen := regexp.MustCompile(`^([^aeiou][aeiou]){6}[^aeiou]$`), map[string]bool{}
	for range 200 {
		word := newWord()
		if !syllables.MatchString(word) || seen[word] {
			t.Fatalf("%q is no new word of six syllables", word)
		}
		seen[word] = true
	}
}

func TestOnlyTheSecretMakesARequestTheProbes(t *testing.T) {
	p := &Probe{token: "secret"}
	for token, want := range map[string]bool{"secret": true, "": false, "1": false} {
		request := httptest.NewRequest(http.MethodGet, "/", nil)
		request.Header.Set(tokenHeader, token)
		p.MarkOwnRequests(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if IsOwnRequest(r.Context()) != want {
				t.Errorf("with %q the request is the probe's: %v", token, !want)
			}
		})).ServeHTTP(httptest.NewRecorder(), request)
	}
}
