package daemon

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"freshet/freshness/probe"
	"freshet/internal/alert"
	"freshet/internal/journal"
	"freshet/internal/textfmt"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
	"freshet/transparency"
)

const (
	// So many failed runs in a row, or checks that did not come, are no longer bad luck.
	failedRuns, missedChecks = 3, 3
	// A failover that no daemon has told of within failoverNews is history.
	failoverNews = 24 * time.Hour
)

// survey finds what is wrong now. It reads no page and no journal.
func (d *Daemon) survey(ctx context.Context) alert.Survey {
	survey := alert.Survey{
		alert.Disk:    finding(d.diskTrouble()),
		alert.Cluster: finding(d.clusterTrouble(ctx)),
		alert.Word:    lateWords(d.controlPaths()),
		alert.Checker: silentCheckers(d.service.history.checkers(), time.Now()),
	}
	maps.Copy(survey, d.service.history.releases().survey(d.releaser.Searcher().Answering(), time.Now()))
	// The count begins anew with the process, so one or two failures say nothing either way.
	if last := d.service.lastRun.Load(); last != nil && last.failures == 0 {
		survey[alert.Runs] = nil
	} else if last != nil && last.failures >= failedRuns {
		survey[alert.Runs] = finding(fmt.Sprintf("The last %d runs stopped: %s", last.failures, last.cause))
	}
	for kind, check := range map[alert.Kind]func() ([]alert.Finding, error){
		alert.Halt: d.halted, alert.Source: d.failingSources, alert.Hub: d.silentHubs,
	} {
		if found, err := check(); err == nil {
			survey[kind] = found
		} else {
			slog.Warn("a check for troubles failed; see `freshet doctor`", "kind", kind, "error", err)
		}
	}
	for _, found := range survey {
		for i, f := range found { // a chat room is no place for a private feed's token
			found[i].Subject, found[i].Detail = d.crawler.Redact(f.Subject), d.crawler.Redact(f.Detail)
		}
	}
	return survey
}

// finding takes the empty detail for none.
func finding(detail string) []alert.Finding {
	if detail == "" {
		return nil
	}
	return []alert.Finding{{Detail: detail}}
}

func (d *Daemon) halted() ([]alert.Finding, error) {
	state, err := d.crawler.State()
	return finding(state.Halt), err
}

func (d *Daemon) failingSources() (found []alert.Finding, err error) {
	failing, err := d.crawler.Failing()
	for _, f := range failing {
		found = append(found, alert.Finding{Subject: f.Source, Detail: f.Cause})
	}
	return found, err
}

func (d *Daemon) silentHubs() (found []alert.Finding, err error) {
	standings, err := d.push.subscriber.Silent()
	feeds := map[string]int{}
	for _, s := range standings {
		feeds[weburl.Origin(s.Hub)]++
	}
	for _, hub := range slices.Sorted(maps.Keys(feeds)) {
		found = append(found, alert.Finding{Subject: hub, Detail: "Polling found news in " + textfmt.Count(feeds[hub], "feed") + " that it did not push."})
	}
	return found, err
}

// survey takes the version that visitors reach now.
func (l releaseLines) survey(answering string, now time.Time) alert.Survey {
	s := alert.Survey{alert.Gate: nil, alert.Build: nil, alert.Damage: nil, alert.Failover: nil}
	if l.refused.At.After(l.released.At) {
		var gates []string
		for _, v := range l.refused.Failed() {
			gates = append(gates, fmt.Sprintf("the %q gate: %s", v.Gate, v.Detail))
		}
		s[alert.Gate] = finding(fmt.Sprintf("Version %s was refused by %s", l.refused.Version, strings.Join(gates, "; and by ")))
	}
	if l.build.Kind == journal.BuildFailed {
		s[alert.Build] = finding(fmt.Sprintf("Version %s: %s", l.build.Version, l.build.Error))
	}
	if l.unfit.At.After(l.released.At) {
		s[alert.Damage] = finding(fmt.Sprintf("Version %s: %s", l.unfit.Version, l.unfit.Error))
	}
	detail := fmt.Sprintf("The process of version %s: %s", l.failover.Version, l.failover.Error)
	if now.Sub(l.failover.At) < failoverNews {
		s[alert.Failover] = []alert.Finding{{Detail: detail, At: l.failover.At}}
	}
	if l.failover.At.After(l.switched.At) && answering != l.failover.Version {
		s[alert.Failover] = append(s[alert.Failover], finding(detail)...)
	}
	return s
}

// lateWords holds a path to its latest verdict: it is late from a missed word until one is kept.
func lateWords(paths map[journal.ProbePath]probe.Path) (found []alert.Finding) {
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		all := paths[name].Words
		i := slices.IndexFunc(all, func(w probe.Word) bool { return w.Verdict == journal.Kept || w.Verdict == journal.Missed })
		if i >= 0 && all[i].Verdict == journal.Missed {
			found = append(found, alert.Finding{Subject: string(name), Detail: all[i].Cause})
		}
	}
	return found
}

func silentCheckers(checkers []checker, now time.Time) (found []alert.Finding) {
	for _, c := range checkers {
		silence := now.Sub(timeutil.Later(c.last, c.token))
		if silence < missedChecks*cmp.Or(c.every, transparency.CheckEvery) {
			continue
		}
		detail := "It has sent no check for " + textfmt.Duration(silence) + "."
		if c.last.IsZero() {
			detail = "It has sent no check in the past month, or since its token was issued."
		}
		found = append(found, alert.Finding{Subject: c.place, Detail: detail})
	}
	return found
}
