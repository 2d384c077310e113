package transparency

import (
	"slices"

	"freshet/internal/i18n"
	"freshet/internal/rights"
)

// Sight is what one visitor may know.
type Sight struct {
	// Hidden is nil if nothing is. Shows reports whether a URL is known to be one that they may see.
	Hidden *rights.Hidden
	Shows  func(url string) bool
}

// withoutNotes leaves out the operator's own words, which may name anything.
func (r Report) withoutNotes() Report {
	if r.Message.IsZero() {
		r.Correction = ""
	}
	for _, incidents := range []*[]Incident{&r.Crawl.Incidents, &r.Releases.Incidents} {
		*incidents = slices.Clone(*incidents)
		for i := range *incidents {
			(*incidents)[i].Note = ""
		}
	}
	return r
}

// withoutTotals keeps the figures that count no page and no request to a site. A frozen report cannot be split by source.
// It names what it keeps, so a new figure is withheld until it is added here.
func (r Report) withoutTotals() Report {
	if len(r.Days) == 0 {
		return r
	}
	why := i18n.New("gap.withheld")
	count, seconds := unknown[Count](why), unknown[Seconds](why)
	traffic := Traffic{
		Requests: count, Hosts: count, Bytes: unknown[Bytes](why), NotModified: unknown[Share](why), LeftAlone: count,
		TooMany: count, Pauses: count, ShortestPause: seconds, LongestPause: seconds,
	}
	c, days := r.Crawl, r.Days
	r.Crawl = Crawl{
		Traffic: traffic, Others: traffic, Own: traffic,
		RunsAudited: c.RunsAudited, RobotsViolations: c.RobotsViolations, PauseViolations: c.PauseViolations, Halts: c.Halts, Incidents: c.Incidents,
	}
	r.Removals = Removals{
		Total: count, DeletedBySite: count, IndexingForbidden: count, Legal: count, OwnerOptOut: count, Reinstated: count, Quarantined: count, Dropped: count,
	}
	r.Freshness = Freshness{
		Nightly: r.Freshness.Nightly, Fast: r.Freshness.Fast,
		Pages: count, FirstImports: count, Updates: count, Undated: count, Unbelievable: count, Percentiles: []Percentiles{},
	}
	r.Days, r.Journals = nil, r.Journals[:0:0]
	for _, d := range days {
		r.Days = append(r.Days, Day{
			Date: d.Date, Requests: count, Removed: count, Queries: d.Queries, Checks: d.Checks, FailedChecks: d.FailedChecks, Nightly: d.Nightly, Fast: d.Fast,
		})
	}
	return r
}
