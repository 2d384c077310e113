package transparency

import (
	"maps"
	"slices"
	"strings"
)

// withhold takes out each URL that a secret legal order covers or once covered, wherever it stands.
func (r *Record) withhold() {
	maps.DeleteFunc(r.secret, func(_ scope, secret bool) bool { return !secret })
	for i := range r.Orders {
		o := &r.Orders[i]
		// A lost line may have been a legal order for what an owner's order names.
		if r.isSecret(*o.URL) || (len(r.Gaps) > 0 && o.Reason != legal) {
			o.URL = nil
		}
		o.Note = r.redact(o.Note)
	}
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

func (r *Record) isSecret(url string) bool {
	for s := range r.secret {
		if url == s.url || (s.prefix && strings.HasPrefix(url, s.url)) {
			return true
		}
	}
	return false
}

// redact also knows an address that was typed without its scheme or final slash.
func (r *Record) redact(note string) string {
	for word := range strings.FieldsSeq(note) {
		if !strings.ContainsAny(word, "./") {
			continue
		}
		for s := range r.secret {
			_, bare, _ := strings.Cut(s.url, "://")
			if strings.Contains(strings.ToLower(word), strings.ToLower(strings.TrimSuffix(bare, "/"))) {
				note = strings.Replace(note, word, "[address withheld]", 1)
			}
		}
	}
	return note
}
