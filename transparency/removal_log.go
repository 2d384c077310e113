package transparency

import (
	"cmp"
	"context"
	"slices"
	"time"

	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/page"
	"freshet/internal/weburl"
)

// RemovalLog is the public list of all removals so far, newest first.
type RemovalLog struct {
	Since time.Time `json:"since"`
	// Requests are the legal and owners' removals, and their reinstatements.
	Requests []Request `json:"orders"`
	// PageChanges count the other pages that left or returned, by day.
	PageChanges []PageChange `json:"findings"`
	// Gaps say why the lists may lack something.
	Gaps []i18n.Sentence `json:"gaps"`
	// Partial says that only pages which the visitor may see are listed and counted.
	Partial bool `json:"partial,omitempty"`
	// CountsUnanswered says that the operator is shown the searches that several visitors have asked in vain.
	CountsUnanswered bool `json:"counts_unanswered"`

	secrets weburl.Secrets
	feeds   Feeds
}

// Request is a legal or owner's removal, or the lifting of one.
type Request struct {
	At       time.Time `json:"at"`
	Reason   Reason    `json:"reason"`
	Repealed bool      `json:"repealed"`
	// URL is nil where it is withheld, as an owner's always is. With Prefix, the order covers every URL under it.
	URL    *string `json:"url"`
	Prefix bool    `json:"prefix"`
	Pages  Count   `json:"pages"`
	Note   string  `json:"note"`
}

// PageChange counts the pages that left, or returned, on one day for one reason.
type PageChange struct {
	Date     string `json:"date"`
	Reason   Reason `json:"reason"`
	Returned bool   `json:"returned"`
	Pages    Count  `json:"pages"`
}

// scope is what a removal names, and for which reason.
type scope struct {
	weburl.Secret
	reason Reason
}

// removalDay is what one of the journal's files adds to the log. Its fields are exported for package gob.
type removalDay struct {
	Requests []requestPages
	Changes  []changePages
}

// requestPages is the line of a request and the pages that follow it. Pages that begin a file have no Line, and are of the request before.
type requestPages struct {
	Line  *journal.Removal
	Pages distinct
}

type changePages struct {
	Change PageChange
	Pages  distinct
}

type removalLogBuilder struct {
	RemovalLog
	zone  *time.Location
	sight Sight
	// withheld has the scope of every removal and of each of its copies, and whether its latest line withholds the URL.
	withheld map[scope]bool
	// latest has the index in Requests of each scope's latest entry. current is the index of the request that the following per-page
	// lines belong to.
	latest  map[scope]int
	current int
	// The pages of each request by its index, and of each change by its key.
	requested map[int]*distinct
	changed   map[PageChange]*distinct
}

var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

func readRemovalLog(ctx context.Context, j *journal.Journal, zone *time.Location, feeds Feeds, sight Sight, care journal.Care) (RemovalLog, error) {
	b, err := j.Beginning()
	if err != nil {
		return RemovalLog{}, err
	}
	r := removalLogBuilder{
		RemovalLog: RemovalLog{Since: b.Began.In(zone), Requests: []Request{}, PageChanges: []PageChange{}, Gaps: []i18n.Sentence{}, feeds: feeds},
		zone:       zone, sight: sight, current: -1, withheld: map[scope]bool{},
		latest: map[scope]int{}, requested: map[int]*distinct{}, changed: map[PageChange]*distinct{},
	}
	if sight.Hidden != nil {
		care = journal.Afresh // the summaries count all pages
	}
	days := journal.Summarizer[journal.Removal, removalDay]{Name: "removal log 1 " + zone.String(), Add: r.addLine}
	ev, err := days.Read(ctx, j, time.Time{}, endOfTime, care, r.addDay)
	for _, gap := range ev.Gaps {
		r.Gaps = append(r.Gaps, i18n.Sentence{Message: gap.Reason})
	}
	for i, pages := range r.requested {
		r.Requests[i].Pages = pages.count()
	}
	for i, change := range r.PageChanges {
		r.PageChanges[i].Pages = r.changed[change].count()
	}
	if sight.Hidden != nil {
		r.Requests = slices.DeleteFunc(r.Requests, func(o Request) bool { return !sight.Shows(*o.URL) })
		r.Partial = true
	}
	r.withhold()
	slices.Reverse(r.Requests)
	slices.Reverse(r.PageChanges)
	return r.RemovalLog, err
}

func (r *removalLogBuilder) addLine(d *removalDay, line journal.Removal) {
	reason := publicReasons[line.Reason]
	switch {
	case line.Kind == journal.Ordered || line.Kind == journal.Repealed:
		d.Requests = append(d.Requests, requestPages{Line: new(line)})
	case reason == "" || page.BuiltIn(line.URL) || (line.Kind != journal.Removed && line.Kind != journal.Reinstated):
	case r.sight.Hidden != nil && !r.sight.Shows(line.URL):
	case reason == legal || reason == ownerOptOut:
		if len(d.Requests) == 0 {
			d.Requests = []requestPages{{}}
		}
		d.Requests[len(d.Requests)-1].Pages.add(line.URL)
	default:
		key := PageChange{Date: line.At.In(r.zone).Format(time.DateOnly), Reason: reason, Returned: line.Kind == journal.Reinstated}
		i := slices.IndexFunc(d.Changes, func(c changePages) bool { return c.Change == key })
		if i < 0 {
			i, d.Changes = len(d.Changes), append(d.Changes, changePages{Change: key})
		}
		d.Changes[i].Pages.add(line.URL)
	}
}

func (r *removalLogBuilder) addDay(_ time.Time, d *removalDay) {
	for _, request := range d.Requests {
		if request.Line != nil {
			r.addRequest(*request.Line, publicReasons[request.Line.Reason])
		}
		if r.current >= 0 {
			r.requested[r.current] = cmp.Or(r.requested[r.current], &distinct{})
			r.requested[r.current].merge(request.Pages)
		}
	}
	for _, c := range d.Changes {
		if r.changed[c.Change] == nil {
			r.changed[c.Change], r.PageChanges = &distinct{}, append(r.PageChanges, c.Change)
		}
		r.changed[c.Change].merge(c.Pages)
	}
}

func (r *removalLogBuilder) addRequest(line journal.Removal, reason Reason) {
	order := Request{At: line.At.In(r.zone), Reason: reason, Repealed: line.Kind == journal.Repealed, URL: &line.URL, Prefix: line.Prefix, Note: line.Note}
	key := scope{weburl.Secret{URL: line.URL, Prefix: line.Prefix}, reason}
	r.withheld[key] = reason != legal || !line.ShowURL
	for _, url := range line.Copies {
		if r.withheld[key] {
			r.withheld[scope{weburl.Secret{URL: url}, reason}] = true
		}
	}
	// The same line may be journalled twice, after a crash or a repeated command.
	if at, ok := r.latest[key]; ok && r.Requests[at].Repealed == order.Repealed && r.Requests[at].Note == order.Note {
		r.current = at
		return
	}
	r.current, r.latest[key], r.Requests = len(r.Requests), len(r.Requests), append(r.Requests, order)
}

// withhold hides, in the requests and their notes, each URL that an owner's removal or a secret legal one covers or once covered.
// Only the operator's choice to show a legal removal's URL overrules an owner's removal.
func (r *removalLogBuilder) withhold() {
	var legalSecrets weburl.Secrets
	for scope, withheld := range r.withheld {
		if withheld {
			r.secrets = append(r.secrets, scope.Secret)
		}
		if withheld && scope.reason == legal {
			legalSecrets = append(legalSecrets, scope.Secret)
		}
	}
	notes := map[string]string{} // owners' orders are many, and all have one note
	for i := range r.Requests {
		o := &r.Requests[i]
		if o.Reason != legal || legalSecrets.Cover(*o.URL) || (r.feeds != nil && r.feeds.PrivateFeed(*o.URL)) {
			o.URL = nil
		}
		if _, done := notes[o.Note]; !done {
			notes[o.Note] = r.redact(o.Note)
		}
		o.Note = notes[o.Note]
	}
}

func (r *RemovalLog) redact(note string) string {
	note = r.secrets.Redact(note)
	if r.feeds == nil {
		return note
	}
	return r.feeds.RedactNote(note)
}

// redactNotes hides withheld URLs in a report's operator notes, which may have been written before the removal.
func (r *RemovalLog) redactNotes(report Report) Report {
	report.Correction = r.redact(report.Correction)
	for _, incidents := range []*[]Incident{&report.Crawl.Incidents, &report.Releases.Incidents} {
		*incidents = slices.Clone(*incidents)
		for i, incident := range *incidents {
			(*incidents)[i].Note = r.redact(incident.Note)
		}
	}
	return report
}
