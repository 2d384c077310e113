package transparency

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"freshet/internal/textfmt"
)

// Scope says which part of the month the report covers, if not all of it.
func (r Report) Scope() (sentences []string) {
	if r.Preliminary && len(r.Days) > 0 {
		sentences = append(sentences, "The month is not over. These figures are preliminary, up to "+r.Moment(r.Made)+".")
	}
	if r.CountsFrom != nil {
		sentences = append(sentences, "The report counts from "+r.Moment(*r.CountsFrom)+", when this installation began.")
	}
	return sentences
}

// Moment writes a time as the report's zone has it.
func (r Report) Moment(t time.Time) string {
	if zone, err := time.LoadLocation(r.Timezone); err == nil {
		t = t.In(zone)
	}
	return t.Format(momentLayout)
}

// Summary tells the month in sentences, a paragraph for each topic.
func (r Report) Summary() []string {
	if len(r.Days) == 0 {
		return []string{"We have no figures for " + r.Month.Name() + ": " + r.Crawl.Requests.Reason() + "."}
	}
	return []string{
		r.Crawl.trafficSentence() + " " + r.Crawl.auditSentence(),
		r.Removals.sentence(),
		r.Releases.sentence() + r.Freshness.Nightly.sentence("“Changed today, found tomorrow”") + r.Freshness.Fast.sentence("The promise of 15 minutes"),
		r.availabilitySentence() + " " + r.queriesSentence(),
	}
}

// counted gives a figure with its noun. An unknown one stays "no data".
func counted(f Figure[Count], noun string) string {
	switch n, known := f.Get(); {
	case !known:
		return NoData
	case n == 0:
		return "no " + english.PluralWord(0, noun, "")
	default:
		return textfmt.Count(int64(n), noun)
	}
}

// positive reports whether a figure is known to be above zero.
func positive(f Figure[Count]) bool { return f.known && f.value > 0 }

func (c Crawl) trafficSentence() string {
	var text string
	switch {
	case !c.Requests.known:
		return "We cannot say how many requests our robot made."
	case positive(c.Others.Requests):
		text = fmt.Sprintf("Our robot made %s to %s run by other people", counted(c.Others.Requests, "request"), counted(c.Others.Hosts, "host"))
		if positive(c.Own.Requests) {
			text += ", and " + c.Own.Requests.String() + " to our own servers"
		}
	case positive(c.Own.Requests):
		text = "Our robot made " + counted(c.Own.Requests, "request") + " to our own servers and none to other people’s"
	default:
		text = "Our robot made no requests"
	}
	if positive(c.LeftAlone) {
		text += ". It left " + counted(c.LeftAlone, "URL") + " alone, as robots.txt asked"
	}
	return text + "."
}

func (c Crawl) auditSentence() string {
	switch {
	case !c.RunsAudited.known:
		return "We cannot say what its audits found."
	case positive(c.Halts):
		return fmt.Sprintf("Its audit found %s of robots.txt and %s of a pause, and halted the crawl %s.",
			counted(c.RobotsViolations, "violation"), counted(c.PauseViolations, "violation"), times(c.Halts.value))
	case positive(c.RunsAudited):
		return "The audit of " + counted(c.RunsAudited, "run") + " found no request that broke robots.txt or a pause."
	}
	return "No run was audited."
}

func times(n Count) string {
	if word, ok := map[Count]string{1: "once", 2: "twice"}[n]; ok {
		return word
	}
	return n.String() + " times"
}

type part struct {
	count Figure[Count]
	words string
}

// listParts lists the parts of a whole that are above zero. A part that is the whole needs no number.
func listParts(whole Figure[Count], parts ...part) (text string, several bool) {
	var told []string
	for _, p := range parts {
		if p.count == whole {
			return p.words, false
		} else if positive(p.count) {
			told = append(told, p.count.String()+" "+p.words)
		}
	}
	return english.WordSeries(told, "and"), true
}

// allOf returns the word that stands for all of n things.
func allOf(n Count) string {
	return cmp.Or(map[Count]string{1: "it", 2: "both"}[n], "all")
}

func (r Removals) sentence() string {
	if !r.Total.known {
		return "We cannot say how many pages left the results."
	}
	text := "No page was removed from the results."
	if positive(r.Total) {
		reasons, several := listParts(r.Total,
			part{r.DeletedBySite, "after deletion by the site"}, part{r.IndexingForbidden, "because the site forbade indexing"},
			part{r.Legal, "on a legal ground"}, part{r.OwnerOptOut, "at the owner’s request"})
		if text = counted(r.Total, "page") + " left the results"; several {
			text += ":"
		}
		text += " " + reasons + "."
	}
	if positive(r.Reinstated) {
		text += " We reinstated " + counted(r.Reinstated, "page") + "."
	}
	return text
}

func (r Releases) sentence() string {
	if !r.Built.known {
		return "We cannot say how many versions of the index we built."
	}
	text := "We built no version of the index."
	if positive(r.Built) {
		fates, several := listParts(r.Built, part{r.Released, "passed every gate"},
			part{r.Refused, "failed a gate and never served"}, part{r.Forced, "served only on the operator’s word"})
		if text = "We built " + counted(r.Built, "version") + " of the index"; several {
			text += ": " + fates + "."
		} else {
			text += ", and " + allOf(r.Built.value) + " " + fates + "."
		}
	}
	if positive(r.Failed) {
		text += " " + counted(r.Failed, "build") + " broke off before the gates."
	}
	if positive(r.RolledBack) {
		text += " The operator rolled back " + times(r.RolledBack.value) + "."
	}
	return text
}

func (p Promise) sentence(name string) string {
	verdict, days := "kept", p.Kept.value
	switch {
	case !p.Kept.known:
		return ""
	case positive(p.Kept) && positive(p.Missed):
		return fmt.Sprintf(" %s was kept on %s and missed on %s.", name, counted(p.Kept, "day"), p.Missed)
	case positive(p.Missed):
		verdict, days = "missed", p.Missed.value
	}
	which := cmp.Or(map[Count]string{1: "the one day", 2: "both days"}[days], "all "+days.String()+" days")
	return fmt.Sprintf(" %s was %s on %s that could be judged.", name, verdict, which)
}

func (r Report) availabilitySentence() string {
	made := r.Checks.Made
	var text string
	switch {
	case !r.Availability.known:
		return "We have no figure for how available the search was."
	case made.value == 1 && positive(r.Checks.Succeeded):
		text = "The one check from outside succeeded"
	case made.value == 1:
		text = "The one check from outside failed"
	default:
		text = fmt.Sprintf("Of %s from outside, %s succeeded (%s)", counted(made, "check"), r.Checks.Succeeded, r.Availability)
	}
	if missed := r.Checks.Expected.value - made.value; r.Checks.Expected.known && missed > 0 {
		text += "; " + missed.String() + " more should have been made"
	}
	return text + "."
}

func (r Report) queriesSentence() string {
	if !r.Queries.known {
		return "We cannot say how many searches we received."
	}
	return "We received " + counted(r.Queries, "search query") + "."
}
