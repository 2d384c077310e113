package transparency

import (
	"cmp"
	"time"

	"freshet/internal/i18n"
)

// Scope says which part of the month the report covers, if not all of it.
func (r Report) Scope() i18n.Message {
	var until, from i18n.Message
	if r.Preliminary && len(r.Days) > 0 {
		until = i18n.New("summary.preliminary", "time", r.Moment(r.Made))
	}
	if r.CountsFrom != nil {
		from = i18n.New("summary.counts_from", "time", r.Moment(*r.CountsFrom))
	}
	return paragraph(until, from)
}

// Moment writes a time as the report's zone has it.
func (r Report) Moment(t time.Time) i18n.Message {
	if zone, err := time.LoadLocation(r.Timezone); err == nil {
		t = t.In(zone)
	}
	return i18n.At(i18n.LongDate(t), t.Format("15:04 MST"))
}

// Summary tells the month in sentences, a paragraph for each topic.
func (r Report) Summary() []i18n.Message {
	if len(r.Days) == 0 {
		return []i18n.Message{i18n.New("summary.nothing", "month", r.Month.Message(), "reason", r.Crawl.Requests.Reason())}
	}
	return []i18n.Message{
		paragraph(r.Crawl.trafficSentences(), r.Crawl.auditSentence()),
		r.Removals.sentences(),
		paragraph(r.Releases.sentences(), r.Freshness.Nightly.sentence("summary.nightly"), r.Freshness.Fast.sentence("summary.fast")),
		paragraph(r.availabilitySentence(), r.queriesSentence()),
	}
}

func paragraph(sentences ...i18n.Message) i18n.Message { return i18n.Join("list.space", sentences...) }

// positive reports whether a figure is known to be above zero.
func positive(f Figure[Count]) bool { return f.known && f.value > 0 }

// ifAny says nothing unless the figure is above zero.
func ifAny(code string, f Figure[Count], args ...any) i18n.Message {
	if !positive(f) {
		return i18n.Message{}
	}
	return i18n.New(code, append(args, "count", f.value)...)
}

// byNumber has words of its own for one and for two.
func byNumber(n Count, one, two, more string) i18n.Message {
	return i18n.New(cmp.Or(map[Count]string{1: one, 2: two}[n], more), "count", n)
}

func times(n Count) i18n.Message {
	return byNumber(n, "summary.once", "summary.twice", "summary.times")
}

func (c Crawl) trafficSentences() i18n.Message {
	if !c.Requests.known {
		return i18n.New("summary.requests_unknown")
	}
	toOthers := "summary.requests_to_others"
	if positive(c.Own.Requests) {
		toOthers = "summary.requests_to_both"
	}
	return paragraph(cmp.Or(
		ifAny(toOthers, c.Others.Requests, "hosts", ifAny("summary.hosts", c.Others.Hosts), "own", c.Own.Requests.value),
		ifAny("summary.requests_to_own", c.Own.Requests),
		i18n.New("summary.no_requests"),
	), ifAny("summary.left_alone", c.LeftAlone))
}

func (c Crawl) auditSentence() i18n.Message {
	violations := func(f Figure[Count]) i18n.Message {
		return cmp.Or(ifAny("summary.violations", f), i18n.New("summary.no_violations"))
	}
	switch {
	case !c.RunsAudited.known:
		return i18n.New("summary.audits_unknown")
	case positive(c.Halts):
		return i18n.New("summary.halts", "robots", violations(c.RobotsViolations), "pauses", violations(c.PauseViolations), "times", times(c.Halts.value))
	}
	return cmp.Or(ifAny("summary.clean", c.RunsAudited), i18n.New("summary.no_audits"))
}

// A part is a share of a total, and the code or the name under which it is told.
type part struct {
	count Figure[Count]
	name  string
}

func (r Removals) sentences() i18n.Message {
	if !r.Total.known {
		return i18n.New("summary.removals_unknown")
	}
	return paragraph(r.totalSentence(), ifAny("summary.reinstated", r.Reinstated))
}

func (r Removals) totalSentence() i18n.Message {
	if !positive(r.Total) {
		return i18n.New("summary.no_removals")
	}
	var reasons []i18n.Message
	for _, p := range []part{
		{r.DeletedBySite, "summary.deleted"}, {r.IndexingForbidden, "summary.forbidden"}, {r.Legal, "summary.legal"}, {r.OwnerOptOut, "summary.opted_out"},
	} {
		if p.count == r.Total {
			return i18n.New("summary.removed_for_one", "count", r.Total.value, "reason", i18n.New(p.name))
		} else if positive(p.count) {
			reasons = append(reasons, i18n.Join("list.space", p.count.Message(), i18n.New(p.name)))
		}
	}
	return i18n.New("summary.removed_for_several", "count", r.Total.value, "reasons", i18n.And(reasons...))
}

func (r Releases) sentences() i18n.Message {
	if !r.Built.known {
		return i18n.New("summary.versions_unknown")
	}
	return paragraph(r.builtSentence(), ifAny("summary.broke_off", r.Failed), ifAny("summary.rolled_back", r.RolledBack, "times", times(r.RolledBack.value)))
}

func (r Releases) builtSentence() i18n.Message {
	if !positive(r.Built) {
		return i18n.New("summary.no_versions")
	}
	built := r.Built.value
	var fates []i18n.Message
	for _, p := range []part{{r.Released, "passed"}, {r.Refused, "refused"}, {r.Forced, "forced"}} {
		switch {
		case p.count == r.Built && built == 1:
			return i18n.New("summary.built_alike", "count", built, "fate", i18n.New("summary.it_"+p.name))
		case p.count == r.Built:
			all := byNumber(built, "", "summary.both", "summary.all")
			return i18n.New("summary.built_alike", "count", built, "fate", i18n.New("summary.all_"+p.name, "all", all))
		case positive(p.count):
			fates = append(fates, ifAny("summary.some_"+p.name, p.count))
		}
	}
	return i18n.New("summary.built_variously", "count", built, "fates", i18n.And(fates...))
}

func (p Promise) sentence(name string) i18n.Message {
	promise, verdict, days := i18n.New(name), "summary.kept", p.Kept.value
	switch {
	case !p.Kept.known:
		return i18n.Message{}
	case positive(p.Kept) && positive(p.Missed):
		return i18n.New("summary.kept_and_missed", "promise", promise, "count", p.Kept.value, "missed", p.Missed.value)
	case positive(p.Missed):
		verdict, days = "summary.missed", p.Missed.value
	}
	return i18n.New(verdict, "promise", promise, "days", byNumber(days, "summary.one_day", "summary.both_days", "summary.all_days"))
}

func (r Report) availabilitySentence() i18n.Message {
	made := r.Checks.Made.value
	var clause i18n.Message
	switch {
	case !r.Availability.known:
		return i18n.New("summary.availability_unknown")
	case made == 1 && positive(r.Checks.Succeeded):
		clause = i18n.New("summary.one_check_succeeded")
	case made == 1:
		clause = i18n.New("summary.one_check_failed")
	default:
		clause = i18n.New("summary.checks", "count", made, "succeeded", r.Checks.Succeeded.Message(), "share", r.Availability.Message())
	}
	if missed := r.Checks.Expected.value - made; r.Checks.Expected.known && missed > 0 {
		clause = i18n.Join("list.semicolon", clause, i18n.New("summary.checks_missed", "count", missed))
	}
	return i18n.New("list.sentence", "clause", clause)
}

func (r Report) queriesSentence() i18n.Message {
	if !r.Queries.known {
		return i18n.New("summary.searches_unknown")
	}
	return cmp.Or(ifAny("summary.searches", r.Queries), i18n.New("summary.no_searches"))
}
