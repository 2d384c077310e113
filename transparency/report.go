// Package transparency turns the journal into reports in which every number is measured, and runs the outside checks.
//
// A figure whose journal is lost or damaged is "no data", with the reason. Nothing is estimated or summed from fragments.
package transparency

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"freshet/internal/i18n"
	"freshet/internal/journal"
)

// Format is the number of a frozen report's layout.
const Format = 1

// Report is what happened in one month.
type Report struct {
	Format   int    `json:"format"`
	Month    Month  `json:"month"`
	Timezone string `json:"timezone"`
	// Preliminary is set until the month has ended.
	Preliminary bool `json:"preliminary"`
	// CountsFrom is the time of the installation, if that fell in the month.
	CountsFrom *time.Time `json:"counts_from"`
	Edition

	Crawl     Crawl     `json:"crawl"`
	Removals  Removals  `json:"removals"`
	Releases  Releases  `json:"releases"`
	Freshness Freshness `json:"freshness"`
	// Availability is the share of the outside checks that succeeded.
	Availability Figure[Share] `json:"availability"`
	Checks       Checks        `json:"checks"`
	Queries      Figure[Count] `json:"queries"`

	// Days run from the installation, or the first of the month, to its end, or today.
	Days     []Day            `json:"days"`
	Journals []journal.Digest `json:"journals"`
}

// Edition says when and why a report was made.
type Edition struct {
	Made time.Time `json:"made"`
	// Revision is 0 until the month is frozen, then 1, and one more for each correction.
	Revision int `json:"revision"`
	// Correction says what a later revision puts right.
	Correction string `json:"correction,omitempty"`
	// Message is the Correction as a code, unless the operator wrote it.
	Message i18n.Message `json:"message,omitzero"`
}

// Corrects is the Correction for a reader.
func (e Edition) Corrects() i18n.Message { return cmp.Or(e.Message, i18n.Plain(e.Correction)) }

// Day is one local day. A lost file spoils only the days that it overlaps.
type Day struct {
	Date         string        `json:"date"`
	Requests     Figure[Count] `json:"requests"`
	Removed      Figure[Count] `json:"removed"`
	Queries      Figure[Count] `json:"queries"`
	Checks       Figure[Count] `json:"checks"`
	FailedChecks Figure[Count] `json:"failed_checks"`
	// Nightly and Fast say what became of the day's promises.
	Nightly journal.ProbeVerdict `json:"nightly"`
	Fast    journal.ProbeVerdict `json:"fast"`
}

// Incident is an event that the report tells in words. It names no page, since a URL that is removed later could not be taken out of a frozen report.
type Incident struct {
	At   time.Time
	What i18n.Message
	// Note is the operator's.
	Note string
}

// incidentJSON has the event in English, and as a code if it was frozen with one.
type incidentJSON struct {
	At      time.Time    `json:"at"`
	What    string       `json:"what"`
	Message i18n.Message `json:"message,omitzero"`
	Note    string       `json:"note,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (i Incident) MarshalJSON() ([]byte, error) {
	return json.Marshal(incidentJSON{i.At, i.What.String(), i.What.Coded(), i.Note})
}

// UnmarshalJSON implements json.Unmarshaler.
func (i *Incident) UnmarshalJSON(data []byte) error {
	var j incidentJSON
	err := json.Unmarshal(data, &j)
	*i = Incident{j.At, cmp.Or(j.Message, i18n.Plain(j.What)), j.Note}
	return err
}

// compute makes a month's report from the journal as it stands.
func (r *Reporter) compute(ctx context.Context, month Month, zone *time.Location, care journal.Care) (Report, error) {
	c, err := newComputation(ctx, r.opts.Journal, month, zone, time.Now())
	if err != nil {
		return Report{}, err
	}
	c.care = care
	c.readRequests()
	c.readAudits()
	c.readRemovals()
	c.readReleases()
	c.readPromises()
	c.readSteps()
	c.readChecks()
	c.readQueries(r.queries.unwritten, &r.replicas)
	return c.finish()
}
