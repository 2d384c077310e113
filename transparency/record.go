package transparency

import (
	"context"
	"slices"
	"time"

	"freshet/internal/journal"
	"freshet/internal/page"
	"freshet/internal/weburl"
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

	secrets weburl.Secrets
	feeds   Feeds
}

// Order is a legal or owner's removal, or its repeal.
type Order struct {
	At       time.Time `json:"at"`
	Reason   Ground    `json:"reason"`
	Repealed bool      `json:"repealed"`
	// URL is nil where it is withheld, as an owner's always is. With Prefix, the order covers every URL under it.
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

// scope is what an order names, and on which ground.
type scope struct {
	weburl.Secret
	ground Ground
}

type recorder struct {
	Record
	zone *time.Location
	// withheld has the scope of every order and each of its copies, and whether the last word was to withhold it.
	withheld map[scope]bool
	// latest has the place in Orders of the last word on each scope, and current that of the one whose pages come next.
	latest   map[scope]int
	current  int
	findings map[Finding]int
	seen     distinct
}

var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

func readRecord(ctx context.Context, j *journal.Journal, zone *time.Location, feeds Feeds) (Record, error) {
	b, err := j.Beginning()
	if err != nil {
		return Record{}, err
	}
	r := recorder{
		Record: Record{Since: b.Began.In(zone), Orders: []Order{}, Findings: []Finding{}, Gaps: []string{}, feeds: feeds},
		zone:   zone, current: -1, withheld: map[scope]bool{},
		latest: map[scope]int{}, findings: map[Finding]int{}, seen: distinct{},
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
	key := scope{weburl.Secret{URL: line.URL, Prefix: line.Prefix}, ground}
	r.withheld[key] = ground != legal || !line.ShowURL
	for _, url := range line.Copies {
		if r.withheld[key] {
			r.withheld[scope{weburl.Secret{URL: url}, ground}] = true
		}
	}
	// A crash, or an operator, may say the same thing twice.
	if at, ok := r.latest[key]; ok && r.Orders[at].Repealed == order.Repealed && r.Orders[at].Note == order.Note {
		r.current = at
		return
	}
	r.current, r.latest[key], r.Orders = len(r.Orders), len(r.Orders), append(r.Orders, order)
}

// withhold takes out each URL that an owner's order or a secret legal one covers or once covered, wherever it stands.
// Only the operator's choice to show a legal order's URL overrules an owner's order.
func (r *recorder) withhold() {
	var legalSecrets weburl.Secrets
	for scope, withheld := range r.withheld {
		if withheld {
			r.secrets = append(r.secrets, scope.Secret)
		}
		if withheld && scope.ground == legal {
			legalSecrets = append(legalSecrets, scope.Secret)
		}
	}
	notes := map[string]string{} // owners' orders are many, and all have one note
	for i := range r.Orders {
		o := &r.Orders[i]
		if o.Reason != legal || legalSecrets.Cover(*o.URL) || (r.feeds != nil && r.feeds.PrivateFeed(*o.URL)) {
			o.URL = nil
		}
		if _, done := notes[o.Note]; !done {
			notes[o.Note] = r.redact(o.Note)
		}
		o.Note = notes[o.Note]
	}
}

func (r *Record) redact(note string) string {
	note = r.secrets.Redact(note)
	if r.feeds == nil {
		return note
	}
	return r.feeds.RedactNote(note)
}

// redactNotes withholds those URLs from the operator's notes in a report, which may be older than the order.
func (r *Record) redactNotes(report Report) Report {
	report.Correction = r.redact(report.Correction)
	for _, incidents := range []*[]Incident{&report.Crawl.Incidents, &report.Releases.Incidents} {
		*incidents = slices.Clone(*incidents)
		for i, incident := range *incidents {
			(*incidents)[i].Note = r.redact(incident.Note)
		}
	}
	return report
}
