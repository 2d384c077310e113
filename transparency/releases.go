package transparency

import (
	"freshet/internal/i18n"
	"freshet/internal/journal"
)

// Releases counts the versions of the index. Built is the sum of Released, Forced and Refused.
type Releases struct {
	Built    Figure[Count] `json:"built"`
	Released Figure[Count] `json:"released"`
	Forced   Figure[Count] `json:"forced"`
	Refused  Figure[Count] `json:"refused"`
	// RefusedBy has the gates that refused any version. Two gates may refuse the same one.
	RefusedBy  map[journal.Gate]Figure[Count] `json:"refused_by"`
	Failed     Figure[Count]                  `json:"failed"`
	RolledBack Figure[Count]                  `json:"rolled_back"`
	Failovers  Figure[Count]                  `json:"failovers"`
	Incidents  []Incident                     `json:"incidents"`
}

func (r *computation) readReleases() {
	kinds, gates := map[journal.ReleaseKind]Count{}, map[journal.Gate]Count{}
	incidents := []Incident{}
	c := readStream(r, func(line journal.Release) {
		kinds[line.Kind]++
		var against []i18n.Message
		for _, verdict := range line.Failed() {
			against = append(against, i18n.New("list.quoted", "text", string(verdict.Gate)))
			if line.Kind == journal.Refused {
				gates[verdict.Gate]++
			}
		}
		switch line.Kind {
		case journal.Forced:
			what := i18n.New("incident.forced", "version", line.Version, "count", len(against), "gates", i18n.And(against...))
			incidents = append(incidents, Incident{line.At.In(r.zone), what, line.Note})
		case journal.RolledBack:
			incidents = append(incidents, Incident{line.At.In(r.zone), i18n.New("incident.rolled_back", "version", line.Version), line.Note})
		}
	})
	r.Releases = Releases{
		Built:      figure(c, kinds[journal.Released]+kinds[journal.Forced]+kinds[journal.Refused]),
		Released:   figure(c, kinds[journal.Released]),
		Forced:     figure(c, kinds[journal.Forced]),
		Refused:    figure(c, kinds[journal.Refused]),
		RefusedBy:  map[journal.Gate]Figure[Count]{},
		Failed:     figure(c, kinds[journal.BuildFailed]),
		RolledBack: figure(c, kinds[journal.RolledBack]),
		Failovers:  figure(c, kinds[journal.Failover]),
		Incidents:  incidents,
	}
	for gate, refusals := range gates {
		r.Releases.RefusedBy[gate] = figure(c, refusals)
	}
}
