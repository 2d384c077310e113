package describe

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"freshet/internal/cluster"
	"freshet/internal/textfmt"
)

// Peer is a worker or a replica in words.
type Peer struct{ cluster.Peer }

// Kind is its role.
func (p Peer) Kind() string {
	if p.Role == cluster.TrustedWorker {
		return "trusted worker"
	}
	return string(p.Role)
}

// Condition is one word.
func (p Peer) Condition() string {
	switch {
	case p.State != cluster.Up:
		return string(p.State)
	case p.Well() && p.Replica != nil && p.Replica.Live == "":
		return "waiting"
	case p.Well():
		return "healthy"
	}
	return "troubled"
}

// Trouble is a sentence that says why it is not healthy, or is empty.
func (p Peer) Trouble() string {
	silence := textfmt.Duration(time.Since(p.Seen).Round(time.Second))
	switch {
	case p.Well() || p.State == cluster.Unknown:
		return ""
	case p.State == cluster.Lost:
		return "It has not reported for " + silence + "."
	case p.State == cluster.Stopped:
		return "It was stopped " + silence + " ago."
	}
	return Sentence(cmp.Or(p.Problem, "it is not ready for visitors"))
}

// Activity is what it last said that it does.
func (p Peer) Activity() string {
	if w := p.Worker; w != nil {
		abilities := make([]string, len(w.Abilities))
		for i, a := range w.Abilities {
			abilities[i] = string(a)
		}
		return fmt.Sprintf("can %s; %s under way; %s and %s so far", cmp.Or(strings.Join(abilities, ", "), "do nothing"),
			textfmt.Count(w.Jobs, "job"), textfmt.Count(w.Visits, "visit"), textfmt.Count(w.Passages, "passage"))
	}
	if r := p.Replica; r != nil {
		version := "no version"
		if r.Live != "" {
			version = "version " + r.Live
		}
		return fmt.Sprintf("%s at %s; %s so far", version, r.Listen, textfmt.Count(r.Searches, "query"))
	}
	return ""
}

// Jobs is the work queue in words.
func Jobs(j cluster.Jobs) string {
	return fmt.Sprintf("%s out; %s done by workers and %s by the daemon since its start",
		textfmt.Number(j.Waiting), textfmt.Number(j.ByWorkers), textfmt.Number(j.ByDaemon))
}

// Sentence makes one of an error's text.
func Sentence(text string) string {
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + strings.TrimSuffix(text[1:], ".") + "."
}
