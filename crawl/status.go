package crawl

import (
	"cmp"
	"slices"
	"time"

	"freshet/crawl/fetch"
	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/crawl/signin"
	"freshet/crawl/visit"
	"freshet/internal/config"
	"freshet/internal/i18n"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// More than so many problems are counted, not listed.
const maxProblems = 20

// Status tells how the crawl, each source and each URL stands. It makes no request and changes nothing.
type Status struct {
	db      *crawldb.DB
	config  config.Config
	fetcher *lazyFetcher
	keyring *signin.Keyring
	auditor *Auditor
	// running holds a token while a run is under way.
	running <-chan struct{}
}

// State is how the crawl stands.
type State struct {
	Sources int
	Running bool
	// Halt names the request that has halted the crawler, or is empty.
	Halt     i18n.Message
	Problems []i18n.Message
}

// State is cheap enough for a status page.
func (st *Status) State() (state State, err error) {
	state.Sources, state.Running = len(st.db.Sources.All()), len(st.running) > 0
	if state.Halt, err = loadHalt(st.auditor.store); err != nil {
		return state, err
	}
	state.Problems, _, err = st.problems()
	return state, err
}

// problems lists what the operator should know, each thing once.
func (st *Status) problems() (list []i18n.Message, needsContact bool, err error) {
	err = st.db.View(func(tx crawldb.Tx) error {
		listed := map[string]bool{}
		for origin, outage := range tx.Outages() {
			switch text := st.describeOutage(origin, outage); {
			case text.IsZero():
			case outage.NoContact:
				needsContact = true
			case !outage.Until.IsZero() || len(st.db.Sources.At(origin)) > 0:
				list, listed[origin] = append(list, text), true
			}
		}
		for _, s := range st.db.Sources.All() {
			if text := st.sourceProblem(tx, s); !text.IsZero() && (s.IsFolder() || !listed[weburl.Origin(s.Location)]) {
				list = append(list, i18n.About(s.URL, text))
			}
		}
		return nil
	})
	if needsContact {
		list = slices.Insert(list, 0, fetch.NoContactAdvice)
	}
	if more := len(list) - maxProblems; more > 1 {
		list = append(list[:maxProblems], i18n.New("source.more_problems", "count", more))
	}
	return list, needsContact, err
}

// describeOutage describes an outage for the operator. It says nothing if the outage is over.
func (st *Status) describeOutage(origin string, o crawldb.Outage) i18n.Message {
	const layout = "2006-01-02 15:04:05 MST"
	switch {
	case o.NoContact && st.config.Bot.Contact == "":
		return fetch.NoContactAdvice
	case o.NoBrowser:
		return o.Cause
	case o.Until.After(st.db.Now()):
		return i18n.New("fetch.paused", "host", origin, "until", st.local(o.Until).Format(layout), "cause", o.Cause)
	case o.NoContact || !o.Until.IsZero() || o.Cause.IsZero():
		return i18n.Message{}
	}
	var since i18n.Message
	if o.Runs > 1 {
		since = i18n.New("source.runs_in_a_row", "count", o.Runs, "since", st.local(o.Since).Format(layout))
	}
	return i18n.New("source.outage", "origin", origin, "runs", since, "cause", o.Cause)
}

// sourceProblem says what is wrong with a source itself, as opposed to its server.
func (st *Status) sourceProblem(tx crawldb.Tx, s crawldb.Source) i18n.Message {
	switch signIn, _ := st.signInProblem(s); {
	case !signIn.IsZero():
		return signIn
	case !s.Problem.IsZero():
		return s.Problem
	case !s.WhyEmpty.IsZero():
		return s.WhyEmpty
	case s.OverBudget:
		return i18n.New("source.over_budget", "count", st.db.Budget(s))
	case !s.Faults.IsZero():
		return s.Faults
	case s.Aggregate && s.Kind != visit.Feed && s.Kind != visit.Unknown:
		return i18n.New("source.not_aggregate")
	}
	return tx.ListProblem(s.URL)
}

// local returns a time in the configured zone, or nil for the zero time.
func (st *Status) local(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.In(st.config.Timezone.Location))
}

// nextVisit returns when an entry can next be visited, or nil if it never will be.
func (st *Status) nextVisit(e frontier.Entry, outage crawldb.Outage) *time.Time {
	if e.Retired() {
		return nil
	}
	return st.local(timeutil.Later(timeutil.Later(e.Due, outage.Until), st.db.Now()))
}

// Failure is a source whose last visit came to nothing.
type Failure struct{ Source, Cause string }

// Failing lists the sources that nothing is fetched from. A failure lasts until a visit goes through, so a site
// that answers 429 for ever does not seem to recover each time its pause runs out. It reads no page.
func (st *Status) Failing() ([]Failure, error) {
	return crawldb.Read(st.db, func(tx crawldb.Tx) (failing []Failure) {
		for _, s := range st.db.Sources.All() {
			signIn, stopped := st.signInProblem(s)
			if stopped { // SignedOut has it
				continue
			}
			cause := cmp.Or(signIn, s.Problem, s.WhyEmpty)
			if outage := tx.OutageOf(s); outage.NoContact && st.config.Bot.Contact == "" {
				cause = fetch.NoContactAdvice
			} else if !outage.Partial {
				cause = cmp.Or(outage.Cause, cause)
			}
			if !cause.IsZero() {
				failing = append(failing, Failure{s.URL, cause.String()})
			}
		}
		return failing
	})
}
