package health

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"freshet/crawl"
	"freshet/freshness/probe"
	"freshet/internal/alert"
	"freshet/internal/journal"
	"freshet/internal/textfmt"
	"freshet/internal/timeutil"
	"freshet/transparency"
)

const (
	// So many failed runs in a row, or missed outside checks, raise an alert.
	failedRuns, missedChecks = 3, 3
	// A failover that is older than failoverMaxAge raises no alert.
	failoverMaxAge = 24 * time.Hour
)

// conditions returns what is wrong now. It reads no page and no journal.
func (m *Monitor) conditions(ctx context.Context) alert.Conditions {
	all := alert.Conditions{
		alert.Disk:        condition(m.Disk.Problem()),
		alert.Certificate: condition(m.Certificates.Problem()),
		alert.Cluster:     condition(m.openSearchProblem(ctx)),
		alert.SignIn:      sourceConditions(m.Crawler.Status.SignedOut()),
		alert.ControlWord: lateWords(m.controlPaths()),
		alert.Watcher:     silentWatchers(m.history.watchers(), time.Now()),
	}
	maps.Copy(all, m.history.releases().conditions(m.Releaser.Searcher().Answering(), time.Now()))
	maps.Copy(all, m.clusterConditions(m.CheckNATS(ctx)))
	// The count restarts with the process, so one or two failures neither raise the alert nor end it.
	if last := m.Runs.Last(); last != nil && last.Failures == 0 {
		all[alert.Runs] = nil
	} else if last != nil && last.Failures >= failedRuns {
		all[alert.Runs] = condition(fmt.Sprintf("The last %d runs stopped: %s", last.Failures, last.Err))
	}
	for kind, check := range map[alert.Kind]func() ([]alert.Condition, error){
		alert.Halt: m.halted, alert.Source: m.failingSources, alert.Hub: m.hubConditions,
		alert.Model: func() ([]alert.Condition, error) {
			problem, err := m.Embedding.Problem(ctx)
			return condition(problem), err
		},
	} {
		if found, err := check(); err == nil {
			all[kind] = found
		} else if ctx.Err() == nil {
			slog.Warn("a check for troubles failed; see `freshet doctor`", "kind", kind, "error", err)
		}
	}
	for _, found := range all {
		for i, f := range found { // alerts go to chat rooms, which must not see a private feed's token
			found[i].Subject, found[i].Detail = m.Crawler.Redactor.Redact(f.Subject), m.Crawler.Redactor.Redact(f.Detail)
		}
	}
	return all
}

// condition returns none for an empty detail.
func condition(detail string) []alert.Condition {
	if detail == "" {
		return nil
	}
	return []alert.Condition{{Detail: detail}}
}

func (m *Monitor) halted() ([]alert.Condition, error) {
	state, err := m.Crawler.Status.State()
	return condition(state.Halt.String()), err
}

func (m *Monitor) failingSources() ([]alert.Condition, error) {
	failing, err := m.Crawler.Status.Failing()
	return sourceConditions(failing), err
}

func sourceConditions(failing []crawl.Failure) (found []alert.Condition) {
	for _, f := range failing {
		found = append(found, alert.Condition{Subject: f.Source, Detail: f.Cause})
	}
	return found
}

func (m *Monitor) hubConditions() (found []alert.Condition, err error) {
	feeds, err := m.silentHubs()
	for _, hub := range slices.Sorted(maps.Keys(feeds)) {
		found = append(found, alert.Condition{Subject: hub, Detail: "Polling found news in " + textfmt.Count(feeds[hub], "feed") + " that it did not push."})
	}
	return found, err
}

// conditions returns what is wrong with builds and versions. Answering is the version that visitors reach now.
func (l releaseLines) conditions(answering string, now time.Time) alert.Conditions {
	s := alert.Conditions{alert.Gate: nil, alert.Build: nil, alert.Damage: nil, alert.Failover: nil}
	if l.refused.At.After(l.released.At) {
		var gates []string
		for _, v := range l.refused.Failed() {
			gates = append(gates, fmt.Sprintf("the %q gate: %s", v.Gate, v.Detail))
		}
		s[alert.Gate] = condition(fmt.Sprintf("Version %s was refused by %s", l.refused.Version, strings.Join(gates, "; and by ")))
	}
	if l.build.Kind == journal.BuildFailed {
		s[alert.Build] = condition(fmt.Sprintf("Version %s: %s", l.build.Version, l.build.Error))
	}
	if l.unfit.At.After(l.released.At) {
		s[alert.Damage] = condition(fmt.Sprintf("Version %s: %s", l.unfit.Version, l.unfit.Error))
	}
	detail := fmt.Sprintf("The process of version %s: %s", l.failover.Version, l.failover.Error)
	if now.Sub(l.failover.At) < failoverMaxAge {
		s[alert.Failover] = []alert.Condition{{Detail: detail, At: l.failover.At}}
	}
	if l.failover.At.After(l.switched.At) && answering != l.failover.Version {
		s[alert.Failover] = append(s[alert.Failover], condition(detail)...)
	}
	return s
}

// lateWords reports each path whose latest judged word was missed.
func lateWords(paths map[journal.ProbePath]probe.Path) (found []alert.Condition) {
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		all := paths[name].Words
		i := slices.IndexFunc(all, func(w probe.Word) bool { return w.Verdict == journal.Kept || w.Verdict == journal.Missed })
		if i >= 0 && all[i].Verdict == journal.Missed {
			found = append(found, alert.Condition{Subject: string(name), Detail: all[i].Cause.String()})
		}
	}
	return found
}

func silentWatchers(watchers []watcher, now time.Time) (found []alert.Condition) {
	for _, c := range watchers {
		silence := now.Sub(timeutil.Later(c.last, c.token))
		if silence < missedChecks*cmp.Or(c.every, transparency.CheckEvery) {
			continue
		}
		detail := "It has sent no check for " + textfmt.Duration(silence) + "."
		if c.last.IsZero() {
			detail = "It has sent no check in the past month, or since its token was issued."
		}
		found = append(found, alert.Condition{Subject: c.place, Detail: detail})
	}
	return found
}
