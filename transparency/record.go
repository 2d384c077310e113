package transparency

import (
	"context"
	"slices"
	"time"

	"freshet/internal/journal"
	"freshet/internal/page"
)

// Record is the running report of removals, newest first.
type Record struct {
	Since time.Time `json:"since"`
	// Orders are the removals that a person asked for, and their repeals.
	Orders []Order `json:"orders"`
	// Findings are the other pages that left or returned, by day.
	Findings []Finding `json:"findings"`
	// Gaps say why the lists may lack something.
	Gaps []string `json:"gaps"`

	secrets Secrets
}

// Order is a legal or owner's removal, or its repeal.
type Order struct {
	At       time.Time `json:"at"`
	Reason   Ground    `json:"reason"`
	Repealed bool      `json:"repealed"`
	// URL is nil where it is withheld. With Prefix, the order covers every URL that begins so.
	URL    *string `json:"url"`
	Prefix bool    `json:"prefix"`
	Pages  Count   `json:"pages"`
	Note   string  `json:"note"`
}

// Finding counts the pages that left, or returned, on one day for one reason.
type Finding struct {
	Date     string `json:"date"`
	Reason   Ground `json:"reason"`
	Returned bool   `json:"returned"`
	Pages    Count  `json:"pages"`
}

type recorder struct {
	Record
	zone *time.Location
	// withheld has the scope of every legal order, and whether the operator's last word was to withhold it.
	withheld map[Secret]bool
	// latest has the place in Orders of the last word on each scope, and current that of the one whose pages come next.
	latest   map[journal.Removal]int
	current  int
	findings map[Finding]int
	seen     distinct
}

var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

func readRecord(ctx context.Context, j *journal.Journal, zone *time.Location) (Record, error) {
	b, err := j.Beginning()
	if err != nil {
		return Record{}, err
	}
	r := recorder{
		Record: Record{Since: b.Began.In(zone), Orders: []Order{}, Findings: []Finding{}, Gaps: []string{}},
		zone:   zone, current: -1, withheld: map[Secret]bool{},
		latest: map[journal.Removal]int{}, findings: map[Finding]int{}, seen: distinct{},
	}
	ev, err := journal.Examine(ctx, j, time.Time{}, endOfTime, func(line journal.Removal) bool {
		r.add(line)
		return false
	})
	for _, gap := range ev.Gaps {
		r.Gaps = append(r.Gaps, gap.Reason)
	}
	r.withhold()
	slices.Reverse(r.Orders)
	slices.Reverse(r.Findings)
	return r.Record, err
}

func (r *recorder) add(line journal.Removal) {
	ground := grounds[line.Reason]
	switch {
	case line.Kind == journal.Ordered || line.Kind == journal.Repealed:
		r.addOrder(line, ground)
	case ground == "" || page.BuiltIn(line.URL) || (line.Kind != journal.Removed && line.Kind != journal.Reinstated):
	case ground == legal || ground == ownerOptOut:
		if r.current >= 0 && r.seen.add(Count(r.current).String()+" "+line.URL) {
			r.Orders[r.current].Pages++
		}
	default:
		key := Finding{Date: line.At.In(r.zone).Format(time.DateOnly), Reason: ground, Returned: line.Kind == journal.Reinstated}
		if _, ok := r.findings[key]; !ok {
			r.findings[key], r.Findings = len(r.Findings), append(r.Findings, key)
		}
		if at := r.findings[key]; r.seen.add(key.Date + " " + Count(at).String() + " " + line.URL) {
			r.Findings[at].Pages++
		}
	}
}

func (r *recorder) addOrder(line journal.Removal, ground Ground) {
	order := Order{At: line.At.In(r.zone), Reason: ground, Repealed: line.Kind == journal.Repealed, URL: &line.URL, Prefix: line.Prefix, Note: line.Note}
	if ground == legal {
		r.withheld[Secret{line.URL, line.Prefix}] = !line.ShowURL
	}
	// A crash, or an operator, may say the same thing twice.
	key := journal.Removal{URL: line.URL, Prefix: line.Prefix, Reason: line.Reason}
	if at, ok := r.latest[key]; ok && r.Orders[at].Repealed == order.Repealed && r.Orders[at].Note == order.Note {
		r.current = at
		return
	}
	r.current, r.latest[key], r.Orders = len(r.Orders), len(r.Orders), append(r.Orders, order)
}

// withhold takes out each URL that a secret legal order covers or once covered, wherever it stands.
func (r *recorder) withhold() {
	for scope, withheld := range r.withheld {
		if withheld {
			r.secrets = append(r.secrets, scope)
		}
	}
	for i := range r.Orders {
		o := &r.Orders[i]
		// A lost line may have been a legal order for what an owner's order names.
		if r.secrets.cover(*o.URL) || (len(r.Gaps) > 0 && o.Reason != legal) {
			o.URL = nil
		}
		o.Note = r.secrets.Redact(o.Note)
	}
}

// redactNotes withholds those URLs from the operator's notes in a report, which may be older than the order.
func (r *Record) redactNotes(report Report) Report {
	report.Correction = r.secrets.Redact(report.Correction)
	for _, incidents := range []*[]Incident{&report.Crawl.Incidents, &report.Releases.Incidents} {
		*incidents = slices.Clone(*incidents)
		for i, incident := range *incidents {
			(*incidents)[i].Note = r.secrets.Redact(incident.Note)
		}
	}
	return report
}
