package transparency

import "slices"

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
