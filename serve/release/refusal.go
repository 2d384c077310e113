package release

import (
	"fmt"
	"slices"
	"strings"

	"freshet/internal/i18n"
	"freshet/internal/journal"
)

// Refusal is the error of a build that a gate kept from going live.
type Refusal struct{ Outcome }

var remedies = map[journal.Gate]string{
	journal.DiskGate:        "free some disk space, or lower index.keep",
	journal.IntegrityGate:   "build again; if it recurs, run `freshet doctor` and check the disk",
	journal.QuarantinedGate: "`freshet quarantine` says why each page is held back, and its --accept overrules that; the limit is gates.max_quarantined",
	journal.LostGate:        "run `freshet doctor`, then `freshet crawl --all` to fetch the pages again; the limit is gates.max_lost",
	journal.TitlesGate:      "the index answers wrongly; build again",
	journal.QueriesGate:     "`freshet inspect URL` says what became of a page; or change gates.queries",
	journal.LatencyGate:     "build when the machine is quieter, or raise gates.max_latency",
	journal.MemoryGate:      "raise gates.max_memory, or drop a source",
	journal.ModelGate:       "mend the model or its server, or choose the former one again",
	journal.RoomGate:        "free some memory, or drop a source",
}

// Error says which gates refused, by how much and for which pages.
func (r *Refusal) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "version %s was refused by %s; nothing was switched", r.Version, r.gates())
	for _, v := range r.Failed() {
		fmt.Fprintf(&text, "\n  %s: %s", v.Gate, v.Detail)
		for _, url := range v.Pages {
			fmt.Fprintf(&text, "\n    %s", url)
		}
		fmt.Fprintf(&text, "\n    what to do: %s", remedies[v.Gate])
	}
	if r.forcible() {
		text.WriteString("\nTo release it all the same: freshet build --force --note \"why\"")
	}
	return text.String()
}

func (r *Refusal) forcible() bool {
	return !slices.ContainsFunc(r.Failed(), func(v journal.Verdict) bool { return v.Gate == journal.IntegrityGate })
}

func (r *Refusal) gates() i18n.Message {
	var names []i18n.Message
	for _, v := range r.Failed() {
		names = append(names, i18n.New("notice.gate", "gate", string(v.Gate)))
	}
	return i18n.Join("list.and", names...)
}
